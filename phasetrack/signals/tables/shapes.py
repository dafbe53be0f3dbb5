"""Tables that are not simply a column for each channel and a row for each sample."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product, zip_longest
from typing import TextIO

import numpy as np
import pandas as pd

from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections, Orientation
from phasetrack.signals.limits import MOST_CHANNELS, check_channels
from phasetrack.signals.tables.body import Body
from phasetrack.signals.tables.cells import VALUES, Cell, kind_of, pattern_of
from phasetrack.signals.tables.dialect import Dialect, find_dialect
from phasetrack.signals.tables.layout import FEWEST_ROWS, LONGEST_LINE, NEAREST_LINES, Layout, LongFormat
from phasetrack.signals.tables.table import Column, StatedRate, Table
from phasetrack.signals.tables.time_axis import UNIX_TIMES, is_plainly_time
from phasetrack.signals.tables.units import time_unit_of

MOST_CHARACTERS_ACROSS = 50_000_000
# Below a row of names, this many rows are surely samples.
AMPLE_ROWS = 100
SAMPLE_COUNT = re.compile(
    r"(?i)\b(?:npts|samples|record length|number of (?:data )?points)[ \t:=,;\"]+(\d+)(?![\d.])"
    r"|(?<![\d.,])(\d+) (?:samples|points)\b(?! ?/| per)"
)


def find_orientation(lines: Sequence[str], is_all: bool, corrections: Corrections) -> Orientation:
    """A table that is wider than it is long has a channel in each row, unless its names or times say otherwise.

    `is_all` says that no more lines follow these.
    """
    most_channels = max(len(lines), 2 * FEWEST_ROWS - 1) if is_all else MOST_CHANNELS
    if len(re.split(r"[,;|\s]+", max(lines, key=len, default="")[:LONGEST_LINE])) <= most_channels:
        return "columns"
    rows, _ = _split([line[:LONGEST_LINE] for line in lines], corrections)
    width = max(pattern_of(row).count(Cell.NUMBER) for row in rows[-NEAREST_LINES:])
    if not most_channels < width <= MOST_CHANNELS:
        return "rows" if width > most_channels else "columns"
    rows = [row for row in rows if len(row) > width / 2]
    names = next((row for row in rows if pattern_of(row).count(Cell.TEXT) > width / 2), None)
    firsts = [kind_of(row[0]) for row in rows[1:]]
    named_time = is_plainly_time(rows[0][0]) or time_unit_of(rows[0][0])
    timed = named_time and sum(kind in VALUES for kind in firsts) > len(firsts) / 2
    dated = Cell.DATETIME in firsts and len({row[0] for row in rows[1:]}) > 1
    if timed or (names and len(rows) >= AMPLE_ROWS) or (dated and (names or len(rows) >= FEWEST_ROWS)):
        return "columns"
    if names and len(rows) > FEWEST_ROWS:
        raise InputError(
            f"It has names above {width} columns, but only {len(rows) - 1} rows; "
            "set the orientation to columns or to rows, whichever the channels are in.",
            "orientation",
        )
    return "rows"


def _split(lines: Sequence[str], corrections: Corrections) -> tuple[list[list[str]], Dialect]:
    """The cells of long lines, which may be in brackets as Python prints a list."""
    lines = [line.strip("[]\ufeff") for line in lines]
    dialect = find_dialect([line[:1000] for line in lines] or [""], corrections)
    return [dialect.split(line) for line in lines], dialect


def transposed(text: TextIO, corrections: Corrections) -> tuple[TextIO, Dialect]:
    """The rest of the text, turned so that its rows become columns. Short lines, such as titles, stay above it."""
    content = text.read(MOST_CHARACTERS_ACROSS)
    if text.read(1):
        raise InputError(
            f"A table with a row for each channel can be {MOST_CHARACTERS_ACROSS // 10**6} MB at most; "
            "save it with a column for each.",
            "orientation",
        )
    check_channels(content.count("\n"))
    lines = [line for line in content.split("\n") if line.strip()]
    rows, dialect = _split(lines, corrections)
    width = max(map(len, rows), default=0)
    titles = [line for line, row in zip(lines, rows, strict=True) if len(row) <= width / 2]
    turned = zip_longest(*(row for row in rows if len(row) > width / 2), fillvalue="")
    return io.StringIO("\n".join([*titles, *map("\t".join, turned), ""])), dialect


def pivoted(body: Body, long_format: LongFormat) -> list[Column]:
    """A row for each cycle of the labels, and a column for each label. Rows with another label are left out."""
    frame = pd.DataFrame({position: c.values for position, c in body.columns.items() if position != long_format.column})
    frame["label"] = pd.Index(long_format.labels).get_indexer(pd.Index(body.labels))
    frame = frame[frame["label"] >= 0]
    begins = np.diff(frame["label"], prepend=np.inf) <= 0
    varying = [position for position in body.columns if position not in {*long_format.shared, long_format.column}]
    wide = frame.assign(cycle=np.cumsum(begins)).pivot(index="cycle", columns="label", values=varying)
    wide = wide.reindex(columns=list(product(varying, range(len(long_format.labels)))))
    columns = [replace(body.columns[c], values=frame[c].to_numpy()[begins]) for c in sorted(long_format.shared)]
    for (number, label), position in product(enumerate(long_format.labels), varying):
        column = body.columns[position]
        name = label if len(varying) == 1 else f"{label} {column.name}"
        columns.append(Column(name, column.unit, wide[position, number].to_numpy()))
    return columns


def at_stated_length(table: Table, header: str, as_columns: bool) -> Table:
    """Unwraps one series printed several values to a line, and warns if the header promises more than there is.

    `as_columns` says that the user vouches for the columns being channels.
    """
    match = SAMPLE_COUNT.search(header)
    length, width, rows = int(match[1] or match[2]) if match else 0, len(table.columns), len(table.columns[0].values)
    if width > 1 and not as_columns and not any(column.named for column in table.columns):
        runs_on = width > 2 and rows >= FEWEST_ROWS and _runs_on(table.columns)
        if (lines := -(-length // width)) == rows or (lines > rows and (runs_on or "npts" in header.lower())):
            series = np.column_stack([column.values for column in table.columns]).ravel()[:length]
            table, rows = replace(table, columns=(Column("0", "", series, named=False),)), len(series)
        elif runs_on:
            raise InputError(
                f"Its numbers run on from line to line like one series, printed {width} to a line; save it with a "
                "row for each sample, or set the orientation to columns if each column is a channel.",
                "orientation",
            )
    if rows >= length:
        return table
    warning = f"Its header states {length:,} samples, but it holds {rows:,}; it may have been cut short."
    return replace(table, warnings=(*table.warnings, warning))


def _runs_on(columns: Sequence[Column]) -> bool:
    """Whether each value is much nearer the next in reading order, across line ends too, than the one below it."""
    values = np.column_stack([column.values[:1000] for column in columns])[:-1]
    with np.errstate(all="ignore"):
        onward = np.abs(np.diff(values.ravel(), append=np.nan)).reshape(values.shape)[:-1].mean(axis=0)
        return bool(np.all(onward < 0.6 * np.abs(np.diff(values, axis=0)).mean(axis=0)))


def without_preamble(table: Table, layout: Layout) -> Table:
    """Takes off a row with the numbers of samples and channels, or the start time and rate of some wearables."""
    if (rows := len(table.columns[0].values)) < FEWEST_ROWS:
        return table
    top = np.array([column.values[:2] for column in table.columns])
    first, second = np.where((top == top[0]).all(axis=0), top[0], np.nan).tolist()
    above = [line for line in layout.above if line.strip()]
    counts = (above and first == rows - 1) or top[:, 0].tolist() == [rows - 1, len(top)]
    if counts and abs(top[0, 1] - top[0, 0]) > rows / 2:
        return _from_row(table, 1)
    # Below a mere date, a whole number may well be a sample, unless it is written as "64.0".
    if len(above) == 1 and kind_of(above[0].split(",")[0].strip()) is Cell.DATETIME:
        return _with_rate(table, first, 1) if layout.rows[0][0].rstrip("0").endswith(".") else table
    if not above and UNIX_TIMES[0] < first < UNIX_TIMES[1] and second < UNIX_TIMES[0]:
        return _with_rate(table, second, 2)
    return table


def _with_rate(table: Table, fs: float, first_sample: int) -> Table:
    if not (fs > 0 and fs.is_integer()):
        return table
    return replace(_from_row(table, first_sample), stated=StatedRate(fs, f"{fs:g}, below the start time"))


def _from_row(table: Table, row: int) -> Table:
    return replace(table, columns=tuple(replace(column, values=column.values[row:]) for column in table.columns))
