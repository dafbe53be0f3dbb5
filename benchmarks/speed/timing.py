"""The stopwatch, and the signal that is timed."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import phasetrack as pt
from phasetrack.arrays import Floats

Work = Callable[[], object]

FS = 250.0
BAND = (8.0, 13.0)


def signal(samples: int, fs: float = FS, seed: int = 101) -> Floats:
    """A wandering 10.3 Hz rhythm beside a slower one, in white noise at 3 dB."""
    rhythm = pt.Component(frequency=10.3, am_depth=0.4, fm="wander", fm_depth=1, fm_rate=0.3)
    slower = pt.Component(frequency=2.7, amplitude=0.5)
    return pt.synthesize(rhythm, slower, fs=fs, duration=samples / fs, snr_db=3, seed=seed).data


def elapsed(work: Work, clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def best_time(work: Work, quick: bool, clock: Callable[[], float] = time.process_time) -> float:
    """The shortest of some runs: at least 3, and more until 2 s are spent. The first warms caches and compilers.

    The default clock counts processor time over all threads, which other programs disturb least.
    """
    fewest, budget = (2, 0.1) if quick else (3, 2.0)
    times = [elapsed(work, clock)]
    while len(times) < fewest or sum(times[1:]) < budget:
        times.append(elapsed(work, clock))
    return min(times)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, and any that it starts, on one core."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
