"""Columns that are kept on disk, for a table that need not fit in memory."""

import weakref
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import DTypeLike

from phasetrack.arrays import Floats

# Some rows of some columns, with the number of the first row.
Block = tuple[int, Mapping[str, Floats]]


class Spool:
    """A temporary file, which lasts as long as any of its columns."""

    def __init__(self) -> None:
        self.file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def columns(self, blocks: Iterable[Block]) -> dict[str, "SpooledColumn"]:
        """Each column's blocks must come in order. It is blank in any rows that they skip."""
        parts: dict[str, list[tuple[int, int, int]]] = {}
        length = 0
        for first, block in blocks:
            for name, values in block.items():
                parts.setdefault(name, []).append((first, first + len(values), self.file.seek(0, 2)))
                self.file.write(np.ascontiguousarray(values, float).data)
                length = max(length, first + len(values))
        return {name: SpooledColumn(self, where, length) for name, where in parts.items()}


@dataclass(frozen=True)
class SpooledColumn:
    """Like an array, as far as its length and its slices go. Each of `parts` is a first row, an end and a place."""

    spool: Spool
    parts: list[tuple[int, int, int]]
    length: int
    blank: float = np.nan

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, rows: slice) -> Floats:
        start, stop, _ = rows.indices(self.length)
        values = np.full(stop - start, self.blank, float)
        for first, end, place in self.parts[bisect_right(self.parts, start, key=lambda part: part[1]) :]:
            if first >= stop:
                break
            self.spool.file.seek(place + values.itemsize * max(start - first, 0))
            self.spool.file.readinto(values[max(first - start, 0) : end - start].data)
        return values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)
