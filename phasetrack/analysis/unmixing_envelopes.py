"""Band-power envelopes, which are a non-negative mixture that `unmix` can separate.

The powers of uncorrelated oscillators add, so a channel's power is about sum_j A_ij^2 power_j. Amplitudes do not add.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from phasetrack import progress
from phasetrack.arrays import Band, Floats, bridged, checked_band, checked_rate, checked_signal
from phasetrack.tracking.spectra import band_passed

SMOOTHING_SECONDS = 0.5
ENVELOPE_RATE = 25.0
# A slow rhythm needs longer than half a second to average out the beats between its sources.
FEWEST_CYCLES_SMOOTHED = 2


@dataclass(frozen=True)
class Envelopes:
    """`power` has shape (channels, len(time)), in the square of the signal's unit, and is NaN inside gaps."""

    time: Floats
    power: Floats


def band_power(channels: Iterable[ArrayLike], fs: float, band: Band) -> Envelopes:
    """The smoothed power in `band` (Hz) of equally long channels, at about 25 values a second."""
    fs = checked_rate(fs)
    low, high = checked_band(band, fs)
    window = max(1, round(fs * max(SMOOTHING_SECONDS, FEWEST_CYCLES_SMOOTHED / high)))
    stride = max(1, int(window / (SMOOTHING_SECONDS * ENVELOPE_RATE)))
    band_pass = low / fs, high / fs
    power = np.array([_power(checked_signal(channel), band_pass, window)[::stride].copy() for channel in channels])
    return Envelopes(np.arange(power.shape[-1]) * stride / fs, power)


def _power(samples: Floats, band_pass: Band, window: int) -> Floats:
    progress.checkpoint()
    # Mirrored ends keep the power from falling there.
    margin = min(window, len(samples) - 1)
    padded = np.pad(bridged(samples), margin, "reflect")
    analytic = band_passed(padded - padded.mean(), band_pass)[margin : margin + len(samples)]
    # The running sum behind the moving average can round to just under zero after a large burst.
    power = np.maximum(ndimage.uniform_filter1d(analytic.real**2 + analytic.imag**2, window), 0)
    return np.where(np.isnan(samples), np.nan, power)
