"""Find isolated outliers and brief loud events, which would otherwise spread across the whole spectrum."""

import numpy as np
from scipy import fft, ndimage

from phasetrack.arrays import Band, Booleans, Floats, Integers

ARTEFACT = 100.0  # times the usual power
LIMIT = 4.5  # in local standard deviations


def _is_pulse_train(places: Integers) -> bool:
    """Whether outliers come so regularly that they are the signal, as a tachometer's are."""
    intervals = np.diff(places)
    intervals = np.sort(intervals[intervals > 2])
    return len(intervals) >= 8 and intervals[len(intervals) * 3 // 4] < 1.25 * intervals[len(intervals) // 4]


def despiked(samples: Floats, span: int) -> Floats:
    """Replace samples far from the median of their neighbours by that median.

    Far is judged against stretches of `span` samples, so that a burst in silence is not taken for a spike.
    """
    median = ndimage.median_filter(samples, 5, mode="mirror")
    steps = np.abs(np.diff(samples, append=samples[-2]))
    span = min(span, len(samples))
    stretches = steps[: len(steps) // span * span].reshape(-1, span)
    rank = span * 3 // 4
    # The upper quartile of the size of a step between Gaussian samples is 1.63 standard deviations.
    spread = ndimage.maximum_filter1d(np.partition(stretches, rank, axis=1)[:, rank], 3) / 1.63
    limit = LIMIT * spread[np.minimum(np.arange(len(samples)) // span, len(spread) - 1)]
    outlying = np.abs(samples - median) > limit
    return samples if _is_pulse_train(np.flatnonzero(outlying)) else np.where(outlying, median, samples)


def loud_stretches(samples: Floats, span: int, factor: float) -> Booleans:
    """Which stretches of `span` samples have `factor` times the power that most stay under, and their neighbours.

    Power is that of the differences, so that a drift is not loud.
    """
    loudness = np.mean(
        np.diff(samples, prepend=samples[0])[: len(samples) // span * span].reshape(-1, span) ** 2, axis=1
    )
    if len(loudness) < 8:
        return np.zeros(1, bool)
    return np.asarray(ndimage.maximum_filter1d(loudness > factor * np.sort(loudness)[len(loudness) * 7 // 8], 3))


def artefacts(samples: Floats, band: Band) -> Booleans:
    """The samples of rare, very loud events whose energy is not in `band`, in cycles per sample."""
    span, found = max(round(0.25 / (band[1] - band[0])), 16), np.zeros(len(samples), bool)
    for (stretches,) in ndimage.find_objects(ndimage.label(loud_stretches(samples, span, ARTEFACT))[0]):
        event = slice(stretches.start * span, stretches.stop * span)
        power = np.abs(fft.rfft(samples[event] - samples[event].mean(), 4 * (event.stop - event.start))) ** 2
        frequency = np.linspace(0, 0.5, len(power))
        inside = (frequency >= band[0]) & (frequency <= band[1])
        found[event] = power[inside].sum() < min(3 * inside.mean(), 0.4) * power.sum()
    return found
