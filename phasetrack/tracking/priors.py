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
# A cycle is 1 / band width. Times are in cycles, rates are per cycle, and costs are in nats per cycle.

# The working signal.
SUDDEN_STEP = 6.0  # a transient is this many mean absolute steps from the last sample
LONGEST_SPIKE = 3  # samples; a transient that lasts longer is a step in the baseline
STEP_SHARE = 1.0  # of such a step that is taken out
HABITUATION = 1.3  # each transient raises the size that counts as one by this factor
WORKING_SAMPLES = 48  # per cycle, or up to twice as many
NARROW_BAND = 6.0  # a band whose top lies more than this many widths up is shifted down, and has no overtones
CANCELLER_LAGS = 8  # of each interference channel, a quarter of the band's shortest period apart
CANCELLER_MEMORY = 14.0
CANCELLER_RIDGE = 3e-4  # of each regressor's power

# Whitening.
CAUSAL_HISTORY = 64  # from which the background is measured
CAUSAL_BOOST = 300.0  # the most that whitening amplifies power, relative to the band
WHITENING_CYCLES = 6  # the filter's length
NOTCH_SLACK = 10.0  # a peak that may be an overtone is left this much more power
LOUDEST_OVERTONE = 1e3  # times the noise; a peak far louder is notched in full
EARLY_RESPONSE = 1.0  # how far a step's own drive is seen through the filter's first taps alone
BACKGROUND_CYCLES = 8  # in less, the oscillation leaks into the background
LEAST_NOISE_SHARE = 0.6  # of the background measured in the band

# The particle filter.
CAUSAL_STEPS = 19  # per cycle
STEPS_PER_PERIOD = 6  # at least, in the band's shortest period, so that overtones are seen
CAUSAL_ORDERS = 6  # the fundamental and its overtones; no more than the filter has rows for
NEIGHBOURHOOD = 0.7  # band widths beyond each edge in which oscillations are followed; the whitening notches the rest
STRAYING_MARGIN = 0.1  # of the band's width, or of its low edge if that is less; beyond this a rhythm has left
STRAYING_COST = 1.0  # at that distance from the band or the guide; it grows as the square
GUIDE_LATITUDE = 0.12  # of the band's width, or of the frequency if that is less: how rough a guide may be for free
SHORTEST_GUIDE = 16.0  # a single point holds for this long
OTHER_COST = 0.2  # of having another oscillation
OTHER_SWELL = 3e-4  # the most that its amplitude and phase may diffuse, in relative variance per radian of a cycle
OTHER_DISTANCE = 0.4  # in the unit of the margin; nearer than this, two oscillations are one
CROWDING_COST = 50.0  # for two at one frequency
PROVING_TIME = 28.0  # until another oscillation in the band counts as distinct
PROVING_COST = 4.0  # until then
PROVING_OUTSIDE = 6.0  # times faster, for one outside the band
WEAKER_COST = 1.5  # for following the weaker of two in the band, or the further from the guide
WAVE_AGILITY = 0.5  # of its frequency: the largest scale of the dynamics of a wave with overtones
FAINTEST_FUNDAMENTAL = 0.003  # of the overtones' power; with less, they are left to the background
HOLLOW_COST = 100.0  # for a wave with less, such as mains hum taken for an overtone
PERIOD_MEMORY = 1.5  # in the band's longest periods, for proposing a fundamental
NOISE_MEMORY = 16.0  # how long each particle averages its noise level
OUTLIER_GAIN = 4.0  # an error moves the estimate less once its square exceeds 15 (this - 1) variances
OUTLIER_SHARE = 1e-4  # the height of a Cauchy density under the Student-t's tails
LINGERING_JUMP = 0.5  # of a reset's variance that is left for the next step, since the filters smear it
ONSET_RATE, FADE_RATE = 3e-4, 0.1  # at which the oscillation begins and ends
LEAKAGE = 0.2  # of all else in the signal counts in judging what is negligible, even if it is notched
CAUTIOUS_CYCLES = 8.0  # presence needs twice the evidence after this long, and more before
# For each move type: its share of the particles, its prior rate, and its usual grace period.
MOVES = {
    "reset": (1.0, 8e-4, 2.0),
    "step": (1.0, 1.5e-3, 4.0),
    "restart": (1.0, 3e-4, 4.0),
    "fresh": (0.8, 2e-4, 8.0),
    "retune": (3.0, 2e-2, 14.0),
    "redraw": (4.0, 1e-2, 24.0),
    "noise": (0.7, 4e-3, 1.5),
    "waveform": (0.7, 3e-4, 10.0),
    "other": (1.7, 3e-4, 6.0),
    "swap": (0.2, 2e-4, 6.0),
    "period": (0.5, 1e-4, 16.0),
}
RATE_MEMORY, PRIOR_EXPOSURE = 200.0, 25.0  # how long moves are counted, and how long the prior rates count for
HOPELESS_WEIGHT = 1e-9  # ends a grace period early

# The linear experts, and their share of the answer.
AUTOREGRESSION_CYCLES = 2.25  # its order
HIGHEST_AUTOREGRESSION = 128  # in samples
AUTOREGRESSION_MEMORY = 150.0
AUTOREGRESSION_RIDGE = 1.5  # the prior precision of a coefficient, for each sample of its lag
LEVEL_MEMORY = 4.0  # each sample counts in inverse proportion to the squared forecast errors over this long
BAND_PASS_ORDER, BAND_PASS_CYCLES = 4, 3  # of the zero-phase Butterworth filter, and its reach either side
FREE_BIN_COST = 0.9  # nats for each bin of a free spectrum, against which the resonator is judged
RESONATOR_LEASH = 2.0  # it loses half its weight when it departs from the band by this many times the variance due
FORECAST_LEAD, HINDSIGHT_LAG = 0.55, 1.5  # how far ahead the band is forecast, and how much later it is taken as known
SCORE_MEMORY = 16.0
# The log odds of the linear experts: a constant, and factors on the logs of the ratio of squared forecast errors, of
# the particles' phase variance and of their own. Fitted to synthetic signals and to EEG.
LINEAR_LOG_ODDS = (0.4, 4.2, 0.75, -0.25)
AMPLITUDE_HEADROOM = 0.25  # standard deviations by which the amplitude may exceed the linear expert's for the band
DISTURBANCE = 4.0  # while the squared residual is this many times its usual size, the amplitude does not rise
