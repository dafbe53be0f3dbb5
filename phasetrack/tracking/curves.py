"""Smooth a noisy series with the dynamics that it gives most evidence for: rough, wandering or periodic."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import fft

from phasetrack.arrays import TAU, Floats
from phasetrack.compiled import kernel
from phasetrack.tracking.curve_kernels import (
    LANES,
    OBSERVED,
    PRECISION,
    SETTINGS,
    SIZE,
    SLOPE_JUMP,
    VALUE_JUMP,
    filter_lanes,
    smooth_back,
)
from phasetrack.tracking.curve_search import (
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
PERIODIC_DAMPING = 0.15  # below this damping ratio a spring rings
Jump = tuple[int, int]  # the step during which it falls, and VALUE_JUMP or SLOPE_JUMP


@dataclass(frozen=True)
class Series:
    """Observations (parts, steps) that share their dynamics and their `precision` (steps,).

    `value_range` and `slope_range` are prior standard deviations, at the start and of any jump. A curve with no slope
    range is stationary about zero.
    """

    observed: Floats
    precision: Floats
    value_range: float
    slope_range: float
    jumps: tuple[Jump, ...] = ()


@dataclass(frozen=True)
class Curve:
    """A smoothed series. Arrays are (parts, steps); `slope` leads to the next step and leaves out diffusion and jumps.

    `evidence` is the log density of the observations in units of their noise, less the prior cost of the dynamics.
    `surprise` is (2, steps): the z-score of a jump in value, and of one in slope, just after each step.
    """

    value: Floats
    variance: Floats
    slope: Floats
    slope_variance: Floats
    surprise: Floats
    genome: Floats
    evidence: float
    noise: float
    jumps: tuple[Jump, ...]

    @property
    def period(self) -> float | None:
        """The period in steps, if the curve is periodic."""
        period = TAU / np.exp(self.genome[PITCH])
        rings = np.exp(self.genome[DAMPING]) < PERIODIC_DAMPING and self.genome[SWING] > self.genome[PITCH] - 1
        return float(period) if rings and period < self.value.shape[1] / 1.5 else None


@kernel
def _smooth(series: Floats, start: Floats, genome: Floats, out: Floats) -> None:
    settings, history = np.empty((SETTINGS, LANES)), np.empty((len(series), series.shape[2], SIZE + 1, SIZE))
    for lane in range(LANES):
        express(genome, start, settings, lane)
    filter_lanes(series, settings, np.zeros((2, LANES)), history)
    for part in range(len(series)):
        smooth_back(series[part], settings[:, 0], history[part], out[part])


class _Problem:
    """A series scaled to unit noise, laid out for the kernels."""

    def __init__(self, series: Series) -> None:
        parts, self.steps = series.observed.shape
        self.jumps = series.jumps
        self.scale = float(np.sqrt(max(series.precision.mean(), 1e-300)))
        self.start = (self.scale * np.array([series.value_range, series.slope_range])) ** 2
        self.table = np.zeros((parts, 4, self.steps))
        self.table[:, OBSERVED], self.table[:, PRECISION] = (
            series.observed * self.scale,
            series.precision / self.scale**2,
        )
        for step, kind in series.jumps:  # shocks on both sides of a step let the jump fall anywhere within it
            self.table[:, kind, step - 1 : step + 1] = self.start[kind - VALUE_JUMP] / 4

    def search(self, pool: Floats, generations: int) -> tuple[float, float, Floats]:
        genome = np.zeros(GENES)
        evidence, noise, _ = evolve(self.table, self.start, pool, generations, genome)
        return evidence, noise, genome

    def smooth(self, evidence: float, noise: float, genome: Floats) -> Curve:
        out = np.empty((len(self.table), 8, self.steps))
        _smooth(self.table, self.start, genome, out)
        variances = np.maximum(out[:, 1:4:2], 1e-12) * (noise / self.scale**2)
        surprise = out[0, 4::2] / np.sqrt(np.maximum(out[0, 5::2], 1e-300) * noise)
        value, slope = out[:, 0] / self.scale, out[:, 2] / self.scale
        return Curve(value, variances[:, 0], slope, variances[:, 1], surprise, genome, evidence, noise, self.jumps)


@cache
def _aperiodic_pool(steps: int, widest: float) -> Floats:
    """Random walks of the value and of the slope, and damped springs, over a range of band widths."""
    widths = np.linspace(np.log(2 / steps), widest, LANES // 2)
    pool = np.full((4, len(widths), GENES), OFF)
    pool[..., PITCH], pool[..., DAMPING], pool[..., SOFTNESS], pool[..., RETURN] = (
        widths - 1,
        np.log(0.7),
        0,
        widths - 2,
    )
    pool[0, :, ROUGH] = pool[1, :, DRIFT] = widths
    for springs, softer in zip(pool[2:], (0.6, 1.6), strict=True):
        springs[:, PITCH] = np.minimum(widths - softer, 0.5)
        # This swing meets the noise at the given width: its spectrum there is 5.6 swing^2 pitch^5 / width^8.
        springs[:, SWING] = 4 * widths - 2.5 * springs[:, PITCH] - 0.9
    return pool.reshape(-1, GENES)


def _periodic_pool(problem: _Problem, guide: Curve) -> Floats:
    """Ringing springs near the strongest line in the slope of an earlier fit."""
    steps = problem.steps
    weight = np.sqrt(problem.table[0, PRECISION]) * np.sin(np.linspace(0.2, np.pi - 0.2, steps))
    index = np.linspace(-1, 1, steps)
    slope = (guide.slope[0] - np.average(guide.slope[0], weights=weight)) * weight * problem.scale
    slope -= index * weight * (slope @ index) / (index**2 @ weight)
    size = fft.next_fast_len(8 * steps, real=True)
    spectrum = np.abs(fft.rfft(slope, size))
    peak = 10 + np.argmax(spectrum[10:])
    pool = np.full((2, LANES // 2, GENES), OFF)
    pool[..., SWING] = np.log(max(1.4 * spectrum[peak] / weight.sum(), 1e-9))
    pool[..., PITCH] = np.log(TAU * (peak + np.linspace(-1, 1, LANES // 2)) / size)
    pool[..., SOFTNESS] = 0
    pool[0, :, DAMPING], pool[1, :, DAMPING] = -11, -5
    pool[1, :, DRIFT] = pool[1, :, PITCH] - 1
    return pool.reshape(-1, GENES)


def fit_curve(series: Series, guide: Curve | None = None, *, afresh: bool = True) -> Curve:
    """Smooth `series`. The search starts from the dynamics of `guide`, if given, and if `afresh` from all others."""
    problem = _Problem(series)
    found = [problem.search(np.tile(guide.genome, (LANES, 1)), GENERATIONS // 2)] if guide else []
    if afresh:
        roughness = np.abs(np.diff(problem.table[0, OBSERVED], 2)) @ problem.table[0, PRECISION, 1:-1] / problem.steps
        widest = float(np.ceil(np.log(max(roughness, 2.0))))
        found.append(problem.search(_aperiodic_pool(problem.steps, widest).copy(), GENERATIONS))
        if series.slope_range:
            guide = guide or problem.smooth(*found[-1])
            found.append(problem.search(_periodic_pool(problem, guide), GENERATIONS + 2))
    return problem.smooth(*max(found, key=lambda result: result[0]))


SURPRISE_LIMIT = 3.0
JUMP_ROUNDS = 4


def _suspects(curve: Curve) -> list[Jump]:
    """The most surprising steps that are not beside a known jump, each with the kind of jump that explains it best."""
    size = np.abs(curve.surprise)
    strongest, steps = size.max(axis=0), size.shape[1]
    taken, found = [step for step, _ in curve.jumps], []
    bar = max(SURPRISE_LIMIT, 0.5 * strongest.max())
    padded = np.pad(strongest, 1)
    peaks = np.flatnonzero((strongest > bar) & (strongest >= padded[:-2]) & (strongest >= padded[2:]))
    for peak in peaks[np.argsort(-strongest[peaks])]:
        kind = int(size[:, peak].argmax())
        if 2 <= peak < steps - 3 and all(abs(peak - step) > 3 for step in taken):
            step = int(peak + (size[kind, peak + 1] > size[kind, peak - 1]))
            taken.append(step)
            found.append((step, (VALUE_JUMP, SLOPE_JUMP)[kind]))
    return found


def jump_cost(jumps: int, steps: int) -> float:
    """Minus the log prior of having these jumps among the steps, when their rate is unknown."""
    return jumps * (np.log(steps / max(jumps, 1)) + 0.5) + 2.0 * (jumps > 0)


def with_jumps(series: Series, curve: Curve) -> Curve:
    """Add jumps to a fitted curve, for as long as they raise its evidence by more than they cost."""
    steps = len(series.precision)

    def worth(candidate: Curve) -> float:
        return candidate.evidence - jump_cost(len(candidate.jumps), steps)

    best = curve
    for _ in range(JUMP_ROUNDS):
        if not (suspects := _suspects(curve)):
            break
        curve = fit_curve(replace(series, jumps=(*curve.jumps, *suspects)), curve)
        if worth(curve) > worth(best):
            best = curve
        elif worth(curve) < worth(best) - 4:
            break
    return best
