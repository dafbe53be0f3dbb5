"""What a user can say about a file that does not say it itself."""

from dataclasses import dataclass
from typing import Literal, get_args

from phasetrack.arrays import checked_rate
from phasetrack.errors import InputError

Orientation = Literal["columns", "rows"]
DecimalMark = Literal["point", "comma"]
EmptyRows = Literal["missing", "skip"]
TimeUnit = Literal["ns", "us", "ms", "s", "min", "h", "day", "year"]

NO_TIME_COLUMN = "none"


@dataclass(frozen=True)
class Corrections:
    """Overrides for reading one file. None leaves a choice to the reader.

    `fs` is in samples per unit of the recording's time, so in Hz unless the file counts, say, years. `time_column`
    is a column's name, or "none" to take the rows as evenly spaced, and `time_unit` is the unit of its numbers.
    `variable` names an array or a sheet. `orientation` says whether channels lie in columns or in rows.
    `empty_rows` says what an empty row is in a table without times: a missing sample, or nothing.
    """

    fs: float | None = None
    time_column: str | None = None
    time_unit: TimeUnit | None = None
    variable: str | None = None
    orientation: Orientation | None = None
    decimal: DecimalMark | None = None
    empty_rows: EmptyRows | None = None

    def __post_init__(self) -> None:
        if self.fs is not None:
            checked_rate(self.fs)
        kinds = {"time_unit": TimeUnit, "orientation": Orientation, "decimal": DecimalMark, "empty_rows": EmptyRows}
        for setting, kind in kinds.items():
            if (value := getattr(self, setting)) not in (None, *get_args(kind)):
                raise InputError(f"{setting} is {value!r}; choose from {', '.join(get_args(kind))}.", setting)
