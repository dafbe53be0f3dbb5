"""Between samples and blocks: the smoothers work on short blocks, and are checked against every sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from phasetrack.arrays import TAU, Band, Complexes, Floats
from phasetrack.compiled import kernel
from phasetrack.tracking.background import Background

BLOCKS_PER_WIDTH = 4  # blocks per second, in band widths; but a block is never under half a cycle
FEWEST_BLOCKS = 8
OUTLIER_POWER = 3.0  # a stretch whose misfit exceeds the usual by this factor counts for less


@kernel
def interpolate(knots: Floats, first: float, spacing: float, out: Floats) -> None:
    """Fill `out` with a cubic through evenly spaced knots, the first at sample `first`, and a parabola past the ends."""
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

    @classmethod
    def for_band(cls, band: Band, present: Floats) -> "Blocks":
        length = round(1 / min(BLOCKS_PER_WIDTH * (band[1] - band[0]), band[0] + band[1]))
        return cls(max(min(length, len(present) // FEWEST_BLOCKS), 2), present)

    @cached_property
    def starts(self) -> Floats:
        return np.arange(0, len(self.present), self.length)

    @cached_property
    def centres(self) -> Floats:
        return self.starts + (self.length - 1) / 2

    @cached_property
    def counts(self) -> Floats:
        return np.add.reduceat(self.present, self.starts)

    def to_samples(self, knots: Floats, shift: float = 0.0) -> Floats:
        """Interpolate values that lie `shift` blocks after each centre."""
        out = np.empty(len(self.present))
        interpolate(np.ascontiguousarray(knots), self.centres[0] + shift * self.length, float(self.length), out)
        return out

    def to_samples_linearly(self, knots: Floats) -> Floats:
        """The same without overshoot, for values that must keep their range."""
        return np.asarray(np.interp(np.arange(len(self.present)), self.centres, knots))

    def demodulate(self, samples: Floats, turn: Complexes) -> Complexes:
        """Each block's complex amplitude along the unit phasors `turn`. Unit noise gives each part variance 2 / count."""
        return np.conj(np.add.reduceat(samples * turn, self.starts)) * (2 / np.maximum(self.counts, 1))

    def trust(self, misfit: Complexes) -> Floats:
        """The precision of each demodulated block, lowered where an artefact leaves an unusual misfit."""
        power = (misfit.real**2 + misfit.imag**2) * self.counts
        usual = max(np.partition(power, len(power) // 2)[len(power) // 2] / np.log(2), 4.0)
        local = np.maximum(ndimage.uniform_filter1d(power, 7), power / 3)
        return np.asarray(self.counts / 2 / np.maximum(local / (OUTLIER_POWER * usual), 1))


@dataclass(frozen=True)
class Whitener:
    """A zero-phase filter that turns the background into white noise of unit power. The ends are mirrored."""

    background: Background
    present: Floats

    @cached_property
    def _gain(self) -> Floats:
        size = fft.next_fast_len(len(self.present), real=True)
        gain = self.background.power_at(np.arange(size) / (2 * size)) ** -0.5
        gain[0] = 0
        return np.asarray(gain)

    @cached_property
    def _gaps(self) -> tuple[Floats, Floats]:
        return np.flatnonzero(self.present == 0), np.flatnonzero(self.present)

    def __call__(self, samples: Floats) -> Floats:
        count, (missing, known) = len(samples), self._gaps
        padded = np.concatenate([samples, samples[: count - len(self._gain) - 1 : -1]])
        if len(missing):
            padded[missing] = np.interp(missing, known, samples[known])
        return np.asarray(fft.idct(fft.dct(padded) * self._gain)[:count] * self.present)

    def gain_at(self, radians_per_sample: Floats) -> Floats:
        return np.asarray(self.background.power_at(radians_per_sample / TAU) ** -0.5)
