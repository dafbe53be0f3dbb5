"""Read column names and units from the lines above a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from phasetrack.signals.tables.cells import QUANTITY, VALUES, Cell, kind_of
from phasetrack.signals.tables.dialect import COMMAS, Dialect
from phasetrack.signals.tables.layout import COMMENT, Layout, Row
from phasetrack.signals.tables.units import is_unit, split_unit, tidy_unit

NEAREST_LINES = 40
# Some files give a property of every channel on each line, and say which in the line's first cell.
UNITS_KEY = re.compile(r"(y|vertical)?[ _]?units?[ _]?(names?|labels?)?\s*[:=]?", re.I)
NAMES_KEY = re.compile(r"((channel|column|signal)[ _]?(title|name|label)s?|source)\s*[:=]?|(name|label)s?\s*[:=]", re.I)
PROPERTY = re.compile(r"[:=]\s*$|=\s*\S|:\s+\S|^\W*$")


@dataclass(frozen=True)
class Header:
    """A name and a unit for each column, empty where the file gives none, and the header as lines of statements."""

    names: tuple[str, ...]
    units: tuple[str, ...]
    statements: tuple[str, ...]


def read_header(layout: Layout) -> Header:
    rows = [_cells(line, layout) for line in layout.header[-NEAREST_LINES:]]
    names, units = _names_and_units(rows, layout)
    names = names or _names_in_a_list(layout) or _names_beside_values(layout)
    width = len(layout.kinds)
    labels = [split_unit(name) for name in _padded(names, width)]
    for_all = units[1] if units and not units[0] and sum(map(bool, units)) == 1 and len(layout.rows[0]) > 2 else ""
    return Header(
        tuple(name for name, _ in labels),
        tuple(
            unit or tidy_unit(given) or _unit_in_cells(layout, column) or (tidy_unit(for_all) if column else "")
            for column, ((_, unit), given) in enumerate(zip(labels, _padded(units, width), strict=True))
        ),
        _statements(layout, rows),
    )


def _padded(cells: Row, width: int) -> list[str]:
    return [*cells, *[""] * width][:width]


def _cells(line: str, layout: Layout) -> Row:
    """A header line's cells, lined up with the columns."""
    line = re.sub(rf"^\s*{COMMENT}+ *(?=[\w\"'(\[])", "", line)
    width = max(layout.columns_of(*VALUES)) + 1
    cells = layout.dialect.split(line)
    if layout.dialect.separator == " " or len(cells) == 1 < width:
        spaced = Dialect(" ").split(re.sub(r" (?=[(\[])", "\u00a0", line))
        others = (COMMAS.split(line), re.split(r"\s*\t\s*|\s{2,}", line.strip()), spaced, Dialect(" ").split(line))
        usual = len(layout.rows[-1])
        separated = others if layout.dialect.separator == " " else others[:2]
        cells = next((other for other in separated if len(other) == usual), cells)
    cells = [" ".join(cell.split()) for cell in cells]
    # R and pandas can leave out the cell above their row numbers.
    numbered = [row[0] for row in layout.rows[:3]] in (["0", "1", "2"], ["1", "2", "3"])
    return ["", *cells] if numbered and len(cells) == width - 1 and not PROPERTY.search(line) else cells


def _names_and_units(rows: Sequence[Row], layout: Layout) -> tuple[Row, Row]:
    columns = [c for c in layout.columns_of(*VALUES) if any(c < len(row) and row[c] for row in layout.rows)]
    keyed_names, keyed_units = (
        next((["", *row[1:]] for row in reversed(rows) if len(row) > 1 and key.fullmatch(row[0])), [])
        for key in (NAMES_KEY, UNITS_KEY)
    )
    labelling = [row for row in rows if _labels_columns(row, columns)]
    if not labelling or (keyed_names and _is_units_row(labelling[-1], columns)):
        return keyed_names, labelling[-1] if labelling else keyed_units
    if len(labelling) > 1 and _is_units_row(labelling[-1], columns):
        return labelling[-2], labelling[-1]
    last = labelling[-1]
    return (keyed_names if last == keyed_names or kind_of(last[-1]) is Cell.NUMBER else []) or last, keyed_units


def _labels_columns(row: Row, columns: Sequence[int]) -> bool:
    """Whether a row has a label above most columns, and is not a title, a setting or a rule."""
    labels = [row[column] for column in columns if column < len(row) and row[column]]
    if len(row) <= max(columns) or UNITS_KEY.fullmatch(row[0]) or NAMES_KEY.fullmatch(row[0]):
        return False
    if row[0] not in ("", "-", "#", "%") and PROPERTY.search(row[0]) and row[0].count("=") + row[0].count(":") != 0:
        return row[0].startswith("=") and len(row) > 1
    numbers = [label for label in labels if kind_of(label) in (Cell.NUMBER, Cell.MOMENT) and label != "-"]
    numbered = all(label.isdigit() and int(label) <= len(row) + 4 for label in numbers)
    return len(labels) >= len(columns) / 2 and numbered and any(re.search(r"\w", label) for label in labels)


def _is_units_row(row: Row, columns: Sequence[int]) -> bool:
    labels = [row[column] for column in columns if row[column] not in ("", "-")]
    return sum(is_unit(label) or kind_of(label) is Cell.QUANTITY for label in labels) > len(labels) / 2


def _names_in_a_list(layout: Layout) -> Row:
    """Names from a header that lists one for each column in JSON: "column": ["nSeq", "A1"]."""
    width = max(layout.columns_of(*VALUES)) + 1
    for listing in re.findall(r'\[("[^\[\]]*")\]', "\n".join(layout.header)):
        if len(names := re.findall(r'"([^"]*)"', listing)) == width:
            return names
    return ()


def _names_beside_values(layout: Layout) -> Row:
    """Names from a log that prints one before each value: "x: 1.5, y: 2"."""
    if layout.dialect.separator != " ":
        return ()
    before = ["", *layout.rows[-1]]
    return [word if kind_of(word) is Cell.TEXT else "" for word in before]


def _unit_in_cells(layout: Layout, column: int) -> str:
    if layout.kinds[column] is not Cell.QUANTITY:
        return ""
    cell = next(row[column] for row in layout.rows if column < len(row) and kind_of(row[column]) is Cell.QUANTITY)
    return QUANTITY.sub(r"\2", cell)


def _statements(layout: Layout, rows: Sequence[Row]) -> tuple[str, ...]:
    """Each header line, each label with the value below it, and any settings printed beside the numbers."""
    stacked = [
        f"{label}\t{value}"
        for upper, lower in pairwise(rows)
        for label, value in zip(upper, lower, strict=False)
        if kind_of(label) is Cell.TEXT and kind_of(value) in (Cell.NUMBER, Cell.QUANTITY)
        if not any(kind_of(cell) in VALUES for cell in upper)
    ]
    margin = layout.columns_of(*VALUES)[0]
    beside = ["\t".join(row[:margin]) for row in layout.rows[:NEAREST_LINES] if margin > 1]
    return (*layout.header, *stacked, *beside)
