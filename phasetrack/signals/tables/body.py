"""Read the rows of a text table a block at a time, so that memory stays near the size of the result."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from typing import TextIO

import numpy as np
import pandas as pd

from phasetrack.arrays import Floats
from phasetrack.errors import InputError
from phasetrack.signals.tables.block import Block, read_block
from phasetrack.signals.tables.cells import Cell, kind_of
from phasetrack.signals.tables.datetimes import read_datetimes
from phasetrack.signals.tables.header import Header
from phasetrack.signals.tables.layout import Layout

BLOCK_CHARACTERS = 2**21
THREADS = 2
TOLERATED_SHARE = 0.02
EMPTY_ROWS = ",;|\t \n\0"


@dataclass(frozen=True)
class Body:
    """Each column of values by position, the units that their form implies, and what was done about bad cells.

    Where rows take turns between channels, the column of labels is among the values, as each label's position.
    """

    values: dict[int, Floats]
    units: dict[int, str]
    notes: tuple[str, ...]
    empty_rows: int


def read_body(text: TextIO, layout: Layout, header: Header, check_size: Callable[[int], None]) -> Body:
    """Reads from the current position, which is the first row of numbers. `check_size` is told the bytes needed."""
    blocks: list[Block] = []
    # These grow in place, where joining the blocks at the end would need the memory twice.
    numbers: defaultdict[int, bytearray] = defaultdict(bytearray)
    for block in _blocks(text, layout, header):
        for column, values in block.numbers.items():
            numbers[column] += np.ascontiguousarray(values).data
        blocks.append(replace(block, numbers={}))
        check_size(8 * len(layout.kinds) * sum(block.rows for block in blocks))
    size = _rows_before_footer(blocks, layout.filled[0])
    notes = _spoiled_cells(blocks, size, header)
    columns: dict[int, Floats] = {column: np.frombuffer(stored)[:size] for column, stored in numbers.items()}
    units = {}
    for column in blocks[0].datetimes:
        cells = pd.concat([block.datetimes[column] for block in blocks], ignore_index=True)[:size]
        example = next(
            row[column] for row in layout.rows if column < len(row) and kind_of(row[column]) is Cell.DATETIME
        )
        columns[column], units[column] = read_datetimes(cells, example)
    return Body(dict(sorted(columns.items())), units, notes, sum(block.empty_rows for block in blocks))


def _blocks(text: TextIO, layout: Layout, header: Header) -> Iterator[Block]:
    """pandas parses without Python's lock, so a few blocks are under way at once."""
    with ThreadPoolExecutor(THREADS) as pool:
        started = (pool.submit(read_block, chunk, layout, header) for chunk in _chunks(text))
        waiting = list(islice(started, THREADS))
        while waiting:
            waiting += islice(started, 1)
            yield waiting.pop(0).result()


def _chunks(text: TextIO) -> Iterator[str]:
    """Whole lines, without the empty rows at the very end."""
    held: list[str] = []
    while chunk := text.read(BLOCK_CHARACTERS) + text.readline():
        if chunk.lstrip(EMPTY_ROWS):
            yield from held
            held = [chunk]
        else:
            held.append(chunk)
    yield "".join(held[:1]).rstrip(EMPTY_ROWS)


def _rows_before_footer(blocks: list[Block], first_column: int) -> int:
    """The number of rows, less those at the end that begin with words."""
    last = blocks[-1]
    end = last.rows
    worded = {row for row, cell in last.unreadable.get(first_column, {}).items() if kind_of(cell) is not Cell.QUANTITY}
    while end and (end - 1 in worded or _ends_in_words(last, end - 1)):
        end -= 1
    return sum(block.rows for block in blocks[:-1]) + end


def _ends_in_words(block: Block, row: int) -> bool:
    return any(kind_of(str(cells.iloc[row]).strip("' ")) is Cell.TEXT for cells in block.datetimes.values())


def _spoiled_cells(blocks: list[Block], size: int, header: Header) -> tuple[str, ...]:
    """A few unreadable cells become missing samples, and are reported. Many mean that the table was misunderstood."""
    notes = []
    starts = np.cumsum([0, *(block.rows for block in blocks)]).tolist()
    for column in sorted({column for block in blocks for column in block.unreadable}):
        spoiled = [
            (start + row, cell)
            for start, block in zip(starts, blocks, strict=False)
            for row, cell in block.unreadable.get(column, {}).items()
            if start + row < size
        ]
        if not spoiled:
            continue
        row, cell = spoiled[0]
        if column < len(header.names):
            fault = f"Column {header.names[column] or column} holds {cell[:40]!r}, not a number, in data row {row + 1}"
        else:
            fault = f"Data row {row + 1} has more numbers than the table has columns"
        fault += f", and {len(spoiled) - 1:,} more rows are like it" if len(spoiled) > 1 else ""
        if len(spoiled) > max(3, TOLERATED_SHARE * size):
            raise InputError(f"{fault}; correct those rows, or leave their cells empty.")
        notes.append(f"{fault}; this counts as missing.")
    return tuple(notes)
