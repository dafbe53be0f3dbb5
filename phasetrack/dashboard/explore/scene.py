"""Everything that the page's figures are drawn from."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from phasetrack.arrays import Band, Floats
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.modes.spectra import mode_frequencies
from phasetrack.pipeline.analysis import Analysis
from phasetrack.pipeline.modes import Decomposition
from phasetrack.pipeline.source import Source
from phasetrack.settings import Settings
from phasetrack.tracking.result import Track

Span = tuple[float, float]

# Below this probability of an oscillation, the track is drawn faint.
PRESENT = 0.5
SIGMAS_95 = 1.96
MOST_IMF_ROWS = 10


@dataclass(frozen=True)
class Run:
    """An analysis with its scores. `focus` is the band that the verdict and the close-ups are about."""

    analysis: Analysis
    scores: list[Scored]
    focus: int = 0

    @property
    def source(self) -> Source:
        return self.analysis.source

    @property
    def time_unit(self) -> str:
        return self.source.recording.time_unit

    @property
    def frequency_unit(self) -> str:
        """As it follows a number: "Hz", or "/year"."""
        return self.source.recording.frequency_unit.removeprefix("1")

    @property
    def focused(self) -> Scored:
        return self.scores[self.focus]


@dataclass(frozen=True)
class Scene(Run):
    """`asked` are the settings before the server chose a band or shortened the span."""

    _: KW_ONLY
    asked: Settings
    modes: Decomposition
    pinned: Run | None

    @property
    def smoothed(self) -> bool:
        """Whether the estimate went through a smoother, and so differs from the particle filter's own."""
        return self.asked.method == "rbpf" and not self.asked.causal

    @property
    def imfs_shown(self) -> int:
        """Slower IMFs would crowd the rows, so they are drawn with the residue."""
        return min(len(self.modes.imfs), max((MOST_IMF_ROWS, *self.analysis.imfs)))

    @cached_property
    def imf_frequencies(self) -> list[float]:
        shown = self.modes.imfs[: self.imfs_shown]
        return list(mode_frequencies(shown, self.modes.excerpt.fs)) if len(shown) else []

    @property
    def span(self) -> Span:
        """What was analysed, on the time axis."""
        excerpt = self.analysis.excerpt
        return self.source.recording.origin + excerpt.start, self.source.recording.origin + excerpt.stop

    @property
    def frequency_range(self) -> Band:
        """The bands, with some room either side."""
        low, high = float(np.min(self.analysis.bands)), float(np.max(self.analysis.bands))
        room = 0.2 * (high - low)
        return max(low - room, 0), min(high + room, self.analysis.observed.fs / 2)


def phase_interval(track: Track) -> Floats:
    """Half the width of the 95% interval, in degrees."""
    return np.asarray(np.minimum(np.degrees(SIGMAS_95 * track.phase_sd), 180))


def rounded(value: float | np.floating[Any], digits: int = 3) -> str:
    """A number to a few significant digits, with no exponent unless it is very large or small."""
    if not np.isfinite(value):
        return "–"
    # No comma in four digits, which may be a year.
    return format(float(f"{value:.{digits}g}"), ",.10g" if abs(float(value)) >= 1e4 else "g").replace("-", "−")


def band_label(band: Band, unit: str) -> str:
    return f"{rounded(band[0], 4)}–{rounded(band[1], 4)} {unit}"
