"""The causal tracker, for a stream or a whole record: an estimate for every sample, in constant memory."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from phasetrack.arrays import TAU, Band, Floats, as_samples, checked_band, checked_rate, wrap
from phasetrack.tracking import priors
from phasetrack.tracking.causal import ekf
from phasetrack.tracking.causal.filter import advance
from phasetrack.tracking.causal.state import ESTIMATE, Records, State, initial_state
from phasetrack.tracking.causal.whitening import first_whitening, fitted_whitening
from phasetrack.tracking.options import checked_particles, checked_seed
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.result import CLOUD_PARTICLES, Cloud, ForwardPass, Track, cloud_frames


class Stream:
    def __init__(self, fs: float, band: Band, particles: int, seed: int) -> None:
        self.fs, self.band, self.seen = fs, band, 0
        self._band, self._cycle = (band[0] / fs, band[1] / fs), fs / (band[1] - band[0])
        self.state = initial_state(self._band, particles, seed)
        self._whitening = first_whitening(self._band, self.state.step_length)
        self._next_measurement = max(round(self._cycle), 32)
        self._offset: float | None = None

    def advance(self, samples: Floats) -> Records:
        """An `ESTIMATE` for each of the next samples."""
        missing, estimates = np.isnan(samples), np.empty(len(samples), ESTIMATE)
        if self._offset is None and not missing.all():  # the filter starts from a history of zeros
            self._offset = float(samples[np.argmin(missing)])
        samples, done = np.where(missing, 0, samples - (self._offset or 0)), 0
        while done < len(samples):
            part = slice(done, min(done + self._next_measurement - self.seen, len(samples)))
            advance(self.state, self._whitening, samples[part], missing[part], self.seen, estimates[part])
            self.seen, done = self.seen + part.stop - done, part.stop
            if self.seen == self._next_measurement:
                self._measure_background()
        return estimates

    def _measure_background(self) -> None:
        ring = len(self.state.history) // 2
        end = (self.seen - 1) % ring + ring + 1
        recent = self.state.history[end - min(self.seen, ring) : end]
        length = min(max(round(priors.WHITENING_CYCLES * self._cycle), 64), len(recent) // 2)
        self._whitening = fitted_whitening(recent, self._band, length, self.state.step_length)
        self._next_measurement += min(self.seen // 2, max(priors.LONGEST_WAIT, ring // 2))

    def to_track(self, estimates: Records) -> Track:
        """The track of the latest samples."""
        amplitude = estimates["amplitude"].copy()
        index = np.arange(self.seen - len(estimates), self.seen)
        # While the background is still little known.
        caution = 1 + (priors.BACKGROUND_CYCLES * self._cycle / (index + 1)) ** 2
        return Track(
            time=index / self.fs,
            phase=np.clip(estimates["phase"], -np.pi, np.pi),
            frequency=np.clip(estimates["frequency"] * (self.fs / TAU), *self.band),
            amplitude=amplitude,
            phase_sd=np.sqrt(estimates["phase_variance"]),
            frequency_sd=np.sqrt(estimates["frequency_variance"]) * (self.fs / TAU),
            amplitude_sd=np.sqrt(estimates["amplitude_variance"]),
            presence=estimates["locked"]
            * stands_out(amplitude, caution * estimates["usual_variance"], estimates["typical"]),
            band=self.band,
        )


class Tracker:
    """Track the oscillation in `band` (Hz) of a stream sampled at `fs` Hz, using no later sample for any estimate.

    The results do not depend on how the stream is cut into chunks.
    """

    def __init__(self, fs: float, band: Band, particles: int | None = None, seed: int = 0) -> None:
        self.fs = checked_rate(fs)
        self.band = checked_band(band, self.fs)
        self._stream = Stream(self.fs, self.band, checked_particles(particles), checked_seed(seed))

    def update(self, chunk: ArrayLike, interference: ArrayLike | None = None) -> Track:
        """The estimates for the next samples of the stream, where NaN marks a missing one."""
        return self._stream.to_track(self._stream.advance(as_samples(np.atleast_1d(chunk))))


def _row(state: State, row: int) -> Floats:
    """One quantity of every particle."""
    return state.tiles[:, row * ekf.TILE : (row + 1) * ekf.TILE].ravel()[: len(state.grace)]


def _cloud(stream: Stream) -> tuple[Floats, Floats, Floats]:
    """Phase, frequency and weight at the end of a step: the heaviest particle of each small group, for the group."""
    state, count = stream.state, len(stream.state.grace)
    group = -(-count // CLOUD_PARTICLES)
    weights = np.append(_row(state, ekf.WEIGHT) + 1e-30, np.zeros(-count % group)).reshape(-1, group)
    shown = np.arange(0, count, group) + weights.argmax(axis=1)
    sine, cosine, mean, swing = (_row(state, row)[shown] for row in (ekf.SINE, ekf.COSINE, ekf.MEAN, ekf.SWING))
    phase = wrap(state.centre * (stream.seen - 1) + np.arctan2(sine, cosine))
    frequency = (state.centre + (mean + swing) / state.step_length) * stream.fs / TAU
    return phase, frequency, weights.sum(axis=1) / weights.sum()


def _explanation(state: State) -> str:
    weight, stiffness = _row(state, ekf.WEIGHT), _row(state, ekf.STIFFNESS)
    swing_energy = _row(state, ekf.SWING) ** 2 * stiffness + _row(state, ekf.SPEED) ** 2
    rings = (_row(state, ekf.FRICTION) ** 2 < 0.09 * stiffness) & (swing_energy > 1e-3 * state.width**2 * stiffness)
    rings &= stiffness * state.progress["steps"] ** 2 > (1.5 * TAU) ** 2
    if state.estimate["locked"] < 0.5:
        model = "no oscillation"
    elif weight @ (_row(state, ekf.LEAK) > 0) > 0.5:
        model = "an oscillator driven by noise"
    else:
        model = f"a tone whose frequency {'swings regularly' if weight @ rings > 0.5 else 'changes smoothly'}"
    return f"The filter tunes itself as it goes; at the end it favours {model}."


def track_causally(
    samples: Floats,
    fs: float,
    band: Band,
    particles: int,
    seed: int,
    guide: Floats | None = None,
    interference: Floats | None = None,
) -> Track:
    stream = Stream(fs, band, particles, seed)
    step_length = min(stream.state.step_length, len(samples))
    steps = np.arange(step_length - 1, len(samples), step_length)
    frames = steps[cloud_frames(len(steps))]
    *chunks, rest = np.split(samples, frames + 1)
    parts, clouds = zip(*((stream.advance(chunk), _cloud(stream)) for chunk in chunks), strict=True)
    estimates = np.concatenate([*parts, stream.advance(rest)])
    track, advance = stream.to_track(estimates), np.cumsum(estimates["frequency"])[steps]
    forward = ForwardPass(
        particles,
        track.time[steps],
        advance + np.unwrap(track.phase[steps] - advance),
        track.frequency[steps],
        estimates["effective_size"][steps],
        Cloud(track.time[frames], *map(np.array, zip(*clouds, strict=True))),
    )
    return replace(track, forward=forward, explanation=(_explanation(stream.state),))
