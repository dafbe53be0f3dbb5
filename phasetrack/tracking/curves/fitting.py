"""Smooth a noisy series with the dynamics that it gives most evidence for: rough, wandering or periodic."""

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.compiled import kernel
from phasetrack.tracking.curves.kalman import (
    LANES,
    SETTINGS,
    SIZE,
    VALUE_JUMP,
    filter_lanes,
    smooth_back,
)
from phasetrack.tracking.curves.pools import aperiodic_pools, periodic_pool
from phasetrack.tracking.curves.search import (
    GENES,
    evolve,
    express,
)
from phasetrack.tracking.curves.series import Curve, Dynamics, Series

GENERATIONS = 6


@kernel
def _smooth(series: Floats, start: Floats, genome: Floats, out: Floats) -> None:
    settings, history = np.empty((SETTINGS, LANES)), np.empty((len(series), series.shape[2], SIZE + 1, SIZE))
    for lane in range(LANES):
        express(genome, start, settings, lane)
    filter_lanes(series, settings, np.zeros((2, LANES)), history)
    for part in range(len(series)):
        smooth_back(series[part], settings[:, 0], history[part], out[part])


def smooth(series: Series, dynamics: Dynamics) -> Curve:
    out = np.empty((len(series.observed), 8, len(series.precision)))
    _smooth(series.table, series.start, dynamics.genome, out)
    means, variances = out[:, 0:4:2] / series.scale, np.maximum(out[:, 1:4:2], 1e-12) * dynamics.noise / series.scale**2
    # Under a very wide prior, rounding can wipe out the first few variances.
    variances[..., 3::-1] = np.maximum.accumulate(variances[..., 3::-1], axis=-1)
    for step, kind in series.jumps:  # the step within a jump is free, and would only copy its own noise
        row, before, after = means[0, kind - VALUE_JUMP], step - 1, step + 1
        row[step] = sorted((row[before], row[step], row[after]))[1]
    if series.ripple.sinusoids:
        means[0, 0] += series.ripple.values
        means[0, 1, :-1] += np.diff(series.ripple.values)
        means[0, 1, -1] = 2 * means[0, 1, -2] - means[0, 1, -3]
    shocks = out[0, 4:].reshape(2, 2, -1)
    return Curve(series, dynamics, means[:, 0], variances[:, 0], means[:, 1], variances[:, 1], shocks)


def evidence_for(series: Series, genome: Floats) -> float:
    return _search(series, np.tile(genome, (LANES, 1)), 0).evidence


def _search(series: Series, pool: Floats, generations: int) -> Dynamics:
    genome = np.zeros(GENES)
    return Dynamics(*evolve(series.table, series.start, pool, generations, genome), genome)


def fit_random_walk(series: Series) -> Curve:
    """Smooth `series` with no spring, so that a jump cannot pass for a swing."""
    return smooth(series, _search(series, aperiodic_pools(series)[0], 2))


def fit_curve(series: Series, guide: Curve | None = None, *, afresh: bool = True) -> Curve:
    """Smooth `series`. The search starts from the dynamics of `guide`, if given, and if `afresh` from all others."""
    found = [_search(series, np.tile(guide.dynamics.genome, (LANES, 1)), GENERATIONS // 2)] if guide else []
    if afresh:
        found += [_search(series, pool, GENERATIONS) for pool in aperiodic_pools(series)]
        if len(series.observed) == 1:
            found.append(_search(series, periodic_pool(series, guide or smooth(series, found[-1])), GENERATIONS + 2))
    return smooth(series, max(found, key=lambda dynamics: dynamics.evidence))
