"""Dates and times that are spread over several columns, or packed into the digits of one number."""

import re
from dataclasses import replace

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.signals.tables.table import CLOCK, DATE, Column
from phasetrack.signals.tables.units import SECONDS_IN

# The names of the fields from year to second, and the values that each but the year can take.
FIELD_NAMES = (
    r"y(ea)?r|yy(yy)?|jahr",
    r"mo(n|nth|nat)?|mm",
    r"da?y|dd|tag",
    r"h(ou)?r|hh|stunde",
    r"mi?n|minute|mm",
    r"sec(ond)?|ss|sekunde",
)
FIELD_RANGES = ((0, 9999), (1, 12), (1, 31), (0, 24), (0, 59), (0, 61))
YEAR, HOUR, SECOND = 0, 3, 5
PACKED_YEARS = (1000, 2999)


def with_fields_joined(columns: list[Column]) -> list[Column]:
    """Columns such as year, month and day, or a date and a time of day, as one."""
    for first in (YEAR, HOUR):
        if len(fields := _fields(columns, first)) > 1:
            columns = [_joined(fields, first), *(column for column in columns if column not in fields)]
    return _dates_with_times(columns)


def _fields(columns: list[Column], first: int) -> list[Column]:
    """The column for each field from number `first`, up to the first field that has none."""
    fields: list[Column] = []
    for field in range(first, len(FIELD_NAMES)):
        if (found := next((c for c in columns if c not in fields and _holds(c, field)), None)) is None:
            break
        fields.append(found)
    return fields


def _holds(column: Column, field: int) -> bool:
    if not re.fullmatch(f"({FIELD_NAMES[field]})s?", column.name, re.I):
        return False
    return _within(column.values, FIELD_RANGES[field]) and (field == SECOND or not np.nansum(column.values % 1))


def _within(values: Floats, limits: tuple[int, int]) -> bool:
    return not np.any((values < limits[0]) | (values > limits[1]))


def _joined(fields: list[Column], first: int) -> Column:
    name = " ".join(field.name for field in fields)
    values = [np.asarray(field.values, float) for field in fields]
    return Column(name, DATE, _since_1970(*values)) if first == YEAR else Column(name, CLOCK, _since_midnight(*values))


def _since_1970(year: Floats, month: Floats, day: Floats | int = 1, *time: Floats) -> Floats:
    year = year + np.select([year < 70, year < 100], [2000, 1900])
    months = 12 * (year - 1970) + month - 1
    first_days = np.nan_to_num(months).astype(int).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(np.isnan(months), np.nan, (first_days + day - 1) * SECONDS_IN["day"] + _since_midnight(*time))


def _since_midnight(*fields: Floats) -> Floats:
    return np.asarray(sum(field * seconds for field, seconds in zip(fields, (3600, 60, 1), strict=False)))


def _dates_with_times(columns: list[Column]) -> list[Column]:
    days = next((c for c in columns if c.unit == DATE and not np.nansum(c.values % SECONDS_IN["day"])), None)
    times = next((c for c in columns if c.unit == CLOCK), None)
    if days is None or times is None:
        return columns
    joined = replace(times, unit=DATE, values=days.values + times.values % SECONDS_IN["day"])
    return [joined if column is times else column for column in columns if column is not days]


def unpacked_dates(numbers: Floats, digits: int) -> Floats | None:
    """Seconds since 1970, if the numbers are such as 20240131 or 202401311530, with this many digits."""
    year = numbers // 10 ** (digits - 4)
    if not _within(year, PACKED_YEARS):
        return None
    fields = [year, *(numbers // 10**place % 100 for place in range(digits - 6, -1, -2))]
    valid = not np.nansum(numbers % 1) and all(map(_within, fields, FIELD_RANGES))
    return _since_1970(*fields) if valid else None


def unpacked_times(numbers: Floats) -> Floats | None:
    """Seconds since midnight, if the numbers are such as 153059.5: they skip from 59 to 100, and nowhere else."""
    fields = [numbers // 10_000, numbers // 100 % 100, numbers % 100]
    if not all(map(_within, fields, FIELD_RANGES[HOUR:])):
        return None
    seconds = _since_midnight(*fields)
    steps, turns = np.diff(seconds), np.diff(fields[1]) != 0
    ordinary = steps[~turns & (steps > 0)]
    if not turns.any() or not len(ordinary):
        return None
    return seconds if np.isclose(np.median(steps[turns]), np.median(ordinary), rtol=0.3, atol=0) else None
