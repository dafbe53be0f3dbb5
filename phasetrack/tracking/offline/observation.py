"""The observation model: what a waveform leaves of the samples, whitened and demodulated in short blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Band, Complexes, Floats, Integers, dot
from phasetrack.compiled import kernel
from phasetrack.tracking import priors
from phasetrack.tracking.noise import Whitener
from phasetrack.tracking.statespace.hyperparameters import scaled_evidence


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
        length = round(1 / min(priors.BLOCKS_PER_WIDTH * (band[1] - band[0]), sum(band), 1 - sum(band)))
        return max(min(length, count // priors.FEWEST_BLOCKS), 2)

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

    def demodulate(self, samples: Floats, phasor: Complexes) -> Complexes:
        """Each block's complex amplitude along the phasors `phasor`. Unit noise gives each part variance 2 / count."""
        return np.asarray(np.conj(np.add.reduceat(samples * phasor, self.starts)) * (2 / np.maximum(self.counts, 1)))


@dataclass(frozen=True)
class Misfit:
    """A whitened residual, and its complex amplitude and that amplitude's precision in each block.

    `evidence` is the log density of all that the blocks' amplitudes leave out, so that models can be compared.
    """

    residual: Floats
    blocks: Complexes
    precision: Floats
    evidence: float


@dataclass(frozen=True)
class Observation:
    """The samples less any other oscillations, and the band in cycles per sample."""

    samples: Floats
    band: Band
    blocks: Blocks
    whitener: Whitener

    @property
    def centre(self) -> float:
        """Of the band, in radians per block."""
        return np.pi * sum(self.band) * self.blocks.length

    @property
    def width(self) -> float:
        """Of the band, in radians per block."""
        return TAU * (self.band[1] - self.band[0]) * self.blocks.length

    @cached_property
    def ceiling(self) -> Floats:
        """The greatest amplitude that the samples within a cycle of each block allow. A square wave's is 1.27."""
        blocks = self.blocks
        reach = np.maximum.reduceat(np.abs(self.samples), blocks.starts)
        reach[blocks.counts < blocks.length] = reach.max()
        span = min(2 * round(1 / (self.band[0] * blocks.length)) + 3, 2 * len(reach))
        return np.asarray(1.5 * ndimage.maximum_filter1d(reach, span))

    def without(self, waveforms: Sequence[Floats]) -> "Observation":
        return replace(self, samples=self.samples - sum(waveforms)) if waveforms else self

    def gain_at(self, radians_per_block: Floats, harmonic: int = 1) -> Floats:
        held = np.clip(radians_per_block / self.blocks.length, TAU * self.band[0], TAU * self.band[1])
        return self.whitener.gain_at(harmonic * held)

    def misfit(self, waveform: Floats | None, phasor: Complexes) -> Misfit:
        """What `waveform` leaves, along the unit phasors `phasor`."""
        counts = self.blocks.counts
        residual = self.whitener(self.samples if waveform is None else self.samples - waveform)
        amplitudes = self.blocks.demodulate(residual, phasor)
        squares = (amplitudes.real**2 + amplitudes.imag**2) * counts / 2
        excess = self._artefact_power(residual, squares)
        outside = max(dot(residual, residual) - squares.sum(), 0.0)
        count = max(counts.sum() - 2 * np.count_nonzero(counts), 0)
        noise = max(outside / max(count, 1), 1.0)
        evidence = -0.5 * (count * np.log(noise) + outside / noise) - np.log(excess).sum()
        return Misfit(residual, amplitudes, counts / (2 * excess), float(evidence))

    def _artefact_power(self, residual: Floats, squares: Floats) -> Floats:
        """How many times noisier than usual each block is, where its misfit is broadband, as an artefact's is."""
        inside = _nearby(squares / 2)
        if inside.max() < priors.OUTLIER_POWER * _usual(squares / 2):
            return np.ones(len(squares))
        rest = np.maximum(np.add.reduceat(residual**2, self.blocks.starts) - squares, 0) / max(
            self.blocks.length - 2, 1
        )
        excess = np.minimum(inside / _usual(squares / 2), _nearby(rest) / _usual(rest)) / priors.OUTLIER_POWER
        in_band = ndimage.maximum_filter1d(inside, 7) > priors.NARROW * ndimage.maximum_filter1d(_nearby(rest), 7)
        return np.where(in_band, 1, np.clip(excess, 1, priors.MOST_EXCESS))

    def evidence_for_nothing(self, phasor: Complexes) -> float:
        """The log density of the samples if they are all background, whose level may be out by half."""
        misfit = self.misfit(None, phasor)
        squares, count = np.abs(misfit.blocks) ** 2 @ misfit.precision, 2 * int(np.count_nonzero(misfit.precision))
        allowed = min(squares, 1.5 * count)
        return float(misfit.evidence + scaled_evidence(allowed, count)[0] - (squares - allowed) / 3)


def _usual(power: Floats) -> float:
    """The mean that an exponential variable with this median would have."""
    return float(max(np.partition(power, len(power) // 2)[len(power) // 2] / np.log(2), priors.LEAST_USUAL))


def _nearby(power: Floats) -> Floats:
    return np.asarray(np.maximum(ndimage.uniform_filter1d(power, 7), power / 3))


def unit_phasor(phase: Floats) -> Complexes:
    """exp(i phase), in single precision, which is several times faster."""
    wrapped = (phase - TAU * np.rint(phase / TAU)).astype(np.float32)
    out = np.empty(len(phase), complex)
    out.real, out.imag = np.cos(wrapped), np.sin(wrapped)
    return out
