"""What a table declares about its own numbers: which are no samples, and in what order the rest come."""

import re
from dataclasses import replace

import numpy as np

from phasetrack.signals.tables.cells import Cell, kind_of
from phasetrack.signals.tables.layout import Layout
from phasetrack.signals.tables.table import Column, StatedRate, Table
from phasetrack.signals.tables.time_axis import UNIX_TIMES

FEWEST_ROWS = 16
MISSING_CODE = re.compile(
    r"(?i)(?:missing|no[ _]?data|fill)[ _]?(?:values?|data|code|flag)?[\s:=,;]+(-?9{2,}(?:\.\d+)?)"
)
SAMPLE_COUNT = re.compile(r"(?i)\bnpts\W+(\d+)|\b(\d+) (?:samples|points)\b")


def with_header_metadata(table: Table, layout: Layout) -> Table:
    header = "\n".join(layout.header)
    return _without_missing_codes(_unwrapped(_without_preamble(table, layout), header), header)


def _unwrapped(table: Table, header: str) -> Table:
    """One series printed several values to a line, as seismometers' are, is known by its stated length."""
    count = SAMPLE_COUNT.search(header)
    if not count or len(table.columns) < 2 or any(column.named for column in table.columns):
        return table
    width, length = len(table.columns), int(count[1] or count[2])
    if -(-length // width) != len(table.columns[0].values):
        return table
    values = np.column_stack([column.values for column in table.columns]).ravel()[:length]
    return replace(table, columns=(Column("0", "", values, named=False),))


def _without_missing_codes(table: Table, header: str) -> Table:
    if not (codes := [float(code) for code in MISSING_CODE.findall(header)]):
        return table
    cleared = (replace(c, values=np.where(np.isin(c.values, codes), np.nan, c.values)) for c in table.columns)
    return replace(table, columns=tuple(cleared))


def _without_preamble(table: Table, layout: Layout) -> Table:
    """Takes off a row with the number of samples, or the start time and rate that some wearables write."""
    if not table.columns or (rows := len(table.columns[0].values)) < FEWEST_ROWS:
        return table
    header = layout.header
    first, second = _common_value(table, 0), _common_value(table, 1)
    if header and first == rows - 1 and abs(table.columns[0].values[1] - first) > first / 2:
        return _from_row(table, 1)
    if len(header) == 1 and kind_of(header[0].split(",")[0].strip()) is Cell.DATETIME:
        # Below a mere date, a whole number may well be a sample, unless it is written as "64.0".
        return _with_rate(table, first, 1) if layout.rows[0][0].rstrip("0").endswith(".") else table
    if not header and UNIX_TIMES[0] < first < UNIX_TIMES[1] and second < UNIX_TIMES[0]:
        return _with_rate(table, second, 2)
    return table


def _common_value(table: Table, row: int) -> float:
    """NaN if the columns differ."""
    values = {float(column.values[row]) for column in table.columns}
    return values.pop() if len(values) == 1 else float("nan")


def _with_rate(table: Table, fs: float, first_sample: int) -> Table:
    if not (fs > 0 and fs.is_integer()):
        return table
    return replace(_from_row(table, first_sample), stated=StatedRate(fs, f"{fs:g}, below the start time"))


def _from_row(table: Table, row: int) -> Table:
    return replace(table, columns=tuple(replace(column, values=column.values[row:]) for column in table.columns))
