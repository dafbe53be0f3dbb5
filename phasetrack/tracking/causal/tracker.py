"""The public causal tracker: one estimate for every sample as it arrives, in constant memory."""

import numpy as np
from numpy.typing import ArrayLike

from phasetrack.arrays import Band, as_samples, checked_band, checked_rate
from phasetrack.tracking.causal.stream import Stream
from phasetrack.tracking.options import checked_particles, checked_seed
from phasetrack.tracking.result import Track


class Tracker:
    """Track the oscillation in `band` (Hz) of a stream sampled at `fs` Hz, using no later sample for any estimate.

    The results do not depend on how the stream is cut into chunks.
    """

    def __init__(self, fs: float, band: Band, particles: int | None = None, seed: int = 0) -> None:
        self.fs = checked_rate(fs)
        self.band = checked_band(band, self.fs)
        self._stream = Stream(self.fs, self.band, checked_particles(particles, "rbpf"), checked_seed(seed))

    def update(self, chunk: ArrayLike) -> Track:
        """The estimates for the next samples of the stream, where NaN marks a missing one."""
        return self._stream.to_track(self._stream.advance(as_samples(np.atleast_1d(chunk))))
