"""Tables whose rows take turns between channels, with a label on each. Read straight down, they would mix them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.signals.tables.table import Column

FEWEST_TURNS = 3


@dataclass(frozen=True)
class Turns:
    """`column` holds the `labels`, in this order again and again. `shared` are the columns common to a turn."""

    column: int
    labels: tuple[str, ...]
    shared: frozenset[int]


def find_turns(rows: Sequence[Sequence[str]], texts: Sequence[int], values: Sequence[int], log: bool) -> Turns | None:
    """`texts` are the columns that may hold labels, and `values` those that hold measurements or times."""
    rows = [row for row in rows if len(row) > max((*texts, *values))]
    for column in texts:
        cells = [row[column] for row in rows]
        labels = tuple(dict.fromkeys(cells))
        if not 1 < len(labels) <= len(cells) / FEWEST_TURNS or cells[len(labels) :] != cells[: -len(labels)]:
            continue
        turns = [rows[start : start + len(labels)] for start in range(0, len(rows), len(labels))]
        shared = {c for c in values if all(row[c] == turn[0][c] for turn in turns for row in turn)}
        # Labels that merely cycle beside a running time, or after the numbers, are not channels.
        if shared & set(values[:2]) - {values[-1]} or (column < values[-1] and (log or len(values) == 1)):
            return Turns(column, labels, frozenset(shared | {c for c in values if log and c < column}))
    return None


def spread(columns: dict[int, Column], turns: Turns, label_numbers: Floats) -> tuple[Column, ...]:
    """A row for each turn and a column for each label. `label_numbers` is -1 in rows with no known label."""
    rows = np.flatnonzero(label_numbers >= 0)
    numbers = label_numbers[rows]
    begins = np.diff(numbers, prepend=np.inf) <= 0
    turn = np.cumsum(begins) - 1
    varying = [column for position, column in columns.items() if position not in turns.shared]
    result = [replace(c, values=c.values[rows[begins]]) for position, c in columns.items() if position in turns.shared]
    for number, label in enumerate(turns.labels):
        for column in varying:
            values = np.full(np.count_nonzero(begins), np.nan)
            values[turn[numbers == number]] = column.values[rows[numbers == number]]
            result.append(Column(label if len(varying) == 1 else f"{label} {column.name}", column.unit, values))
    return tuple(result)
