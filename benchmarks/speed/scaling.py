"""How time and peak memory grow when a job is made ten times as large."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import phasetrack as pt
from benchmarks.speed.table import Row, duration
from benchmarks.speed.timing import BAND, FS, Work, best_time, signal
from phasetrack.analysis.synchrony import synchrony_matrix


def tracking(samples: int, **options: object) -> Work:
    return partial(pt.track, signal(samples), FS, BAND, **options)


def channels(count: int) -> Work:
    signals = [signal(5000, seed=seed) for seed in range(count)]
    return lambda: synchrony_matrix([pt.track(x, FS, BAND) for x in signals])


# What grows, its smaller size, and the job at a given size.
JOBS: list[tuple[str, int, Callable[[int], Work]]] = [
    ("`track`, samples", 50_000, tracking),
    ("Causal `track`, samples", 20_000, partial(tracking, causal=True)),
    ("Published `track`, samples", 5_000, partial(tracking, method="published")),
    ("`decompose`, samples", 20_000, lambda samples: partial(pt.decompose, signal(samples))),
    ("`decompose` to 7 modes, samples", 20_000, lambda samples: partial(pt.decompose, signal(samples), max_imfs=7)),
    ("`track`, particles", 10_000, lambda count: tracking(10_000, particles=count)),
    ("Published `track`, particles", 10_000, lambda count: tracking(2_500, method="published", particles=count)),
    ("`track` and synchrony, channels", 6, channels),
]


def peak_megabytes(work: Work) -> float:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def measure(quick: bool) -> Iterator[Row]:
    for what, full_size, job in JOBS:
        size = max(full_size // 10, 2) if quick else full_size
        works = [job(size), job(10 * size)]
        short, long = (best_time(work, quick) for work in works)
        small, large = map(peak_megabytes, works)
        yield Row(
            what=f"{what} from {size:,} to {10 * size:,}",
            ours=f"{duration(short)} to {duration(long)}; {small:.1f} to {large:.1f} MB",
            ratio=f"time {long / short:.1f}×, memory {large / small:.1f}×",
            target="≤ 12×, ≤ 10×",
            met=long <= 12 * short and round(large / small, 1) <= 10,
        )
