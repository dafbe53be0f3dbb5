"""Track every channel of a span, and measure the synchrony between them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from phasetrack.analysis.synchrony import Synchrony, SynchronyMatrix, synchrony, synchrony_matrix
from phasetrack.arrays import FEWEST_SAMPLES, Band, Floats
from phasetrack.dashboard.channels.selection import Span
from phasetrack.pipeline.cache import stage
from phasetrack.tracking.api import track
from phasetrack.tracking.result import SERIES, Track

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

    @property
    def clearest_pair(self) -> Pair:
        """The pair with most lagged synchrony beyond chance; failing that, with most of any kind, or of overlap."""
        rows, columns = np.triu_indices(len(self.tracks), 1)
        matrix = self.matrix
        merits = np.array([matrix.overlap, matrix.plv - matrix.chance, matrix.imaginary_plv - matrix.imaginary_chance])
        best = np.lexsort(merits[:, rows, columns].clip(min=0))[-1]
        return self.span.names[rows[best]], self.span.names[columns[best]]


def tracked(span: Span, band: Band, method: str) -> Iterator[tuple[str, Track]]:
    """Each channel's track in turn. Those done before a cancellation stay cached."""
    for name in span.names:
        yield name, _thinned_track(span.data(name), span.fs, band, method)


@stage
def _thinned_track(x: Floats, fs: float, band: Band, method: str) -> Track:
    full = track(x, fs, band, method)
    step = max(1, min(int(fs / (VALUES_PER_CYCLE * (band[1] - band[0]))), len(x) // FEWEST_SAMPLES))
    return Track(**{name: getattr(full, name)[::step].copy() for name in SERIES}, band=full.band)
