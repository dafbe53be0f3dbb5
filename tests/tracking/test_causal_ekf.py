"""The causal filter's vectorised Kalman step, and its least squares, against dense linear algebra."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

from phasetrack.tracking.causal import ekf, regression
from phasetrack.tracking.causal.ekf import ERROR, OTHER, SIZE, TILE, WORKSPACE

SPACING, NOISE, OBSERVED = 0.01, 0.3, 0.8
STEADY, SLOPE, EARLY = 0.7 + 0.4j, 0.2 - 0.5j, 0.9 + 0.1j  # the whitening's responses


@numba.njit
def step(tile, work, table):
    ekf.predict_cross(tile)
    for slot in range(2):
        ekf.predict(tile[slot * OTHER * TILE :], 0.0, 3.0)
        ekf.forecast(tile[slot * OTHER * TILE :], work[slot * WORKSPACE * TILE :], 1, table, SPACING, 0.0)
    ekf.forecast_cross(tile, work)
    ekf.weigh(tile, work, OBSERVED, 0.0, 0.0, (1e9, 0.0))
    ekf.correct_cross(tile, work)
    for slot in range(2):
        ekf.correct(tile[slot * OTHER * TILE :], work[slot * WORKSPACE * TILE :], work[ERROR * TILE :], 1, 0.0)


def row_of(first, second):
    """Where the covariance of two of the twelve errors is kept."""
    (slot, error), (other_slot, other_error) = sorted([divmod(first, SIZE), divmod(second, SIZE)])
    return (
        slot * OTHER + ekf.cell.py_func(error, other_error)
        if slot == other_slot
        else ekf.CROSS + SIZE * error + other_error
    )


def moved(x, leak, friction):
    """The model, for a state of amplitude, phase, mean frequency, swing, speed and stiffness."""
    amplitude, phase, mean, swing, speed, stiffness = x
    speed = (1 - friction) * speed - stiffness * swing
    return np.array([(1 - leak) * amplitude, phase + mean + swing + speed / 2, mean, swing + speed, speed, stiffness])


def seen(x, response):
    return x[0] * (np.exp(1j * x[1]) * (response + SLOPE * (x[2] + x[3]))).real


def jacobian(function, x):
    return np.transpose([(function(x + change) - function(x - change)) / 2e-6 for change in 1e-6 * np.eye(len(x))])


@pytest.mark.parametrize("seed", range(5))
def test_a_step_is_the_textbook_extended_kalman_filter(seed):
    rng, (leak, friction), drive = np.random.default_rng(seed), (0.02, 0.1), np.array([2e-3, 3e-3, 1e-4, 0, 1e-5, 0])
    means = rng.uniform([1, -3, 0.3, -0.05, -0.01, 0.01], [2, 3, 1, 0.05, 0.01, 0.05], (2, SIZE))
    root = rng.normal(0, 0.02, (12, 12))
    covariance = root @ root.T

    particle = np.zeros(ekf.ROWS)
    for rows, mean in zip((particle, particle[OTHER:]), means, strict=True):
        rows[:SIZE], rows[ekf.COSINE], rows[ekf.SINE] = mean, np.cos(mean[1]), np.sin(mean[1])
        rows[[ekf.POWER, ekf.ORDERS, ekf.WAVEFORM, ekf.LEAK, ekf.FRICTION]] = 1, 1, 1, leak, friction
        rows[[ekf.SWELL, ekf.DIFFUSION, ekf.WANDER, ekf.DRIVE]] = drive[drive > 0]
    places = np.fromfunction(np.vectorize(row_of), (12, 12), dtype=int)
    particle[places], particle[[ekf.WEIGHT, ekf.NOISE]] = covariance, (1, NOISE)
    table = np.array([(STEADY + SLOPE * row * SPACING, SLOPE, EARLY) for row in range(300)]).view(float)
    tile = np.repeat(particle, TILE)
    step(tile, np.zeros((ekf.GAIN + 1) * TILE), table)
    particle = tile[::TILE]

    # The filter's second error is amplitude times phase.
    across = [np.diag([1, amplitude, 1, 1, 1, 1]) for amplitude in means[:, 0]]
    ahead = np.array([moved(mean, leak, friction) for mean in means])
    scales = [np.diag([1, amplitude, 1, 1, 1, 1]) for amplitude in ahead[:, 0]]
    transition = linalg.block_diag(*scales) @ linalg.block_diag(
        *(
            jacobian(lambda x: moved(x, leak, friction), mean) @ np.linalg.inv(old)
            for mean, old in zip(means, across, strict=True)
        )
    )
    view = np.concatenate(
        [jacobian(lambda x: seen(x, STEADY), x) / np.diag(new) for x, new in zip(ahead, scales, strict=True)]
    )
    # This step's drive of amplitude and phase is seen through the early response.
    early = view.reshape(2, SIZE).copy()
    early[:, :2] = (EARLY * np.exp(1j * ahead[:, 1:2])).conj().view(float)
    early, carried, added = early.ravel(), transition @ covariance @ transition.T, np.diag(np.tile(drive, 2))
    shared, variance = carried @ view + added @ early, view @ carried @ view + early @ added @ early + NOISE
    error = OBSERVED - sum(seen(x, STEADY) for x in ahead)
    changes = (shared * error / variance).reshape(2, SIZE)

    np.testing.assert_allclose(particle[places], carried + added - np.outer(shared, shared) / variance, atol=1e-7)
    student = (1 + error**2 / variance / ekf.TAIL) ** (-(ekf.TAIL + 1) / 2) / np.sqrt(variance)
    assert particle[ekf.WEIGHT] == pytest.approx(student, rel=1e-4)
    for rows, x, change in zip((particle, particle[OTHER:]), ahead, changes, strict=True):
        exact = (x[0] + change[0] + 1j * change[1]) * np.exp(1j * x[1])
        np.testing.assert_allclose(rows[2:SIZE], (x + change)[2:], atol=1e-6)
        assert complex(rows[ekf.COSINE], rows[ekf.SINE]) == pytest.approx(exact / abs(exact), abs=1e-5)
        assert x[0] + change[0] - 1e-6 <= rows[ekf.AMPLITUDE] <= abs(exact) + 1e-6


@numba.njit
def fading_least_squares(rows, keep):
    products, weights = np.zeros((rows.shape[1], rows.shape[1])), np.zeros(rows.shape[1] - 1)
    for row in rows:
        regression.accumulate(products, row, keep, 1.0)
    regression.solve(products, weights)
    return weights


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 12), st.floats(0.9, 1))
def test_the_regression_is_weighted_least_squares_and_ignores_an_empty_regressor(seed, size, keep):
    rows = np.random.default_rng(seed).normal(size=(60, size + 2))
    rows[:, 0] = 0
    weighted = rows * keep ** (np.arange(60)[::-1, None] / 2)
    exact = np.linalg.lstsq(weighted[:, :-1], weighted[:, -1], rcond=None)[0]
    np.testing.assert_allclose(fading_least_squares(rows, keep), exact, atol=1e-8)
