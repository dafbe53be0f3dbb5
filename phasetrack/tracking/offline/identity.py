"""Keep each of several oscillations under its own name, where their bands overlap or their frequencies cross."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Floats, wrap
from phasetrack.tracking.curves.fitting import Series, fit_curve
from phasetrack.tracking.curves.kalman import VALUE_JUMP
from phasetrack.tracking.offline.scene import Scene
from phasetrack.tracking.offline.tone import Sketch, Tone, sketch_at

MANY_TURNS = 50.0  # radians
MOST_MEETINGS = 6  # tried for each pair
NEAR = 0.12  # of the band's width


def cheapest_order(cost: Floats) -> tuple[int, ...]:
    """For each column of a small square matrix, its row in the assignment of least total cost."""
    columns = np.arange(len(cost))
    return min(permutations(range(len(cost))), key=lambda order: cost[order, columns].sum())


def order_for_bands(frequencies: Floats, bands: Floats) -> tuple[int, ...]:
    """Which path (a column) suits each band. Where bands are alike, the earlier takes the path that starts lower."""
    paths = frequencies[:, :, None]
    outside = np.mean((paths - np.clip(paths, *bands.T)) ** 2, axis=0)
    off_centre = np.mean((paths - bands.mean(axis=1)) ** 2, axis=0)
    start = frequencies[: len(frequencies) // 8 + 1].mean(axis=0)
    return cheapest_order(1e3 * outside + off_centre - 1e-6 * np.outer(start, np.arange(len(bands))))


def meetings(sketches: Sequence[Sketch], scene: Scene) -> Iterator[tuple[int, int, slice]]:
    """Two oscillations, and the blocks in which they come so close that they may have been mistaken for each other."""
    near = NEAR * TAU * (scene.band[1] - scene.band[0]) * scene.blocks.length
    for first, second in combinations(range(len(sketches)), 2):
        apart = np.abs(sketches[first].knots[2] - sketches[second].knots[2])
        close = ndimage.maximum_filter1d(apart < max(near, 1.5 * min(apart.min(), near)), 15)
        for (blocks,) in ndimage.find_objects(ndimage.label(close)[0])[:MOST_MEETINGS]:
            if blocks.start > 2 and blocks.stop < len(apart) - 2:
                yield first, second, blocks


def joined(head: Tone, tail: Tone, gap: slice, scene: Scene) -> Sketch:
    """An oscillation that is `head` before the blocks in `gap` and `tail` after them, smoothed across the gap."""
    middle, steps = (gap.start + gap.stop) // 2, np.arange(len(head.doubt))

    def spliced(of: Callable[[Tone], Floats]) -> Floats:
        return np.append(of(head)[:middle], of(tail)[middle:])

    observed = spliced(lambda tone: tone.knots[0] + tone.phase_curve.series.observed[0] - tone.phase_curve.value[0])
    precision, amplitude = spliced(lambda tone: tone.phase_curve.series.precision), spliced(lambda tone: tone.knots[1])
    precision[gap], amplitude[gap] = 0, np.interp(steps[gap], [gap.start, gap.stop], amplitude[[gap.start, gap.stop]])
    observed[middle:] += (
        head.knots[0][middle] - tail.knots[0][middle] - wrap(head.knots[0][middle] - tail.knots[0][middle])
    )
    centre = head.knots[2][middle]
    ramp = observed[0] + centre * steps
    like = head.phase_curve.series
    series = Series((observed - ramp)[None], precision, MANY_TURNS, like.slope_range, fastest=like.fastest)

    # First leave the number of turns in the gap free, and then hold it to the nearest whole number.
    free = fit_curve(replace(series, jumps=((middle, VALUE_JUMP),)))
    turns = np.rint((free.value[0, middle + 1] - free.value[0, middle - 1] - 2 * free.slope[0, middle]) / TAU)
    curve = fit_curve(replace(series, observed=series.observed - TAU * turns * (steps > middle)), free)
    return sketch_at((ramp + curve.value[0], amplitude, centre + curve.slope[0]), head.doubt, scene)
