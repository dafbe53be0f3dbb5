import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from phasetrack.filters.averaging import running_average
from phasetrack.filters.kalman import Gaussian, LinearModel, kalman_filter, stacked
from phasetrack.filters.models import RandomWalk, SquaredGrowth
from phasetrack.filters.nonlinear import extended_kalman_filter, unscented_kalman_filter

Y = np.array([3.0, -1.0, 7.0])


def test_without_process_noise_the_filter_is_a_running_average():
    result = running_average(Y, process_variance=0, noise_variance=1)
    np.testing.assert_allclose(result.mean, [3, 1, 3])
    np.testing.assert_allclose(result.sd**2, [1, 1 / 2, 1 / 3])


def test_with_process_noise_old_data_fade():
    result = running_average(Y, process_variance=1, noise_variance=1)
    np.testing.assert_allclose(result.weights, [[1, 0, 0], [1 / 3, 2 / 3, 0], [1 / 8, 2 / 8, 5 / 8]])
    np.testing.assert_allclose(result.sd**2, [1, 2 / 3, 5 / 8])
    assert running_average(np.zeros(40), 1, 1).sd[-1] ** 2 == pytest.approx((np.sqrt(5) - 1) / 2)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 1000))
def test_filter_agrees_with_conditioning_one_joint_gaussian(size, sensors, seed):
    rng, steps = np.random.default_rng(seed), 4
    f, h = rng.normal(0, 0.6, (size, size)), rng.normal(size=(sensors, size))
    q, r, p = (np.cov(rng.normal(size=(n, 20))).reshape(n, n) for n in (size, sensors, size))
    start, measurements = Gaussian(rng.normal(size=size), p), rng.normal(size=(steps, sensors))
    *_, last = kalman_filter(LinearModel(f, q, h, r), start, measurements)

    # Each state is a linear map of the start and of all the process noise.
    maps = [np.eye(size, size * (steps + 1))]
    for step in range(1, steps + 1):
        maps.append(f @ maps[-1] + np.eye(size, size * (steps + 1), size * step))
    mean, covariance = np.pad(start.mean, (0, size * steps)), block_diag(p, *[q] * steps)
    seen = np.vstack([h @ state for state in maps[1:]])
    gain = maps[-1] @ covariance @ seen.T @ np.linalg.inv(seen @ covariance @ seen.T + block_diag(*[r] * steps))
    np.testing.assert_allclose(last.filtered.mean, maps[-1] @ mean + gain @ (measurements.ravel() - seen @ mean))
    np.testing.assert_allclose(last.filtered.covariance, (maps[-1] - gain @ seen) @ covariance @ maps[-1].T)


@pytest.mark.parametrize("approximate", [extended_kalman_filter, unscented_kalman_filter])
def test_on_a_linear_model_the_approximations_are_exact(approximate):
    model = RandomWalk(size=3, process_variance=0.5, noise_variance=2)
    measurements = model.simulate(20, np.random.default_rng(0)).measurements
    exact = stacked(step.filtered for step in kalman_filter(model.linear, model.prior, measurements))
    found = stacked(approximate(model, measurements))
    np.testing.assert_allclose(found.mean, exact.mean)
    np.testing.assert_allclose(found.covariance, exact.covariance, atol=1e-12)


def test_growth_slopes_are_the_derivatives():
    model, x, h = SquaredGrowth(process_variance=1, noise_variance=2), np.linspace(-9, 9, 20)[:, None], 1e-6
    np.testing.assert_allclose(model.drift_slope(x), (model.drift(x + h, 1) - model.drift(x - h, 1)) / (2 * h), 1e-5)
    difference = model.log_likelihood(x + h, 3.0) - model.log_likelihood(x - h, 3.0)
    np.testing.assert_allclose(model.likelihood_gradient(x, 3.0)[:, 0], difference / (2 * h), 1e-5)
