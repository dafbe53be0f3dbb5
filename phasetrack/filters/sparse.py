"""Tracking a state that is mostly zeros, from fewer measurements than it has coordinates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.filters.kalman import Gaussian, LinearModel, update
from phasetrack.filters.mcmc import ChainStep, Projection, mcmc_filter
from phasetrack.filters.models import RandomWalk, Trial


@dataclass(frozen=True, kw_only=True)
class SparseWalk(RandomWalk):
    """A random walk seen through `sensing`, z = H x + noise, whose likelihood also charges `penalty` sum(abs(x))."""

    sensing: Floats
    penalty: float = 0.0

    @property
    def linear(self) -> LinearModel:
        noise_covariance = self.noise_variance * np.eye(len(self.sensing))
        return replace(super().linear, observation=self.sensing, noise_covariance=noise_covariance)

    def observe(self, states: Floats) -> Floats:
        return states @ self.sensing.T

    def log_likelihood(self, states: Floats, measurement: Floats) -> Floats:
        return np.asarray(super().log_likelihood(states, measurement) - self.penalty * np.abs(states).sum(axis=1))

    def likelihood_gradient(self, states: Floats, measurement: Floats) -> Floats:
        fit = (measurement - self.observe(states)) @ (self.sensing / self.noise_variance)
        return np.asarray(fit - self.penalty * np.sign(states))


def sparse_trial(
    sensors: int, active: int, rng: np.random.Generator, background: float = 0.0, steps: int = 50
) -> tuple[SparseWalk, Trial]:
    """100 states, of which `active` walk away from ±U(1, 3); every state has a fixed N(0, background^2) offset."""
    size, process_variance = 100, 0.01
    states = np.tile(rng.normal(0, background, size), (steps, 1))
    start = rng.choice([-1, 1], active) * rng.uniform(1, 3, active)
    walk = np.cumsum(rng.normal(0, np.sqrt(process_variance), (steps, active)), axis=0)
    states[:, rng.choice(size, active, replace=False)] += start + walk
    sensing = rng.normal(0, 1 / np.sqrt(sensors), (sensors, size))
    model = SparseWalk(size=size, process_variance=process_variance, noise_variance=1e-4, sensing=sensing)
    return model, model.measure(states, rng)


def compressed_sensing_filter(
    model: LinearModel, start: Gaussian, measurements: Iterable[Floats], repeats: int = 100, softness: float = 1000.0
) -> Iterator[Gaussian]:
    """The compressed-sensing Kalman filter (Carmi, Gurfil and Kanevsky, 2010).

    After each real measurement it makes `repeats` fictitious ones, 0 = sign(x)' x + N(0, softness), which say that
    the l1 norm is zero. `softness` goes with the square of the signal's scale.
    """
    belief, noise_covariance = start, np.array([[softness]])
    for measurement in measurements:
        belief = model.update(model.predict(belief), measurement)
        for _ in range(repeats):
            signs = np.sign(belief.mean)[None]
            belief = update(belief, -signs @ belief.mean, signs, noise_covariance)
        yield belief


def subgradient_filter(
    model: SparseWalk, measurements: Iterable[Floats], count: int, rng: np.random.Generator, repeats: int
) -> Iterator[ChainStep]:
    """The subgradient MCMC filter with an l1 charge. The more projections, the gentler that charge can be."""
    charged = replace(model, penalty=1000 / np.sqrt(repeats))
    return mcmc_filter(charged, measurements, count, rng, Projection(repeats=repeats, blur=0.005))
