"""NPY and NPZ files. Nothing is ever unpickled."""

import math
import tokenize
import zipfile
import zlib
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.formats.variables import Contents, Variable, table_of
from phasetrack.signals.limits import check_unpacked
from phasetrack.signals.tables.table import Table

DAMAGE = (ValueError, EOFError, RuntimeError, SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error)


def read_table(path: Path, corrections: Corrections) -> Table:
    with damage_reported("NumPy", *DAMAGE), path.open("rb") as file:
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            file.seek(0)
            return table_of(_single_array(file, path), path, corrections)
        with zipfile.ZipFile(file) as archive:
            return table_of(_archived_arrays(archive, path), path, corrections)


def _single_array(file: IO[bytes], path: Path) -> Contents:
    if _describe(file)[1].hasobject:
        raise InputError("It holds pickled Python objects, which are unsafe to open; save a plain array of numbers.")
    contents = Contents()
    contents.add_array("", np.load(path, mmap_mode="r", allow_pickle=False))
    return contents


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
