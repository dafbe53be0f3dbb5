"""The scalar Kalman filter seen as a weighted average of its measurements."""

from dataclasses import dataclass

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.filters.kalman import Gaussian, kalman_filter, stacked
from phasetrack.filters.models import RandomWalk


@dataclass(frozen=True)
class RunningAverage:
    """After measurement k the estimate is `mean[k]` = `weights[k]` @ measurements, and the gain was `weights[k, k]`."""

    mean: Floats
    sd: Floats
    weights: Floats


def running_average(measurements: Floats, process_variance: float, noise_variance: float) -> RunningAverage:
    """Filter a random walk of which nothing is known beforehand, so that the first estimate is the first measurement.

    The filter is linear in its measurements, so its answer to each unit impulse is that measurement's weight.
    """
    model = RandomWalk(process_variance=process_variance, noise_variance=noise_variance).linear
    impulses = np.eye(len(measurements))[:, :, None]
    first = Gaussian(impulses[0], model.noise_covariance)
    beliefs = stacked([first, *(step.filtered for step in kalman_filter(model, first, impulses[1:]))])
    weights = beliefs.mean[:, :, 0]
    return RunningAverage(weights @ measurements, beliefs.sd[:, 0], weights)
