"""What one oscillation is fitted to, and how well a waveform explains it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Band, Complexes, Floats
from phasetrack.tracking.blocks import Blocks
from phasetrack.tracking.curve_search import scaled_evidence
from phasetrack.tracking.whitening import Whitener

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

    def gain_at(self, radians_per_block: Floats, harmonic: int = 1) -> Floats:
        held = np.clip(radians_per_block / self.blocks.length, TAU * self.band[0], TAU * self.band[1])
        return self.whitener.gain_at(harmonic * held)

    def misfit(self, waveform: Floats | None, turn: Complexes) -> Misfit:
        """What `waveform` leaves, along the unit phasors `turn`. Once there is a waveform, artefacts lose trust."""
        counts = self.blocks.counts
        residual = self.whitener(self.samples if waveform is None else self.samples - waveform)
        amplitudes = self.blocks.demodulate(residual, turn)
        squares = (amplitudes.real**2 + amplitudes.imag**2) * counts / 2
        excess = np.ones(len(counts))
        if waveform is not None:
            usual = max(np.partition(squares, len(squares) // 2)[len(squares) // 2] / np.log(2), 2.0)
            local = np.maximum(ndimage.uniform_filter1d(squares, 7), squares / 3)
            excess = np.maximum(local / (OUTLIER_POWER * usual), 1)
        outside = max(residual @ residual - squares.sum(), 0.0)
        count = max(counts.sum() - 2 * np.count_nonzero(counts), 0)
        noise = max(outside / max(count, 1), 1.0)
        evidence = -0.5 * (count * np.log(noise) + outside / noise) - np.log(excess).sum()
        return Misfit(residual, amplitudes, counts / (2 * excess), float(evidence))

    def evidence_for_nothing(self, turn: Complexes) -> float:
        """The log density of the samples if they are all background, whose level may be out by half."""
        misfit = self.misfit(0 * self.samples, turn)
        squares, count = np.abs(misfit.blocks) ** 2 @ misfit.trust, 2 * int(np.count_nonzero(misfit.trust))
        allowed = min(squares, 1.5 * count)
        return float(misfit.evidence + scaled_evidence(allowed, count)[0] - (squares - allowed) / 3)


def phasor(phase: Floats) -> Complexes:
    """exp(i phase), in single precision, which is several times faster."""
    wrapped = (phase - TAU * np.rint(phase / TAU)).astype(np.float32)
    out = np.empty(len(phase), complex)
    out.real, out.imag = np.cos(wrapped), np.sin(wrapped)
    return out
