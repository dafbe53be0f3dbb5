"""Tune and run the particle filter, which finds each oscillation's frequency path and so settles its cycle count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import fft

from phasetrack.arrays import TAU, Band, Complexes, Floats, wrap
from phasetrack.tracking import priors
from phasetrack.tracking.noise import Whitener
from phasetrack.tracking.offline.association import order_for_bands
from phasetrack.tracking.offline.rbpf import (
    COVARIANCE,
    FREQUENCY,
    IMAGINARY,
    RATE,
    REAL,
    FilterSettings,
    Record,
    Workspace,
    run_filter,
)
from phasetrack.tracking.result import CLOUD_PARTICLES, Cloud, ForwardPass, cloud_frames

HISTORY_CELLS = 500_000  # particles x steps of ancestry kept


@dataclass(frozen=True)
class Baseband:
    """The bands shifted to zero frequency, at a low rate and unit power. Step k lies at sample k * `stride`."""

    signal: Complexes
    seen: Floats
    centre: float  # cycles per sample
    stride: float
    scale: float  # what the signal was divided by
    noise: float  # the power that the background alone would have
    bands: Floats  # radians per step


@dataclass(frozen=True)
class FrequencyPath:
    """One oscillation's path at `positions`, in samples, and the run that found it.

    `phase` integrates the frequency. `envelope` is the whitened complex amplitude about it, kept for joint runs only.
    """

    positions: Floats
    phase: Floats
    envelope: Complexes
    forward: ForwardPass

    def shifted(self, first: int) -> "FrequencyPath":
        """The same path, with positions counted from sample `first`."""
        return replace(self, positions=self.positions - first)

    def phase_at(self, positions: Floats) -> Floats:
        """The path's phase, carried on at its last frequency past the last step."""
        slope = (self.phase[-1] - self.phase[-2]) / (self.positions[-1] - self.positions[-2])
        overrun = np.maximum(positions - self.positions[-1], 0)
        return np.asarray(np.interp(positions, self.positions, self.phase) + slope * overrun)

    def waveform(self, count: int, whitener: Whitener) -> Floats:
        """A rough copy of the oscillation's first `count` samples."""
        if not self.envelope.any():
            return np.zeros(count)
        positions = np.arange(count, dtype=float)
        phase = self.phase_at(positions)
        envelope = np.interp(positions, self.positions, self.envelope) / whitener.gain_at(np.gradient(phase))
        return np.asarray((envelope * np.exp(1j * phase)).real)


def to_baseband(whitened: Floats, present: Floats, bands: Sequence[Band]) -> Baseband:
    """Cut the span of `bands`, in cycles per sample, out of the spectrum of a signal whose noise has unit power."""
    low, high = np.min(bands), np.max(bands)
    width = priors.OVERSAMPLING * (high - low)
    size = fft.next_fast_len(len(whitened) + min(len(whitened), round(8 / width)), real=True)  # the ends never meet
    spectrum = fft.rfft(whitened, size)
    steps = max(round(width * size), 2 * priors.FEWEST_STEPS + 2)
    centre = round((low + high) / 2 * size)
    bins = centre + fft.ifftshift(np.arange(steps) - steps // 2)
    inside = (bins > 0) & (bins < len(spectrum))
    stride = size / steps
    signal = fft.ifft(np.where(inside, spectrum.take(bins, mode="clip"), 0))[: int((len(whitened) - 1) / stride) + 1]
    bounds = (np.arange(len(signal) + 1) - 0.5) * stride + 0.5
    seen = np.diff(np.interp(bounds, np.arange(len(present) + 1), np.append(0, np.cumsum(present)))) / stride
    power = max(np.sum(np.abs(signal) ** 2) / max(seen.sum(), 1), 1e-30)
    return Baseband(
        (signal / np.sqrt(power) / np.maximum(seen, 0.3)).astype(np.complex64),
        seen,
        centre / size,
        stride,
        np.sqrt(power) * 2 / stride,
        stride * inside.mean() / power,
        TAU * stride * (np.array(bands) - centre / size),
    )


def _traced_rows(oscillations: int) -> int:
    """The frequency, and the complex amplitude too where oscillations must be told apart."""
    return 1 if oscillations == 1 else 3


def workspace(oscillations: int, particles: int) -> Workspace:
    ring = int(np.clip(HISTORY_CELLS // (particles * oscillations**2), 64, 256))
    return Workspace(
        np.zeros((2, oscillations, COVARIANCE + 2 * oscillations, particles), np.float32),
        np.empty((2, oscillations + 2, particles), np.float32),
        np.empty(particles, np.float32),
        np.empty((ring, oscillations, _traced_rows(oscillations), particles), np.float32),
        np.empty((ring, particles), np.int32),
        np.empty(ring, np.int32),
    )


def empty_record(oscillations: int, particles: int, steps: int) -> Record:
    frames = cloud_frames(steps)
    return Record(
        np.empty((steps, oscillations, _traced_rows(oscillations))),
        np.empty((steps, oscillations, RATE)),
        np.empty(steps),
        frames,
        np.empty((len(frames), oscillations, COVARIANCE, min(particles, CLOUD_PARTICLES)), np.float32),
    )


def tune(baseband: Baseband, seed: int) -> FilterSettings:
    """Choose the settings by the marginal likelihood of small filters, one setting at a time."""
    count = len(baseband.bands)
    work, no_record = workspace(count, priors.TUNING_PARTICLES * count**2), empty_record(count, 0, 0)
    energy = np.append(0, np.cumsum(np.abs(baseband.signal), dtype=float))
    first = (
        int(np.argmax(energy[priors.TUNING_STEPS :] - energy[: -priors.TUNING_STEPS]))
        if len(energy) > priors.TUNING_STEPS
        else 0
    )
    signal, seen = (
        baseband.signal[first : first + priors.TUNING_STEPS],
        baseband.seen[first : first + priors.TUNING_STEPS],
    )

    @cache
    def evidence(settings: FilterSettings) -> float:
        return run_filter(signal, seen, baseband.bands, settings, seed, work, no_record)

    def vary(base: FilterSettings, name: str, values: Floats) -> FilterSettings:
        return max((base, *(base._replace(**{name: float(value)}) for value in values)), key=evidence)

    best = FilterSettings(
        float(np.clip(baseband.noise, 0.01, 0.9)), priors.DRIFTS[3].item(), priors.AGILITIES[3].item(), 0.9
    )
    best = vary(best, "agility", priors.AGILITIES)
    best = vary(best, "noise", np.clip(best.noise * np.array([0.6, 1.5, 4, 16]), 0.01, 0.95))
    best = vary(best, "drift", priors.DRIFTS)
    best = vary(best, "damping", np.array([0.7, 0.99]))
    return vary(best, "agility", best.agility * np.array([0.25, 0.55, 1.7]))


def lock(baseband: Baseband, fs: float, particles: int, seed: int) -> list[FrequencyPath]:
    """Run the tuned filter, and return each oscillation's path."""
    count, steps = len(baseband.bands), len(baseband.signal)
    record = empty_record(count, particles, steps)
    settings = tune(baseband, seed)
    work = workspace(count, particles)
    run_filter(baseband.signal, baseband.seen, baseband.bands, settings, seed, work, record)

    positions = np.arange(steps) * baseband.stride
    carrier = TAU * baseband.centre * positions

    def hertz(radians_per_step: Floats) -> Floats:
        return (baseband.centre + radians_per_step / (TAU * baseband.stride)) * fs

    def forward_pass(means: Floats, cloud: Floats) -> ForwardPass:
        advance = np.cumsum(means[:, FREQUENCY])
        phase = carrier + advance + np.unwrap(np.arctan2(means[:, IMAGINARY], means[:, REAL]) - advance)
        dots = Cloud(
            positions[record.frames] / fs,
            wrap(np.arctan2(cloud[:, IMAGINARY], cloud[:, REAL]) + carrier[record.frames, None]),
            hertz(cloud[:, FREQUENCY]),
            cloud[:, RATE] / cloud[:, RATE].sum(axis=1, keepdims=True),
        )
        return ForwardPass(particles, positions / fs, phase, hertz(means[:, FREQUENCY]), record.effective_size, dots)

    locks = []
    for k in order_for_bands(record.path[:, :, FREQUENCY], baseband.bands):
        advance = np.cumsum(record.path[:, k, FREQUENCY])
        envelope = (
            (record.path[:, k, REAL] + 1j * record.path[:, k, IMAGINARY]) * np.exp(-1j * advance)
            if count > 1
            else np.zeros(steps, complex)
        )
        forward = forward_pass(record.means[:, k], record.cloud[:, k])
        locks.append(FrequencyPath(positions, carrier + advance, envelope * baseband.scale, forward))
    return locks
