"""Keep a parsed table on disk, so that each server process maps it and none parses it again.

This lies outside `uploads/` so that the subprocess which fills the cache need not import Dash.
"""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from phasetrack.errors import InputError
from phasetrack.export.atomic import atomic_output
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.isolated_read import CAN_CRASH, family_of, read_in_subprocess
from phasetrack.signals.reading import read_corrected
from phasetrack.signals.recording import Recording
from phasetrack.signals.tables.table import Column, StatedRate, Table

FORMAT_VERSION = 4
SMALLEST_KEPT_BYTES = 1_000_000
# A workbook or a long table would hold the interpreter for seconds.
SLOW = {"spreadsheet"}
LONG_TEXT_BYTES = 30_000_000
MOST_SECONDS = 120


def read_cached(path: Path, corrections: Corrections, folder: Path) -> Recording:
    """Read a file, keeping its parsed table in a folder that serves no other."""
    return read_corrected(path, corrections, partial(_cached_table, folder, corrections))


def read_in_isolation(path: Path, folder: Path) -> None:
    """Give a risky or slow file its first reading in a subprocess, which leaves the parsed table in the folder.

    Raises InputError if that crashes or takes too long.
    """
    family = family_of(path)
    if family in CAN_CRASH | SLOW or (family == "text" and path.stat().st_size > LONG_TEXT_BYTES):
        read_in_subprocess(__name__, path, folder, timeout=MOST_SECONDS)


def _cached_table(folder: Path, corrections: Corrections, parse: Callable[[], Table]) -> Table:
    """The folder holds one file's table, for the latest of the corrections that change its parsing."""
    key = repr((FORMAT_VERSION, replace(corrections, fs=None, time_column=None, time_unit=None)))
    path = folder / f"{sha256(key.encode()).hexdigest()[:16]}.table.json"
    with suppress(FileNotFoundError):
        return _mapped(path)
    table = parse()
    in_memory = sum(column.values.nbytes for column in table.columns if not isinstance(column.values, np.memmap))
    if in_memory < SMALLEST_KEPT_BYTES:
        return table
    # A full disk, or a file that Windows will not replace while it is mapped, costs only the saving of time.
    with suppress(OSError):
        for older in folder.glob("*.table.*"):
            older.unlink()
        _write(table, path)
        return _mapped(path)
    return table


def _write(table: Table, path: Path) -> None:
    """An NPY file with a row for each column, and then the rest as JSON. Each appears whole or not at all."""
    dtype = np.result_type(*(column.values.dtype for column in table.columns))
    shape = len(table.columns), len(table.columns[0].values)
    with atomic_output(path.with_suffix(".npy")) as file:
        npy.write_array_header_1_0(file, {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": shape})
        file.writelines(np.ascontiguousarray(column.values, dtype).data for column in table.columns)
    description = asdict(replace(table, columns=())) | {"columns": [(c.name, c.unit, c.named) for c in table.columns]}
    with atomic_output(path) as file:
        file.write(json.dumps(description).encode())


def _mapped(path: Path) -> Table:
    fields = json.loads(path.read_bytes())
    fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    rows = zip(fields["columns"], np.load(path.with_suffix(".npy"), mmap_mode="r"), strict=True)
    fields["columns"] = tuple(Column(name, unit, np.asarray(values), named) for (name, unit, named), values in rows)
    fields["stated"] = fields["stated"] and StatedRate(**fields["stated"])
    return Table(**fields)


if __name__ == "__main__":
    with suppress(InputError):
        read_cached(Path(sys.argv[1]), Corrections(), Path(sys.argv[2]))
