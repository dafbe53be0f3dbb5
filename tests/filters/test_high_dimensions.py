from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from phasetrack.arrays import rms
from phasetrack.filters.contest import enter
from phasetrack.filters.mcmc import Projection, independence_chain, log_mixture, mcmc_filter
from phasetrack.filters.models import Growth, RandomWalk, SquaredGrowth, means
from phasetrack.filters.sparse import compressed_sensing_filter, sparse_trial, subgradient_filter

GROWTH = SquaredGrowth(size=40, process_variance=10, noise_variance=1)
WALK = RandomWalk(size=100, process_variance=1, noise_variance=1)
SYSTEMS = (
    GROWTH,
    replace(GROWTH, process_variance=1, noise_variance=0.1),
    Growth(size=40, process_variance=10, noise_variance=1),
    WALK,
    replace(WALK, noise_variance=0.01),
)
# Mean of |x - estimate| / |x| over steps 11 to 50, on each of the systems, from an independent implementation.
REFERENCE = {
    "sir": (1.17, 1.07, 0.99, 0.64, 0.61),
    "mcmc": (1.12, 1.05, 0.92, 0.64, 0.63),
    "uniform": (1.08, 0.92, 0.099, 0.159, 0.021),
    "alternating": (1.05, 0.91, 0.098, 0.172, 0.020),
    "ukf": (1.07, 0.85, 0.096, 0.148, 0.019),
    "ekf": (1.78, 1.33, 0.098, 0.148, 0.019),
    "sir-by-coordinate": (0.44, 0.24, 0.099, 0.149, 0.021),
}


def error(method, model, runs=3):
    rng = np.random.default_rng(0)
    trials = [model.simulate(50, rng) for _ in range(runs)]
    return np.mean([t.relative_errors(enter(method, model, t.measurements, rng).estimates)[10:] for t in trials])


@pytest.mark.parametrize("method", REFERENCE)
def test_errors_match_the_reference(method):
    assert [error(method, model) for model in SYSTEMS] == pytest.approx(REFERENCE[method], rel=0.2)


def test_keeping_every_projected_sample_beats_the_ukf_on_the_growth_model():
    for model in SYSTEMS[:2]:
        assert error("keep-all", model) < 0.9 * error("ukf", model)
    assert error("keep-all", WALK) < 1.1 * error("ukf", WALK)


@pytest.mark.parametrize(("size", "sir"), [(1, 0.79), (10, 1.09), (40, 2.25), (100, 3.48)])
def test_only_sir_worsens_with_dimension(size, sir):
    model, rng = replace(WALK, size=size), np.random.default_rng(3)
    trial = model.simulate(50 if size > 1 else 200, rng)
    entries = [enter(method, model, trial.measurements, rng) for method in ("sir", "uniform", "ekf")]
    assert [rms((e.estimates - trial.states)[10:]) for e in entries] == pytest.approx([sir, 0.83, 0.79], rel=0.2)


@pytest.mark.parametrize("method", ["uniform", "alternating"])
def test_the_chain_accepts_little(method):
    rng = np.random.default_rng(0)
    assert 0.015 < enter(method, GROWTH, GROWTH.simulate(30, rng).measurements, rng).acceptance < 0.035


@pytest.mark.parametrize(("method", "expected"), [("uniform", (0.09, 0.181)), ("alternating", (0.5, 0.188))])
def test_scoring_by_likelihood_alone_accepts_more_by_copying_the_measurement(method, expected):
    rng = np.random.default_rng(0)
    trial = WALK.simulate(50, rng)
    entry = enter(method, WALK, trial.measurements, rng, projection=Projection(likelihood_only=True))
    assert (entry.acceptance, trial.relative_errors(entry.estimates)[10:].mean()) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    ("method", "repeats", "expected"), [("sir", 1, 0.66), ("ukf", 1, 0.57), ("uniform", 1, 0.44), ("uniform", 5, 0.26)]
)
def test_projection_finds_the_sizes_of_the_growth_states_if_not_their_signs(method, repeats, expected):
    rng = np.random.default_rng(0)
    trial = GROWTH.simulate(50, rng)
    entry = enter(method, GROWTH, trial.measurements, rng, projection=Projection(repeats=repeats))
    errors = replace(trial, states=np.abs(trial.states)).relative_errors(np.abs(entry.estimates))
    assert errors[10:].mean() == pytest.approx(expected, rel=0.2)


def test_relaxation_of_two_lands_on_a_direct_measurement():
    rng = np.random.default_rng(0)
    states, z = WALK.start(2, rng), rng.normal(size=100)
    np.testing.assert_allclose(Projection(alternating=True).apply(WALK, states, z, rng), [(states[0] + z) / 2, z])


def test_chain_samples_its_target():
    rng = np.random.default_rng(0)
    candidates = rng.uniform(-6, 8, 40_000)
    samples = candidates[independence_chain(-((candidates - 1) ** 2) / 2, rng)]
    assert (samples.mean(), samples.std()) == pytest.approx((1, 1), abs=0.04)


def test_mixture_density_is_exact_even_for_distant_centres():
    rng = np.random.default_rng(0)
    points, centres = rng.normal(0, 5, (2, 7, 3))
    expected = logsumexp(-np.sum((points[:, None] - centres) ** 2, axis=2) / 0.02, axis=1)
    np.testing.assert_allclose(log_mixture(points, centres, 0.01), expected)


def test_a_seed_repeats_a_run():
    z = GROWTH.simulate(5, np.random.default_rng(0)).measurements
    first, second = (means(mcmc_filter(GROWTH, z, 50, np.random.default_rng(1), Projection())) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def sparse_error(run, background=0.0):
    rng = np.random.default_rng(0)
    trials = [sparse_trial(30, 5, rng, background) for _ in range(4)]
    return np.median([trial.relative_errors(means(run(model, trial.measurements)))[25:] for model, trial in trials])


@pytest.mark.parametrize(("repeats", "background", "expected"), [(0, 0, 0.83), (100, 0, 0.019), (100, 0.05, 0.18)])
def test_compressed_sensing_filter(repeats, background, expected):
    found = sparse_error(lambda model, z: compressed_sensing_filter(model.linear, model.prior, z, repeats), background)
    assert expected / 1.5 < found < expected * 1.5


@pytest.mark.parametrize(
    ("repeats", "background", "expected"), [(1, 0, 0.76), (20, 0, 0.086), (100, 0, 0.039), (20, 0.05, 0.19)]
)
def test_subgradient_filter_needs_repeated_projections_to_find_a_sparse_state(repeats, background, expected):
    found = sparse_error(
        lambda model, z: subgradient_filter(model, z, 40, np.random.default_rng(0), repeats), background
    )
    assert expected / 2 < found < expected * 2
