"""Parse the rows of a text table with pandas, a block at a time so that memory stays near the size of the result."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TextIO

import numpy as np
import pandas as pd

from phasetrack.arrays import Booleans, Floats
from phasetrack.errors import InputError
from phasetrack.signals.tables.cells import MISSING, SPACING, Cell, grouped_by, kind_of, other_mark
from phasetrack.signals.tables.header import Header
from phasetrack.signals.tables.layout import COMMENT, Layout
from phasetrack.signals.tables.moments import read_moments

BLOCK_CHARACTERS = 2**22
TOLERATED_SHARE = 0.02
# Left in, it would swallow the lines after it.
UNCLOSED_QUOTE = re.compile(r'^((?:[^"\n]*+"[^"\n]*+")*+[^"\n]*+)"', re.MULTILINE)
SUMMARY = r"(?i:(?:grand )?(?:totals?|sum|summe|mean|average|median|std|min|max)\W*)"


@dataclass(frozen=True)
class Body:
    """Each column of values by position, the units that their form implies, and what was done about bad cells.

    Where rows take turns between channels, the column of labels is among the values, as each label's position.
    """

    values: dict[int, Floats]
    units: dict[int, str]
    notes: tuple[str, ...]


@dataclass
class _Block:
    """Some rows. `unreadable` holds the text of each spoiled cell, by column and row."""

    rows: int
    numbers: dict[int, Floats] = field(default_factory=dict)
    moments: "dict[int, pd.Series[str]]" = field(default_factory=dict)
    unreadable: dict[int, dict[int, str]] = field(default_factory=dict)


def read_body(text: TextIO, layout: Layout, header: Header, check_size: Callable[[int], None]) -> Body:
    """Reads from the current position, which is the first row of numbers. `check_size` is told the bytes needed."""
    blocks: list[_Block] = []
    lines = blanks = 0
    for chunk in _chunks(text):
        lines += chunk.count("\n")
        check_size(8 * lines * len(layout.kinds))
        if layout.blanks_are_samples and "\n\n" in chunk:
            chunk, filled = re.subn(r"(?m)^\n", "nan\n", chunk.rstrip())
            blanks += filled
        blocks.append(_read_block(_parse(layout.dialect.plain(chunk), layout), layout, header))
    size = _rows_before_footer(blocks)
    notes = _spoiled_cells(blocks, size, header)
    notes += (f"Blank lines among the numbers count as missing samples ({blanks:,} in all).",) if blanks else ()
    values = {c: np.concatenate([block.numbers.pop(c) for block in blocks])[:size] for c in list(blocks[0].numbers)}
    units = {}
    for column in blocks[0].moments:
        cells = pd.concat([block.moments[column] for block in blocks], ignore_index=True)[:size]
        example = next(row[column] for row in layout.rows if column < len(row) and kind_of(row[column]) is Cell.MOMENT)
        values[column], units[column] = read_moments(cells, example)
    return Body(dict(sorted(values.items())), units, notes)


def _chunks(text: TextIO) -> Iterator[str]:
    while chunk := text.read(BLOCK_CHARACTERS):
        chunk += text.readline()
        # Only the last chunk may end in blank lines, as those are no samples.
        while chunk.endswith("\n\n") and (more := text.read(BLOCK_CHARACTERS) + text.readline()):
            chunk += more
        yield chunk


def _parse(chunk: str, layout: Layout) -> pd.DataFrame:
    """One column more than the table has, which shows the rows that overflow it."""
    separator, columns = layout.dialect.separator, range(len(layout.kinds) + 1)
    if '"' in chunk:
        chunk = UNCLOSED_QUOTE.sub(r"\1", chunk)
    frame = pd.read_csv(
        io.BytesIO((separator.join(map(str, columns)) + "\n" + chunk).encode()),
        sep=r"\s+" if separator == " " else separator,
        decimal="." if separator == "," else layout.mark,
        usecols=columns,
        index_col=False,
        dtype=dict.fromkeys(map(str, layout.columns_of(Cell.MOMENT)), str),
        skipinitialspace=True,
        low_memory=False,
    )
    return frame.set_axis(columns, axis="columns")


def _read_block(frame: pd.DataFrame, layout: Layout, header: Header) -> _Block:
    if not _is_numeric(frame[0]):
        frame = frame[~_is_remark(frame[0], layout)].reset_index(drop=True)
    block = _Block(len(frame), moments={column: frame[column] for column in layout.columns_of(Cell.MOMENT)})
    if turns := layout.turns:
        labels = frame[turns.column].astype("str").str.strip("' ")
        block.numbers[turns.column] = pd.Index(turns.labels).get_indexer(pd.Index(labels)).astype(float)
    overflowing = np.flatnonzero(pd.to_numeric(frame[len(layout.kinds)], errors="coerce").notna())
    for column in layout.columns_of(Cell.NUMBER, Cell.QUANTITY):
        cells = frame[column]
        if _is_numeric(cells):
            block.numbers[column] = cells.to_numpy(float, copy=True)
        else:
            block.numbers[column], spoiled = _numbers(cells, layout.marks[column], header.units[column])
            block.unreadable[column] = dict(
                zip(np.flatnonzero(spoiled).tolist(), map(str, cells[spoiled]), strict=True)
            )
        # Two lines run together, or a stray separator, put a row's numbers in the wrong columns.
        block.numbers[column][overflowing] = np.nan
    block.unreadable[len(layout.kinds)] = dict.fromkeys(overflowing.tolist(), "")
    return block


def _is_numeric(cells: "pd.Series[str]") -> bool:
    return cells.dtype.kind in "fiub"


def _is_remark(first_cells: "pd.Series[str]", layout: Layout) -> Booleans:
    """Which rows are comments, totals, or the header over again."""
    repeats = {layout.dialect.split(line)[0] for line in layout.header} - {row[0] for row in layout.rows[:3]}
    words = [re.escape(cell) for cell in repeats if kind_of(cell) is Cell.TEXT]
    remark = "|".join([rf"(?!{MISSING}$){COMMENT}.*", SUMMARY, *words])
    return np.asarray(first_cells.astype("str").str.fullmatch(rf"(?:{remark})\s*", na=False))


def _numbers(cells: "pd.Series[str]", mark: str, unit: str) -> tuple[Floats, Booleans]:
    """The values of a column that pandas left as text, and which of its cells hold none that can be read."""
    text = cells.astype("str")
    values = np.array(pd.to_numeric(text if mark == "." else _swap_marks(text), errors="coerce"), float)
    spoiled = np.isnan(values) & np.asarray(text.notna())
    if spoiled.any():
        odd = text[spoiled].str.strip().str.removesuffix(unit).str.normalize("NFKC").str.strip("' ")
        values[spoiled] = pd.to_numeric(_respelled(odd, mark), errors="coerce")
        spoiled[spoiled] = np.isnan(values[spoiled]) & ~np.asarray(odd.str.fullmatch(f"(?:{MISSING})?"))
    return values, spoiled


def _swap_marks(text: "pd.Series[str]") -> "pd.Series[str]":
    return text.str.translate(str.maketrans(".,", ",."))


def _respelled(text: "pd.Series[str]", mark: str) -> "pd.Series[str]":
    """Numbers with thousands separators, the other decimal mark, or an unusual sign or exponent, spelled plainly."""
    other = other_mark(mark)
    text = text.mask(text.str.fullmatch(grouped_by(other)), text.str.replace(other, ""))
    text = text.str.replace(rf"(?<=\d)[{SPACING}](?=\d{{3}}(?!\d))", "", regex=True).str.replace(",", ".")
    text = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
    return text.str.replace(r"(?<=\d)[dD](?=[-+]\d)", "e", regex=True)


def _rows_before_footer(blocks: list[_Block]) -> int:
    """The number of rows, less those at the end that are empty or begin with words."""
    last = blocks[-1]
    first_column = min([*last.numbers, *last.moments])
    end = last.rows
    while end and (end - 1 in last.unreadable.get(first_column, ()) or _ends_in_words(last, end - 1)):
        end -= 1
    return sum(block.rows for block in blocks[:-1]) + end


def _ends_in_words(block: _Block, row: int) -> bool:
    return any(kind_of(str(cells.iloc[row]).strip("' ")) is Cell.TEXT for cells in block.moments.values())


def _spoiled_cells(blocks: list[_Block], size: int, header: Header) -> tuple[str, ...]:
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
