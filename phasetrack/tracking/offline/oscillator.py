"""A noise-driven oscillator: a complex amplitude, about a given carrier, whose two parts follow the same curve."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats
from phasetrack.tracking.curves.fitting import fit_curve, smooth
from phasetrack.tracking.curves.pools import low_pass_genome
from phasetrack.tracking.curves.series import Curve, Dynamics, Series
from phasetrack.tracking.offline.scene import Scene, phasor


class Guess(Protocol):
    """An earlier fit: its samples, and its complex value at the blocks' centres."""

    @property
    def waveform(self) -> Floats: ...

    @property
    def analytic_knots(self) -> Complexes: ...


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

    @property
    def analytic_knots(self) -> Complexes:
        return np.asarray((self.curve.value[0] + 1j * self.curve.value[1]) * np.exp(1j * self.carrier))

    @property
    def energy(self) -> Floats:
        return np.asarray((self.curve.value**2).sum(axis=0) * self.curve.series.precision)

    @property
    def freedom(self) -> Floats:
        return 2 * self.curve.leverage


def _observe(scene: Scene, carrier: Floats, guess: Guess | None) -> tuple[Series, Complexes, float]:
    """The complex amplitude in each block, the carrier's phasors, and the evidence from all that the blocks leave."""
    turn, gain = phasor(scene.blocks.to_samples(carrier)), scene.gain_at(np.gradient(carrier))
    misfit = scene.misfit(guess.waveform if guess else None, turn)
    observed = misfit.blocks / gain + (guess.analytic_knots * np.exp(-1j * carrier) if guess else 0)
    precision = misfit.trust * gain**2
    spread = np.sqrt((np.abs(observed) ** 2 @ precision + 1) / (2 * precision.sum() + 1e-30))
    return Series(np.array([observed.real, observed.imag]), precision, spread), turn, misfit.evidence


def _from_curve(scene: Scene, carrier: Floats, turn: Complexes, curve: Curve, evidence: float) -> Oscillator:
    envelope = scene.blocks.to_samples(curve.value[0]) + 1j * scene.blocks.to_samples(curve.value[1])
    # The carrier's frequency was fitted too. It is known to about the line's width, or better if the line is pure.
    steps, strength = len(carrier), (curve.value**2).sum(axis=0) @ curve.series.precision + 1
    known_to = np.sqrt(max(curve.leverage.sum() - 1, 0) + 12 / strength) / steps
    cost = max(np.log(scene.width / (np.sqrt(TAU) * known_to)), 0)
    return Oscillator(carrier, curve, envelope, turn, curve.dynamics.evidence + evidence - cost)


def fit_oscillator(scene: Scene, carrier: Floats, guess: Guess | None = None) -> Oscillator:
    """Smooth the complex amplitude about a carrier's phase, starting from an earlier fit of either family."""
    series, turn, evidence = _observe(scene, carrier, guess)
    curve = fit_curve(series, guess.curve if isinstance(guess, Oscillator) else None)
    return _from_curve(scene, carrier, turn, curve, evidence)


def band_contents(scene: Scene) -> Oscillator:
    """All that the band holds, background included: an oscillator whose dynamics make it a band-pass filter."""
    carrier = scene.centre * np.arange(len(scene.blocks.centres))
    series, turn, evidence = _observe(scene, carrier, None)
    curve = smooth(series, Dynamics(0.0, 1.0, low_pass_genome(0.575 * scene.width)))
    return _from_curve(scene, carrier, turn, curve, evidence)
