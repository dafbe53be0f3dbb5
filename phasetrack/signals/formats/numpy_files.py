"""NPY and NPZ files. Nothing is ever unpickled."""

import math
import zipfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from phasetrack.arrays import Floats, Integers
from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.formats.variables import Contents, Variable, table_of
from phasetrack.signals.limits import check_unpacked
from phasetrack.signals.recording import CHUNK, Loader
from phasetrack.signals.source_files import SourceFiles, Strided
from phasetrack.signals.tables.table import Column, Table

# A smaller NPY file is read whole, and no longer depends on its file.
SMALLEST_LEFT_ON_DISK = 16_000_000


@damage_reported("NumPy")
def read_table(path: Path, corrections: Corrections) -> Table:
    with path.open("rb") as file:
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            return _single_array(path, corrections)
        with zipfile.ZipFile(file) as archive:
            return table_of(_archived_arrays(archive, path), path, corrections)


def _single_array(path: Path, corrections: Corrections) -> Table:
    files, contents = SourceFiles(path.name), Contents()
    if stays_on_disk := path.stat().st_size >= SMALLEST_LEFT_ON_DISK:
        path = files.add(path)
    with path.open("rb") as file:
        shape, dtype = _describe(file)
        offset = file.tell()
    if dtype.hasobject:
        raise InputError("It holds pickled Python objects, which are unsafe to open; save a plain array of numbers.")
    if (present := path.stat().st_size - offset) < (promised := math.prod(shape) * dtype.itemsize):
        raise InputError(f"It is truncated: it holds {present:,} of {promised:,} bytes of samples; copy it again.")
    array = np.load(path, mmap_mode="r" if stays_on_disk else None, allow_pickle=False)
    contents.add_array("", array)
    table = table_of(contents, path, corrections)

    def from_disk(column: Column) -> Column:
        """The map has served to work out where the column lies."""
        view = column.values
        if not stays_on_disk or not np.may_share_memory(view, array):
            return column
        place = Strided(path, offset + view.ctypes.data - array.ctypes.data, view.itemsize, view.strides[0])
        return replace(column, values=cast(Floats, _Series(files.guarded(partial(place.values, view.dtype)), view)))

    return replace(table, columns=tuple(map(from_disk, table.columns)))


class _Series:
    """Stands for a vector in a table, and reads from disk whatever part of it is asked for."""

    # What it takes of the memory.
    nbytes = 0

    def __init__(self, load: Loader, like: Floats) -> None:
        self.load, self.size, self.dtype = load, len(like), like.dtype

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, rows: slice | Integers) -> Floats:
        if not isinstance(rows, slice):
            return np.asarray(self.load(int(rows.min()), int(rows.max()) + 1)[rows - rows.min()])
        start, stop, step = rows.indices(self.size)
        return self.load(start, max(start, stop))[::step]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """A test of each sample, such as `isnan`, never holds the whole series."""
        if method == "__call__" and len(inputs) == 1:
            return np.concatenate([ufunc(self[at : at + CHUNK], **options) for at in range(0, self.size, CHUNK)])
        return getattr(ufunc, method)(*(self[:] if given is self else given for given in inputs), **options)


def _archived_arrays(archive: zipfile.ZipFile, path: Path) -> Contents:
    contents, unpacked = Contents(), 0
    for member in archive.namelist():
        if not member.endswith(".npy"):
            continue
        with archive.open(member) as file:
            shape, dtype = _describe(file)
        check_unpacked(unpacked := unpacked + math.prod(shape) * dtype.itemsize, path)
        if not dtype.hasobject:
            contents.add(Variable(member.removesuffix(".npy"), shape, dtype, cache(partial(_unpack, archive, member))))
    return contents


def _describe(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def _unpack(archive: zipfile.ZipFile, member: str) -> np.typing.NDArray[Any]:
    with archive.open(member) as file:
        return npy.read_array(file, allow_pickle=False)
