"""HDF5 files, which include NWB, netCDF-4 and version 7.3 MAT files. What points outside the file is passed over."""

import math
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.formats.netcdf import default_fill, unpacked
from phasetrack.signals.formats.nwb import calibrated, read_dataset, time_series
from phasetrack.signals.formats.variables import Contents, Variable, check_variables, table_of
from phasetrack.signals.limits import MOST_CHANNELS, check_unpacked
from phasetrack.signals.tables.table import Table

LONGEST_TEXT = 100_000
BARE_DIMENSION = "not a netCDF variable"


@damage_reported("HDF5")
def read_table(path: Path, corrections: Corrections) -> Table:
    items: dict[str, h5py.HLObject] = {}

    def note(name: str | bytes, item: h5py.HLObject) -> None:
        # MATLAB keeps the contents of cells under "#refs#"; they are named after the cell instead.
        if isinstance(name, str) and not name.startswith("#"):
            items[name] = item
            check_variables(len(items))

    with h5py.File(path, "r", locking=False) as file:
        # This follows neither soft nor external links.
        file.visititems(note)
        contents = time_series(file, {name: item for name, item in items.items() if _is_stored_here(item)}, path)
        if not contents.arrays:
            contents.add_attributes("", _attributes(file))
            for name, item in items.items():
                _collect(name, item, contents, path)
        return table_of(contents, path, corrections)


def _collect(name: str, item: h5py.HLObject, contents: Contents, path: Path) -> None:
    attributes = _attributes(item)
    contents.add_attributes(f"{name}/", {key: value for key, value in attributes.items() if "MATLAB_" not in key})
    # An empty MATLAB array holds its shape, and a bare netCDF dimension holds zeros.
    if not _is_stored_here(item) or "MATLAB_empty" in attributes or BARE_DIMENSION in str(attributes.get("NAME")):
        return
    matlab_class = attributes.get("MATLAB_class")
    shape = item.shape[::-1] if matlab_class else _full_shape(item)

    @cache
    def load() -> np.typing.NDArray[np.generic]:
        stored = read_dataset(item, path)
        if matlab_class:
            # MATLAB stores its arrays transposed.
            return stored.T
        values = unpacked(calibrated(stored, attributes), _fill(item) | attributes)
        if shape == item.shape:
            return values
        check_unpacked(8 * math.prod(shape), path)
        unwritten = [(0, full - length) for full, length in zip(shape, item.shape, strict=True)]
        return np.pad(values.astype(float), unwritten, constant_values=np.nan)

    if matlab_class == b"char":
        contents.add_array(name, np.array(_matlab_strings(item)))
    elif matlab_class and h5py.check_ref_dtype(item.dtype):
        _collect_cells(name, item, contents, path)
    elif item.dtype.names or item.dtype.kind != "O" or h5py.check_string_dtype(item.dtype):
        contents.add(Variable(name, shape, item.dtype, load))


def _is_stored_here(item: object) -> bool:
    return isinstance(item, h5py.Dataset) and bool(item.size) and not item.external and not item.is_virtual


def _attributes(item: h5py.HLObject) -> dict[str, Any]:
    attributes = {}
    for key in item.attrs:
        # h5py cannot read every type of attribute.
        with suppress(OSError, TypeError):
            attributes[str(key)] = item.attrs[key]
    return attributes


def _full_shape(dataset: h5py.Dataset) -> tuple[int, ...]:
    """Along a dimension that can grow, a netCDF variable is stored only as far as it was written."""
    if "DIMENSION_LIST" not in dataset.attrs or dataset.dtype.kind not in "fiu":
        return tuple(dataset.shape)
    axes = zip(dataset.shape, dataset.maxshape, dataset.dims, strict=True)
    return tuple(max(length, scales[0].size) if most is None and scales else length for length, most, scales in axes)


def _fill(dataset: h5py.Dataset) -> dict[str, Any]:
    """The value of samples that were never written. A plain HDF5 file's integers may take any value but that."""
    is_netcdf = "DIMENSION_LIST" in dataset.attrs or "_Netcdf4Dimid" in dataset.attrs
    if dataset.dtype.kind in "fiu" and dataset.dtype.itemsize > 1 and dataset.fillvalue:
        return {"_FillValue": dataset.fillvalue}
    return default_fill(dataset.dtype) if is_netcdf or dataset.dtype.kind == "f" else {}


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
