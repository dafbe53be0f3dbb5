"""A quick look at every channel of an upload, so that the page can say where a rhythm is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from phasetrack.dashboard.uploads.store import open_upload
from phasetrack.errors import InputError
from phasetrack.pipeline.limits import FIRST_SAMPLES
from phasetrack.signals.corrections import Corrections
from phasetrack.tracking.suggestions import Suggestion, suggest_bands

# The oscillations in each channel, clearest first.
Survey = Mapping[str, Sequence[Suggestion]]

MOST_CHANNELS = 128
TOTAL_SAMPLES = 2**20


@lru_cache(maxsize=64)
def survey(upload: str, corrections: Corrections, start: float | None, stop: float | None) -> Survey:
    """It reads the opening of the span. An upload never changes, so its id can key the cache."""
    signals = [channel for channel in open_upload(upload, corrections) if channel.kind == "signal"][:MOST_CHANNELS]
    if len(signals) < 2:
        return {}
    peaks, length = {}, min(TOTAL_SAMPLES // len(signals), FIRST_SAMPLES)
    for channel in signals:
        if fs := channel.fs:
            span = range(channel.size)[round((start or 0) * fs) : round(stop * fs) if stop else None][:length]
            # A channel that is flat or missing here has no peaks.
            with suppress(InputError):
                peaks[channel.name] = suggest_bands(channel.span(span.start, span.stop), fs) if span else []
    return peaks
