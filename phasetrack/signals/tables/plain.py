"""A large file that holds nothing but numbers below its header, which pandas reads fastest by itself."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from phasetrack.signals.tables.body import Body
from phasetrack.signals.tables.cells import Cell, kind_of
from phasetrack.signals.tables.head import LONGEST_LINE
from phasetrack.signals.tables.layout import Layout

SMALLEST_BYTES = 5_000_000
# pandas holds the numbers twice while it joins its pieces.
MOST_NUMBERS = 25_000_000
PIECE = 2**18


def read_plain(path: Path, above: Sequence[str], layout: Layout) -> Body | None:
    """The numbers below the lines `above`; None if anything in them needs the care of `read_body`."""
    if not _looks_plain(path, layout) or any(len(line) >= LONGEST_LINE - 1 for line in above):
        return None
    separator = layout.dialect.separator
    try:
        frame = pd.read_csv(
            path,
            sep=r"\s+" if separator == " " else separator,
            decimal=layout.mark,
            header=None,
            skiprows=len(above),
            dtype=float,
            quoting=csv.QUOTE_NONE,
            skip_blank_lines=not layout.blanks_are_samples,
            compression=None,
        )
    except ValueError:
        return None
    if frame.shape[1] != len(layout.kinds) or frame[layout.filled[0]].hasnans:
        return None
    return Body({column: frame[column].to_numpy() for column in range(frame.shape[1])}, {}, (), 0)


def _looks_plain(path: Path, layout: Layout) -> bool:
    numeric = set(layout.kinds) == {Cell.NUMBER} and set(layout.marks) == {layout.mark} != {layout.dialect.separator}
    if not numeric or layout.dialect.log or layout.long_format or path.stat().st_size < SMALLEST_BYTES:
        return False
    lines, tail = 0, b""
    with path.open("rb") as file:
        while piece := file.read(PIECE):
            lines += max(_count(piece, end) for end in b"\r\n")
            tail = piece
    last_line = tail.rstrip().rpartition(b"\n")[2].decode("latin_1")
    has_footer = Cell.TEXT in map(kind_of, layout.dialect.split(last_line))
    return not has_footer and lines * len(layout.kinds) <= MOST_NUMBERS


def _count(piece: bytes, byte: int) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(piece, np.uint8) == byte)) if byte in piece else 0
