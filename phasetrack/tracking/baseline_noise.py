"""The simple noise estimate that gives the comparison methods their intervals and presence."""

import numpy as np

from phasetrack.arrays import Band, Floats, bridged
from phasetrack.modes.preparation import without_glitches
from phasetrack.tracking.result import UNIFORM_PHASE_VARIANCE

UNIFORM_PHASE_SD = float(np.sqrt(UNIFORM_PHASE_VARIANCE))
# Presence weighs this many independent looks at the band: an average over this many times 1 / band width.
LOOKS = 4

_FEWEST_FLANK_BINS = 12
_PRESENT_SNR = 3.0
_PRIOR_ODDS = 0.1


def centred(samples: Floats) -> Floats:
    """The samples less any huge glitches and their straight-line trend, and 0 where they are missing."""
    present = ~np.isnan(samples)
    calm = without_glitches(bridged(samples))[present]
    index = np.flatnonzero(present) - np.flatnonzero(present).mean()
    values = calm - calm.mean()
    result = np.zeros(len(samples))
    result[present] = values - index * (index @ values) / (index @ index)
    return result


def local_mean(values: Floats, width: float) -> Floats:
    """The mean over `width` samples around each one, counting zeros beyond the ends."""
    half = min(round(width / 2), len(values))
    sums = np.cumsum(np.pad(values, (half + 1, half)))
    return np.asarray((sums[2 * half + 1 :] - sums[: len(values)]) / (2 * half + 1))


def noise_density(samples: Floats, fs: float, band: Band) -> float:
    """One-sided noise power per Hz in the band: a power law through the median spectrum of its two flanks."""
    taper = np.hanning(len(samples) + 2)[1:-1]
    power = 2 * np.abs(np.fft.rfft(taper * centred(samples))[1:]) ** 2 / (fs * np.sum(taper[~np.isnan(samples)] ** 2))
    frequency = np.fft.rfftfreq(len(samples), 1 / fs)[1:]
    low, high = band
    places, levels = [], []
    for start, stop in ((max(2 * low - high, low / 2), low), (high, 2 * high - low)):
        count = min(max(round((stop - start) / frequency[0]), _FEWEST_FLANK_BINS), len(power))
        nearest = np.argpartition(np.abs(frequency - (start + stop) / 2), count - 1)[:count]
        places.append(np.median(frequency[nearest]))
        levels.append(np.median(power[nearest]) / np.log(2))  # an exponential variable's median is ln 2 of its mean
    lower_share = np.interp(np.log(low * high) / 2, np.log(places), [1, 0])
    return float(levels[0] ** lower_share * levels[1] ** (1 - lower_share))


def presence(power: Floats, noise_power: Floats | float) -> Floats:
    """The probability that a power, averaged over `LOOKS` looks, is an oscillation's rather than that of the noise."""
    ratio = power / np.maximum(noise_power, np.finfo(float).tiny + 1e-6 * power)
    log_odds = np.log(_PRIOR_ODDS) + LOOKS * (ratio * _PRESENT_SNR / (1 + _PRESENT_SNR) - np.log1p(_PRESENT_SNR))
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def phase_spread(variance: Floats | float, amplitude: Floats) -> Floats:
    """The standard deviation of a phase, given the noise variance across the phasor; at most a uniform phase's."""
    return np.minimum(np.sqrt(variance) / np.maximum(amplitude, 1e-150), UNIFORM_PHASE_SD)
