"""What one oscillation is fitted to, and how well a waveform explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Band, Complexes, Floats, dot
from phasetrack.tracking.curves.search import scaled_evidence
from phasetrack.tracking.offline.blocks import Blocks
from phasetrack.tracking.offline.whitening import Whitener

NARROW = 6.0  # a misfit this much denser in the band than outside it may be the oscillation itself
MOST_EXCESS = 30.0  # times the usual noise; grosser artefacts were cut out beforehand
LEAST_USUAL = 0.3  # of the background's power
OUTLIER_POWER = 3.0  # a stretch whose misfit exceeds the usual by this factor counts for less


@dataclass(frozen=True)
class Misfit:
    """A whitened residual, and its complex amplitude and that amplitude's precision in each block.

    `evidence` is the log density of all that the blocks' amplitudes leave out, so that models can be compared.
    """

    residual: Floats
    blocks: Complexes
    trust: Floats
    evidence: float


@dataclass(frozen=True)
class Scene:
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

    def without(self, waveforms: Sequence[Floats]) -> "Scene":
        return replace(self, samples=self.samples - sum(waveforms)) if waveforms else self

    def gain_at(self, radians_per_block: Floats, harmonic: int = 1) -> Floats:
        held = np.clip(radians_per_block / self.blocks.length, TAU * self.band[0], TAU * self.band[1])
        return self.whitener.gain_at(harmonic * held)

    def misfit(self, waveform: Floats | None, turn: Complexes) -> Misfit:
        """What `waveform` leaves, along the unit phasors `turn`."""
        counts = self.blocks.counts
        residual = self.whitener(self.samples if waveform is None else self.samples - waveform)
        amplitudes = self.blocks.demodulate(residual, turn)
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
        if inside.max() < OUTLIER_POWER * _usual(squares / 2):
            return np.ones(len(squares))
        rest = np.maximum(np.add.reduceat(residual**2, self.blocks.starts) - squares, 0) / max(
            self.blocks.length - 2, 1
        )
        excess = np.minimum(inside / _usual(squares / 2), _nearby(rest) / _usual(rest)) / OUTLIER_POWER
        in_band = ndimage.maximum_filter1d(inside, 7) > NARROW * ndimage.maximum_filter1d(_nearby(rest), 7)
        return np.where(in_band, 1, np.clip(excess, 1, MOST_EXCESS))

    def evidence_for_nothing(self, turn: Complexes) -> float:
        """The log density of the samples if they are all background, whose level may be out by half."""
        misfit = self.misfit(None, turn)
        squares, count = np.abs(misfit.blocks) ** 2 @ misfit.trust, 2 * int(np.count_nonzero(misfit.trust))
        allowed = min(squares, 1.5 * count)
        return float(misfit.evidence + scaled_evidence(allowed, count)[0] - (squares - allowed) / 3)


def _usual(power: Floats) -> float:
    """The mean that an exponential variable with this median would have."""
    return float(max(np.partition(power, len(power) // 2)[len(power) // 2] / np.log(2), LEAST_USUAL))


def _nearby(power: Floats) -> Floats:
    return np.asarray(np.maximum(ndimage.uniform_filter1d(power, 7), power / 3))


def phasor(phase: Floats) -> Complexes:
    """exp(i phase), in single precision, which is several times faster."""
    wrapped = (phase - TAU * np.rint(phase / TAU)).astype(np.float32)
    out = np.empty(len(phase), complex)
    out.real, out.imag = np.cos(wrapped), np.sin(wrapped)
    return out
