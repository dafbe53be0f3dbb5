"""Whether the hot loops are vectorised, and whether a CPU without AVX-512 gives the same answers.

Each build of the kernels is compiled afresh in a process of its own: for this CPU, for one with only AVX2, and with
the loop vectoriser off.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import phasetrack as pt
from benchmarks.speed.table import Row, duration, faster
from benchmarks.speed.timing import BAND, FS, best_time, signal
from phasetrack.arrays import wrap

AVX2 = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
SCALAR = {"NUMBA_LOOP_VECTORIZE": "0"}
FILTERS = {
    "Default filter": {"particles": 30_000},
    "Causal filter": {"causal": True, "particles": 10_000},
    "Published filter": {"method": "published"},
}


def save_results(path: str) -> None:
    x, results = signal(2500), {}
    for name, options in FILTERS.items():
        run = partial(pt.track, x, FS, BAND, **options)
        results |= {name: run().phase, f"{name} time": best_time(run, quick=True)}
        results[f"{name} reseeded"] = run(seed=1).phase
    sift = partial(pt.decompose, signal(20_000), sifts=10)
    np.savez(path, **results, **{"EMD": sift().imfs, "EMD time": best_time(sift, quick=True)})


def results_of(build: dict[str, str]) -> dict[str, np.ndarray]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "results.npz")
        environment = os.environ | build | {"NUMBA_CACHE_DIR": folder}
        subprocess.run([sys.executable, "-m", __name__, path], env=environment, check=True)
        with np.load(path) as results:
            return dict(results)


def degrees_apart(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.degrees(np.sqrt(np.mean(wrap(first - second) ** 2))))


def measure(quick: bool) -> Iterator[Row]:
    native, avx2, scalar = map(results_of, ({}, AVX2, SCALAR))
    for name in (*FILTERS, "EMD"):
        ours, narrower, plain = (float(build[f"{name} time"]) for build in (native, avx2, scalar))
        yield faster(f"{name}, whole call ({duration(narrower)} with AVX2 only)", ours, {"vectoriser off": plain}, 1.5)
    # Rounding can change which particle is resampled, after which two runs differ as two seeds do.
    for name in FILTERS:
        apart, seeds = degrees_apart(native[name], avx2[name]), degrees_apart(native[name], native[f"{name} reseeded"])
        same = apart <= 1.5 * seeds + 0.01
        yield Row(
            f"{name}, AVX2 only: RMS change in phase",
            f"{apart:.2g}°",
            "as a new seed",
            same,
            f"a new seed {seeds:.2g}°",
        )
    change = np.abs(native["EMD"] - avx2["EMD"]).max()
    yield Row("EMD, AVX2 only: largest change in a mode", f"{change:.1g}", "≤ 1e-9", change <= 1e-9)


if __name__ == "__main__":
    save_results(sys.argv[1])
