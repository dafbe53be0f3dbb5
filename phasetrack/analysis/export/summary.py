"""A track in a few numbers, for the report and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasetrack.analysis.accuracy import errors, truth_in_band
from phasetrack.arrays import Band
from phasetrack.signals.synthesis import Truth
from phasetrack.tracking.result import Track


@dataclass(frozen=True)
class Summary:
    """`present` is the share of samples at which the oscillation is probably there.

    The frequency, amplitude and 95% margin are medians over those samples, and NaN if there are none.
    """

    band: Band
    present: float
    frequency: float
    amplitude: float
    phase_margin_degrees: float
    phase_error_degrees: float | None
    explanation: tuple[str, ...]


def summarize(track: Track, truths: Sequence[Truth] = ()) -> Summary:
    present = track.presence >= 0.5
    frequency, amplitude, phase_sd = (
        float(np.median(series[present])) if present.any() else np.nan
        for series in (track.frequency, track.amplitude, track.phase_sd)
    )
    truth = truth_in_band(truths, track.band)
    error = float(np.degrees(errors(track, truth).phase)) if truth else None
    margin = float(np.degrees(1.96 * phase_sd))
    return Summary(track.band, float(present.mean()), frequency, amplitude, margin, error, track.explanation)
