import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasetrack.arrays import rms
from phasetrack.filters import resampling
from phasetrack.filters.bouncing import BouncingBall
from phasetrack.filters.clutter import Clutter, is_on_target, nearest_detection_filter
from phasetrack.filters.kalman import kalman_filter
from phasetrack.filters.models import RandomWalk, means
from phasetrack.filters.particle import particle_filter

WALK = RandomWalk(process_variance=1, noise_variance=1)
every_scheme = pytest.mark.parametrize("scheme", resampling.SCHEMES.values())


@every_scheme
def test_mean_copies_are_in_proportion_to_weight(scheme):
    weights, rng = np.array([0.55, 0.3, 0.15, 0]), np.random.default_rng(0)
    copies = np.mean([np.bincount(resampling.resample(weights, rng, scheme), minlength=4) for _ in range(4000)], axis=0)
    np.testing.assert_allclose(copies, [2.2, 1.2, 0.6, 0], atol=0.04)
    assert copies[3] == 0


@every_scheme
@settings(derandomize=True, deadline=None, max_examples=40)
@given(log_weights=st.lists(st.floats(-2000, 2000), min_size=1, max_size=30), seed=st.integers(0, 100))
def test_any_weights_give_a_full_set_of_living_parents(scheme, log_weights, seed):
    weights = resampling.normalised(np.array(log_weights))
    parents = resampling.resample(weights, np.random.default_rng(seed), scheme)
    assert len(parents) == len(weights)
    assert weights[parents].min() > 0
    assert 1 - 1e-9 <= resampling.effective_size(weights) <= len(weights) + 1e-9
    if scheme in (resampling.systematic, resampling.residual):
        assert (np.bincount(parents, minlength=len(weights)) >= np.floor(len(weights) * weights - 1e-9)).all()


def test_a_point_at_either_end_never_picks_a_dead_particle():
    assert list(resampling.pick(np.array([0, 0.1, 0.2, 0.7, 0]), np.array([0.0, 1.0]))) == [1, 3]


def test_even_schemes_add_less_noise():
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.ones(100))
    noise = {name: resampling.copy_variance(weights, scheme, rng) for name, scheme in resampling.SCHEMES.items()}
    assert noise["multinomial"] == pytest.approx(1 - weights @ weights, rel=0.05)
    assert noise["systematic"] < noise["stratified"] < noise["residual"] < noise["multinomial"]


def test_naive_filter_collapses():
    rng = np.random.default_rng(0)
    trials = [WALK.simulate(50, rng) for _ in range(20)]
    runs = [list(particle_filter(WALK, trial.measurements, 100, rng, scheme=None)) for trial in trials]
    errors = np.array([means(run) - trial.states for run, trial in zip(runs, trials, strict=True)])
    assert np.median([run[30].effective_size for run in runs]) < 1.1
    assert rms(errors[:, 40:]) > 2 * rms(errors[:, :5])


@every_scheme
@pytest.mark.parametrize("predict_first", [False, True])
def test_resampling_gives_the_kalman_answer(scheme, predict_first):
    rng = np.random.default_rng(1)
    trial = WALK.simulate(400, rng)
    exact = means(step.filtered for step in kalman_filter(WALK.linear, WALK.prior, trial.measurements))
    estimate = means(particle_filter(WALK, trial.measurements, 1000, rng, scheme, predict_first))
    assert rms(estimate - exact) < 0.1
    assert rms(estimate - trial.states) == pytest.approx(0.79, rel=0.1)


def test_clutter_likelihood_counts_a_miss_and_every_detection():
    likelihood = np.exp(Clutter().log_likelihood(np.array([[2.0, 0], [30, 0]]), np.array([2.0, 2.0])))
    np.testing.assert_allclose(likelihood, [0.1 + 2 * 9 / np.sqrt(np.pi / 2), 0.1])


def test_condensation_keeps_a_target_that_the_kalman_filter_loses():
    model, rng, kept = Clutter(), np.random.default_rng(0), []
    for _ in range(60):
        positions, detections = model.simulate(40, rng)
        runs = particle_filter(model, detections, 1000, rng), nearest_detection_filter(model, detections)
        kept.append([is_on_target(means(run)[:, 0], positions) for run in runs])
    particles, kalman = np.mean(kept, axis=0)
    assert particles > 0.9
    assert kalman < particles - 0.1


def test_bounce_probability_peaks_at_each_impact():
    model, rng = BouncingBall(), np.random.default_rng(0)
    trial = model.simulate(115, rng)
    estimate = means(particle_filter(model, trial.measurements, 1000, rng))
    impacts = np.flatnonzero(trial.states[:, 2])
    near = np.abs(np.arange(115)[:, None] - impacts) <= 3
    assert impacts[0] * 0.02 == pytest.approx(np.sqrt(2 * 2 / 9.8), abs=0.02)
    assert len(impacts) == 3
    assert (estimate[:, 2] @ near > 0.6).all()
    assert estimate[~near.any(axis=1), 2].max() < 0.05
    assert rms(estimate[:, 0] - trial.states[:, 0]) < 0.8 * model.noise_sd
