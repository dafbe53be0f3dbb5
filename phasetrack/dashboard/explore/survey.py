"""A quick look at every channel of an upload, so that the page can say where a rhythm is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from phasetrack.dashboard.limits import FIRST_SAMPLES
from phasetrack.dashboard.uploads.store import open_upload
from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.recording import Channel
from phasetrack.tracking.bands import Suggestion, suggest_bands

# The oscillations in each channel, clearest first.
Survey = Mapping[str, Sequence[Suggestion]]

MOST_CHANNELS = 128
TOTAL_SAMPLES = 2**20


@lru_cache(maxsize=64)
def survey(upload: str, corrections: Corrections, start: float | None, stop: float | None) -> Survey:
    """It reads the opening of the span. An upload never changes, so its id can key the cache."""
    channels = list(open_upload(upload, corrections))[:MOST_CHANNELS]
    if len(channels) < 2:
        return {}
    length = min(TOTAL_SAMPLES // len(channels), FIRST_SAMPLES)
    return {channel.name: _peaks(channel, start or 0, stop, length) for channel in channels}


def _peaks(channel: Channel, start: float, stop: float | None, length: int) -> list[Suggestion]:
    """Empty for a channel that is a counter or trigger, or is flat or missing in this span."""
    if not (fs := channel.fs):
        return []
    span = range(channel.size)[round(start * fs) : round(stop * fs) if stop else None][:length]
    opening = Channel.of(channel.name, channel.unit, fs, channel.span(span.start, span.start + len(span)))
    with suppress(InputError):
        if opening.kind == "signal":
            return suggest_bands(opening.data, fs)
    return []
