"""Run the stages. Each is cached, so a new particle count repeats neither the synthesis nor the EMD."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from phasetrack import progress
from phasetrack.arrays import Band, Floats, checked_band
from phasetrack.modes.decomposition import ENSEMBLES
from phasetrack.pipeline.cache import stage
from phasetrack.pipeline.hints import guide_over, interference_over
from phasetrack.pipeline.modes import decomposed, observed_modes
from phasetrack.pipeline.source import Excerpt, Source
from phasetrack.settings.model import Guide, Settings
from phasetrack.tracking.api import track, track_many
from phasetrack.tracking.bands import clearest_band, suggest_bands
from phasetrack.tracking.options import band_around, checked_guide
from phasetrack.tracking.result import Track

# Told the share done and the next stage. It may raise, to abandon the work.
Report = Callable[[float, str], None]

suggestions, _clearest = stage(suggest_bands), stage(clearest_band)


@dataclass(frozen=True)
class Analysis:
    """`tracks` has one entry per band, with a value for each sample of `observed` and times counted from its start.

    `observed` is `excerpt` itself, or the sum of the IMFs numbered in `imfs`. `guide` is the part of the
    settings' guide that the tracker was given, on the tracks' times. `seconds` is how long tracking took.
    """

    settings: Settings
    source: Source
    excerpt: Excerpt
    observed: Excerpt
    imfs: tuple[int, ...]
    guide: Guide
    tracks: tuple[Track, ...]
    seconds: float

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(track.band for track in self.tracks)


def analyse(settings: Settings, source: Source, report: Report | None = None) -> Analysis:
    """Track the span that the settings select, however long. EMD runs only if the tracker is to observe IMFs."""
    sifted = 0.02 if settings.observed == "all" else 0.9 if settings.decomposition in ENSEMBLES else 0.4
    with during(report, 0, 0.02, "Reading the signal"):
        observed = excerpt = source.excerpt(settings)
        bands = chosen_bands(settings, source, excerpt)
    imfs: tuple[int, ...] = ()
    if settings.observed != "all":
        with during(report, 0.02, sifted, "Sifting the modes"):
            modes = decomposed(excerpt, settings, bands)
        imfs = observed_modes(modes, settings, bands)
        observed = replace(modes.excerpt, data=modes.imfs[[number - 1 for number in imfs]].sum(axis=0))
    with during(report, sifted, 1, "Tracking"):
        guide, interference = guide_over(settings, source, observed), interference_over(settings, source, observed)
        options = settings.model_dump(include={"method", "model", "causal", "particles", "seed"})
        tracked = _tracked(observed.data, observed.fs, Settings(**options, bands=bands, guide=guide), interference)
    return Analysis(settings, source, excerpt, observed, imfs, guide, *tracked)


def during(report: Report | None, start: float, stop: float, name: str) -> AbstractContextManager[None]:
    """A `progress.part` with a name, which is told to `report` if there is one."""
    if report is None:
        return progress.part(start, stop)
    report(start, name)
    return progress.reporting(lambda fraction: report(start + fraction * (stop - start), name))


def chosen_bands(settings: Settings, source: Source, excerpt: Excerpt) -> tuple[Band, ...]:
    if settings.bands:
        return tuple(checked_band(band, excerpt.fs, len(source.samples(settings))) for band in settings.bands)
    band, _ = automatic_band(settings, source, excerpt)
    return (band,)


def automatic_band(settings: Settings, source: Source, excerpt: Excerpt) -> tuple[Band, str]:
    """The band for settings that give none, and a sentence on why."""
    guide = checked_guide(settings.guide, source.fs, source.duration)
    return _clearest(excerpt.data, excerpt.fs) if guide is None else band_around(guide, excerpt.fs)


@stage
def _tracked(x: Floats, fs: float, tracker: Settings, interference: Floats | None) -> tuple[tuple[Track, ...], float]:
    began = time.perf_counter()
    options = tracker.model_dump(include={"causal", "particles", "seed", "model"})
    options["interference"] = interference
    if tracker.joint:
        tracks = track_many(x, fs, tracker.bands, **options)
    else:
        options |= {"method": tracker.method, "guide": tracker.guide}
        tracks = progress.each(lambda band: track(x, fs, band, **options), tracker.bands)
    return tuple(tracks), time.perf_counter() - began
