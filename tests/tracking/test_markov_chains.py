"""The two hidden Markov models, against a sum over every path."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasetrack.tracking.ridges import forward_backward
from phasetrack.tracking.statespace.averaging import local_weights

STATES, STEPS = 3, 5
quick = settings(max_examples=15, derandomize=True, deadline=None)


def enumerated(start, transition, likelihood):
    """The marginals (steps, states) and the log evidence."""
    marginals, steps = np.zeros((STEPS, STATES)), np.arange(STEPS)
    for path in map(np.array, product(range(STATES), repeat=STEPS)):
        marginals[steps, path] += (
            start[path[0]] * transition[path[:-1], path[1:]].prod() * likelihood[steps, path].prod()
        )
    return marginals / marginals[0].sum(), np.log(marginals[0].sum())


@quick
@given(st.integers(0, 999), st.floats(1.5, 9))
def test_local_weights_are_exact(seed, cost):
    scores, start_costs = np.random.default_rng(seed).normal(0, 3, (STATES, STEPS)), np.array([0, 1.0, 2.0])
    transition = np.exp(-cost) + (1 - STATES * np.exp(-cost)) * np.eye(STATES)
    marginals, evidence = enumerated(np.exp(-start_costs) / np.exp(-start_costs).sum(), transition, np.exp(scores.T))
    weights, found = local_weights(scores, cost, start_costs)
    np.testing.assert_allclose(weights.T, marginals, atol=1e-9)
    assert found == pytest.approx(evidence)


@quick
@given(st.integers(0, 999))
def test_the_posterior_of_a_ridge_is_exact(seed):
    likelihood, posterior = np.random.default_rng(seed).exponential(size=(STEPS, STATES)), np.empty((STEPS, STATES))
    distance = np.abs(np.subtract.outer(np.arange(STATES), np.arange(STATES)))
    transition = 0.5 * 0.2**distance + 0.05 * 0.7**distance + 0.01 / STATES
    marginals, evidence = enumerated(np.full(STATES, 1 / STATES), transition, likelihood)
    assert forward_backward(likelihood, np.array([0.2, 0.7, 0.5, 0.05, 0.01]), posterior) == pytest.approx(evidence)
    np.testing.assert_allclose(posterior, marginals, atol=1e-9)
