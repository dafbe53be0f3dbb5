"""The default tracker on a whole record: lock with the particle filter, then smooth with the best-supported model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phasetrack.arrays import TAU, Band, Floats, bridged, wrap
from phasetrack.tracking.background import detrended
from phasetrack.tracking.offline.blocks import Blocks
from phasetrack.tracking.offline.explanation import explain
from phasetrack.tracking.offline.identity import cheapest_order
from phasetrack.tracking.offline.locking import Lock, lock, to_baseband
from phasetrack.tracking.offline.readout import Reading, read_out
from phasetrack.tracking.offline.scene import Scene
from phasetrack.tracking.offline.smoothing import fit_stretch
from phasetrack.tracking.offline.whitening import Whitener
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.result import Track
from phasetrack.tracking.spikes import despiked

SAMPLES_PER_CYCLE = 24  # kept of the band's highest frequency: enough for its harmonics, and to place a reset
FEWEST_KEPT = 256
STRETCH_BLOCKS = 4096  # a longer record is smoothed in stretches, each with its own model
OVERLAP_BLOCKS = 96


@dataclass(frozen=True)
class _Prepared:
    """A record without spikes or trend, in multiples of `unit`, with one sample kept of every `stride`."""

    samples: Floats
    present: Floats
    stride: int
    unit: float


def _prepare(samples: Floats, span: Band) -> _Prepared:
    present = np.isfinite(samples)
    clean = bridged(samples)
    clean = despiked(clean, max(32, round(2 / span[0])))
    clean = detrended(clean)
    unit = float(np.abs(clean).max()) or 1.0
    clean /= unit
    stride = max(int(min(1 / (SAMPLES_PER_CYCLE * span[1]), len(samples) / FEWEST_KEPT)), 1)
    if stride > 1:
        from scipy.signal import resample_poly  # slow to import, and seldom needed

        clean = resample_poly(clean, 1, stride, window=("kaiser", 9.0), padtype="antireflect")
        present = np.add.reduceat(present, np.arange(0, len(present), stride), dtype=int) > 0.3 * stride
    return _Prepared(clean, present.astype(float), stride, unit)


def _stretches(count: int, block: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping stretches of a record, each with the part of the record that it decides."""
    edges = np.linspace(0, count, -(-count // (STRETCH_BLOCKS * block)) + 1).astype(int)
    for first, last in pairwise(edges):
        yield (
            slice(max(first - OVERLAP_BLOCKS * block, 0), min(last + OVERLAP_BLOCKS * block, count)),
            slice(first, last),
        )


def _smoothed(
    record: _Prepared, whitener: Whitener, bands: Sequence[Band], locks: Sequence[Lock], model: str
) -> tuple[Floats, list[str]]:
    """The rows of a `Reading` for each band, with the phase in radians, and a sentence on each band's model."""
    count, span = len(record.samples), _span(bands)
    length = min(Blocks.length_for(band, count) for band in bands)
    rows = np.empty((len(bands), len(Reading._fields), count))
    told: list[list[tuple[float, str]]] = [[] for _ in bands]
    for window, own in _stretches(count, length):
        samples, blocks = record.samples[window], Blocks(length, record.present[window])
        local = whitener if len(samples) == count else Whitener(samples, blocks.present, span)
        scenes = [Scene(samples, band, blocks, local) for band in bands]
        fits = fit_stretch(scenes, [found.shifted(window.start) for found in locks], model)
        if own.start:  # each oscillation carries on at the frequency where it left off
            resumed = np.array([fit.tone.knots[2][OVERLAP_BLOCKS] / (TAU * length) for fit in fits])
            fits = [fits[k] for k in cheapest_order(np.abs(resumed[:, None] - rows[:, 1, own.start - 1]))]
        for k, fit in enumerate(fits):
            reading, kept = read_out(fit), slice(own.start - window.start, own.stop - window.start)
            rows[k, :, own] = [row[kept] for row in (np.angle(reading.turn), *reading[1:])]
            told[k].append((reading.existence @ reading.amplitude, explain(fit)))
    return rows, [max(sentences)[1] for sentences in told]


def _span(bands: Sequence[Band]) -> Band:
    return min(low for low, _ in bands), max(high for _, high in bands)


def _at_full_rate(rows: Floats, stride: int, count: int) -> list[Floats]:
    """Interpolate between the samples that were kept, and carry the phase on past the last."""
    if stride == 1:
        return list(rows)
    rows = np.column_stack([rows, rows[:, -1]])
    rows[0, -1] += 2 * np.pi * rows[1, -1]
    rows[0] = np.unwrap(rows[0])
    share = np.arange(stride) / stride
    phase, *rest = ((row[:-1, None] + np.diff(row)[:, None] * share).ravel()[:count] for row in rows)
    return [wrap(phase), *rest]


def track_offline(
    samples: Floats, fs: float, bands: Sequence[Band], particles: int, seed: int, model: str
) -> list[Track]:
    """Track the oscillations in `bands` (Hz) jointly."""
    record = _prepare(samples, _span([(low / fs, high / fs) for low, high in bands]))
    rate = fs / record.stride
    relative = [(low / rate, high / rate) for low, high in bands]
    whitener = Whitener(record.samples, record.present, _span(relative))
    locks = lock(to_baseband(whitener(record.samples), record.present, relative), rate, particles, seed)
    rows, sentences = _smoothed(record, whitener, relative, locks, model)
    rows[:, 6] *= stands_out(rows[:, 2], rows[:, 5], np.sqrt(np.mean(rows[:, 2] ** 2, axis=1, keepdims=True)))
    rows[:, 3:6] = np.sqrt(rows[:, 3:6])
    tracks = []
    for own_rows, band, sentence, found in zip(rows, bands, sentences, locks, strict=True):
        series = _at_full_rate(own_rows, record.stride, len(samples))
        for row, factor in ((1, rate), (4, rate), (2, record.unit), (5, record.unit)):
            series[row] *= factor
        tracks.append(Track(np.arange(len(samples)) / fs, *series, band, (sentence,), found.forward))
    return tracks
