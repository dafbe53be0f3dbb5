"""MAT files up to version 7. Version 7.3 is HDF5."""

import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatlabOpaque

from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.formats.variables import Contents, table_of
from phasetrack.signals.limits import MOST_CHANNELS, check_unpacked
from phasetrack.signals.tables.table import Table

BYTES_PER_ITEM = {"cell": 8, "struct": 8, "sparse": 0}
HEADER_BYTES = 128
COMPRESSED = 15
PIECE = 2**16


@damage_reported("MAT")
def read_table(path: Path, corrections: Corrections) -> Table:
    contents = Contents()
    for name, value in load_variables(path).items():
        if not name.startswith("__"):
            _collect(name, value, contents)
    return table_of(contents, path, corrections)


def load_variables(path: Path, simplify_cells: bool = False) -> dict[str, Any]:
    _check_expansion(path)
    with path.open("rb") as file:
        declared = sum(math.prod(shape) * BYTES_PER_ITEM.get(kind, 1) for _, shape, kind in whosmat(file))
        check_unpacked(declared, path)
        variables: dict[str, Any] = loadmat(file, simplify_cells=simplify_cells)
    return variables


def _check_expansion(path: Path) -> None:
    """Counts what the compressed variables unpack to, keeping none of it: a structure does not state its size."""
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        order, unpacked = "<" if header.endswith(b"IM") else ">", 0
        while header.startswith(b"MATLAB") and (tag := file.read(8)):
            kind, size = struct.unpack(f"{order}II", tag)
            end, inflater = file.tell() + size, zlib.decompressobj()
            while kind == COMPRESSED and (piece := file.read(min(PIECE, end - file.tell()))):
                check_unpacked(unpacked := unpacked + len(inflater.decompress(piece)), path)
            file.seek(end)


def _collect(name: str, value: object, contents: Contents) -> None:
    """Adds the arrays within structures and cells, named as MATLAB would index them."""
    if not isinstance(value, np.ndarray) or isinstance(value, MatlabOpaque) or not value.size:
        return
    if value.dtype.names:
        for field in value.dtype.names:
            _collect_items(f"{name}(#).{field}" if value.size > 1 else f"{name}.{field}", value[field], contents)
    elif value.dtype.hasobject:
        _collect_items(f"{name}{{#}}", value, contents)
    else:
        contents.add_array(name, value)


def _collect_items(name: str, cells: NDArray[Any], contents: Contents) -> None:
    items = cells.ravel(order="F")[:MOST_CHANNELS]
    if all(isinstance(item, np.ndarray) and item.dtype.kind == "U" and item.size == 1 for item in items):
        contents.add_array(name.replace("{#}", "").replace("(#)", ""), np.concatenate([item.ravel() for item in items]))
        return
    for number, item in enumerate(items, 1):
        _collect(name.replace("#", str(number)), item, contents)
