"""Make a recording of a table: set its time columns apart, and put the others on an even grid."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from phasetrack.arrays import Booleans, Floats, Integers
from phasetrack.errors import InputError
from phasetrack.signals.corrections import NO_TIME_COLUMN, Corrections
from phasetrack.signals.recording import Channel, Choices, Recording, find_name, listed, unique_names
from phasetrack.signals.tables.clocks import with_fields_joined
from phasetrack.signals.tables.table import CLOCK, DATE, Column, StatedRate, Table
from phasetrack.signals.tables.time_axis import GIVEN, TimeAxis, counts_samples, tells_time, time_axis
from phasetrack.signals.tables.timing import Timing, timed, untimed

MOST_BLOCKS = 2


def assemble(name: str, table: Table, corrections: Corrections) -> Recording:
    names = unique_names(column.name for column in table.columns)
    columns = [replace(column, name=unique) for column, unique in zip(table.columns, names, strict=True)]
    if not columns or not len(columns[0].values):
        raise InputError("It holds no samples; export it again.")
    if corrections.time_column is None:
        columns = with_fields_joined(columns)
    clocks, counters, signals = _sort_columns(columns, corrections.time_column)
    if table.empty_rows and not (clocks or counters or corrections.empty_rows):
        raise InputError(
            f"It has empty rows among its numbers ({table.empty_rows:,} in all), and no time column to show whether "
            "samples are missing there; set empty rows to missing, or to skip.",
            "empty_rows",
        )
    groups = _timed_groups(columns, clocks, signals)
    timings = [_best_timing(times, counters, members, table.stated, corrections) for times, members in groups]
    channels = [_channel(c, own) for (_, members), (own, _) in zip(groups, timings, strict=True) for c in members]
    timing, time_column = timings[0]
    candidates = tuple(names) if len(names) > 1 else ()
    reading = table.variable, table.variables, table.orientation, table.decimal, table.separator, table.skip_rows
    return Recording(
        name,
        tuple(channels),
        timing.source,
        timing.time_unit,
        timing.start,
        timing.started,
        _gaps(groups[0][1], timing),
        tuple(dict.fromkeys((*table.notes, *(note for own, _ in timings for note in own.notes)))),
        Choices(time_column, candidates, *reading),
        (*table.warnings, *(warning for own, _ in timings for warning in own.warnings)),
    )


def _sort_columns(columns: list[Column], chosen: str | None) -> tuple[list[Column], list[Column], list[Column]]:
    """The columns that tell the time, those that count the samples, and the rest."""
    clocks: list[Column] = []
    counters: list[Column] = []
    signals: list[Column] = []
    for column in columns:
        # A table's own axis comes first, or just after its row numbers.
        first = not clocks and not signals
        may_be_time = len(columns) > 1 or column.name.lower() == "time"
        if may_be_time and tells_time(column, first and column is not columns[-1]):
            clocks.append(column)
        elif len(columns) > 1 and counts_samples(column, column is columns[0]):
            counters.append(column)
        else:
            signals.append(column)
    if chosen == NO_TIME_COLUMN:
        return [], [], [column for column in columns if column.unit not in (DATE, CLOCK)]
    if chosen is not None:
        position = find_name(chosen, names := [column.name for column in columns])
        if position is None:
            raise InputError(f"It has no column {chosen!r}; choose from {listed(names)}.", "time_column")
        clocks, counters, signals = [columns[position]], [], [c for c in signals if c != columns[position]]
    if not signals:
        raise InputError("It holds only times or counts, and no signal; choose another time column.", "time_column")
    return clocks, counters, signals


def _timed_groups(
    columns: list[Column], clocks: list[Column], signals: list[Column]
) -> list[tuple[list[Column], list[Column]]]:
    """Time columns with the signals that they time. In "t, a, b, t, c", each t may have its own rate."""
    if not clocks or clocks[0] is not columns[0]:
        return [(clocks, signals)]
    alike = [clock for clock in clocks if _stem(clock) == _stem(clocks[0])]
    groups: list[tuple[list[Column], list[Column]]] = []
    for column in columns:
        if column in alike:
            groups.append(([column], []))
        elif column in signals:
            groups[-1][1].append(column)
    return groups if len(groups) > 1 and all(members for _, members in groups) else [(clocks, signals)]


def _stem(column: Column) -> tuple[str, str]:
    return re.sub(r"[\W\d_]", "", column.name), column.unit


def _best_timing(
    clocks: list[Column],
    counters: list[Column],
    signals: list[Column],
    stated: StatedRate | None,
    corrections: Corrections,
) -> tuple[Timing, str | None]:
    """The timing from the first column that gives a rate, trying the most finely stamped first, and its name."""
    if not clocks and not counters:
        return untimed(stated), None
    axes = sorted((time_axis(column, corrections.time_unit) for column in clocks), key=_coarseness)
    axes += [_counter_axis(column, corrections.time_unit) for column in counters]
    has_data = _has_data(signals)
    tried = []
    for axis in axes:
        timing = timed(axis, has_data, stated)
        if timing.fs is not None and timing.placement is not None:
            return _with_counted_losses(timing, axes[len(axes) - len(counters) :], has_data), axis.name
        tried.append((timing, axis.name))
    return tried[0]


def _coarseness(axis: TimeAxis) -> tuple[bool, float, bool]:
    repeats = np.mean(axis.stamps[1:1000] == axis.stamps[:999][: len(axis.stamps) - 1]) if len(axis.stamps) > 1 else 1
    return axis.unit is None, round(float(repeats), 1), axis.assumed


def _counter_axis(column: Column, unit: str | None) -> TimeAxis:
    """A counter that starts again at, say, 256 is counted on. A rare restart from elsewhere is a new block."""
    counts = np.array(column.values, float)
    known = np.isfinite(counts)
    period = np.ptp(counts[known]) + 1
    falls = np.diff(counts[known], prepend=-np.inf) < 0
    if np.log2(period).is_integer() or falls.sum() > MOST_BLOCKS:
        counts[known] += period * np.cumsum(falls)
    return TimeAxis(column.name, counts, unit, GIVEN)


def _with_counted_losses(timing: Timing, counters: Sequence[TimeAxis], has_data: Booleans) -> Timing:
    """A packet counter shows losses too short for the stamps of a wireless device to show."""
    if not timing.in_packets or not counters or (timing.placement and timing.placement.gaps):
        return timing
    counted = timed(counters[0], has_data, None)
    if counted.placement is None or counted.placement.size > 1.05 * len(has_data) or counted.notes:
        return timing
    return replace(timing, rows=counted.rows, placement=counted.placement)


def _has_data(signals: list[Column]) -> Booleans:
    has_data = np.zeros(len(signals[0].values), bool)
    for column in signals:
        has_data |= ~np.isnan(column.values)
        if has_data.all():
            break
    return has_data


def _gaps(signals: list[Column], timing: Timing) -> tuple[tuple[int, int], ...]:
    """The stretches in which the time column skips, or the rows are empty."""
    has_data = _has_data(signals)
    if has_data.all():
        return timing.placement.gaps if timing.placement else ()
    missing = np.isnan(_channel(Column("", "", np.where(has_data, 0.0, np.nan)), timing).data)
    edges = np.flatnonzero(np.diff(missing, prepend=False, append=False)).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def _channel(column: Column, timing: Timing) -> Channel:
    if timing.rows is None:
        channel = Channel.of(column.name, column.unit, timing.fs, column.values)
    else:
        load = partial(_picked, column.values, timing.rows)
        channel = Channel(column.name, column.unit, timing.fs, len(timing.rows), load)
    return timing.placement.apply(channel) if timing.placement else channel


def _picked(values: Floats, rows: Integers, start: int, stop: int) -> Floats:
    return values[rows[start:stop]]
