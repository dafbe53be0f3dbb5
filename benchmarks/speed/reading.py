"""Reading a large CSV file, with its layout and rate worked out, beside pandas on its defaults."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import phasetrack as pt
from benchmarks.speed.table import Row, faster
from benchmarks.speed.timing import FS, best_time, signal

CHANNELS = 8


def write_table(path: Path, rows: int) -> Path:
    """A time column and `CHANNELS` channels."""
    columns = [np.arange(rows) / FS, *(40 * signal(rows, seed=seed) for seed in range(CHANNELS))]
    header = ",".join(["time", *(f"channel {number + 1}" for number in range(CHANNELS))])
    np.savetxt(path, np.transpose(columns), "%.5f", ",", header=header, comments="")
    return path


def read_every_channel(path: Path) -> list[object]:
    return [channel.data for channel in pt.read(path)]


def measure(quick: bool) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = write_table(Path(folder, "large.csv"), 120_000 if quick else 1_200_000)
        what = f"Reading a {path.stat().st_size / 1e6:.0f} MB CSV file"
        # pandas spreads a plain file over the cores, so the two clocks tell different stories.
        for name, clock in (("processor time", time.process_time), ("elapsed", time.perf_counter)):
            ours, peer = (best_time(partial(read, path), quick, clock) for read in (read_every_channel, pd.read_csv))
            yield faster(f"{what}, {name}", ours, {"pandas": peer}, 1 / 2)
