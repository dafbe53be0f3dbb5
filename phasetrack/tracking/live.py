"""The causal tracker: one estimate for every sample as it arrives, in constant memory."""

import numpy as np
from numpy.typing import ArrayLike

from phasetrack.arrays import TAU, Band, Floats, as_samples, checked_band, checked_rate
from phasetrack.tracking import live_kernel as loop
from phasetrack.tracking import live_lanes as lanes
from phasetrack.tracking.live_lens import lens_for, whitening_taps
from phasetrack.tracking.options import checked_particles, checked_seed
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.result import Track

# Durations are in cycles of the band's width.
STEPS_PER_CYCLE = 12
FIRST_LOOK = 2  # the background is first measured after this long, then ever less often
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
        self._lens = lens_for(np.ones(1), self._band, step_length)
        self._seen = self._waited = 0
        self._next_look = max(round(FIRST_LOOK * self._cycle), 32)
        self._offset: float | None = None

    def update(self, chunk: ArrayLike) -> Track:
        """The estimates for the next samples of the stream, where NaN marks a missing one."""
        samples = as_samples(np.atleast_1d(chunk))
        return self._to_track(self._advance(samples))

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
        self._next_look += min(self._seen, max(LONGEST_WAIT, ring // 2))

    def _to_track(self, out: Floats) -> Track:
        phase, frequency, amplitude, phase_variance, frequency_variance, amplitude_variance, locked, typical = out.T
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
