"""Columns of numbers as a file holds them, before it is known which is time."""

from dataclasses import dataclass

from phasetrack.arrays import Floats
from phasetrack.signals.corrections import DecimalMark, Orientation, Separator

# The units of columns that were read from text as seconds since 1970, and since midnight.
DATE = "date"
CLOCK = "time of day"


@dataclass(frozen=True, eq=False)
class Column:
    """`named` is False where the file gives no name, and `name` is only a position."""

    name: str
    unit: str
    values: Floats
    named: bool = True


@dataclass(frozen=True)
class StatedRate:
    """A rate in Hz, and the words of the file that give it."""

    fs: float
    words: str


@dataclass(frozen=True)
class Table:
    """Columns of equal length. `variable` is the array or sheet that they came from, out of `variables`.

    `empty_rows` counts the rows of a text table that hold nothing, and stand in the columns as missing samples.
    The other fields become those of `Recording` and `Choices`.
    """

    columns: tuple[Column, ...]
    stated: StatedRate | None = None
    notes: tuple[str, ...] = ()
    variable: str | None = None
    variables: tuple[str, ...] = ()
    orientation: Orientation | None = None
    decimal: DecimalMark | None = None
    empty_rows: int = 0
    separator: Separator | None = None
    skip_rows: int | None = None
    warnings: tuple[str, ...] = ()
