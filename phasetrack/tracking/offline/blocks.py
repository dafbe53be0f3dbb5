"""Between samples and blocks: the smoothers work on short blocks, and are checked against every sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from phasetrack.arrays import Band, Complexes, Floats, Integers
from phasetrack.compiled import kernel

BLOCKS_PER_WIDTH = 4  # blocks per second, in band widths; but long enough to tell the band from its mirror image
FEWEST_BLOCKS = 8


@kernel
def interpolate(knots: Floats, first: float, spacing: float, out: Floats) -> None:
    """Fill `out` with cubics through even knots, the first at sample `first`, and parabolas at the ends."""
    last = len(knots) - 1
    for sample in range(len(out)):
        place = (sample - first) / spacing
        left = min(max(int(place), 0), last - 1)
        b, c = knots[left], knots[left + 1]
        a = knots[left - 1] if left > 0 else 3 * (b - c) + knots[2]
        d = knots[left + 2] if left < last - 1 else 3 * (c - b) + a
        x = place - left
        out[sample] = b + 0.5 * x * (c - a + x * (2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a)))


@dataclass(frozen=True)
class Blocks:
    """A grid of blocks of `length` samples over a record, and which of its samples are `present` (as 1 or 0)."""

    length: int
    present: Floats

    @staticmethod
    def length_for(band: Band, count: int) -> int:
        length = round(1 / min(BLOCKS_PER_WIDTH * (band[1] - band[0]), sum(band), 1 - sum(band)))
        return max(min(length, count // FEWEST_BLOCKS), 2)

    @cached_property
    def starts(self) -> Integers:
        return np.arange(0, len(self.present), self.length)

    @cached_property
    def centres(self) -> Floats:
        return self.starts + (self.length - 1) / 2

    @cached_property
    def counts(self) -> Floats:
        return np.add.reduceat(self.present, self.starts)

    @property
    def distance_to_present(self) -> Floats:
        if self.present.all() or not self.present.any():
            return np.full(len(self.present), 0 if self.present.all() else np.inf)
        return np.asarray(ndimage.distance_transform_cdt(self.present == 0), float)

    def to_samples(self, knots: Floats, shift: float = 0.0) -> Floats:
        """Interpolate values that lie `shift` blocks after each centre."""
        out = np.empty(len(self.present))
        interpolate(np.ascontiguousarray(knots), self.centres[0] + shift * self.length, float(self.length), out)
        return out

    def to_samples_linearly(self, knots: Floats) -> Floats:
        """The same without overshoot, for values that must keep their range."""
        return np.asarray(np.interp(np.arange(len(self.present)), self.centres, knots))

    def demodulate(self, samples: Floats, turn: Complexes) -> Complexes:
        """Each block's complex amplitude along the phasors `turn`. Unit noise gives each part variance 2 / count."""
        return np.asarray(np.conj(np.add.reduceat(samples * turn, self.starts)) * (2 / np.maximum(self.counts, 1)))
