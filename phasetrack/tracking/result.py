"""What the trackers return."""

from dataclasses import dataclass

import numpy as np

from phasetrack.arrays import Band, Floats, Integers

UNIFORM_PHASE_VARIANCE = np.pi**2 / 3  # of a phase about which nothing is known

# These bound the particle history, whatever the length of the signal and the number of particles.
CLOUD_FRAMES = 400
CLOUD_PARTICLES = 300


def cloud_frames(steps: int) -> Integers:
    """The evenly spaced steps at which a filter keeps its particles."""
    return np.linspace(0, steps - 1, min(steps, CLOUD_FRAMES)).round().astype(np.int64)


@dataclass(frozen=True)
class Cloud:
    """Some of the filter's own particles, before resampling, at up to `CLOUD_FRAMES` evenly spaced moments.

    `time` has shape (frames,); the others have shape (frames, particles shown), with at most `CLOUD_PARTICLES` shown.
    Phase is in radians and frequency in Hz; each row of `weight` sums to 1.
    """

    time: Floats
    phase: Floats
    frequency: Floats
    weight: Floats


@dataclass(frozen=True)
class ForwardPass:
    """The particle filter's own run, before any smoothing, with one value per filter step.

    `phase` is unwrapped, so that it can be interpolated. `effective_size` is 1 / sum(weight^2), out of `particles`.
    """

    particles: int
    time: Floats
    phase: Floats
    frequency: Floats
    effective_size: Floats
    cloud: Cloud


@dataclass(frozen=True)
class Track:
    """An oscillation, x ~ amplitude * cos(phase), with one value per input sample.

    Time is in seconds from the first sample, phase in radians within [-pi, pi], frequency in Hz and amplitude in the
    signal's unit. Each `*_sd` is a standard deviation, so 1.96 of them either side is a 95% interval. `presence` is
    the probability that the oscillation is there. `explanation` says in plain words what was chosen automatically.
    `forward` is None for methods without particles.
    """

    time: Floats
    phase: Floats
    frequency: Floats
    amplitude: Floats
    phase_sd: Floats
    frequency_sd: Floats
    amplitude_sd: Floats
    presence: Floats
    band: Band
    explanation: tuple[str, ...] = ()
    forward: ForwardPass | None = None

    @property
    def reconstruction(self) -> Floats:
        """The oscillation alone, without noise or harmonics."""
        return np.asarray(self.amplitude * np.cos(self.phase))


SERIES = ("time", "phase", "frequency", "amplitude", "phase_sd", "frequency_sd", "amplitude_sd", "presence")
