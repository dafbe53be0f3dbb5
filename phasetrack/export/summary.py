"""A track in a few numbers, for the report and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasetrack.analysis.accuracy import errors, truth_in_band
from phasetrack.arrays import Band, rms
from phasetrack.signals.synthesis import Truth
from phasetrack.tracking.result import Track


@dataclass(frozen=True)
class Summary:
    """`present` is the share of samples at which the oscillation is probably there.

    The 95% margin is the median over those samples. It and the frequency are NaN if there are none. The amplitude is
    the mean over all. The error is None where there is no truth to compare with.
    """

    band: Band
    present: float
    frequency: float
    amplitude: float
    phase_margin_degrees: float
    phase_error_degrees: float | None
    explanation: tuple[str, ...]

    @property
    def share_present(self) -> str:
        """As a percentage, which is 0% only for never and 100% only for always."""
        if 0 < self.present < 0.01:
            return "under 1%"
        return "over 99%" if 0.99 < self.present < 1 else f"{self.present:.0%}"


def summarize(track: Track, truths: Sequence[Truth] = ()) -> Summary:
    present = track.presence >= 0.5
    frequency, amplitude, margin = np.nan, float(track.amplitude.mean()), np.nan
    if present.any():
        frequency = typical_frequency(track)
        margin = float(np.degrees(1.96 * np.median(track.phase_sd[present])))
    truth = truth_in_band(truths, track.band)
    error = float(np.degrees(errors(track, truth).phase)) if truth else None
    return Summary(track.band, float(present.mean()), frequency, amplitude, margin, error, track.explanation)


def overtone_shares(track: Track) -> dict[int, float]:
    """The RMS amplitude of each order above the first, as a share of the fundamental's."""
    if track.overtones is None or not (fundamental := rms(track.amplitude)):
        return {}
    return {order: rms(row) / fundamental for order, row in enumerate(track.overtones.amplitude, 2)}


def typical_frequency(track: Track) -> float:
    """The median, counting each moment by the power that is probably there."""
    weight = track.presence * (track.amplitude / (track.amplitude.max() or 1)) ** 2
    return float(np.quantile(track.frequency, 0.5, weights=weight + 1e-12, method="inverted_cdf"))
