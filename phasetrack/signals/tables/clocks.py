"""Turn dates and times of day into seconds: written out, spread over columns, or packed into one number's digits.

pandas is imported only where it is used, so that an array file without dates opens without it.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.signals.tables.cells import DAY
from phasetrack.signals.tables.table import CLOCK, DATE, Column
from phasetrack.signals.tables.units import SECONDS_IN

if TYPE_CHECKING:
    from pandas import Series, Timestamp

# What a column for each field may be called, and the values that the field can take.
FIELDS = {
    "year": (r"y(ea)?r|yy(yy)?|jahr", 0, 9999),
    "month": (r"mo(n|nth|nat)?|mm", 1, 12),
    "day": (r"da?y|dd|tag", 1, 31),
    "hour": (r"h(ou)?r|hh|stunde", 0, 24),
    "minute": (r"mi?n|minute|mm", 0, 59),
    "second": (r"sec(ond)?|ss|sekunde", 0, 61),
}
TIME_FIELDS = ("hour", "minute", "second")
MINUTES_AND_SECONDS = r"^\W*(?:\d+:\d+[.,]\d|(?:2[5-9]|[3-9]\d|\d{3,}):\d+(?![\d:]))"
HOUR, DAY_LENGTH = SECONDS_IN["h"], SECONDS_IN["day"]


def read_datetimes(cells: "Series[str]", example: str) -> tuple[Floats, str]:
    """Seconds since 1970 and `DATE`, or since midnight and `CLOCK`, for cells like `example`; NaN for the others.

    Times without dates count on past midnight.
    """
    import pandas as pd

    dated = bool(re.search(DAY, example, re.I))
    # Of two fields, "12:30.5" and "45:10" are minutes and seconds, and "12:30" is hours and minutes.
    in_minutes = example.count(":") == 1 and not dated and cells.str.contains(MINUTES_AND_SECONDS).any()
    seconds = np.full(len(cells), np.nan)
    if re.match(r"\d{4}-\d\d", example) or re.fullmatch(r"\d+:\d\d:[\d.,]+", example):
        # Only ISO 8601 has its time zones applied. pandas knows neither its decimal comma nor its 24:00.
        iso = (cells if dated else "1970-01-01 " + cells).str.replace(",", ".")
        seconds = _seconds(pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce"))
    if (others := np.isnan(seconds)).any():
        times = _time_of_day(cells[others], bool(in_minutes))
        seconds[others] = _days(cells[others], example) + np.nan_to_num(times) if dated else times
    if dated:
        return seconds, DATE
    known, period = ~np.isnan(seconds), HOUR if in_minutes else DAY_LENGTH
    seconds[known] += period * np.cumsum(np.diff(seconds[known], prepend=0) < -period / 2)
    return seconds, CLOCK


def _days(cells: "Series[str]", example: str) -> Floats:
    import pandas as pd

    codes, days = pd.factorize(cells.str.extract(f"(?i)({DAY})", expand=False))
    orders = [False] if re.match(r"\d{4}", example) else [True, False] if "." in example[:3] else [False, True]
    readings = [pd.to_datetime(pd.Series(days), format="mixed", dayfirst=o, utc=True, errors="coerce") for o in orders]
    # 01/02/2024 is read day first or month first, whichever keeps the rows closer together in time.
    midnights = min(map(_seconds, readings), key=lambda seconds: np.nansum(np.diff(seconds) ** 2))
    return np.append(midnights, np.nan)[codes]


def _seconds(moments: "Series[Timestamp]") -> Floats:
    return np.asarray((moments.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _time_of_day(cells: "Series[str]", in_minutes: bool) -> Floats:
    import pandas as pd

    clocks = cells.str.extract(r"((?:\d+ days? )?\d+:\d[\d:.,]*)", expand=False)
    clocks = clocks.str.replace(r",|(?<=:\d\d:\d\d):", ".", regex=True)
    short = clocks[clocks.str.count(":") == 1]
    clocks[short.index] = "0:" + short if in_minutes else short + ":00"
    seconds = np.array(pd.to_timedelta(clocks, errors="coerce").dt.total_seconds(), float)
    if cells[:100].str.contains(r"(?i)\d ?[ap]m").any():
        seconds = seconds % (12 * HOUR) + 12 * HOUR * np.asarray(cells.str.contains("pm", case=False))
    return seconds


def with_fields_joined(columns: list[Column]) -> list[Column]:
    """Columns such as year, month and day, or a date and a time of day, as one."""
    for fields, unit, join in ((tuple(FIELDS), DATE, _since_1970), (TIME_FIELDS, CLOCK, _since_midnight)):
        parts: list[Column] = []
        for field in fields:
            if (part := next((c for c in columns if c not in parts and _holds(c, field)), None)) is None:
                break
            parts.append(part)
        if len(parts) > 1:
            values = join(*(np.asarray(part.values, float) for part in parts))
            joined = Column(" ".join(part.name for part in parts), unit, values)
            columns = [joined, *(column for column in columns if column not in parts)]
    days = next((c for c in columns if c.unit == DATE and not np.nansum(c.values % DAY_LENGTH)), None)
    times = next((c for c in columns if c.unit == CLOCK), None)
    if days is None or times is None:
        return columns
    joined = replace(times, unit=DATE, values=days.values + times.values % DAY_LENGTH)
    return [joined if column is times else column for column in columns if column is not days]


def _holds(column: Column, field: str) -> bool:
    return bool(re.fullmatch(f"({FIELDS[field][0]})s?", column.name, re.I)) and _fits(column.values, field)


def _fits(values: Floats, field: str) -> bool:
    _, lowest, highest = FIELDS[field]
    return not np.any((values < lowest) | (values > highest)) and (field == "second" or not np.nansum(values % 1))


def _since_1970(year: Floats, month: Floats, day: Floats | int = 1, *time: Floats) -> Floats:
    import pandas as pd

    year = year + np.select([year < 70, year < 100], [2000, 1900])
    dates = pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce")
    return _seconds(dates) + _since_midnight(*time)


def _since_midnight(*fields: Floats) -> Floats:
    return np.asarray(sum(field * seconds for field, seconds in zip(fields, (HOUR, 60, 1), strict=False)))


def in_years(seconds: Floats) -> Floats:
    """Seconds since 1970 as years, of which each month is a twelfth, so that monthly samples are evenly spaced."""
    import pandas as pd

    dates = pd.to_datetime(np.floor(seconds), unit="s", errors="coerce")
    days = np.asarray(dates.day) - 1 + seconds % DAY_LENGTH / DAY_LENGTH
    return np.asarray(dates.year + (dates.month - 1 + days / np.asarray(dates.days_in_month)) / 12)


def unpacked_dates(numbers: Floats, digits: int) -> Floats | None:
    """Seconds since 1970, if the numbers are such as 20240131 or 202401311530, with this many digits."""
    year = numbers // 10 ** (digits - 4)
    if np.any((year < 1000) | (year > 2999)) or np.nansum(numbers % 1):
        return None
    fields = [year, *(numbers // 10**place % 100 for place in range(digits - 6, -1, -2))]
    return _since_1970(*fields) if all(map(_fits, fields, FIELDS)) else None


def unpacked_times(numbers: Floats) -> Floats | None:
    """Seconds since midnight, if the numbers are such as 153059.5: they skip from 59 to 100, and nowhere else."""
    fields = [numbers // 10_000, numbers // 100 % 100, numbers % 100]
    if not all(map(_fits, fields, TIME_FIELDS)):
        return None
    seconds = _since_midnight(*fields)
    steps, turns = np.diff(seconds), np.diff(fields[1]) != 0
    ordinary = steps[~turns & (steps > 0)]
    if not turns.any() or not len(ordinary):
        return None
    return seconds if np.isclose(np.median(steps[turns]), np.median(ordinary), rtol=0.3, atol=0) else None
