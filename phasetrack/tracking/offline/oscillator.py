"""A noise-driven oscillator: a complex amplitude, about a given carrier, whose two parts follow the same curve."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats
from phasetrack.tracking.offline.observation import Observation, unit_phasor
from phasetrack.tracking.statespace.fitting import fit_curve, low_pass_dynamics, smooth
from phasetrack.tracking.statespace.series import Curve, Dynamics, Series


class Guess(Protocol):
    """An earlier fit: its samples, and its complex value at the blocks' centres."""

    @property
    def waveform(self) -> Floats: ...

    @property
    def analytic_knots(self) -> Complexes: ...


@dataclass(frozen=True)
class Oscillator:
    """x = Re(envelope * phasor). `carrier` is the phase of `phasor` at the blocks' centres, the rest per sample."""

    carrier: Floats
    curve: Curve
    envelope: Complexes
    phasor: Complexes
    evidence: float

    @property
    def waveform(self) -> Floats:
        return (self.envelope * self.phasor).real

    @property
    def analytic_knots(self) -> Complexes:
        return np.asarray((self.curve.value[0] + 1j * self.curve.value[1]) * np.exp(1j * self.carrier))

    @property
    def energy(self) -> Floats:
        return np.asarray((self.curve.value**2).sum(axis=0) * self.curve.series.precision)

    @property
    def freedom(self) -> Floats:
        return 2 * self.curve.leverage


def _observe(observation: Observation, carrier: Floats, guess: Guess | None) -> tuple[Series, Complexes, float]:
    """The complex amplitude in each block, the carrier's phasors, and the evidence from all that the blocks leave."""
    phasor, gain = unit_phasor(observation.blocks.to_samples(carrier)), observation.gain_at(np.gradient(carrier))
    misfit = observation.misfit(guess.waveform if guess else None, phasor)
    observed = misfit.blocks / gain + (guess.analytic_knots * np.exp(-1j * carrier) if guess else 0)
    precision = misfit.precision * gain**2
    spread = np.sqrt((np.abs(observed) ** 2 @ precision + 1) / (2 * precision.sum() + 1e-30))
    return Series(np.array([observed.real, observed.imag]), precision, spread), phasor, misfit.evidence


def _from_curve(
    observation: Observation, carrier: Floats, phasor: Complexes, curve: Curve, evidence: float
) -> Oscillator:
    envelope = observation.blocks.to_samples(curve.value[0]) + 1j * observation.blocks.to_samples(curve.value[1])
    # The carrier's frequency was fitted too. It is known to about the line's width, or better if the line is pure.
    steps, strength = len(carrier), (curve.value**2).sum(axis=0) @ curve.series.precision + 1
    known_to = np.sqrt(max(curve.leverage.sum() - 1, 0) + 12 / strength) / steps
    cost = max(np.log(observation.width / (np.sqrt(TAU) * known_to)), 0)
    return Oscillator(carrier, curve, envelope, phasor, curve.dynamics.evidence + evidence - cost)


def fit_oscillator(observation: Observation, carrier: Floats, guess: Guess | None = None) -> Oscillator:
    """Smooth the complex amplitude about a carrier's phase, starting from an earlier fit of either family."""
    series, phasor, evidence = _observe(observation, carrier, guess)
    curve = fit_curve(series, guess.curve if isinstance(guess, Oscillator) else None)
    return _from_curve(observation, carrier, phasor, curve, evidence)


def band_contents(observation: Observation) -> Oscillator:
    """All that the band holds, background included: an oscillator whose dynamics make it a band-pass filter."""
    carrier = observation.centre * np.arange(len(observation.blocks.centres))
    series, phasor, evidence = _observe(observation, carrier, None)
    curve = smooth(series, Dynamics(0.0, 1.0, low_pass_dynamics(0.575 * observation.width)))
    return _from_curve(observation, carrier, phasor, curve, evidence)
