"""Tables in long format, whose rows cycle through the channels with a label on each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.signals.tables.table import Column

FEWEST_CYCLES = 3


@dataclass(frozen=True)
class LongFormat:
    """`column` holds the `labels`, in this order again and again. `shared` are the columns common to a cycle."""

    column: int
    labels: tuple[str, ...]
    shared: frozenset[int]


def find_long_format(
    rows: Sequence[Sequence[str]], texts: Sequence[int], values: Sequence[int], log: bool
) -> LongFormat | None:
    """`texts` are the columns that may hold labels, and `values` those that hold measurements or times."""
    rows = [row for row in rows if len(row) > max((*texts, *values))]
    for column in texts:
        cells = [row[column] for row in rows]
        labels = tuple(dict.fromkeys(cells))
        if not 1 < len(labels) <= len(cells) / FEWEST_CYCLES or cells[len(labels) :] != cells[: -len(labels)]:
            continue
        cycles = [rows[start : start + len(labels)] for start in range(0, len(rows), len(labels))]
        shared = {c for c in values if all(row[c] == cycle[0][c] for cycle in cycles for row in cycle)}
        # Labels that merely cycle beside a running time, or after the numbers, are not channels.
        if shared & set(values[:2]) - {values[-1]} or (column < values[-1] and (log or len(values) == 1)):
            return LongFormat(column, labels, frozenset(shared | {c for c in values if log and c < column}))
    return None


def spread(columns: dict[int, Column], long_format: LongFormat, label_numbers: Floats) -> tuple[Column, ...]:
    """A row for each cycle and a column for each label. `label_numbers` is -1 in rows with no known label."""
    rows = np.flatnonzero(label_numbers >= 0)
    numbers = label_numbers[rows]
    begins = np.diff(numbers, prepend=np.inf) <= 0
    cycle = np.cumsum(begins) - 1
    varying = [column for position, column in columns.items() if position not in long_format.shared]
    result = [
        replace(c, values=c.values[rows[begins]]) for position, c in columns.items() if position in long_format.shared
    ]
    for number, label in enumerate(long_format.labels):
        for column in varying:
            values = np.full(np.count_nonzero(begins), np.nan)
            values[cycle[numbers == number]] = column.values[rows[numbers == number]]
            result.append(Column(label if len(varying) == 1 else f"{label} {column.name}", column.unit, values))
    return tuple(result)
