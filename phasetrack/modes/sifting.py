"""Sifting: subtract the mean of the splines through the maxima and through the minima, again and again.

Huang et al. (1998), doi:10.1098/rspa.1998.0193. Maxima and minima alternate, so one array of knots holds both
envelopes, at its even and at its odd places, and one pass solves both splines.
"""

import math
from dataclasses import dataclass

import numpy as np

from phasetrack import progress
from phasetrack.arrays import Floats, Integers
from phasetrack.compiled import helper, kernel

# Unless their number is fixed, sifts stop once the mean envelope has under this share of the mode's energy.
SETTLED_ENERGY = 3e-4
MOST_SIFTS = 10

_SLICE_SAMPLES = 2**22  # times sifts, between two checkpoints
_FEWEST_EXTREMA = 3
_MIRRORED = 4  # knots added beyond each end, two for each envelope
_RUN = 8  # samples of a spline that are evaluated at once
_LEVEL = 1e-12  # steps smaller than this are rounding error, in a signal of size 1
_STEEPEST = 3.0  # in ranges of the envelope per piece; keeps a spline from swinging far out across a flat stretch


@dataclass(frozen=True)
class Envelopes:
    """The two splines of one sift, and the places of the extrema that they join, in samples."""

    upper: Floats
    lower: Floats
    maxima: Floats
    minima: Floats

    @property
    def mean(self) -> Floats:
        return (self.upper + self.lower) / 2


class Sifter:
    """Sifts signals of one length and of a size near 1, reusing its buffers. `sifts` fixes their number per mode."""

    def __init__(self, length: int, sifts: int | None = None) -> None:
        self._stopping = (MOST_SIFTS, SETTLED_ENERGY) if sifts is None else (sifts, 0.0)
        self._marks = np.zeros(8 * (length // 8 + 1), np.uint8)
        self._candidates = np.empty(len(self._marks), np.int32)
        self._knots = np.empty((5, length + 2 * _MIRRORED))
        self._curves = np.empty((2, length + _RUN))

    def sift(self, mode: Floats) -> bool:
        """Turn a signal into its fastest mode, in place. False, with no change, if it has too few extrema."""
        (most, settled), done = self._stopping, 0
        # Sifts that may settle are few. A fixed number of them can be taken a few at a time.
        at_once = most if settled else max(_SLICE_SAMPLES // len(mode), 1)
        while done < most and self._run(mode, min(at_once, most - done), settled):
            done += at_once
            progress.checkpoint()
        return done > 0

    def modes(self, x: Floats, most: int) -> Floats:
        """Up to `most` modes, fastest first, and then what is left, as rows."""
        rows = np.empty((most + 1, len(x)))
        rows[0] = x
        for index in range(most):
            rows[index + 1] = rows[index]
            if not self.sift(rows[index]):
                return rows[: index + 1]
            rows[index + 1] -= rows[index]
            progress.report((index + 1) / most)
        return rows

    def envelopes(self, x: Floats) -> Envelopes | None:
        if not (count := self._run(x.copy(), 1, 0.0)):
            return None
        places, values = self._knots[:2, _MIRRORED : count - _MIRRORED].copy()
        top = int(values[1] > values[0])
        curves = self._curves[:, : len(x)].copy()
        return Envelopes(curves[top], curves[1 - top], places[top::2], places[1 - top :: 2])

    def _run(self, mode: Floats, most: int, settled: float) -> int:
        words = self._marks.view(np.uint64)
        return _sift(mode, most, settled, self._marks, words, self._candidates, self._knots, self._curves)


def envelopes(x: Floats) -> Envelopes | None:
    """The envelopes of the next sift, which is `x - mean`; None if `x` has too few extrema to sift."""
    size = float(np.max(np.abs(x))) or 1.0
    if (found := Sifter(len(x)).envelopes(np.asarray(x, dtype=float) / size)) is None:
        return None
    return Envelopes(size * found.upper, size * found.lower, found.maxima, found.minima)


@helper
def _find_extrema(
    x: Floats, marks: Integers, words: Integers, candidates: Integers, places: Floats, values: Floats
) -> int:
    """Store the extrema from knot `_MIRRORED` on, and count them. A level top counts once, at its middle."""
    for i in range(len(x) - 2):
        before, after = x[i + 1] - x[i], x[i + 2] - x[i + 1]
        marks[i] = (min(before, after) <= _LEVEL) & (max(before, after) >= -_LEVEL)
    # Slow modes have few marks, so look at eight at a time.
    found = np.uint64(0)
    for word in range(len(words)):
        if words[word]:
            for i in range(8):
                candidates[found] = 8 * word + i
                found += np.uint64(marks[8 * word + i])
    count, arrival, approach = 0, 0, 0.0
    for candidate in range(found):
        i = max(candidates[candidate], 0)
        before, after = x[i + 1] - x[i], x[i + 2] - x[i + 1]
        if abs(before) > _LEVEL:
            arrival, approach = i, before
        if abs(after) > _LEVEL and approach * after < 0:
            places[_MIRRORED + count], values[_MIRRORED + count] = (arrival + i) / 2 + 1, x[i + 1]
            count += 1
    return count


@helper
def _mirror(places: Floats, values: Floats, outer: int, inward: int, count: int, end: int, end_value: float) -> None:
    """Add knots beyond one end, after Rilling, Flandrin and Goncalves (2003).

    They mirror the extrema about the outermost one, if both envelopes then enclose the last sample. If not, they
    mirror them about the end, which becomes a knot itself.
    """
    second = values[outer + inward]
    escapes = (end_value - second) * (values[outer] - second) <= 0
    axis, skipped = places[outer], 0
    if escapes or count <= _MIRRORED or abs(places[outer + 3 * inward] - axis) < abs(axis - end):
        axis, skipped = float(end), 1
        places[outer - inward], values[outer - inward] = axis, end_value if escapes else second
    for k in range(1 + skipped, _MIRRORED + 1):
        source = outer + (k - 2 * skipped) * inward
        places[outer - k * inward], values[outer - k * inward] = 2 * axis - places[source], values[source]


@helper
def _solve_slopes(places: Floats, values: Floats, count: int, inverse: Floats, ratio: Floats, slopes: Floats) -> None:
    """The slope of the natural cubic splines at each knot, by the Thomas algorithm. `inverse` is 1 / piece length."""
    for k in range(count - 2):
        inverse[k] = 1 / (places[k + 2] - places[k])
    for k in range(2):
        ratio[k], slopes[k] = 0.5, 1.5 * inverse[k] * (values[k + 2] - values[k])
    for k in range(count - 4):
        left, right = inverse[k], inverse[k + 2]
        pull = left * left * (values[k + 2] - values[k]) + right * right * (values[k + 4] - values[k + 2])
        pivot = 1 / (2 * (left + right) - left * ratio[k])
        ratio[k + 2], slopes[k + 2] = right * pivot, (3 * pull - left * slopes[k]) * pivot
    for k in range(count - 4, count - 2):
        slopes[k + 2] = (3 * inverse[k] * (values[k + 2] - values[k]) - slopes[k]) / (2 - ratio[k])
    for k in range(count - 3, -1, -1):
        slopes[k] -= ratio[k] * slopes[k + 2]


@helper
def _draw(places: Floats, values: Floats, inverse: Floats, slopes: Floats, first: int, count: int, out: Floats) -> None:
    """Evaluate the spline through every second knot, from `first`, at each sample. `out` has `_RUN` to spare."""
    length = len(out) - _RUN
    lowest = highest = values[first]
    for k in range(first, count, 2):
        lowest, highest = min(lowest, values[k]), max(highest, values[k])
    for k in range(first, count - 2, 2):
        scale, place, value = inverse[k], places[k], values[k]
        limit, chord = _STEEPEST * (highest - lowest) * scale, (values[k + 2] - value) * scale
        linear, arriving = min(max(slopes[k], -limit), limit), min(max(slopes[k + 2], -limit), limit)
        square, cube = (3 * chord - 2 * linear - arriving) * scale, (linear + arriving - 2 * chord) * scale * scale
        start, stop = min(max(math.ceil(place), 0), length), min(int(places[k + 2]) + 1, length)
        # Short pieces all take one run of the same length, which costs no mispredicted branch. The next overwrites it.
        for lane in range(_RUN):
            t = (start - place) + lane
            out[np.uint64(start + lane)] = value + t * (linear + t * (square + t * cube))
        for i in range(start + _RUN, stop):
            t = i - place
            out[np.uint64(i)] = value + t * (linear + t * (square + t * cube))


@kernel
def _sift(
    mode: Floats,
    most: int,
    settled: float,
    marks: Integers,
    words: Integers,
    candidates: Integers,
    knots: Floats,
    curves: Floats,
) -> int:
    """Sift in place, and return how many knots the last sift had: 0 if there could be none."""
    places, values, inverse, ratio, slopes = knots[0], knots[1], knots[2], knots[3], knots[4]
    count, last = 0, len(mode) - 1
    for _ in range(most):
        extrema = _find_extrema(mode, marks, words, candidates, places, values)
        if extrema < _FEWEST_EXTREMA:
            break
        count = extrema + 2 * _MIRRORED
        for side in range(2):
            end = side * last
            _mirror(places, values, _MIRRORED + side * (extrema - 1), 1 - 2 * side, extrema, end, mode[end])
        _solve_slopes(places, values, count, inverse, ratio, slopes)
        for side in range(2):
            _draw(places, values, inverse, slopes, side, count, curves[side])
        removed = kept = 0.0
        for i in range(len(mode)):
            mean = (curves[0, i] + curves[1, i]) / 2
            mode[i] -= mean
            removed += mean * mean
            kept += mode[i] * mode[i]
        if removed < settled * kept:
            break
    return count
