"""A noise-driven oscillator: a complex amplitude, about a given carrier, whose two parts follow the same curve."""

from dataclasses import dataclass

import numpy as np

from phasetrack.arrays import Complexes, Floats
from phasetrack.tracking.curves import Curve, Series, fit_curve
from phasetrack.tracking.scene import Scene, phasor


@dataclass(frozen=True)
class Oscillator:
    """x = Re(envelope * turn). `carrier` is the phase of `turn` at the blocks' centres; the rest is at every sample."""

    carrier: Floats
    curve: Curve
    envelope: Complexes
    turn: Complexes
    evidence: float

    @property
    def waveform(self) -> Floats:
        return (self.envelope * self.turn).real


def fit_oscillator(scene: Scene, carrier: Floats, earlier: Oscillator | None = None) -> Oscillator:
    """Smooth the complex amplitude about a carrier's phase, or refine an `earlier` fit about the same carrier."""
    blocks = scene.blocks
    turn, gain = earlier.turn if earlier else phasor(blocks.to_samples(carrier)), scene.gain_at(np.gradient(carrier))
    misfit = scene.misfit(earlier.waveform if earlier else None, turn)
    observed = np.array([misfit.blocks.real, misfit.blocks.imag]) / gain + (earlier.curve.value if earlier else 0)
    precision = misfit.trust * gain**2
    spread = np.sqrt(((observed**2).sum(axis=0) @ precision + 1) / (2 * precision.sum() + 1e-300))
    curve = fit_curve(Series(observed, precision, spread), earlier.curve if earlier else None, afresh=True)
    envelope = blocks.to_samples(curve.value[0]) + 1j * blocks.to_samples(curve.value[1])
    return Oscillator(carrier, curve, envelope, turn, curve.dynamics.evidence + misfit.evidence)
