"""Turn a column of dates or times of day into seconds."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from phasetrack.arrays import Floats, Integers
from phasetrack.signals.tables.cells import DAY
from phasetrack.signals.tables.table import CLOCK, DATE

CLOCK_FIELDS = r"(?i)(\d+):(\d\d?)(?::(\d\d?))?(?:[.,:](\d+))? ?([ap]m)?"
LONGEST = 40
HOUR, DAY_LENGTH = 3600.0, 86400.0


def read_datetimes(cells: "pd.Series[str]", example: str) -> tuple[Floats, str]:
    """Seconds since 1970 and `DATE`, or since midnight and `CLOCK`, for cells like `example`; NaN for the others."""
    minutes, repeats, seconds = _split_off_seconds(cells, example)
    if re.search(DAY, example, re.I):
        return np.repeat(_dates(minutes, example), repeats) + seconds, DATE
    return np.repeat(_elapsed(minutes), repeats) + seconds, CLOCK


def _split_off_seconds(cells: "pd.Series[str]", example: str) -> "tuple[pd.Series[str], Integers | int, Floats | int]":
    """Each minute once, how many rows share it, and the rows' seconds: parsing each row whole is ten times slower."""
    if re.search(r"(?<![:\d])\d+:\d\d:\d\d(\.\d+)?$", example):
        with suppress(ValueError):
            minutes, _, seconds = np.strings.rpartition(np.asarray(cells, object).astype(f"S{LONGEST}"), b":")
            starts = np.flatnonzero(np.append(True, minutes[1:] != minutes[:-1]))
            whole_minutes = pd.Series(np.strings.add(minutes[starts], b":00").astype(str))
            return whole_minutes, np.diff(starts, append=len(cells)), seconds.astype(float)
    return cells, 1, 0


def _dates(cells: "pd.Series[str]", example: str) -> Floats:
    if re.match(r"\d{4}-\d\d", example):
        seconds = _since_1970(pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce"))
        if np.isnan(seconds).mean() < 0.01:
            return seconds
    return np.asarray(_days(cells, example) + np.nan_to_num(_time_of_day(cells, dated=True)[0]))


def _since_1970(datetimes: "pd.Series[pd.Timestamp]") -> Floats:
    seconds = np.asarray(datetimes.dt.tz_localize(None))
    return np.asarray((seconds - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _days(cells: "pd.Series[str]", example: str) -> Floats:
    """01/02/2024 is read day first or month first, whichever keeps the rows closer together in time."""
    codes, days = pd.factorize(cells.str.extract(f"(?i)({DAY})", expand=False))
    orders = (
        (False,) if re.match(r"\d{4}", example) else (True, False) if re.match(r"\d+\.", example) else (False, True)
    )
    readings = [
        _since_1970(pd.to_datetime(pd.Series(days), format="mixed", dayfirst=dayfirst, utc=True, errors="coerce"))
        for dayfirst in orders
    ]
    best = min(readings, key=lambda seconds: np.nansum(np.diff(seconds) ** 2))
    return np.append(best, np.nan)[codes]


def _time_of_day(cells: "pd.Series[str]", dated: bool) -> tuple[Floats, float]:
    """Seconds, and the period after which they start again from zero."""
    fields = cells.str.extract(CLOCK_FIELDS)
    first, second, third = (fields[field].to_numpy(float, na_value=np.nan) for field in range(3))
    fraction = ("0." + fields[3]).to_numpy(float, na_value=0.0)
    two_fields = np.isnan(third)
    # Without a third field, "12:30.5" and "45:10" are minutes and seconds, and "12:30" is hours and minutes.
    if not dated and two_fields.any() and (fraction[two_fields].any() or (first[two_fields] > 24).any()):
        return np.where(two_fields, 60 * first + second, HOUR * first + 60 * second + third) + fraction, HOUR
    half = fields[4].str.lower()
    hours = np.where(half.isna(), first, first % 12 + 12 * (half == "pm"))
    return HOUR * hours + 60 * second + np.nan_to_num(third) + fraction, DAY_LENGTH


def _elapsed(cells: "pd.Series[str]") -> Floats:
    """Times of day or durations, counting on past midnight."""
    seconds, period = _time_of_day(cells, dated=False)
    seconds += DAY_LENGTH * cells.str.extract(r"^(\d+) day", expand=False).to_numpy(float, na_value=0.0)
    known = ~np.isnan(seconds)
    seconds[known] += period * np.cumsum(np.diff(seconds[known], prepend=0) < -period / 2)
    return seconds
