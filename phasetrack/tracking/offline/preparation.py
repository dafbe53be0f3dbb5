"""The record as the default tracker works on it: clean, of unit size, and at no higher a rate than it needs."""

from dataclasses import dataclass

import numpy as np

from phasetrack.arrays import Band, Floats, bridged
from phasetrack.tracking.spectra import detrended
from phasetrack.tracking.spikes import artefacts, despiked

SAMPLES_PER_CYCLE = 24  # kept of the band's highest frequency: enough for its harmonics, and to place a reset
FEWEST_KEPT = 256


@dataclass(frozen=True)
class Prepared:
    """One of every `stride` of `length` samples, at `rate` Hz, in multiples of `unit`. `present` is 0 in gaps."""

    samples: Floats
    present: Floats
    rate: float
    unit: float
    stride: int
    length: int

    def at_full_rate(self, values: Floats, last_step: float = 0.0) -> Floats:
        """Interpolate between values at the samples that were kept, moving on by `last_step` after the last."""
        if self.stride == 1:
            return values
        full = np.outer(np.append(np.diff(values), last_step), np.arange(self.stride) / self.stride)
        full += values[:, None]
        return full.ravel()[: self.length]


def prepare(samples: Floats, fs: float, span: Band) -> Prepared:
    """Remove spikes, artefacts and any trend, and decimate for frequencies within `span` Hz."""
    present = np.isfinite(samples)
    clean = detrended(despiked(bridged(samples), max(32, round(2 * fs / span[0]))))
    stride = max(int(min(fs / (SAMPLES_PER_CYCLE * span[1]), len(samples) / FEWEST_KEPT)), 1)
    if stride > 1:
        from scipy.signal import resample_poly  # slow to import, and seldom needed

        clean = resample_poly(clean, 1, stride, window=("kaiser", 9.0), padtype="antireflect")
        present = np.add.reduceat(present, np.arange(0, len(present), stride), dtype=int) > 0.3 * stride
    if (spoilt := artefacts(clean, (span[0] * stride / fs, span[1] * stride / fs))).any():
        clean, present = detrended(bridged(np.where(spoilt, np.nan, clean))), present & ~spoilt
    unit = float(np.abs(clean).max()) or 1.0
    return Prepared(clean / unit, present.astype(float), fs / stride, unit, stride, len(samples))
