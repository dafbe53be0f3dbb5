"""A tone: a phase and an amplitude that each follow a curve, with any harmonics and resets."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats, wrap
from phasetrack.tracking import priors
from phasetrack.tracking.offline.observation import Blocks, Observation, unit_phasor
from phasetrack.tracking.offline.oscillator import Oscillator
from phasetrack.tracking.statespace.kalman import VALUE_JUMP
from phasetrack.tracking.statespace.series import Curve, Jump


def shape(phasor: Complexes, harmonics: dict[int, complex]) -> Floats:
    """The waveform of unit amplitude at the phasors `phasor`."""
    return np.asarray(sum(((weight * phasor**order).real for order, weight in harmonics.items()), phasor.real))


def fit_harmonics(
    residual: Floats, amplitude: Floats, phasor: Complexes, highest_frequency: float
) -> dict[int, complex]:
    """The complex weight of each overtone in `residual`, where it is the same throughout the record.

    `amplitude` is zero where samples are missing, and `highest_frequency` is in cycles per sample.
    """
    starts = np.linspace(0, len(residual), priors.STRETCHES, endpoint=False).astype(int)
    energy = np.add.reduceat(amplitude**2, starts) + 1e-300
    term = residual * amplitude * phasor
    found: dict[int, complex] = {}
    for order in range(2, min(priors.HIGHEST_ORDER, int(0.5 / highest_frequency)) + 1):
        if order > max(found, default=1) + 2:  # a lone high overtone is more likely another tone that keeps step
            break
        term *= phasor
        sums = 2 * np.conj(np.add.reduceat(term, starts))
        weight = sums.sum() / energy.sum()
        scatter = (
            np.sum(np.abs(sums - weight * energy) ** 2) / energy.sum() ** 2 * priors.STRETCHES / (priors.STRETCHES - 1)
        )
        if abs(weight) ** 2 > priors.HARMONIC_SIGNIFICANCE * scatter and abs(weight) > 1e-3:
            found[order] = complex(weight)
    return found


@dataclass(frozen=True)
class Reset:
    """A jump of `size` radians. `passed` is the probability that it has happened, for the samples from `first` on."""

    first: int
    size: float
    passed: Floats

    @property
    def window(self) -> slice:
        return slice(self.first, self.first + len(self.passed))

    @property
    def variance(self) -> Floats:
        return np.asarray(wrap(self.size) ** 2 * self.passed * (1 - self.passed))


def _passed(before: Floats, after: Floats, present: Floats) -> Floats:
    """The posterior that the residual has switched from `before` to `after` by each sample, in AR(1) noise."""
    quarter = max(len(before) // 4, 2)
    calm = np.array([before[:quarter], after[-quarter:]])
    level = calm.mean()
    calm = calm - level
    memory = np.clip(np.sum(calm[:, 1:] * calm[:, :-1]) / (np.sum(calm**2) + 1e-300), 0, 1)
    before, after, pairs = before - level, after - level, present[1:] * present[:-1]

    def squares(now: Floats, previous: Floats) -> Floats:
        return np.asarray((now[1:] - memory * previous[:-1]) ** 2 * pairs)

    old, new = squares(before, before), squares(after, after)
    misfit = (np.cumsum(old) - old) + squares(after, before) + (new.sum() - np.cumsum(new))
    chance = np.exp(-0.5 * (misfit - misfit.min()) / (misfit.min() / len(misfit) + 1e-300))
    return np.append(0, np.cumsum(chance) / chance.sum())


def locate_resets(
    samples: Floats,
    blocks: Blocks,
    phase: Floats,
    frequency: Floats,
    amplitude: Floats,
    jumps: tuple[Jump, ...],
    harmonics: dict[int, complex],
) -> tuple[Floats, tuple[Reset, ...]]:
    """Split phase knots into a continuous phase at every sample and the resets that interrupt it."""
    continuous, sizes = phase.copy(), {}
    for block in sorted(block for block, kind in jumps if kind == VALUE_JUMP):
        continuous[block] = continuous[block - 1] + frequency[block - 1]
        sizes[block] = continuous[block + 1] - continuous[block] - frequency[block]
        continuous[block + 1 :] -= sizes[block]
    smooth, resets, offset = blocks.to_samples(continuous), [], 0.0
    for block, size in sizes.items():
        first = max(round(blocks.centres[block] - priors.RESET_REACH * blocks.length), 0)
        window = slice(first, round(blocks.centres[block] + priors.RESET_REACH * blocks.length) + 1)
        before, after = (
            samples[window] - amplitude[window] * shape(np.exp(1j * (smooth[window] + shift)), harmonics)
            for shift in (offset, offset + size)
        )
        resets.append(Reset(first, size, _passed(before, after, blocks.present[window])))
        offset += size
    return smooth, tuple(resets)


def phase_through(smooth: Floats, resets: tuple[Reset, ...]) -> Floats:
    """The expected phase at every sample: a continuous phase plus its resets, each taken the short way round."""
    steps = np.zeros(len(smooth))
    for reset in resets:
        steps[reset.window] += wrap(reset.size) * np.diff(reset.passed, prepend=0)
    return np.asarray(smooth + np.cumsum(steps)) if resets else smooth


class Knots(NamedTuple):
    """A tone at the blocks' centres. The frequency is in radians per block, and `variance` is the amplitude's."""

    phase: Floats
    amplitude: Floats
    frequency: Floats
    variance: Floats

    @property
    def mean_frequency(self) -> float:
        """Weighted by power."""
        power = self.amplitude**2 + 1e-300
        return float(self.frequency @ power / power.sum())


@dataclass(frozen=True)
class InitialEstimate:
    """x = amplitude * Re(phasor + sum_h harmonics[h] phasor^h) at every sample, where phasor = exp(i phase)."""

    knots: Knots
    amplitude: Floats
    phasor: Complexes
    harmonics: dict[int, complex] = field(default_factory=dict)

    @cached_property
    def waveform(self) -> Floats:
        return np.asarray(self.amplitude * shape(self.phasor, self.harmonics))

    @property
    def analytic_knots(self) -> Complexes:
        return np.asarray(self.knots.amplitude * np.exp(1j * self.knots.phase))


@dataclass(frozen=True, kw_only=True)
class Tone(InitialEstimate):
    """A initial that the smoothers have refined."""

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


def estimate_at(knots: Knots, observation: Observation) -> InitialEstimate:
    return InitialEstimate(
        knots, observation.blocks.to_samples(knots.amplitude), unit_phasor(observation.blocks.to_samples(knots.phase))
    )


def estimate_from(oscillator: Oscillator, observation: Observation) -> InitialEstimate:
    """A first guess, from an oscillator fitted along the particle filter's path."""
    real, imaginary = oscillator.curve.value
    phase, amplitude = oscillator.carrier + np.unwrap(np.arctan2(imaginary, real)), np.hypot(real, imaginary)
    return estimate_at(
        Knots(phase, amplitude, np.gradient(oscillator.carrier), oscillator.curve.variance[0]), observation
    )


def with_harmonics(tone: Tone, observation: Observation) -> Tone:
    """The tone with any harmonics, which take over from the wiggles within each cycle that stood in for them."""
    phase, amplitude, frequency, variance = tone.knots
    steady = estimate_at(Knots(_steadied(phase), _steadied(amplitude), frequency, variance), observation)
    residual, highest = observation.samples - steady.waveform, frequency.max() / (TAU * observation.blocks.length)
    found = fit_harmonics(
        residual, steady.amplitude * observation.blocks.present, steady.phasor, np.clip(highest, *observation.band)
    )
    return (
        replace(tone, knots=steady.knots, amplitude=steady.amplitude, phasor=steady.phasor, harmonics=found)
        if found
        else tone
    )


def _steadied(knots: Floats) -> Floats:
    """Without what alternates from block to block. The weights leave any cubic as it is."""
    return np.concatenate([knots[:3], np.convolve(knots, np.array([-2, 3, 6, 7, 6, 3, -2]) / 21, "valid"), knots[-3:]])
