"""A tone: a phase and an amplitude that each follow a curve, with any harmonics and resets."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats
from phasetrack.tracking.curves.series import Curve
from phasetrack.tracking.offline.harmonics import fit_harmonics, shape
from phasetrack.tracking.offline.oscillator import Oscillator
from phasetrack.tracking.offline.resets import Reset
from phasetrack.tracking.offline.scene import Scene, phasor


class Knots(NamedTuple):
    """A tone at the blocks' centres. The frequency is in radians per block, and `doubt` is the amplitude's variance."""

    phase: Floats
    amplitude: Floats
    frequency: Floats
    doubt: Floats

    @property
    def mean_frequency(self) -> float:
        """Weighted by power."""
        power = self.amplitude**2 + 1e-300
        return float(self.frequency @ power / power.sum())


@dataclass(frozen=True)
class Sketch:
    """x = amplitude * Re(turn + sum_h harmonics[h] turn^h) at every sample, where turn = exp(i phase)."""

    knots: Knots
    amplitude: Floats
    turn: Complexes
    harmonics: dict[int, complex] = field(default_factory=dict)

    @cached_property
    def waveform(self) -> Floats:
        return np.asarray(self.amplitude * shape(self.turn, self.harmonics))

    @property
    def analytic_knots(self) -> Complexes:
        return np.asarray(self.knots.amplitude * np.exp(1j * self.knots.phase))


@dataclass(frozen=True, kw_only=True)
class Tone(Sketch):
    """A sketch that the smoothers have refined."""

    phase_curve: Curve
    amplitude_curve: Curve
    resets: tuple[Reset, ...]
    shared_variance: float  # of the phase's overall offset, which the harmonics cannot tell
    evidence: float

    @property
    def energy(self) -> Floats:
        """In each block, in units of the noise."""
        return np.asarray(self.knots.amplitude**2 * self.amplitude_curve.series.precision)

    @property
    def freedom(self) -> Floats:
        """The degrees of freedom spent in each block."""
        return np.asarray(self.phase_curve.leverage + self.amplitude_curve.leverage)


def sketch_at(knots: Knots, scene: Scene) -> Sketch:
    return Sketch(knots, scene.blocks.to_samples(knots.amplitude), phasor(scene.blocks.to_samples(knots.phase)))


def sketch_from(oscillator: Oscillator, scene: Scene) -> Sketch:
    """A first guess, from an oscillator fitted along the particle filter's path."""
    real, imaginary = oscillator.curve.value
    phase, amplitude = oscillator.carrier + np.unwrap(np.arctan2(imaginary, real)), np.hypot(real, imaginary)
    return sketch_at(Knots(phase, amplitude, np.gradient(oscillator.carrier), oscillator.curve.variance[0]), scene)


def with_harmonics(tone: Tone, scene: Scene) -> Tone:
    """The tone with any harmonics, which take over from the wiggles within each cycle that stood in for them."""
    phase, amplitude, frequency, doubt = tone.knots
    steady = sketch_at(Knots(_steadied(phase), _steadied(amplitude), frequency, doubt), scene)
    residual, highest = scene.samples - steady.waveform, frequency.max() / (TAU * scene.blocks.length)
    found = fit_harmonics(residual, steady.amplitude * scene.blocks.present, steady.turn, np.clip(highest, *scene.band))
    return (
        replace(tone, knots=steady.knots, amplitude=steady.amplitude, turn=steady.turn, harmonics=found)
        if found
        else tone
    )


def _steadied(knots: Floats) -> Floats:
    """Without what alternates from block to block. The weights leave any cubic as it is."""
    return np.concatenate([knots[:3], np.convolve(knots, np.array([-2, 3, 6, 7, 6, 3, -2]) / 21, "valid"), knots[-3:]])
