"""Every tuned constant of the default tracker, with its unit and meaning.

Read them as `priors.NAME` at the time of use, and pass them to kernels as arguments: numba would freeze them.
"""

import numpy as np

# --- Preprocessing ---

ARTEFACT_POWER = 100.0  # times the usual power
SPIKE_LIMIT = 4.5  # in local standard deviations
SAMPLES_PER_CYCLE = 24  # kept of the band's highest frequency: enough for its harmonics, and to place a reset
FEWEST_KEPT = 256

# --- Comparison methods ---

BASELINE_LOOKS = 4  # cycles of the band's width, over which power and errors are averaged
GLITCH_RANGES = 10.0  # a spike is removed only if it stands out by this many times the range of the other samples
GLITCH_STEPS = 20.0  # the phase-locked loop ignores a leap of this many times the largest step before it

# --- Guide ---

GUIDE_TOLERANCE = 1.12  # the factor by which a point may lie outside a given band: a point 10% out still passes
GUIDE_MARGIN = 1.4  # the factor by which a band made from a guide reaches beyond its points: half an octave

# --- Background ---

FIT_OCTAVES = 3.0  # the background is fitted this far either side of the band
POINTS_PER_OCTAVE = 6
FEWEST_BINS = 8
SLOPES = (-5.0, 2.5)  # of log power against log frequency; anything steeper is the edge of a filter or a peak
BACKGROUND_STIFFNESS = np.array([1 / 0.12**2, 1 / 2.0**2, 1e-6])  # prior precision of curvature, slope and level
STOP_BAND = np.log(1e3)  # power this far below all of the band was filtered out, and says nothing of the noise within
COLOUR_COST = 8.0  # in squared errors, for a background that is not white; twice that for one that rises
LOUD = 20.0  # times the power that most of the record stays under
SKIRT_SHARES = np.array([0, 0.35, 0.55, 0.75, 0.95])  # of the power near the band's edges
NOISE_FLOOR = 1e-7  # of the band's power, which keeps a noise-free signal from being infinitely precise
DEEPEST_DROP = 1e-3
PREDICTOR_ORDER = 200
GREATEST_BOOST = 8.0  # more would make the Gauss-Newton steps overshoot

# --- Suggested bands ---

MOST_SUGGESTIONS = 5
FEWEST_CYCLES = 4  # of a rhythm, in the record or in a frame
CELLS_PER_OCTAVE = 48
FLANK_OCTAVES = 1.25  # the background under a peak is judged from this far either side
SLOW_BINS = 12  # below this bin a flank is too short for a median, and the background is a fitted power law
STEEPEST_NOISE = 2.0  # that law's greatest exponent, unless the lowest bins bear out a greater
BACKGROUND_BINS = 15.0  # the background is trusted like a mean of this many bins, as real ones are uneven
PEAK_WIDTHS = (1, 2, 9)  # in cells
FALSE_PEAKS = 1e-3  # the chance, for each octave and width, that noise passes for a peak
DOUBTFUL_PEAKS = 0.02  # the same chance, for a peak that is only tracked because nothing else stands out
FAINTEST = 1e-6  # of the strongest peak's power; below this lie the artefacts of recording it
PEAK_FOOT = 0.12  # of its height, down to which a peak extends
POWER_RANK = 0.3  # dB of prominence that one dB of power is worth in the ranking
SIDEBAND_GAP = 1.33  # a ratio of frequencies; lines this close are one modulated tone
LEAST_SIDEBAND = 0.06  # of the clearest line's power
BAND_MARGIN = 0.2  # of the frequency, the least that a band reaches either side
SWING_MARGIN = 0.2  # of a swing's width in octaves, by which its band reaches beyond each end
MAINS_TOLERANCE = 0.006  # of the frequency, by which mains hum may be off
HIGHEST_OVERTONE = 6  # the highest order that is traced back to its fundamental
OVERTONE_TOLERANCE = 0.01  # of the frequency, for one peak to be a multiple of another
SURVEY_CYCLES = (40, 16, 7)  # in a frame: long frames show a fundamental, and short ones a quick swing
SURVEY_FRAMES = 400  # at most, spread over the record
SURVEY_CONTRAST = 2.4  # log power over that of the nearby bins, for a frame's peak to count
SURVEY_GAP = 0.1  # in log frequency; peaks of different frames that are this close belong to one sweep
SURVEY_SHARE = 0.33  # of the frames, in which a line must be found to count
FUNDAMENTAL_CONTRAST = 2.0  # log power at a fraction of the ridge's frequency, over that between harmonics

# --- Curves ---

GENERATIONS = 6
FITTED_SETTINGS = 1  # degrees of freedom that choosing the dynamics uses up
PERIODIC_DAMPING = 0.15  # below this damping ratio a spring rings
SUSPICIOUS = 3.0  # a z-score
ROUNDS = 4
REVIEW_PASSES = 8
SUPPLE = 8  # a curve with more degrees of freedom than this may have bent around a jump
SEPARATION = 3  # steps between jumps, and from the ends
OVERTONES = (2, 3, 4, 5)
REGRESSOR_COST = 8.0  # nats for an overtone of the period; a sinusoid at any other rate also pays for the search

# --- Offline particle filter ---

OVERSAMPLING = 1.4  # steps per second, in band widths
FEWEST_STEPS = 8
TUNING_PARTICLES = 64
TUNING_STEPS = 4096  # a longer record is tuned on its strongest stretch
AGILITIES = 0.1 * 0.4 ** np.arange(9)
DRIFTS = 0.3 * 0.2 ** np.arange(5)

# --- Offline smoother ---

BLOCKS_PER_WIDTH = 4  # blocks per second, in band widths; but long enough to tell the band from its mirror image
FEWEST_BLOCKS = 8
NARROW = 6.0  # a misfit this much denser in the band than outside it may be the oscillation itself
MOST_EXCESS = 30.0  # times the usual noise; grosser artefacts were cut out beforehand
LEAST_USUAL = 0.3  # of the background's power
OUTLIER_POWER = 3.0  # a stretch whose misfit exceeds the usual by this factor counts for less
HIGHEST_ORDER = 6
STRETCHES = 16
HARMONIC_SIGNIFICANCE = 12.0  # an F ratio that unlocked noise passes about once in 7,000 tries
RESET_REACH = 2.0  # blocks searched either side
FASTEST_SWING = 0.35  # of the carrier; any faster modulation is the shape of the wave
RARE = 8.0  # a burst with more than this times the mean power may change its amplitude faster
BELIEF = 5.0  # an amplitude is half believed when its square is this many times its variance
LOOSEST = 1000.0  # the phase may wander this much faster where the tone is silent
SILENCE_COST = 0.25  # nats for each of the amplitude's degrees of freedom that falls in a silence
TEMPER = 4.0  # the families' evidence is approximate, so its difference is divided by this
# Nats for a degree of freedom. A strong oscillator pays more for its range, but its weaker stretches are not absent.
OSCILLATOR_PRICE = 1.6
MATERIAL_CHANGE = 0.15  # in the log of the whitening gain; less than this does not call for a new search
NEAR = 0.12  # of the band's width
MOST_MEETINGS = 6  # tried for each pair
FREEDOM_COST = 2.0  # nats
GAP_HAZARD = 0.005  # per cycle of the band's width
STRETCH_BLOCKS = 4096  # a longer record is smoothed in stretches, each with its own model
OVERLAP_BLOCKS = 96

# --- Presence ---

NEGLIGIBLE = 0.015  # of the typical amplitude
LOG_ODDS_AT_ZERO = -2.5
RECORD_COST = 4.0  # for a record to hold one at all

# --- Causal ---
# Times are in cycles of the band's width, and rates are per such cycle.

CAUSAL_STEPS = 20  # of the filter, per cycle
CAUSAL_HISTORY = 64  # from which the background is measured
CAUSAL_BOOST = 300.0  # the most that whitening amplifies power, relative to the band
WHITENING_CYCLES = 6  # the whitening filter's length
LONGEST_WAIT = 8192  # samples between measurements of the background, or half the history if that is more
BACKGROUND_CYCLES = 8  # in less, the oscillation leaks into the background
LEAST_NOISE_SHARE = 0.6  # of the background measured in the band
