"""Read column names and units from the lines above a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from phasetrack.signals.tables.cells import QUANTITY, VALUES, Cell, kind_of
from phasetrack.signals.tables.dialect import COMMAS, SPACES, pattern_of
from phasetrack.signals.tables.head import NEAREST_LINES
from phasetrack.signals.tables.layout import COMMENT, Layout, Row
from phasetrack.signals.tables.units import is_unit, split_unit, tidy_unit

# Some files give a property of every channel on each line, and say which in the line's first cell.
UNITS_KEY = re.compile(r"((y|vertical)?[ _]?units?[ _]?(names?|labels?)?|einheit)\s*[:=]?", re.I)
NAMES_KEY = re.compile(r"((channel|column|signal)[ _]?(title|name|label)s?|source)\s*[:=]?|(name|label)s?\s*[:=]", re.I)
SETTING = re.compile(r"^[^(\[<=]*\w[)\]]? ?(=|:\s|:$)")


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
    return Header(
        tuple(name for name, _ in labels),
        tuple(
            in_name or tidy_unit(in_row) or _unit_in_cells(layout, column)
            for column, ((_, in_name), in_row) in enumerate(zip(labels, _padded(units, width), strict=True))
        ),
        _statements(layout, rows),
    )


def _padded(cells: Row, width: int) -> list[str]:
    return [*cells, *[""] * width][:width]


def _cells(line: str, layout: Layout) -> Row:
    """A header line's cells, lined up with the columns."""
    just_above = line in layout.header[-2:]
    line = re.sub(rf"^\s*{COMMENT}+ *(?=[\w\"'(\[])", "", line)
    width = max(layout.filled) + 1
    cells: Row = layout.dialect.split(line)
    if layout.dialect.separator == " " or (len(cells) == 1 < width and just_above):
        fitting = (other for other in _other_splits(line, layout) if len(other) == len(layout.rows[-1]))
        cells = next(fitting, cells if len(cells) <= len(layout.rows[-1]) else [line])
    elif width == 1 and UNITS_KEY.match(line):
        cells = re.split(r"[,:=\t]", line)
    cells = [" ".join(cell.split()) for cell in cells]
    # R and pandas can leave out the cell above their row numbers.
    numbered = [row[0] for row in layout.rows[:3]] in (["0", "1", "2"], ["1", "2", "3"])
    return ["", *cells] if numbered and len(cells) == width - 1 and not SETTING.search(line) else cells


def _other_splits(line: str, layout: Layout) -> Iterator[Row]:
    """Names are not always separated as the numbers are, and may hold spaces themselves."""
    yield COMMAS.split(line)
    yield [cell.strip('"') for cell in re.split(r"\s*\t\s*|\s{2,}", line.strip())]
    if layout.dialect.separator == " ":
        yield SPACES.split(re.sub(r"(?<=\w) (?=[(\[])", "\u00a0", line))
        yield SPACES.split(line)


def _names_and_units(rows: Sequence[Row], layout: Layout) -> tuple[Row, Row]:
    """From the nearest rows that label the columns, or else from rows that say what they hold."""
    columns = layout.filled
    keyed_names, keyed_units = (_keyed(key, rows, columns) for key in (NAMES_KEY, UNITS_KEY))
    if columns == [0]:
        # Any line of words would do as the name of a single column, so only the last ones count.
        worded = [row for row in rows if row[0].strip("-=_")]
        rows = list(takewhile(lambda row: _labels_columns(row, columns), reversed(worded)))[::-1]
    labelling = [row for row in rows if _labels_columns(row, columns)]
    if not labelling:
        return keyed_names, keyed_units
    measured = [column for column in columns if layout.kinds[column] is not Cell.DATETIME]
    if _is_units_row(labelling[-1], measured) and (keyed_names or len(labelling) > 1):
        return keyed_names or labelling[-2], labelling[-1]
    # Data loggers add a third row, which says how each column was sampled.
    if len(labelling) > 2 and _is_units_row(labelling[-2], measured) and not all(labelling[-1][c] for c in columns):
        return labelling[-3], labelling[-2]
    return labelling[-1], keyed_units


def _keyed(key: re.Pattern[str], rows: Sequence[Row], columns: Sequence[int]) -> Row:
    """The values that follow a key such as "Units", without any "CH1:" before each."""
    row = next((row for row in reversed(rows) if any(row[1:]) and key.fullmatch(row[0])), [""])
    values = [re.sub(r"^\w+:", "", cell) for cell in row[1:]]
    # The key stands above the time column, if there is one.
    return values if not values or len(pattern_of(values)) > max(columns) else ["", *values]


def _labels_columns(row: Row, columns: Sequence[int]) -> bool:
    """Whether a row has a label above most columns, and is not a title, a setting or a rule."""
    if len(row) <= max(columns) or SETTING.search(row[0]) or UNITS_KEY.fullmatch(row[0]) or NAMES_KEY.fullmatch(row[0]):
        return False
    labels = [row[column] for column in columns if row[column]]
    numbers = [label for label in labels if kind_of(label) in (Cell.NUMBER, Cell.DATETIME) and re.search(r"\d", label)]
    # Channels may go by their numbers, but other numbers are the values of a setting.
    numbered = all(label.isdecimal() and int(label) <= len(row) + 4 for label in numbers)
    return len(labels) >= len(columns) / 2 and numbered and any(re.search(r"[\w%]", label) for label in labels)


def _is_units_row(row: Row, columns: Sequence[int]) -> bool:
    labels = [row[column] for column in columns if row[column] not in ("", "-")]
    return sum(is_unit(label) or kind_of(label) is Cell.QUANTITY for label in labels) > len(labels) / 2


def _names_in_a_list(layout: Layout) -> Row:
    """Names from a header that lists one for each column in JSON: "column": ["nSeq", "A1"]."""
    width = max(layout.filled) + 1
    for listing in re.findall(r'\[("[^\[\]]*")\]', "\n".join(layout.header)):
        if len(names := re.findall(r'"([^"]*)"', listing)) == width:
            return names
    return ()


def _names_beside_values(layout: Layout) -> Row:
    """Names from a log that prints one before each value: "x: 1.5, y: 2"."""
    if layout.dialect.separator != " ":
        return ()
    before = ["", *layout.rows[-1]]
    return [word if kind_of(word) is Cell.TEXT and c in layout.filled else "" for c, word in enumerate(before)]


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
    margin = layout.filled[0]
    beside = ["\t".join(row[:margin]) for row in layout.rows[:NEAREST_LINES] if margin > 1]
    return (*layout.header, *stacked, *beside)
