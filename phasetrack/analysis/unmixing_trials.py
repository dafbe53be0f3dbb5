"""Mixtures with known sources, and the measures of how well they were separated."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from phasetrack.arrays import Floats


@dataclass(frozen=True)
class Mixture:
    """`data` = `mixing` @ `sources`, with one row per channel or source."""

    sources: Floats
    mixing: Floats

    @property
    def data(self) -> Floats:
        return self.mixing @ self.sources

    def amari_index(self, unmixing: Floats) -> float:
        """Cross-talk left by an unmixing matrix: 0 if each output holds one source, 1 if all hold all equally."""
        gains = np.abs(unmixing @ self.mixing * self.sources.std(axis=1))
        leaks = sum((gains.sum(axis) / gains.max(axis) - 1).sum() for axis in (0, 1))
        return float(leaks / (2 * len(gains) * (len(gains) - 1)))


def random_mixture(count: int, samples: int, density: float, rng: np.random.Generator) -> Mixture:
    """Sources that are U(0, 1) with probability `density` and otherwise zero, under a Gaussian mixing matrix."""
    while True:
        sources = rng.random((count, samples)) * (rng.random((count, samples)) < density)
        if np.count_nonzero(sources, axis=1).min() >= 2:
            return Mixture(sources, rng.standard_normal((count, count)))


def matched_correlations(sources: Floats, estimates: Floats) -> Floats:
    """Each source's correlation with its estimate, under the best one-to-one matching."""
    correlations = np.corrcoef(sources, estimates)[: len(sources), len(sources) :]
    return np.asarray(correlations[linear_sum_assignment(correlations, maximize=True)])
