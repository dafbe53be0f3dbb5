"""The causal tracker: one estimate for every sample as it arrives, in constant memory."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from phasetrack.arrays import TAU, Band, Floats, as_samples, checked_band, checked_rate, wrap
from phasetrack.tracking.live import lanes, loop
from phasetrack.tracking.live.lens import lens_for, whitening_taps
from phasetrack.tracking.options import checked_particles, checked_seed
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.result import CLOUD_FRAMES, CLOUD_PARTICLES, Cloud, ForwardPass, Track

# Durations are in cycles of the band's width.
STEPS_PER_CYCLE = 20
FIRST_LOOK = 1  # the background is first measured after this long, then ever less often
WHITENING_LENGTH = 6
BACKGROUND_LENGTH = 64
LONGEST_WAIT = 8192  # samples between measurements, or half the background's length if that is more


class Tracker:
    """Track the oscillation in `band` (Hz) of a stream sampled at `fs` Hz, using no later sample for any estimate.

    The results do not depend on how the stream is cut into chunks.
    """

    def __init__(self, fs: float, band: Band, particles: int | None = None, seed: int = 0) -> None:
        self.fs = checked_rate(fs)
        self.band = checked_band(band, self.fs)
        self._band = (self.band[0] / self.fs, self.band[1] / self.fs)
        self._cycle = 1 / (self._band[1] - self._band[0])
        count, step_length = checked_particles(particles, "rbpf"), max(int(self._cycle / STEPS_PER_CYCLE), 1)
        memory = np.zeros(loop.MEMORY)
        memory[loop.FREQUENCY], memory[loop.PHASE_VARIANCE] = np.pi * sum(self._band), np.pi**2 / 3
        memory[loop.FREQUENCY_VARIANCE], memory[loop.EFFECTIVE_SIZE] = (TAU / self._cycle) ** 2 / 12, count
        self._population = loop.Population(
            tiles=np.zeros((-(-count // lanes.TILE), lanes.ROWS * lanes.TILE)),
            due=np.zeros(count, np.int64),
            cumulative=np.empty(count),
            particle=np.empty(lanes.ROWS),
            memory=memory,
            history=np.zeros(2 * max(round(BACKGROUND_LENGTH * self._cycle), 512)),
            centre=np.pi * sum(self._band),
            width=TAU * step_length / self._cycle,
            step_length=step_length,
            seed=checked_seed(seed),
        )
        self.step_length = step_length
        self._lens = lens_for(
            np.array([1.0, -1.0]) / (2 * np.sin(np.pi * sum(self._band) / 2)), self._band, step_length
        )
        self._seen = self._waited = 0
        self._next_look = max(round(FIRST_LOOK * self._cycle), 32)
        self._offset: float | None = None

    def update(self, chunk: ArrayLike) -> Track:
        """The estimates for the next samples of the stream, where NaN marks a missing one."""
        samples = as_samples(np.atleast_1d(chunk))
        return self._to_track(self._advance(samples))

    def cloud(self) -> tuple[Floats, Floats, Floats]:
        """Phase, frequency and weight of the particles at the latest step: the heaviest of each small group."""
        population, count = self._population, len(self._population.due)
        rows = population.tiles.reshape(-1, lanes.ROWS, lanes.TILE)
        weight = rows[:, lanes.WEIGHT].ravel()[:count] + 1e-30
        group = -(-count // CLOUD_PARTICLES)
        grouped = np.pad(weight, (0, -count % group)).reshape(-1, group)
        tile, lane = np.divmod(np.arange(0, count, group) + grouped.argmax(axis=1), lanes.TILE)
        shown, latest = rows[tile, :, lane].T, self._seen - 1 - self._seen % population.step_length
        phase = wrap(population.centre * latest + np.arctan2(shown[lanes.SINE], shown[lanes.COSINE]))
        frequency = population.centre + (shown[lanes.MEAN] + shown[lanes.SWING]) / population.step_length
        return phase, frequency * self.fs / TAU, grouped.sum(axis=1) / weight.sum()

    def explain(self) -> str:
        """The model that carries most weight at the latest step, in plain words."""
        rows = self._population.tiles.reshape(-1, lanes.ROWS, lanes.TILE).transpose(1, 0, 2).reshape(lanes.ROWS, -1)
        weight, rings = rows[lanes.WEIGHT], rows[lanes.FRICTION] ** 2 < 0.09 * rows[lanes.STIFFNESS]
        rings &= (
            rows[lanes.SWING] ** 2 * rows[lanes.STIFFNESS] + rows[lanes.SPEED] ** 2 > 9 * rows[lanes.COVARIANCE + 14]
        )
        model = "a tone whose frequency changes smoothly"
        if self._population.memory[loop.LOCKED] < 0.5:
            model = "no oscillation"
        elif weight @ (rows[lanes.LEAK] > 0) > 0.5:
            model = "an oscillator driven by noise"
        elif weight @ rings > 0.5:
            model = "a tone whose frequency swings regularly"
        return f"The filter tunes itself as it goes; at the end it favours {model}."

    def _advance(self, samples: Floats) -> Floats:
        missing, out = np.isnan(samples), np.empty((len(samples), loop.OUTPUTS))
        if self._offset is None and not missing.all():
            self._offset = float(samples[np.argmin(missing)])
        samples = np.where(missing, 0, samples - (self._offset or 0))
        done = 0
        while done < len(samples):
            part = slice(done, min(done + self._next_look - self._seen, len(samples)))
            loop.advance(self._population, self._lens, samples[part], missing[part], self._seen, out[part])
            self._seen += part.stop - done
            done = part.stop
            if self._seen == self._next_look:
                self._measure_background()
        return out

    def _measure_background(self) -> None:
        history = self._population.history
        ring = len(history) // 2
        end = (self._seen - 1) % ring + ring + 1
        recent = history[end - min(self._seen, ring) : end]
        taps = whitening_taps(recent, self._band, min(max(round(WHITENING_LENGTH * self._cycle), 64), len(recent) // 2))
        self._lens = lens_for(taps, self._band, self._population.step_length)
        self._next_look += min(self._seen // 2, max(LONGEST_WAIT, ring // 2))

    def _to_track(self, out: Floats) -> Track:
        phase, frequency, amplitude, phase_variance, frequency_variance, amplitude_variance, locked, typical, _ = out.T
        return Track(
            time=np.arange(self._seen - len(out), self._seen) / self.fs,
            phase=phase,
            frequency=frequency * (self.fs / TAU),
            amplitude=amplitude,
            phase_sd=np.sqrt(phase_variance),
            frequency_sd=np.sqrt(frequency_variance) * (self.fs / TAU),
            amplitude_sd=np.sqrt(amplitude_variance),
            presence=locked * stands_out(amplitude, amplitude_variance, typical),
            band=self.band,
        )


def track_causally(samples: Floats, fs: float, band: Band, particles: int, seed: int) -> Track:
    """Stream a whole record through a `Tracker`, pausing now and then to keep its particles."""
    tracker = Tracker(fs, band, particles, seed)
    ends = (
        np.arange(tracker.step_length, len(samples) + 1, tracker.step_length)
        if len(samples) > tracker.step_length
        else np.array([len(samples)])
    )
    pauses = ends[np.linspace(0, len(ends) - 1, min(len(ends), CLOUD_FRAMES)).round().astype(int)]
    outputs, clouds = [], []
    for chunk in np.split(samples, pauses):
        outputs.append(tracker._advance(chunk))
        clouds.append(tracker.cloud())
    out = np.concatenate(outputs)
    track, steps = tracker._to_track(out), ends - 1
    advance = np.cumsum(out[:, loop.FREQUENCY])[steps]
    forward = ForwardPass(
        particles,
        track.time[steps],
        advance + np.unwrap(track.phase[steps] - advance),
        track.frequency[steps],
        out[steps, loop.EFFECTIVE_SIZE],
        Cloud(track.time[pauses - 1], *map(np.array, zip(*clouds[:-1], strict=True))),
    )
    return replace(track, forward=forward, explanation=(tracker.explain(),))
