"""Decide which columns tell the time, and in what unit."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.signals.recording import is_counter
from phasetrack.signals.tables.clocks import in_years, unpacked_dates, unpacked_times
from phasetrack.signals.tables.spacing import RARE
from phasetrack.signals.tables.table import CLOCK, DATE, Column
from phasetrack.signals.tables.units import SECONDS_IN, UNIT_NAMES, time_unit_of

TIME_WORD = re.compile(
    r"(date|unix|up|run)?time(r|s|stamps?|points?|vec(tor)?|base|axis)?|t|ts|tt|tvec|stamps?|elapsed|epoch|unix|utc|clock"
    r"|date(s|num)?|month|datum|zeit(stempel)?|temps|tiempo|tempo|tijd|tid|czas|время|时间|時間"
)
COUNTER_NAME = re.compile(
    r"(?i)(?<![a-z])(index|idx|sample|n?seq|sequence|count(er)?|frame|packet|row|record|scan|id|nr|no|unnamed)s?(?![a-z])"
    r"|^[inx#]$"
)
# Units of time that cannot be converted, and must not be taken for seconds.
FOREIGN_UNIT = re.compile(r"(?i)(?<![a-z])(ticks|weeks?|months|[km](yr|a)|ps|fs|beats|cycles|frames)(?![a-z])")
GIVEN = "in the unit you gave"
LARGEST_STAMP = 1e20
INSPECTED_ROWS = 20_000
# In seconds. Steps of these fractions of 86,400 mean that a column counts days, whatever its name.
USUAL_LOGGING_STEPS = (0.01, 0.1, 0.2, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 300, 600, 900, 1800, 3600)
UNIX_TIMES = (6e8, 2.3e9)
SUBSECOND_UNITS = ("s", "ms", "us", "ns")


@dataclass(frozen=True)
class TimeAxis:
    """A column's values as time stamps. `unit` is None if it cannot be told; `how` says how it was, for the user."""

    name: str
    stamps: Floats
    unit: str | None
    how: str = ""
    assumed: bool = False
    started: datetime | None = None


def tells_time(column: Column, first: bool) -> bool:
    """Whether a column is named like time and runs like it, or comes first and rises in equal steps."""
    if column.unit in (DATE, CLOCK):
        return True
    known = _known(column.values[:INSPECTED_ROWS])
    steps = np.diff(known)
    if not steps.any():
        return first and _named_as_time(column, first)
    if _named_as_time(column, first):
        rising = np.mean(steps[steps != 0] > 0)
        return not 0.2 <= rising <= 0.8 or (first and column.name != "T" and is_plainly_time(column.name))
    # An export in several blocks starts its time again in each.
    restarts = RARE * len(steps) + 1 if _could_be_time(column) and len(steps) > 10 else 0
    if np.count_nonzero(steps < 0) > restarts or len(steps) < 3 or counts_samples(column, first):
        return False
    if not first:
        return not column.named and any(_is_unix_time(known[0], unit) for unit in SUBSECOND_UNITS)
    usual = np.median(steps)
    return bool(np.mean(np.abs(steps - usual) < usual * (0.1 if column.named else 0.6)) > 0.8)


def _is_unix_time(stamp: float, unit: str) -> bool:
    return unit in SUBSECOND_UNITS and UNIX_TIMES[0] < stamp * SECONDS_IN[unit] < UNIX_TIMES[1]


def counts_samples(column: Column, first: bool) -> bool:
    named_so = first or COUNTER_NAME.search(" ".join(_words(column.name)))
    return bool(named_so) and is_counter(_known(column.values[:INSPECTED_ROWS]))


def _known(values: Floats) -> Floats:
    return np.asarray(values[np.abs(values, dtype=float) < LARGEST_STAMP], float)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def is_plainly_time(name: str) -> bool:
    words = _words(name)
    return bool(words and TIME_WORD.fullmatch(words[0]) and all(map(time_unit_of, words[1:])))


def _named_as_time(column: Column, first: bool) -> bool:
    if column.unit:
        if time_unit_of(column.unit):
            return True
        if not re.search(r"(?i)samples?|ticks?|:|unix|utc", column.unit):
            return False
    words = _words(column.name)
    if len(words) == 1 and len(words[0]) == 1:
        return column.name == "t" or (first and column.name in ("T", "s"))
    telling = (TIME_WORD.fullmatch(word) or time_unit_of(word) for word in words if len(word) > 1)
    return is_plainly_time(column.name) or any(telling)


def _could_be_time(column: Column) -> bool:
    return not column.named or _named_as_time(column, True) or (column.name in "xX" and not column.unit)


def time_axis(column: Column, given_unit: str | None) -> TimeAxis:
    stamps = np.asarray(column.values, float)
    if not -LARGEST_STAMP < stamps.min() <= stamps.max() < LARGEST_STAMP:
        stamps = np.where(np.abs(stamps) < LARGEST_STAMP, stamps, np.nan)
    axis = TimeAxis(column.name, stamps, None)
    known = _known(axis.stamps[:INSPECTED_ROWS])
    steps = np.diff(np.unique(known))
    if column.unit == DATE:
        return _dated(axis)
    if column.unit == CLOCK:
        return replace(axis, unit="s", how="hours, minutes and seconds")
    if given_unit or not steps.any():
        return replace(axis, unit=given_unit, how=GIVEN)
    step = float(np.mean(steps[steps <= 10 * np.median(steps)]))
    if (as_dates := _numbers_as_dates(column, known, step, axis)) is not None:
        return as_dates
    stated = time_unit_of(column.unit) or next(filter(None, map(time_unit_of, reversed(_words(column.name)))), None)
    if not stated and FOREIGN_UNIT.search(f"{column.name} {column.unit}"):
        return axis
    if not stated and unpacked_times(known) is not None and (seconds_of_day := unpacked_times(stamps)) is not None:
        return replace(axis, stamps=seconds_of_day, unit="s", how="hours, minutes and seconds")
    return _with_unit(axis, column, stated, float(known[0]), step)


def _with_unit(axis: TimeAxis, column: Column, stated: str | None, first: float, step: float) -> TimeAxis:
    for unit in [stated] if stated else SUBSECOND_UNITS:
        start, seconds = first * SECONDS_IN[unit], step * SECONDS_IN[unit]
        # A device's own microseconds can be as large as Unix time, but would make steps of an odd number of minutes.
        if _is_unix_time(first, unit) and (seconds < 100 or seconds % 60 < 1):
            return replace(axis, unit=unit, how=f"Unix time in {UNIT_NAMES[unit]}", started=_datetime(start))
    if stated:
        return replace(axis, unit=stated, how=f"in {UNIT_NAMES[stated]}")
    if step < 0.999 and _could_be_time(column):
        return replace(axis, unit="s", how="taken to be in seconds", assumed=True)
    return axis


def _numbers_as_dates(column: Column, known: Floats, step: float, axis: TimeAxis) -> TimeAxis | None:
    """Dates written as 20240131 or 202401311530, or as the day numbers of Excel or MATLAB."""
    named_so = any(word.startswith(("date", "datum")) for word in _words(column.name))
    digits = len(f"{known[0]:.0f}")
    may_be_packed = digits in (12, 14) or (named_so and digits in (6, 8, 10))
    if may_be_packed and (stamps := unpacked_dates(axis.stamps, digits)) is not None:
        return _dated(replace(axis, stamps=stamps))
    seconds = step * SECONDS_IN["day"]
    if not named_so and (column.unit or not np.isclose(seconds, USUAL_LOGGING_STEPS, rtol=1e-3).any()):
        return None
    for lowest, highest, day_of_1970 in ((2e4, 6e4, 25_569), (6e5, 8e5, 719_529)):
        if lowest < known[0] < highest:
            return _dated(replace(axis, stamps=np.round((axis.stamps - day_of_1970) * SECONDS_IN["day"], 3)))
    return None


def _dated(axis: TimeAxis) -> TimeAxis:
    """Dates count in seconds, or in days or years if they are that far apart."""
    known = _known(axis.stamps[:INSPECTED_ROWS])
    if len(known) < 2:
        return axis
    step = np.median(np.abs(np.diff(known)))
    axis = replace(axis, how="dates", started=_datetime(float(np.nanmin(axis.stamps))))
    if step < SECONDS_IN["day"] - SECONDS_IN["h"]:
        return replace(axis, unit="s")
    if step < 28 * SECONDS_IN["day"]:
        return replace(axis, stamps=axis.stamps / SECONDS_IN["day"], unit="day")
    return replace(axis, stamps=in_years(axis.stamps), unit="year")


def _datetime(seconds: float) -> datetime | None:
    try:
        return datetime(1970, 1, 1) + timedelta(seconds=float(seconds))
    except OverflowError:
        return None
