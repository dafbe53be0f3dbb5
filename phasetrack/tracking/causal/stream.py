"""Feed samples to the causal filter, and measure the background again at fixed points in the stream."""

import numpy as np

from phasetrack.arrays import TAU, Band, Floats
from phasetrack.tracking.causal.filter import advance
from phasetrack.tracking.causal.state import ESTIMATE, Records, initial_state
from phasetrack.tracking.causal.whitening import FEWEST_CYCLES, first_lens, fitted_lens
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.result import Track

WHITENING_CYCLES = 6  # the whitening filter's length, in cycles of the band's width
LONGEST_WAIT = 8192  # samples between measurements of the background, or half the history if that is more


class Stream:
    def __init__(self, fs: float, band: Band, particles: int, seed: int) -> None:
        self.fs, self.band, self.seen = fs, band, 0
        self._band, self._cycle = (band[0] / fs, band[1] / fs), fs / (band[1] - band[0])
        self.state = initial_state(self._band, particles, seed)
        self._lens = first_lens(self._band, self.state.step_length)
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
            advance(self.state, self._lens, samples[part], missing[part], self.seen, estimates[part])
            self.seen, done = self.seen + part.stop - done, part.stop
            if self.seen == self._next_measurement:
                self._measure_background()
        return estimates

    def _measure_background(self) -> None:
        ring = len(self.state.history) // 2
        end = (self.seen - 1) % ring + ring + 1
        recent = self.state.history[end - min(self.seen, ring) : end]
        length = min(max(round(WHITENING_CYCLES * self._cycle), 64), len(recent) // 2)
        self._lens = fitted_lens(recent, self._band, length, self.state.step_length)
        self._next_measurement += min(self.seen // 2, max(LONGEST_WAIT, ring // 2))

    def to_track(self, estimates: Records) -> Track:
        """The track of the latest samples."""
        amplitude = estimates["amplitude"].copy()
        index = np.arange(self.seen - len(estimates), self.seen)
        caution = 1 + (FEWEST_CYCLES * self._cycle / (index + 1)) ** 2  # while the background is still little known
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
