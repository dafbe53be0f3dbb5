"""Each track beside its truth and its Hilbert baseline."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from phasetrack.analysis.accuracy import Errors, errors, forward_errors, truth_in_band
from phasetrack.pipeline.analysis import Analysis
from phasetrack.pipeline.cache import stage
from phasetrack.pipeline.whole import Followed
from phasetrack.signals.synthesis import Truth
from phasetrack.tracking.baselines import plain_hilbert, track_hilbert
from phasetrack.tracking.result import Track

_band_passed, _plain = stage(track_hilbert), stage(plain_hilbert)


@dataclass(frozen=True)
class Scored:
    """The errors are None without a truth. A span that was tracked in pieces has neither that nor a baseline."""

    track: Track
    baseline: Track | None
    baseline_name: str
    truth: Truth | None

    @property
    def errors(self) -> Errors | None:
        return errors(self.track, self.truth) if self.truth else None

    @property
    def baseline_errors(self) -> Errors | None:
        return errors(self.baseline, self.truth) if self.truth and self.baseline else None

    @property
    def forward_errors(self) -> Errors | None:
        return forward_errors(self.track, self.truth) if self.truth else None


def scored(result: Followed) -> list[Scored]:
    """IMFs stand in for a band-pass filter, so their baseline is the Hilbert transform alone."""
    if (analysis := result.analysis) is None:
        return [Scored(track, None, "", None) for track in result.tracks]
    sifted = bool(analysis.imfs) and len(analysis.tracks) == 1
    hilbert, name = (_plain, "EMD + Hilbert") if sifted else (_band_passed, "Band-pass + Hilbert")
    observed = analysis.observed
    return [
        Scored(track, hilbert(observed.data, observed.fs, track.band), name, truth)
        for track, truth in zip(analysis.tracks, _truths(analysis), strict=True)
    ]


def _truths(analysis: Analysis) -> list[Truth | None]:
    """The strongest component in each band, or the one that a guide points to.

    Overlapping bands that would share one are paired off by frequency.
    """
    tracks, truths = analysis.tracks, analysis.observed.truths
    if analysis.guide and truths:
        times, frequencies = np.transpose(analysis.guide)
        misses = [np.abs(np.interp(times, tracks[0].time, truth.frequency) - frequencies).mean() for truth in truths]
        truths = (truths[int(np.argmin(misses))],)
    chosen = [truth_in_band(truths, track.band) for track in tracks]
    if len({id(truth) for truth in chosen if truth}) < sum(map(bool, chosen)):
        distance = [[np.abs(track.frequency - truth.frequency).mean() for truth in truths] for track in tracks]
        for row, column in zip(*linear_sum_assignment(distance), strict=True):
            chosen[row] = truth_in_band([truths[column]], tracks[row].band) or chosen[row]
    return chosen
