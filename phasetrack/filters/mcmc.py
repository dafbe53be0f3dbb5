"""Particle filters that replace weighting by a Markov chain, for states with many dimensions.

The subgradient filter (Mihaylova and Carmi, 2011; Carmi, Mihaylova and Septier, 2015) first pushes each predicted
sample towards high likelihood, where blind sampling would never land. The outline is theirs; the proposal, the scores
and the relaxation rules are a reconstruction.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from phasetrack import progress
from phasetrack.arrays import Floats
from phasetrack.filters.models import AdditiveModel

BURN_IN = 0.2


@dataclass(frozen=True)
class ChainStep:
    """Equally weighted particles, and the share of the chain's proposals that it accepted."""

    states: Floats
    acceptance: float

    @property
    def mean(self) -> Floats:
        return np.asarray(self.states.mean(axis=0))


@dataclass(frozen=True)
class Projection:
    """How samples are pushed: `repeats` times, with relaxation U(0, 2) or alternately 1 and 2, then blurred.

    With `likelihood_only` the chain ignores the prior and the proposal, which is faster but biased.
    """

    alternating: bool = False
    repeats: int = 1
    blur: float = 0.05
    likelihood_only: bool = False

    def apply(self, model: AdditiveModel, states: Floats, measurement: Floats, rng: np.random.Generator) -> Floats:
        """x <- x - relaxation l(x) t / |t|^2, with t the subgradient of the log-likelihood l."""
        relaxation = 1 + np.arange(len(states)) % 2 if self.alternating else rng.uniform(0, 2, len(states))
        for _ in range(self.repeats):
            slope = model.likelihood_gradient(states, measurement)
            length = -relaxation * model.log_likelihood(states, measurement) / (np.vecdot(slope, slope) + 1e-12)
            states = states + length[:, None] * slope
        return states


def mcmc_filter(
    model: AdditiveModel,
    measurements: Iterable[Floats],
    count: int,
    rng: np.random.Generator,
    projection: Projection | None = None,
) -> Iterator[ChainStep]:
    """The subgradient filter or, with no `projection`, plain MCMC, which proposes from the dynamics alone."""
    states = model.start(count, rng)
    for step, measurement in enumerate(measurements, start=1):
        progress.checkpoint()
        candidates = model.move(states[rng.integers(count, size=round((1 + BURN_IN) * count))], step, rng)
        log_ratio: Floats | float = 0.0
        if projection is not None:
            centres = projection.apply(model, candidates, measurement, rng)
            candidates = centres + rng.normal(0, projection.blur, centres.shape)
            if not projection.likelihood_only:
                log_prior = log_mixture(candidates, model.drift(states, step), model.process_variance)
                log_ratio = log_prior - log_mixture(candidates, centres, projection.blur**2)
        visited = independence_chain(model.log_likelihood(candidates, measurement) + log_ratio, rng)
        states = candidates[visited[-count:]]
        yield ChainStep(states, (len(set(visited)) - 1) / (len(visited) - 1))


def projection_filter(
    model: AdditiveModel, measurements: Iterable[Floats], count: int, rng: np.random.Generator, projection: Projection
) -> Iterator[ChainStep]:
    """The subgradient filter without its chain: keep every projected sample.

    In many dimensions the chain keeps little but the one best candidate, and with it one guess at each ambiguous
    coordinate. Keeping them all averages over those guesses. The cloud is then no longer a sample of the posterior,
    and nothing discards a sample thrown far by a near-zero gradient, which is a real risk with only one or two states.
    """
    states = model.start(count, rng)
    for step, measurement in enumerate(measurements, start=1):
        progress.checkpoint()
        states = projection.apply(model, model.move(states, step, rng), measurement, rng)
        yield ChainStep(states, acceptance=1.0)


def log_mixture(points: Floats, centres: Floats, variance: float) -> Floats:
    """log sum_j N(point; centre_j, variance I) for each point, up to a constant."""
    exponents = (points @ centres.T - np.vecdot(centres, centres) / 2) / variance
    peak = exponents.max(axis=1)
    # Terms below exp(-50) change nothing, and would be slow to underflow.
    total = np.exp(np.maximum(exponents - peak[:, None], -50)).sum(axis=1)
    return np.asarray(peak + np.log(total) - np.vecdot(points, points) / (2 * variance))


def independence_chain(scores: Floats, rng: np.random.Generator) -> list[int]:
    """Metropolis-Hastings over the candidates in order: where the chain stands after it has been offered each."""
    listed, thresholds = scores.tolist(), (-rng.standard_exponential(len(scores))).tolist()
    visited = [0]
    for offered in range(1, len(listed)):
        visited.append(offered if thresholds[offered] < listed[offered] - listed[visited[-1]] else visited[-1])
    return visited


def by_coordinate(
    estimate: Callable[[AdditiveModel, Floats], Floats], model: AdditiveModel, measurements: Floats
) -> Floats:
    """Run a filter on each coordinate alone. That is valid only because these models couple no two coordinates."""
    return np.hstack([estimate(replace(model, size=1), column[:, None]) for column in measurements.T])
