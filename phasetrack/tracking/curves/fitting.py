"""Smooth a noisy series with the dynamics that it gives most evidence for: rough, wandering or periodic."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from phasetrack.arrays import TAU, Floats
from phasetrack.compiled import kernel
from phasetrack.tracking.curves.kalman import (
    LANES,
    LOOSENESS,
    OBSERVED,
    PRECISION,
    SETTINGS,
    SIZE,
    VALUE_JUMP,
    filter_lanes,
    smooth_back,
)
from phasetrack.tracking.curves.search import (
    DAMPING,
    DRIFT,
    GENES,
    OFF,
    PITCH,
    RETURN,
    ROUGH,
    SOFTNESS,
    SWING,
    evolve,
    express,
)

GENERATIONS = 6
FITTED_SETTINGS = 1  # degrees of freedom that choosing the dynamics uses up
HIGHEST_PITCH = 2.4  # radians per step; the spring is unstable near pi
PERIODIC_DAMPING = 0.15  # below this damping ratio a spring rings
Jump = tuple[int, int]  # the step during which it falls, and VALUE_JUMP or SLOPE_JUMP


class Ripple(NamedTuple):
    """A known part of a curve, made of some sinusoids that cost `cost` nats to describe."""

    values: Floats | float = 0.0
    cost: float = 0.0
    sinusoids: int = 0


@dataclass(frozen=True)
class Series:
    """Observations (parts, steps) that share their dynamics and their `precision` (steps,).

    `value_range` and `slope_range` are prior standard deviations, at the start and of any jump. A curve with no slope
    range is stationary about zero. `looseness` multiplies the variance of diffusion and wander at each step, and
    `fastest` limits the spring's pitch.
    """

    observed: Floats
    precision: Floats
    value_range: float
    slope_range: float = 0.0
    looseness: Floats | float = 1.0
    fastest: float = HIGHEST_PITCH
    jumps: tuple[Jump, ...] = ()
    ripple: Ripple = Ripple()  # noqa: RUF009  (immutable)

    @cached_property
    def scale(self) -> float:
        """The factor that gives the observations noise of unit variance, as the kernels expect."""
        return float(np.sqrt(max(self.precision.sum() / len(self.precision), 1e-60)))

    @cached_property
    def start(self) -> Floats:
        return np.array([(self.scale * self.value_range) ** 2, (self.scale * self.slope_range) ** 2, self.fastest])

    @cached_property
    def table(self) -> Floats:
        table = np.zeros((len(self.observed), 5, len(self.precision)))
        table[:, OBSERVED], table[:, PRECISION] = (
            (self.observed - self.ripple.values) * self.scale,
            self.precision / self.scale**2,
        )
        table[:, LOOSENESS] = self.looseness
        for step, kind in self.jumps:  # shocks on both sides of a step let the jump fall anywhere within it
            table[:, kind, step - 1 : step + 1] = self.start[kind - VALUE_JUMP] / 4
        return table


class Dynamics(NamedTuple):
    """`evidence` is the log density of the observations in units of their noise, less the genome's prior cost."""

    evidence: float
    noise: float
    genome: Floats


@dataclass(frozen=True)
class Curve:
    """A smoothed series. Arrays are (parts, steps); `slope` leads to the next step and leaves out diffusion and jumps.

    `shocks` is (2, 2, steps): for a jump in value and one in slope just after each step, the score and the information.
    """

    series: Series
    dynamics: Dynamics
    value: Floats
    variance: Floats
    slope: Floats
    slope_variance: Floats
    shocks: Floats

    @property
    def period(self) -> float | None:
        """The period in steps, if the curve is periodic."""
        genome = self.dynamics.genome
        period = TAU / np.exp(genome[PITCH])
        rings = np.exp(genome[DAMPING]) < PERIODIC_DAMPING and genome[SWING] > genome[PITCH] - 2
        return float(period) if rings and period < self.value.shape[1] / 1.5 else None

    @property
    def leverage(self) -> Floats:
        """How far each observation draws the curve to itself. The sum is the curve's degrees of freedom."""
        return np.asarray(self.series.precision * self.variance[0] / self.dynamics.noise)

    @property
    def widening(self) -> float:
        """The factor by which variances grow because the dynamics were themselves estimated."""
        return float(1 + (FITTED_SETTINGS + 2 * self.series.ripple.sinusoids) / max(self.leverage.sum(), 1.0))

    @property
    def honest_variance(self) -> Floats:
        """The first part's widened variance, plus what a rough curve does between the steps."""
        # For a random walk that is about a fortieth of the median squared fourth difference; for a smooth curve, nil.
        roughness = ndimage.median_filter(np.diff(self.value[0], 4) ** 2, 21) / 40
        return np.asarray(self.variance[0] * self.widening + np.pad(roughness, 2, mode="edge"))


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


def _springs(widths: Floats, softer: float) -> Floats:
    """Damped springs that meet the noise at these log band widths, and whose pitch is lower by `softer`."""
    genomes = np.full((len(widths), GENES), OFF)
    genomes[:, PITCH] = genomes[:, RETURN] = np.minimum(widths - softer, 0.5)
    genomes[:, DAMPING], genomes[:, SOFTNESS] = np.log(0.7), 0
    genomes[:, SWING] = 4 * widths - 2.5 * genomes[:, PITCH] - 0.9  # the spectrum is 5.6 swing^2 pitch^5 / width^8
    return genomes


def low_pass_genome(width: float) -> Floats:
    """Dynamics under which the smoother passes up to `width` radians per step."""
    return np.asarray(_springs(np.log([width]), 1.0)[0])


@lru_cache(64)
def _aperiodic_pool(steps: int, widest: float) -> Floats:
    """Random walks of the value and of the slope, and damped springs, over a range of band widths."""
    widths = np.linspace(np.log(2 / steps), widest, LANES // 2)
    pool = np.array([_springs(widths, softer) for softer in (1, 1, 0.6, 1.6)])
    pool[0, :, ROUGH] = pool[1, :, DRIFT] = widths
    pool[:2, :, SWING], pool[:2, :, RETURN] = OFF, widths - 2
    return pool.reshape(2, LANES, GENES)


def _pools(series: Series) -> Floats:
    """A pool of random walks and one of springs, up to the band width that the series' roughness calls for."""
    steps = len(series.precision)
    roughness = np.abs(np.diff(series.table[0, OBSERVED], 2)) @ series.table[0, PRECISION, 1:-1] / steps
    return _aperiodic_pool(steps, float(np.ceil(np.log(max(roughness, 2.0))))).copy()


def _periodic_pool(series: Series, guide: Curve) -> Floats:
    """Ringing springs near the strongest line in the slope of an earlier fit."""
    slope = guide.slope[0, 1:] if guide.series.jumps else np.diff(guide.value[0])
    index = np.linspace(-1, 1, len(slope))
    weight = np.sqrt(series.table[0, PRECISION, 1:] + 1e-9) * (1.2 - index**2)
    slope = (slope - slope @ weight / weight.sum()) * weight * series.scale
    slope -= index * weight * (slope @ index) / (index**2 @ weight)
    size = fft.next_fast_len(8 * len(slope), real=True)
    spectrum = np.abs(fft.rfft(slope, size))
    peak = 10 + np.argmax(spectrum[10 : max(round(size * series.fastest / TAU), 11)])
    pool = np.full((2, LANES // 2, GENES), OFF)
    pool[..., SWING] = np.log(max(1.4 * spectrum[peak] / weight.sum(), 1e-9))
    pool[..., PITCH] = np.log(TAU * (peak + np.linspace(-1, 1, LANES // 2)) / size)
    pool[..., SOFTNESS], pool[..., RETURN] = 0, -8
    pool[0, :, DAMPING], pool[1, :, DAMPING] = -11, -5
    pool[1, :, DRIFT] = pool[1, :, PITCH] - 1
    return pool.reshape(-1, GENES)


def fit_random_walk(series: Series) -> Curve:
    """Smooth `series` with no spring, so that a jump cannot pass for a swing."""
    return smooth(series, _search(series, _pools(series)[0], 2))


def fit_curve(series: Series, guide: Curve | None = None, *, afresh: bool = True) -> Curve:
    """Smooth `series`. The search starts from the dynamics of `guide`, if given, and if `afresh` from all others."""
    found = [_search(series, np.tile(guide.dynamics.genome, (LANES, 1)), GENERATIONS // 2)] if guide else []
    if afresh:
        found += [_search(series, pool, GENERATIONS) for pool in _pools(series)]
        if len(series.observed) == 1:
            found.append(_search(series, _periodic_pool(series, guide or smooth(series, found[-1])), GENERATIONS + 2))
    return smooth(series, max(found, key=lambda dynamics: dynamics.evidence))
