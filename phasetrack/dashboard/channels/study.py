"""Track every channel of a span, and measure the synchrony between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasetrack.analysis.synchrony import (
    LEAST_OVERLAP,
    Synchrony,
    SynchronyMatrix,
    overlaps,
    synchrony,
    synchrony_matrix,
)
from phasetrack.arrays import FEWEST_SAMPLES, Band, Floats, rms
from phasetrack.dashboard.channels.selection import Span, surveyed
from phasetrack.dashboard.jobs import Progress
from phasetrack.pipeline.cache import stage
from phasetrack.tracking.api import track
from phasetrack.tracking.baselines import centred
from phasetrack.tracking.result import SERIES, Track
from phasetrack.tracking.spectra import band_passed

# A phase difference turns no faster than the band is wide, so this many values per cycle describe it.
VALUES_PER_CYCLE = 6

Pair = tuple[str, str]


@dataclass(frozen=True)
class Study:
    """`matrix` has a row and a column for each of `tracks`, in order."""

    span: Span
    tracks: Mapping[str, Track]
    matrix: SynchronyMatrix

    @classmethod
    def of(cls, span: Span, tracks: Mapping[str, Track]) -> "Study":
        return cls(span, dict(tracks), synchrony_matrix(list(tracks.values())))

    def pair(self, names: Pair, window: float | None) -> Synchrony:
        return synchrony(self.tracks[names[0]], self.tracks[names[1]], window)

    def measure(self, name: str) -> tuple[Floats, Floats]:
        """The "plv" or the "imaginary" PLV of every pair, and its chance level."""
        matrix = self.matrix
        return (matrix.plv, matrix.chance) if name == "plv" else (matrix.imaginary_plv, matrix.imaginary_chance)

    @property
    def clearest_pair(self) -> Pair:
        """The pair with most lagged synchrony beyond chance; failing that, with most of any kind, or of overlap."""
        rows, columns = np.triu_indices(len(self.tracks), 1)
        matrix = self.matrix
        merits = np.array([matrix.overlap, matrix.plv - matrix.chance, matrix.imaginary_plv - matrix.imaginary_chance])
        best = np.lexsort(np.fmax(merits[:, rows, columns], 0))[-1]
        return self.span.names[rows[best]], self.span.names[columns[best]]


def telling_pair(studies: Sequence[Study], measure: str) -> Pair:
    """The pair that changes most between two studies; where there is no change to see, the clearest in the first."""
    change = np.abs(studies[-1].measure(measure)[0] - studies[0].measure(measure)[0])
    change = np.triu(np.nan_to_num(change), 1)
    if not change.any():
        return studies[0].clearest_pair
    row, column = np.unravel_index(change.argmax(), change.shape)
    return studies[0].span.names[row], studies[0].span.names[column]


def lacks_rhythm(span: Span, band: Band, progress: Progress) -> bool:
    """Whether the particle filter would leave most pairs blank."""
    tracks = []
    for name in surveyed(span.names):
        progress(0.0, "Looking for a rhythm")
        tracks.append(_thinned_track(span.data(name), span.fs, band, "rbpf"))
    return bool(np.mean(overlaps(tracks)[np.triu_indices(len(tracks), 1)] < LEAST_OVERLAP) > 0.5)


def band_rms(span: Span, band: Band) -> Floats:
    """The RMS of each channel after the band-pass, over the samples that are there."""
    return np.array([_band_rms(span.data(name), span.fs, band) for name in span.names])


@stage
def _band_rms(x: Floats, fs: float, band: Band) -> float:
    return rms(band_passed(centred(x), (band[0] / fs, band[1] / fs)).real[~np.isnan(x)])


def tracked(span: Span, band: Band, method: str) -> Iterator[tuple[str, Track]]:
    """Each channel's track in turn. Those done before a cancellation stay cached."""
    for name in span.names:
        yield name, _thinned_track(span.data(name), span.fs, band, method)


@stage
def _thinned_track(x: Floats, fs: float, band: Band, method: str) -> Track:
    full = track(x, fs, band, method)
    step = max(1, min(int(fs / (VALUES_PER_CYCLE * (band[1] - band[0]))), len(x) // FEWEST_SAMPLES))
    measured = None if full.measured is None else full.measured[::step].copy()
    series = {name: getattr(full, name)[::step].copy() for name in SERIES}
    return Track(**series, band=full.band, measured=measured, own_phase=full.own_phase)
