"""Everything that the page's figures are drawn from."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from phasetrack.arrays import Band, Floats, bridged
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.modes.spectra import mode_frequencies
from phasetrack.pipeline.analysis import Analysis
from phasetrack.pipeline.modes import Decomposition
from phasetrack.pipeline.source import Source
from phasetrack.settings.model import Settings
from phasetrack.tracking.methods import METHODS
from phasetrack.tracking.result import Track

Span = tuple[float, float]

# Below this probability of an oscillation, the track is drawn faint.
PRESENT = 0.5
SIGMAS_95 = 1.96
MOST_IMF_ROWS = 10
DRIFT_CYCLES = 4
OVERWHELMING_DRIFT = 3
# A track that keeps to less than this share of its band looks flat.
FLAT_SHARE = 0.1
BULK = (0.005, 0.995)  # the quantiles that leave out a track's spikes
FURTHEST_BEYOND = 0.5  # of the band's width


@dataclass(frozen=True)
class Run:
    """An analysis with its scores. `focus` is the band that the verdict and the close-ups are about.

    `asked` are the settings before the server chose a band or shortened the span.
    """

    asked: Settings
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
        return self.source.recording.frequency_unit

    @property
    def focused(self) -> Scored:
        return self.scores[self.focus]


@dataclass(frozen=True)
class ViewModel(Run):
    _: KW_ONLY
    modes: Decomposition
    pinned: Run | None

    @property
    def smoothed(self) -> bool:
        """Whether the estimate went through a smoother, and so differs from the particle filter's own."""
        return METHODS[self.asked.method].smooths and not self.asked.causal

    @property
    def pinned_alongside(self) -> Run | None:
        """The pinned run, if its curves are in the same units as this one's."""
        return self.pinned if self.pinned and self.pinned.time_unit == self.time_unit else None

    @property
    def imfs_shown(self) -> int:
        """Slower IMFs would crowd the rows, so they are drawn with the residue."""
        return min(len(self.modes.imfs), max((MOST_IMF_ROWS, *self.analysis.imfs)))

    @cached_property
    def imf_frequencies(self) -> list[float]:
        shown = self.modes.imfs[: self.imfs_shown]
        return list(mode_frequencies(shown, self.modes.excerpt.fs)) if len(shown) else []

    @cached_property
    def drift(self) -> Floats:
        """The signal's slow wander, well below the band."""
        excerpt = self.analysis.excerpt
        width = min(round(DRIFT_CYCLES * excerpt.fs / self.focused.track.band[0]), len(excerpt.data))
        return np.asarray(uniform_filter1d(bridged(excerpt.data), width))

    @cached_property
    def drift_left_out(self) -> bool:
        """Whether the signal is drawn without its drift, which would otherwise flatten all the rest."""
        data = self.analysis.excerpt.data
        return not self.source.truths and bool(self.drift.std() > OVERWHELMING_DRIFT * np.nanstd(data - self.drift))

    @property
    def span(self) -> Span:
        """What was analysed, on the time axis."""
        excerpt = self.analysis.excerpt
        return self.source.recording.origin + excerpt.start, self.source.recording.origin + excerpt.stop

    @cached_property
    def frequency_range(self) -> Band:
        """The `reach` of every band, with some room; or less, if a recording's track would look flat at that scale."""
        reaches = [reach(score) for score in self.scores]
        low, high = float(np.min(reaches)), float(np.max(reaches))
        if not self.source.truths and not self.pinned:
            frequencies = [track.frequency for track in self.analysis.tracks]
            least, most = map(float, np.quantile(frequencies, BULK))
            if (swing := most - least) < FLAT_SHARE * (high - low):
                spare = max(swing / 4, (high - low) / 200)
                low, high = least - spare, most + spare
        room = 0.2 * (high - low)
        return max(low - room, 0), min(high + room, self.analysis.observed.fs / 2)


def reach(score: Scored, *also: Floats) -> Band:
    """The band, widened to hold the estimate where an oscillation is present.

    Its spikes, the truth and any frequencies given `also` may lie anywhere, so they widen it only a little.
    """
    track, truth = score.track, score.truth
    estimate = track.frequency[track.presence >= PRESENT]
    bulk = np.append(track.band, np.quantile(estimate, BULK) if len(estimate) else [])
    extra = FURTHEST_BEYOND * np.ptp(track.band)
    shown = np.concatenate([bulk, estimate, *also, *([truth.frequency[truth.amplitude > 0]] if truth else [])])
    return float(max(shown.min(), bulk.min() - extra, 0)), float(min(shown.max(), bulk.max() + extra))


def phase_interval(track: Track) -> Floats:
    """Half the width of the 95% interval, in degrees."""
    return np.asarray(np.minimum(np.degrees(SIGMAS_95 * track.phase_sd), 180))
