"""What the trackers return."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from phasetrack.arrays import TAU, Band, Booleans, Floats, Integers, wrap
from phasetrack.errors import InputError
from phasetrack.tracking.cycles import cycle_columns

if TYPE_CHECKING:
    import pandas as pd

UNIFORM_PHASE_VARIANCE = np.pi**2 / 3  # of a phase about which nothing is known

# These bound the particle history, whatever the length of the signal and the number of particles.
CLOUD_FRAMES = 400
CLOUD_PARTICLES = 300


def cloud_frames(steps: int, moments: Floats | None = None, rate: float = 1.0) -> Integers:
    """The steps at which a filter keeps its particles: those nearest any `moments`, or else evenly spaced ones.

    The filter takes `rate` steps in a unit of their time.
    """
    places = np.linspace(0, steps - 1, min(steps, CLOUD_FRAMES)) if moments is None else moments * rate
    return np.unique(places.round().clip(0, steps - 1).astype(np.int64))


@dataclass(frozen=True)
class Cloud:
    """Some of the filter's own particles, before resampling, at up to `CLOUD_FRAMES` evenly spaced moments.

    `time` has shape (frames,); the others have shape (frames, particles shown), with at most `CLOUD_PARTICLES` shown.
    Phase is in radians and frequency in Hz; each row of `weight` sums to 1. `parent` is the column of each particle's
    ancestor in the frame before, or -1 if that one is not shown or the particle was born afresh.
    """

    time: Floats
    phase: Floats
    frequency: Floats
    weight: Floats
    parent: Integers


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
class Overtones:
    """The amplitudes of orders 2, 3 and so on, with shape (orders, len(time)). They change slowly, so times are few."""

    time: Floats
    amplitude: Floats


@dataclass(frozen=True)
class Track:
    """An oscillation, x ~ amplitude * cos(phase), with one value per input sample.

    Time is in seconds from the first sample, phase in radians within [-pi, pi], frequency in Hz and amplitude in the
    signal's unit. Each `*_sd` is a standard deviation, so 1.96 of them either side is a 95% interval. `presence` is
    the probability that the oscillation is there. `explanation` says in plain words what was chosen automatically.
    `forward` is None for methods without particles. `measured` is false in a gap, where the values are only
    carried across, and None if no gap is known. `own_phase` says that the phase is the signal's own, whether or not
    anything oscillates.

    `harmonics` and `others` are kept at a low rate, in `overtones` and `coarse_others`, until they are asked for.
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
    overtones: Overtones | None = field(default=None, repr=False)
    coarse_others: tuple["Track", ...] = field(default=(), repr=False)
    measured: Booleans | None = field(default=None, repr=False)
    own_phase: bool = field(default=False, repr=False)

    @property
    def reconstruction(self) -> Floats:
        """The oscillation alone, without noise or harmonics."""
        return np.asarray(self.amplitude * np.cos(self.phase))

    @property
    def unwrapped_phase(self) -> Floats:
        """The phase with its whole turns. A coarse track makes many between values, and its frequency says how many."""
        steps = np.pi * (self.frequency[1:] + self.frequency[:-1]) * np.diff(self.time)
        return np.asarray(self.phase[0] + np.append(0, np.cumsum(steps + wrap(np.diff(self.phase) - steps))))

    @cached_property
    def harmonics(self) -> Floats:
        """The amplitude of each order, with shape (orders, samples). Row 0 is the fundamental, which is `amplitude`."""
        if self.overtones is None:
            return self.amplitude[None]
        rows = (np.interp(self.time, self.overtones.time, row) for row in self.overtones.amplitude)
        return np.array([self.amplitude, *rows])

    @cached_property
    def others(self) -> tuple["Track", ...]:
        """The other oscillations found in or beside the band, strongest first, at this track's times."""
        return tuple(other.at(self.time) for other in self.coarse_others)

    def at(self, times: ArrayLike) -> "Track":
        """The track at other times, in seconds. Beyond its ends the phase turns on and all else is held."""
        times = np.atleast_1d(np.asarray(times, dtype=float))
        series = {name: np.interp(times, self.time, getattr(self, name)) for name in SERIES}
        beyond = times - np.clip(times, self.time[0], self.time[-1])
        phase = np.interp(times, self.time, self.unwrapped_phase) + TAU * series["frequency"] * beyond
        measured = None if self.measured is None else np.interp(times, self.time, self.measured, 0, 0) > 0.5
        return replace(self, measured=measured, **series | {"time": times, "phase": wrap(phase)})  # type: ignore[arg-type]

    def to_dataframe(self, rate: float | None = None) -> "pd.DataFrame":
        """A column for each series, with a row for each sample, or `rate` rows a second from the first."""
        import pandas as pd  # slow to import

        track, span = self, self.time[-1] - self.time[0] if len(self.time) else 0
        if rate is not None and span:
            step = checked_step(rate, (len(self.time) - 1) / span)
            track = self.at(self.time[0] + np.arange(rows_through(len(self.time) - 1, step)) / rate)
        return pd.DataFrame({name: getattr(track, name) for name in SERIES})

    def cycles(self) -> "pd.DataFrame":
        """A row for each cycle, from peak to peak, in which the oscillation is probably there.

        `time` is that of its first peak and `frequency` is 1 / `period`. `amplitude` and `presence` are its means.
        """
        import pandas as pd  # slow to import

        return pd.DataFrame(cycle_columns(self)[0])


def checked_step(rate: float | None, fs: float) -> float:
    """The samples from one row to the next, in a table with `rate` rows a second."""
    if rate is not None and not 0 < rate <= fs * (1 + 1e-9):
        raise InputError(f"The table's rate is {rate:g}; give one above 0, up to the sampling rate of {fs:g}.", "rate")
    return 1.0 if rate is None else fs / rate


def rows_through(sample: int, step: float) -> int:
    """How many rows, `step` samples apart from the first, lie at or before a sample."""
    return 0 if sample < 0 else int(sample / step + 1e-7) + 1


SERIES = ("time", "phase", "frequency", "amplitude", "phase_sd", "frequency_sd", "amplitude_sd", "presence")
