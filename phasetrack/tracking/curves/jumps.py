"""Find the few steps at which a curve jumps in value or in slope.

One pass of the smoother gives the evidence for a jump at every step (de Jong and Penzer's intervention statistics).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Floats
from phasetrack.tracking.curves.fitting import fit_curve, fit_random_walk, smooth
from phasetrack.tracking.curves.kalman import SLOPE_JUMP, VALUE_JUMP
from phasetrack.tracking.curves.series import Curve, Jump

SUSPICIOUS = 3.0  # a z-score
ROUNDS = 4
REVIEW_PASSES = 8
SUPPLE = 8  # a curve with more degrees of freedom than this may have bent around a jump
SEPARATION = 3  # steps between jumps, and from the ends


def _cost(jumps: int, steps: int) -> float:
    """Minus the log prior of having these jumps among the steps, when their rate is unknown."""
    return float(jumps * np.log(steps / max(jumps, 1)) + 2.0 * (jumps > 0))


def worth(curve: Curve) -> float:
    """A curve's evidence, less the cost of its jumps and its ripple."""
    return (
        curve.dynamics.evidence - curve.series.ripple.cost - _cost(len(curve.series.jumps), len(curve.series.precision))
    )


def _gains(curve: Curve) -> tuple[Floats, Floats]:
    """For a further jump of each kind after each step: its z-score, and the log evidence that it would add."""
    score, information = curve.shocks[:, 0], np.maximum(curve.shocks[:, 1], 0)
    spread = curve.series.start[:2, None] / 4
    leverage = information * spread
    squared = score**2 * spread / (curve.dynamics.noise * (1 + leverage))
    squared[:, : SEPARATION - 1] = squared[:, -SEPARATION:] = 0
    return np.sqrt(squared), 0.5 * (squared - np.log1p(leverage))


def _best_jump(gains: Floats, first: int, last: int) -> tuple[float, Jump]:
    kind, offset = np.unravel_index(np.argmax(gains[:, first:last]), (2, last - first))
    after = int(first + offset)
    step = after + int(gains[kind, after + 1] > gains[kind, after - 1])
    return gains[kind, after], (step, VALUE_JUMP + int(kind))


def _suspects(curve: Curve) -> list[Jump]:
    """The most surprising steps that are not beside a known jump."""
    surprise = _gains(curve)[0]
    size, found = surprise.max(axis=0), []
    for step, _ in curve.series.jumps:
        size[max(step - SEPARATION - 1, 0) : step + SEPARATION + 1] = 0
    bar = max(SUSPICIOUS, 0.5 * size.max())
    inner = size[1:-1]
    peaks = 1 + np.flatnonzero((inner > bar) & (inner >= size[:-2]) & (inner >= size[2:]))
    for peak in peaks[np.argsort(-size[peaks])]:
        if size[peak]:
            found.append(_best_jump(surprise, peak, peak + 1)[1])
            size[max(peak - 2 * SEPARATION, 0) : peak + 2 * SEPARATION + 1] = 0
    return found


def _merged(jumps: Sequence[Jump]) -> list[Jump]:
    """In order, with any two close jumps in slope taken for the one jump in value that they imitate."""
    merged: list[Jump] = []
    for step, kind in sorted(jumps):
        if merged and kind == merged[-1][1] == SLOPE_JUMP and step - merged[-1][0] <= 2 * SEPARATION:
            merged[-1] = ((merged[-1][0] + step) // 2, VALUE_JUMP)
        else:
            merged.append((step, kind))
    return merged


def _reviewed(curve: Curve) -> tuple[Jump, ...]:
    """Move each jump to its best place and kind, or drop it. Distant ones are lifted together, to save passes."""
    jumps, steps = sorted(curve.series.jumps), len(curve.series.precision)
    price = _cost(len(jumps), steps) / len(jumps) - 2
    for lifted in [jumps[first::REVIEW_PASSES] for first in range(min(len(jumps), REVIEW_PASSES))]:
        kept = [jump for jump in jumps if jump not in lifted]
        gains = _gains(smooth(replace(curve.series, jumps=tuple(kept)), curve.dynamics))[1]
        fences, moved = np.array([0, *(step for step, _ in kept), steps]), {}
        for step, _ in lifted:
            right = int(np.searchsorted(fences, step))
            first, last = fences[right - 1] + SEPARATION, fences[right] - SEPARATION
            if first < last and (best := _best_jump(gains, first, last))[0] > price:
                moved[right] = best[1]
        jumps = sorted([*kept, *moved.values()])
    return tuple(_merged(jumps))


def without_slips(curve: Curve) -> Curve:
    """Add whole turns to a phase from some steps on, where that makes it more likely, as across a silence."""
    for _ in range(ROUNDS):
        (score, information), turn = curve.shocks[0], TAU * curve.series.scale
        gain = np.abs(score) * turn - 0.5 * information * turn**2
        regions, count = ndimage.label(ndimage.maximum_filter1d(gain[:-1] > 1e-3, 9))  # one turn for each silence
        if not count:
            break
        peaks = np.ravel(ndimage.maximum_position(gain[:-1], regions, range(1, count + 1)))
        turns = np.zeros(len(gain))
        turns[peaks + 1] = -TAU * np.sign(score[peaks])
        mended = fit_curve(
            replace(curve.series, observed=curve.series.observed + np.cumsum(turns)), curve, afresh=False
        )
        if worth(mended) <= worth(curve):
            break
        curve = mended
    return curve


def with_jumps(curve: Curve) -> Curve:
    """Add, move and drop jumps, for as long as that raises the curve's evidence by more than they cost."""
    best = curve
    for _ in range(ROUNDS):
        suspects = _suspects(curve)
        if not suspects and curve.leverage.sum() > SUPPLE * (len(curve.series.jumps) + 1):
            suspects = _suspects(fit_random_walk(curve.series))
        if suspects:
            curve = fit_curve(replace(curve.series, jumps=(*curve.series.jumps, *suspects)), curve)
        if curve.series.jumps:
            curve = fit_curve(replace(curve.series, jumps=_reviewed(curve)), curve, afresh=False)
        behind, best = worth(best) - worth(curve), max(best, curve, key=worth)
        if not suspects or not curve.series.jumps or behind > 4:
            break
    return best
