"""The default tracker on a whole record: lock with the particle filter, then smooth with the best-supported model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phasetrack.arrays import TAU, Band, Floats, wrap
from phasetrack.tracking import priors
from phasetrack.tracking.noise import Whitener
from phasetrack.tracking.offline.association import cheapest_order
from phasetrack.tracking.offline.explanation import explain
from phasetrack.tracking.offline.families import fit_stretch
from phasetrack.tracking.offline.moments import Moments, posterior_moments
from phasetrack.tracking.offline.observation import Blocks, Observation
from phasetrack.tracking.offline.paths import FrequencyPath, lock, to_baseband
from phasetrack.tracking.preprocess import Prepared, prepare
from phasetrack.tracking.presence import steadily_stands_out
from phasetrack.tracking.result import ForwardPass, Track


@dataclass(frozen=True)
class _Followed:
    """One oscillation over the whole record. The explanation is that of its most convincing stretch."""

    reading: Moments
    explanation: str
    forward: ForwardPass


def _span(bands: Sequence[Band]) -> Band:
    return min(low for low, _ in bands), max(high for _, high in bands)


def _stretches(count: int, block: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping stretches of a record, each with the part of itself that it decides."""
    edges = np.linspace(0, count, -(-count // (priors.STRETCH_BLOCKS * block)) + 1).astype(int)
    for first, last in pairwise(edges):
        start = max(first - priors.OVERLAP_BLOCKS * block, 0)
        yield slice(start, min(last + priors.OVERLAP_BLOCKS * block, count)), slice(first - start, last - start)


def _follow(
    record: Prepared, whitener: Whitener, bands: Sequence[Band], locks: list[FrequencyPath], model: str
) -> list[_Followed]:
    count = len(record.samples)
    length = min(Blocks.length_for(band, count) for band in bands)
    pieces: list[list[Moments]] = [[] for _ in bands]
    told: list[list[tuple[float, str]]] = [[] for _ in bands]
    for window, own in _stretches(count, length):
        samples, blocks = record.samples[window], Blocks(length, record.present[window])
        local = whitener if len(samples) == count else Whitener(samples, blocks.present, _span(bands))
        observations = [Observation(samples, band, blocks, local) for band in bands]
        fits = fit_stretch(observations, [found.shifted(window.start) for found in locks], model)
        if own.start:  # each oscillation carries on at the frequency where it left off
            resumed = np.array([[fit.tone.knots.frequency[priors.OVERLAP_BLOCKS] / (TAU * length)] for fit in fits])
            fits = [fits[k] for k in cheapest_order(np.abs(resumed - [piece[-1].frequency[-1] for piece in pieces]))]
        for k, fit in enumerate(fits):
            pieces[k].append(Moments(*(row[own] for row in posterior_moments(fit))))
            told[k].append((fit.gain, explain(fit)))
    return [
        _Followed(Moments(*map(np.concatenate, zip(*piece, strict=True))), max(sentences)[1], found.forward)
        for piece, sentences, found in zip(pieces, told, locks, strict=True)
    ]


def _to_track(followed: _Followed, record: Prepared, fs: float, band: Band) -> Track:
    reading, full = followed.reading, record.at_full_rate
    clear = steadily_stands_out(reading.amplitude, reading.amplitude_variance, record.rate / (band[1] - band[0]))
    return Track(
        time=np.arange(record.length) / fs,
        phase=wrap(full(np.unwrap(reading.phase), TAU * reading.frequency[-1])),
        frequency=full(reading.frequency * record.rate),
        amplitude=full(reading.amplitude * record.unit),
        phase_sd=full(np.sqrt(reading.phase_variance)),
        frequency_sd=full(np.sqrt(reading.frequency_variance) * record.rate),
        amplitude_sd=full(np.sqrt(reading.amplitude_variance) * record.unit),
        presence=full(reading.existence * clear),
        band=band,
        explanation=(followed.explanation,),
        forward=followed.forward,
    )


def track_offline(
    x: Floats,
    fs: float,
    bands: Sequence[Band],
    particles: int,
    seed: int,
    model: str,
    guide: Floats | None = None,
    interference: Floats | None = None,
) -> list[Track]:
    """Track the oscillations in `bands` (Hz) jointly."""
    record = prepare(x, fs, _span(bands))
    relative = [(low / record.rate, high / record.rate) for low, high in bands]
    whitener = Whitener(record.samples, record.present, _span(relative))
    baseband = to_baseband(whitener(record.samples), record.present, relative)
    followed = _follow(record, whitener, relative, lock(baseband, record.rate, particles, seed), model)
    return [_to_track(one, record, fs, band) for one, band in zip(followed, bands, strict=True)]
