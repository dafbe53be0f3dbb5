"""Two ways to keep a Gaussian belief when the model is not linear. On a linear model both are the Kalman filter."""

from collections.abc import Iterable, Iterator

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.filters.kalman import Gaussian, condition, update
from phasetrack.filters.models import AdditiveModel

# With alpha = 1 and kappa = 0 the centre point has no weight in the mean, and weight beta in the covariance.
CENTRE_WEIGHT = 2.0


def extended_kalman_filter(model: AdditiveModel, measurements: Iterable[Floats]) -> Iterator[Gaussian]:
    """Replace f and h by their tangents at the current mean."""
    belief, identity = model.prior, np.eye(model.size)
    for step, measurement in enumerate(measurements, start=1):
        slope = model.drift_slope(belief.mean)
        covariance = np.outer(slope, slope) * belief.covariance + model.process_variance * identity
        predicted = Gaussian(model.drift(belief.mean, step), covariance)
        innovation, tangent = measurement - model.observe(predicted.mean), np.diag(model.observe_slope(predicted.mean))
        belief = update(predicted, innovation, tangent, model.noise_variance * identity)
        yield belief


def unscented_kalman_filter(model: AdditiveModel, measurements: Iterable[Floats]) -> Iterator[Gaussian]:
    """Pass 2 n + 1 sigma points through f and h, and take the moments of what comes out."""
    belief, identity = model.prior, np.eye(model.size)
    for step, measurement in enumerate(measurements, start=1):
        moved = model.drift(_sigma_points(belief), step)
        predicted = Gaussian(_mean(moved), _covariance(moved, moved) + model.process_variance * identity)
        points = _sigma_points(predicted)
        seen = model.observe(points)
        spread = _covariance(seen, seen) + model.noise_variance * identity
        belief = condition(predicted, measurement - _mean(seen), _covariance(points, seen), spread)
        yield belief


def _sigma_points(belief: Gaussian) -> Floats:
    offsets = np.linalg.cholesky(len(belief.mean) * belief.covariance).T
    return np.vstack([belief.mean, belief.mean + offsets, belief.mean - offsets])


def _mean(points: Floats) -> Floats:
    return np.asarray(points[1:].mean(axis=0))


def _covariance(first: Floats, second: Floats) -> Floats:
    weights = np.append(CENTRE_WEIGHT, np.full(len(first) - 1, 1 / (len(first) - 1)))
    return np.asarray((first - _mean(first)).T * weights @ (second - _mean(second)))
