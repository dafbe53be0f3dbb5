"""A whole `track` call beside the usual EMD + Hilbert, and the latency of live tracking."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from PyEMD import EMD
from scipy.signal import hilbert

import phasetrack as pt
from benchmarks.speed.table import Row, faster, within
from benchmarks.speed.timing import BAND, FS, best_time, elapsed, one_core, signal
from phasetrack.arrays import Floats

CHUNK, LIVE_RATE = 32, 1000.0


def emd_and_hilbert(x: Floats) -> Floats:
    return np.angle(hilbert(EMD()(x)))


@one_core()
def _whole_track(quick: bool) -> Row:
    """Both take longer on some signals than on others, so this is the mean over several."""
    signals = [signal(2500, seed=seed) for seed in range(2 if quick else 6)]
    ours = np.mean([best_time(partial(pt.track, x, FS, BAND), quick) for x in signals])
    peer = np.mean([best_time(partial(emd_and_hilbert, x), quick) for x in signals])
    return faster("`track` on defaults, 10 s at 250 Hz", ours, {"EMD-signal + Hilbert": peer}, 2)


def _live(quick: bool) -> Row:
    chunks = signal(CHUNK * (300 if quick else 5000), LIVE_RATE).reshape(-1, CHUNK)
    pt.Tracker(LIVE_RATE, BAND).update(chunks.ravel()[:5000])
    tracker = pt.Tracker(LIVE_RATE, BAND)
    times = [elapsed(partial(tracker.update, chunk), time.perf_counter) for chunk in chunks]
    return within(f"`Tracker.update`, {CHUNK} samples at 1 kHz, 99th percentile", np.quantile(times, 0.99), 0.5e-3)


def measure(quick: bool) -> Iterator[Row]:
    yield _whole_track(quick)
    yield _live(quick)
