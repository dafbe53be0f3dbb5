"""Keep each of several oscillations under its own name, where their bands overlap or their frequencies cross."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Floats
from phasetrack.tracking.scene import Scene
from phasetrack.tracking.tone import Sketch, sketch_at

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


def meetings(sketches: Sequence[Sketch], scene: Scene) -> Iterator[tuple[int, int, int]]:
    """Two oscillations, and a block at which they come so close that they may have been mistaken for each other."""
    near = NEAR * TAU * (scene.band[1] - scene.band[0]) * scene.blocks.length
    for first, second in combinations(range(len(sketches)), 2):
        apart = np.abs(sketches[first].knots[2] - sketches[second].knots[2])
        regions, count = ndimage.label(apart < near)
        for (block,) in ndimage.minimum_position(apart, regions, range(1, min(count, MOST_MEETINGS) + 1)):
            if 4 < block < len(apart) - 4:
                yield first, second, block


def continued_as(head: Sketch, tail: Sketch, block: int, scene: Scene) -> Sketch:
    """An oscillation that is `head` until `block`, and `tail` from there on."""
    phase, amplitude, frequency = (np.append(a[:block], b[block:]) for a, b in zip(head.knots, tail.knots, strict=True))
    phase[block:] += TAU * np.rint((head.knots[0][block] - tail.knots[0][block]) / TAU)
    return sketch_at((phase, amplitude, frequency), head.doubt, scene)
