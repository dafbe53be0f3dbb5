"""How much of a signal one request to a shared server may track."""

import ctypes
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident

import numpy as np

from phasetrack import progress
from phasetrack.errors import InputError
from phasetrack.modes.decomposition import ENSEMBLES
from phasetrack.pipeline.analysis import chosen_bands
from phasetrack.pipeline.modes import affordably_sifted
from phasetrack.pipeline.source import Excerpt, Source, open_source
from phasetrack.settings.model import Settings
from phasetrack.signals.recording import Recording
from phasetrack.tracking.methods import METHODS

MOST_SYNTHESIZED = 500_000
MOST_PARTICLE_STEPS = 2e9
MOST_INTERFERENCE_SAMPLES = 4_000_000  # of all the channels together
# The default filter's work follows band width x duration, here called cycles, and its memory follows the samples.
# Until the user selects a span, the first limits apply, which keep the first view quick.
FIRST_SAMPLES, MOST_SAMPLES = 2**18, 1_000_000
FIRST_CYCLES, MOST_CYCLES = 6_000, 60_000
# A short file is worth a slightly longer wait, to see the whole of it.
SHORT_FILE_CYCLES = 20_000
STEPS_PER_CYCLE = 2
# CEEMDAN holds 8 kB a sample.
SHORT_ENSEMBLE = 2_500
SEARCH_BINS = 1_000
# A long span has the server to itself for this long. Then another may join it, up to this many in all.
TURN_SECONDS, MOST_LONG_SPANS = 3.0, 4

_turns: dict[int, float] = {}  # for each thread with a long span, when it began
_turn_ended = Condition()


def bounded_source(settings: Settings, recording: Recording | None) -> Source:
    """`open_source`, refusing to synthesize more than a request may."""
    if recording is None and not settings.example and settings.synthesis.length > MOST_SYNTHESIZED:
        raise InputError(
            f"That is {settings.synthesis.length:,} samples; choose a duration and rate that give at most "
            f"{MOST_SYNTHESIZED:,}, or use the library.",
            "duration",
        )
    return open_source(settings, recording)


@contextmanager
def long_span_lock(settings: Settings, source: Source) -> Iterator[None]:
    """Long spans take turns, which bounds the server's memory. Short ones never wait, and any wait can be stopped."""
    samples = min(len(source.samples(settings)), _allowance(settings, source)[0])
    if samples <= (SHORT_ENSEMBLE if settings.decomposition in ENSEMBLES else FIRST_SAMPLES) or get_ident() in _turns:
        yield
        return
    while not _took_turn():
        progress.checkpoint()
    try:
        yield
    finally:
        with _turn_ended:
            del _turns[get_ident()]
            _turn_ended.notify_all()
        # glibc would keep the freed arrays, several hundred MB for each thread that ever tracked a long span.
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)


def _took_turn() -> bool:
    def is_free() -> bool:
        return len(_turns) < MOST_LONG_SPANS and all(
            time.monotonic() > began + TURN_SECONDS for began in _turns.values()
        )

    with _turn_ended:
        if free := _turn_ended.wait_for(is_free, progress.GLANCE_SECONDS):
            _turns[get_ident()] = time.monotonic()
        return free


def bounded(settings: Settings, source: Source) -> Settings:
    """The settings with their bands chosen, and with a shorter span if theirs is too much work."""
    most_samples, most_cycles = _allowance(settings, source)
    bands = chosen_bands(settings, source, searched(settings, source))
    cycles_per_sample = sum(high - low for low, high in bands) / source.fs
    method = METHODS[settings.method]
    steps_per_sample = len(bands) if method.full_rate else STEPS_PER_CYCLE * cycles_per_sample
    particles = settings.particles or method.particles or 1
    samples = min(most_samples, most_cycles / cycles_per_sample, MOST_PARTICLE_STEPS / (particles * steps_per_sample))
    samples = min(samples, MOST_INTERFERENCE_SAMPLES / max(len(settings.interference), 1))
    if settings.observed != "all":
        samples = min(samples, affordably_sifted(settings, source.fs, bands))
    return _shortened(settings, source, int(samples)).replace(bands=bands)


def searched(settings: Settings, source: Source) -> Excerpt:
    """The part of the signal in which `bounded` looks for a band."""
    return source.excerpt(_shortened(settings, source, _allowance(settings, source)[0]))


def _allowance(settings: Settings, source: Source) -> tuple[int, int]:
    """The most samples, and the most cycles."""
    if settings.stop is not None or source.truths:
        return MOST_SAMPLES, MOST_CYCLES
    return FIRST_SAMPLES, FIRST_CYCLES if source.channel.size > FIRST_SAMPLES else SHORT_FILE_CYCLES


def _shortened(settings: Settings, source: Source, most_samples: int) -> Settings:
    span = source.samples(settings)
    if len(span) <= most_samples:
        return settings
    first = span.start
    if settings.start is None and settings.stop is None:
        first = min(_first_movement(source), span.stop - most_samples)
    return settings.replace(start=first / source.fs or None, stop=(first + most_samples) / source.fs)


def _first_movement(source: Source) -> int:
    """About where any opening silence or gap ends."""
    overview = source.channel.overview(SEARCH_BINS)
    moved = np.fmax.accumulate(overview.high) > np.fmin.accumulate(overview.low)
    return int(overview.start[max(int(np.argmax(moved)) - 1, 0)])
