"""The simplest phase trackers: a first-order loop, and phase models for the grid and particle filters."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import periodogram

from phasetrack.arrays import TAU, Band, Complexes, Floats, wrap
from phasetrack.filters.hmm import gaussian_transition
from phasetrack.filters.particle import ParticleStep


def noisy_phasor(phase: Floats, noise_variance: float, rng: np.random.Generator) -> Complexes:
    """exp(j phase) in circular white noise of total variance `noise_variance`."""
    real, imaginary = rng.normal(0, np.sqrt(noise_variance / 2), (2, len(phase)))
    return np.asarray(np.exp(1j * phase) + real + 1j * imaginary)


def first_order_loop(analytic: Complexes, gain: float) -> Floats:
    """theta <- theta + gain Im(u exp(-j theta)), on a signal whose nominal carrier has been removed.

    Returns the unwrapped phase that the loop held as each sample came. On unit amplitude it locks to a frequency
    offset under `gain` radians a sample, lagging by asin(offset / gain); beyond that it slips cycles.
    """
    phase = np.zeros(len(analytic))
    for index, sample in enumerate(analytic[:-1]):
        phase[index + 1] = phase[index] + gain * (sample * np.exp(-1j * phase[index])).imag
    return phase


def cycle_slips(estimate: Floats, truth: Floats) -> int:
    """How often the error settled a whole turn away from where it last settled."""
    error = np.unwrap(estimate - truth)
    turns = np.rint(error[np.abs(wrap(error)) < np.pi / 2] / TAU)
    return int(np.abs(np.diff(turns)).sum())


def circular_mean(phases: Floats, weights: Floats) -> Floats:
    """The direction of the weighted sum of unit vectors, along the last axis."""
    return np.asarray(np.arctan2(np.vecdot(np.sin(phases), weights), np.vecdot(np.cos(phases), weights)))


def mean_phase(step: ParticleStep) -> float:
    """The estimate of a cloud from either model below: both keep the phase first."""
    return float(circular_mean(step.states[:, 0], step.weights))


@dataclass(frozen=True)
class PhaseWalk:
    """A phase that takes Gaussian steps, measured as (cos, sin) of it in noise of total variance `noise_variance`."""

    step_sd: float
    noise_variance: float

    def start(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(-np.pi, np.pi, (count, 1))

    def move(self, states: Floats, step: int, rng: np.random.Generator) -> Floats:
        return states + rng.normal(0, self.step_sd, states.shape)

    def log_likelihood(self, states: Floats, measurement: Floats) -> Floats:
        agreement = measurement[0] * np.cos(states[:, 0]) + measurement[1] * np.sin(states[:, 0])
        return np.asarray(2 * agreement / self.noise_variance)

    def on_grid(self, grid: Floats, measurements: Floats) -> tuple[Floats, Floats, Floats]:
        """The same model as a hidden Markov model: its start, transition and log-likelihoods."""
        transition = gaussian_transition(wrap(grid[:, None] - grid), self.step_sd**2)
        log_likelihoods = np.array([self.log_likelihood(grid[:, None], measurement) for measurement in measurements])
        return np.full(len(grid), 1 / len(grid)), transition, log_likelihoods


@dataclass(frozen=True)
class Oscillator:
    """y = amplitude cos(phase) + noise, with nothing integrated out: a particle is (phase, frequency, amplitude).

    The band and the frequency are in radians a sample.
    """

    band: Band
    amplitude: float
    noise_variance: float

    @classmethod
    def fitted(cls, samples: Floats, fs: float, band: Band) -> "Oscillator":
        """Take the noise from the spectrum's median, and give the rest of the power to the oscillation."""
        noise_variance = np.median(periodogram(samples, window="hann")[1]) / (2 * np.log(2))
        power = max(samples.var() - noise_variance, samples.var() / 20)
        return cls((TAU * band[0] / fs, TAU * band[1] / fs), np.sqrt(2 * power), noise_variance)

    def start(self, count: int, rng: np.random.Generator) -> Floats:
        low, high = self.band
        return rng.uniform((-np.pi, low, self.amplitude / 2), (np.pi, high, 1.5 * self.amplitude), (count, 3))

    def move(self, states: Floats, step: int, rng: np.random.Generator) -> Floats:
        low, high = self.band
        frequency_step, amplitude_step = rng.standard_normal((2, len(states)))
        frequency = np.clip(states[:, 1] + 0.02 * (high - low) * frequency_step, low, high)
        amplitude = np.abs(states[:, 2] + 0.02 * self.amplitude * amplitude_step)
        return np.column_stack([states[:, 0] + frequency, frequency, amplitude])

    def log_likelihood(self, states: Floats, measurement: Floats) -> Floats:
        return np.asarray(-((measurement - states[:, 2] * np.cos(states[:, 0])) ** 2) / (2 * self.noise_variance))
