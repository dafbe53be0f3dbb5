"""HDF5 files, which include version 7.3 MAT files. Whatever points outside the file is passed over."""

import math
from functools import cache
from pathlib import Path

import h5py
import numpy as np

from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.formats.variables import Contents, Variable, table_of
from phasetrack.signals.limits import MOST_CHANNELS, check_unpacked
from phasetrack.signals.tables.table import Table

LONGEST_TEXT = 100_000


def read_table(path: Path, corrections: Corrections) -> Table:
    contents = Contents()

    def collect(name: str | bytes, item: object) -> None:
        # MATLAB keeps the contents of cells under "#refs#"; they are named after the cell instead.
        if isinstance(name, str) and not name.startswith("#"):
            _collect(name, item, contents, path)

    damage = (OSError, RuntimeError, KeyError, ValueError, TypeError)
    with damage_reported("HDF5", *damage), h5py.File(path, "r", locking=False) as file:
        _collect_attributes("", file, contents)
        # This follows neither soft nor external links.
        file.visititems(collect)
        return table_of(contents, path, corrections)


def _collect(name: str, item: h5py.HLObject, contents: Contents, path: Path) -> None:
    _collect_attributes(f"{name}/", item, contents)
    if not _is_stored_here(item):
        return
    matlab_class = item.attrs.get("MATLAB_class")

    @cache
    def load() -> np.typing.NDArray[np.generic]:
        check_unpacked(max(item.size, math.prod(item.chunks or ())) * item.dtype.itemsize, path)
        # MATLAB stores its arrays transposed.
        return np.asarray(item[()]).T if matlab_class else np.asarray(item[()])

    if matlab_class == b"char":
        contents.add_array(name, np.array(_matlab_strings(item)))
    elif matlab_class and h5py.check_ref_dtype(item.dtype):
        _collect_cells(name, item, contents, path)
    elif item.dtype.names or item.dtype.kind != "O" or h5py.check_string_dtype(item.dtype):
        contents.add(Variable(name, item.shape[::-1] if matlab_class else item.shape, item.dtype, load))


def _is_stored_here(item: object) -> bool:
    return isinstance(item, h5py.Dataset) and bool(item.size) and not item.external and not item.is_virtual


def _collect_attributes(prefix: str, item: h5py.HLObject, contents: Contents) -> None:
    for key in item.attrs:
        if not str(key).startswith("MATLAB_"):
            value = np.asarray(item.attrs[key])
            if value.size == 1 or value.dtype.kind in "SUO":
                contents.add_array(f"{prefix}{key}", value)


def _collect_cells(name: str, cells: h5py.Dataset, contents: Contents, path: Path) -> None:
    if cells.size > MOST_CHANNELS:
        return
    items = [item for reference in cells[()].ravel() if reference and _is_stored_here(item := cells.file[reference])]
    if all(item.attrs.get("MATLAB_class") == b"char" for item in items):
        contents.add_array(name, np.array(["".join(_matlab_strings(item)) for item in items]))
        return
    for number, item in enumerate(items, 1):
        if not h5py.check_ref_dtype(item.dtype):
            _collect(f"{name}{{{number}}}", item, contents, path)


def _matlab_strings(characters: h5py.Dataset) -> list[str]:
    if characters.size > LONGEST_TEXT:
        return []
    rows = np.atleast_2d(characters[()].T).astype("<u2")
    return [row.tobytes().decode("utf-16-le", errors="replace") for row in rows]
