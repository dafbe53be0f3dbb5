"""Find isolated outliers, which would otherwise spread across the whole spectrum."""

import numpy as np
from scipy import ndimage

from phasetrack.arrays import Floats

LIMIT = 4.5  # in local standard deviations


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
    return np.where(np.abs(samples - median) > limit, median, samples)
