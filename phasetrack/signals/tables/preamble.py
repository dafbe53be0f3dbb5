"""First rows that look like samples, but hold the same fact about the recording in every column."""

from dataclasses import replace

from phasetrack.signals.tables.cells import Cell, kind_of
from phasetrack.signals.tables.layout import Layout
from phasetrack.signals.tables.table import StatedRate, Table
from phasetrack.signals.tables.time_axis import UNIX_TIMES

FEWEST_ROWS = 16


def without_preamble(table: Table, layout: Layout) -> Table:
    """Takes off a row with the number of samples, or the start time and rate that some wearables write."""
    if not table.columns or (rows := len(table.columns[0].values)) < FEWEST_ROWS:
        return table
    header = layout.header
    first, second = _common_value(table, 0), _common_value(table, 1)
    if header and first == rows - 1 and abs(table.columns[0].values[1] - first) > first / 2:
        return _from_row(table, 1)
    if len(header) == 1 and kind_of(header[0].split(",")[0].strip()) is Cell.MOMENT:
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
