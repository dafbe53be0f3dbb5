"""Make a table of the named arrays in a MAT, HDF5 or NumPy file."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections, Orientation
from phasetrack.signals.limits import MOST_CHANNELS, check_channels, check_unpacked
from phasetrack.signals.recording import find_name, listed
from phasetrack.signals.tables.stated_rate import find_stated_rate
from phasetrack.signals.tables.table import DATE, Column, StatedRate, Table
from phasetrack.signals.tables.time_axis import TIME_WORD

MOST_VARIABLES = 20_000
LABELS_NAME = re.compile(r"(?i)label|name|chan|elec|column|title")
UNITS_NAME = re.compile(r"(?i)(?<!^x)(?<!^isi_)(?<!time_)units?$")
# Attributes by which netCDF and NWB files mark missing samples, and turn stored integers into the stated unit.
MISSING_CODES, GAINS, OFFSETS = (
    ("_FillValue", "missing_value"),
    ("scale_factor", "conversion"),
    ("add_offset", "offset"),
)


@dataclass(frozen=True)
class Variable:
    """An array that has not been read yet. The parts of a nested name are joined by "/" or "."."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], NDArray[Any]]

    @property
    def dimensions(self) -> tuple[int, ...]:
        return tuple(length for length in self.shape if length != 1)

    @property
    def group(self) -> str:
        return self.name.removesuffix(_leaf(self.name))


@dataclass
class Contents:
    """A file's arrays of numbers, its single numbers, and its strings or lists of them, each by name."""

    arrays: list[Variable] = field(default_factory=list)
    numbers: dict[str, float] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)

    def add(self, variable: Variable) -> None:
        if len(self.arrays) + len(self.numbers) + len(self.texts) >= MOST_VARIABLES:
            raise InputError(f"It holds over {MOST_VARIABLES:,} variables; save the signal in a file of its own.")
        size, kind = math.prod(variable.shape), variable.dtype.kind
        if fields := variable.dtype.names:
            for name in fields:
                self.add(_field(variable, name))
        elif kind in "fiubcM" and size > 1:
            self.arrays.append(variable)
        elif kind in "fiu" and size == 1:
            self.numbers[variable.name] = float(variable.load().item())
        elif kind in "SUO" and 0 < size <= MOST_CHANNELS and variable.dtype.itemsize < 10_000:
            items = variable.load().ravel().tolist()
            self.texts[variable.name] = [
                (item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip() for item in items
            ]

    def add_array(self, name: str, array: NDArray[Any]) -> None:
        self.add(Variable(name, array.shape, array.dtype, lambda: array))


def _field(records: Variable, name: str) -> Variable:
    dtype = records.dtype[name]
    prefix = f"{records.name}." if records.name else ""
    return Variable(prefix + name, records.shape + dtype.shape, dtype.base, lambda: records.load()[name])


def _leaf(name: str) -> str:
    return re.split(r"[/.]", name)[-1]


def table_of(contents: Contents, path: Path, corrections: Corrections) -> Table:
    """The chosen or else the largest array, with its time vector, labels and rate. Vectors of one length join up."""
    signals = [variable for variable in contents.arrays if not _is_time(variable)] or contents.arrays
    main = _choose(signals, corrections.variable)
    times = [variable for variable in contents.arrays if variable not in signals and len(variable.dimensions) == 1]
    times = _nearest([time for time in times if time.dimensions[0] in main.dimensions], main)[:1]
    if len(main.dimensions) == 1:
        alike = [other for other in signals if other.dimensions == main.dimensions and other.group == main.group]
        members, orientation = [main] if corrections.variable else alike, None
    else:
        members, orientation = [main], corrections.orientation or _orientation(main, times)
    length = main.dimensions[-1 if orientation == "rows" else 0]
    members += [time for time in times if time.dimensions == (length,)]
    check_channels(sum(math.prod(member.shape) // length for member in members))
    check_unpacked(sum(math.prod(member.shape) * member.dtype.itemsize for member in members), path)
    return Table(
        tuple(column for member in members for column in _columns(member, orientation, contents)),
        _stated_rate(contents, main),
        tuple(_notes(main, signals)),
        main.name,
        tuple(variable.name for variable in signals) if len(signals) > 1 else (),
        orientation,
    )


def _is_time(variable: Variable) -> bool:
    stem = re.sub(r"_?(axis|vec(tor)?)$|_(s|sec|ms|us)$", "", _leaf(variable.name).lower())
    return len(variable.dimensions) == 1 and (variable.dtype.kind == "M" or bool(TIME_WORD.fullmatch(stem)))


def _choose(signals: Sequence[Variable], wanted: str | None) -> Variable:
    if not signals:
        raise InputError("It holds no array of numbers; save the signal as a plain vector or matrix.")
    names = [variable.name for variable in signals]
    if wanted is None:
        main = max(signals, key=lambda variable: (len(variable.dimensions) <= 2, math.prod(variable.shape)))
    elif (position := find_name(wanted.lstrip("/"), names)) is not None:
        main = signals[position]
    else:
        raise InputError(f"It has no array {wanted!r}; choose from {listed(names)}.", "variable")
    if len(main.dimensions) > 2:
        raise InputError(
            f"{main.name or 'Its array'} has shape {main.shape}; save one trial, as a vector or a matrix.",
            "variable" if wanted else None,
        )
    return main


def _notes(main: Variable, signals: Sequence[Variable]) -> Iterator[str]:
    if main.dtype.kind == "c":
        yield "The samples are complex; their real part is used."
    if stacks := [variable.name for variable in signals if len(variable.dimensions) > 2]:
        yield f"Left out, as a signal is a vector or a matrix: {listed(stacks)}."


def _closeness(name: str, main: Variable) -> int:
    """How deep the group is that holds both names, or -1 if `name` belongs to some other group."""
    group = name.removesuffix(_leaf(name))
    return len(group) if f"{main.name}/".startswith(group) else -1


def _nearest(variables: Sequence[Variable], main: Variable) -> list[Variable]:
    return sorted(variables, key=lambda variable: -_closeness(variable.name, main))


def _orientation(matrix: Variable, times: Sequence[Variable]) -> Orientation:
    rows, columns = matrix.dimensions
    length = times[0].dimensions[0] if times else max(rows, columns)
    return "columns" if rows == length else "rows"


def _columns(variable: Variable, orientation: Orientation | None, contents: Contents) -> Iterator[Column]:
    array, unit = _calibrated(variable, contents.numbers).reshape(variable.dimensions), ""
    if array.dtype.kind == "M":
        array, unit = (array - np.datetime64(0, "s")) / np.timedelta64(1, "s"), DATE
    series = [array] if array.ndim == 1 else array if orientation == "rows" else array.T
    labels = _texts(contents.texts, LABELS_NAME, variable, len(series)) if array.ndim == 2 else [_leaf(variable.name)]
    units = _texts(contents.texts, UNITS_NAME, variable, len(series), shared=True)
    for position, values in enumerate(series):
        label = labels[position]
        yield Column(
            label or str(position), unit or units[position].partition(" since ")[0], values.real, named=bool(label)
        )


def _calibrated(variable: Variable, numbers: Mapping[str, float]) -> NDArray[Any]:
    codes, gains, offsets = (
        [numbers[name] for key in keys if (name := f"{variable.name}/{key}") in numbers]
        for keys in (MISSING_CODES, GAINS, OFFSETS)
    )
    stored = variable.load()
    if not codes and not gains:
        return stored
    return np.where(np.isin(stored, codes), np.nan, stored * float(math.prod(gains)) + sum(offsets))


def _texts(
    texts: Mapping[str, list[str]], key: re.Pattern[str], variable: Variable, count: int, shared: bool = False
) -> list[str]:
    """The nearest list of `count` strings whose name matches. If `shared`, the variable's own single string will do."""
    for name in sorted(texts, key=lambda name: -_closeness(name, variable)):
        own = name.startswith(f"{variable.name}/")
        if not key.search(_leaf(name)) or (_is_time(variable) and not own):
            continue
        if len(texts[name]) == count and (count > 1 or _closeness(name, variable) >= 0):
            return texts[name]
        if shared and len(texts[name]) == 1 and _closeness(name, variable) >= 0:
            return texts[name] * count
    return [""] * count


def _stated_rate(contents: Contents, main: Variable) -> StatedRate | None:
    """The rate that stands nearest to the array, so that each group of a file can have its own."""
    for closeness in sorted({_closeness(name, main) for name in contents.numbers}, reverse=True):
        near = (name for name in contents.numbers if _closeness(name, main) == closeness)
        if stated := find_stated_rate(_statement(name, contents) for name in near):
            return stated
    return None


def _statement(name: str, contents: Contents) -> str:
    """Such as "isi = 5 ms", from the number `isi` and the text `isi_units`."""
    units = contents.texts.get(f"{name}_units") or contents.texts.get(f"{name}_unit") or []
    return " ".join([_leaf(name), "=", repr(contents.numbers[name]).removesuffix(".0"), *units[:1]])
