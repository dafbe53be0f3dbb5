"""Find where the numbers of a text table begin, and what each column holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from phasetrack.errors import InputError
from phasetrack.signals.corrections import SEPARATORS, Corrections, DecimalMark
from phasetrack.signals.limits import check_channels
from phasetrack.signals.tables.cells import MISSING, VALUES, Cell, decimal_mark, kind_of
from phasetrack.signals.tables.dialect import (
    COMMAS,
    NO_TABLE,
    Dialect,
    Pattern,
    find_dialect,
    pattern_of,
    usual_pattern,
)
from phasetrack.signals.tables.long_format import LongFormat, find_long_format

Row = Sequence[str]

STEADY_ROWS = 8
COMMENT = r"(?:#|%|//)"
# A column of numbers with such a name labels its rows, as a column of words does.
SOURCE_NAME = re.compile(r"(?i)(ch|chan|channel|sensor|device|node|station|electrode|axis)[ _]?(id|no|number)?")


@dataclass(frozen=True)
class Layout:
    """`header` holds the lines above the numbers, without blank ones; the numbers start on line `first_line`, from 0.

    `rows` are the first rows of numbers. `kinds` and `marks` give each column's contents and decimal mark.
    `blanks_are_samples` holds for a single column, in which a spreadsheet saves an empty cell as a blank line.
    """

    dialect: Dialect
    header: tuple[str, ...]
    first_line: int
    rows: tuple[Row, ...]
    kinds: Pattern
    marks: tuple[str, ...]
    blanks_are_samples: bool
    skips_empty_rows: bool

    @property
    def mark(self) -> str:
        """The decimal mark of most columns."""
        return Counter(self.marks).most_common(1)[0][0]

    @cached_property
    def filled(self) -> list[int]:
        """The columns that hold values in the first rows."""
        return [c for c in self.columns_of(*VALUES) if any(c < len(row) and row[c] for row in self.rows)]

    @cached_property
    def long_format(self) -> LongFormat | None:
        names = self.dialect.split(self.header[-1]) if self.header else []
        numbered = [column for column in self.filled if column < len(names) and SOURCE_NAME.fullmatch(names[column])]
        values = [column for column in self.filled if column not in numbered] or self.filled
        return find_long_format(
            self.rows, [*self.columns_of(Cell.TEXT), *numbered], values, self.dialect.separator == " "
        )

    def columns_of(self, *kinds: Cell) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind in kinds]


def find_layout(head: Sequence[str], corrections: Corrections) -> Layout:
    """`head` is the first lines of the file."""
    decimal = corrections.decimal
    line_numbers = [number for number, line in enumerate(head) if line.strip()]
    lines = [head[number] for number in line_numbers]
    if not lines:
        raise InputError("It is empty; export or copy it again.")
    if corrections.separator:
        dialect = Dialect(SEPARATORS[corrections.separator])
    else:
        dialect = find_dialect([line for line in lines if line.strip(",;\t ")] or lines, decimal)
    rows = [dialect.split(line) for line in lines]
    if not (pattern := usual_pattern(rows)):
        raise InputError(NO_TABLE)
    check_channels(len(pattern))
    skipped = _rows_before_main_table(rows, line_numbers, pattern)
    first = skipped + _first_data_row(rows[skipped:], pattern)
    data = tuple(row for row in rows[first:] if _is_data(row, pattern))
    if not data:
        raise InputError(NO_TABLE)
    kinds = _column_kinds(data, pattern, rows[first - 1] if first and dialect.separator != " " else ())
    marks = _decimal_marks(data, kinds, dialect, decimal)
    header = tuple(line for line, row in zip(lines[:first], rows, strict=False) if any(row))
    double_spaced = line_numbers[-1] - line_numbers[first] > 1.8 * (len(lines) - 1 - first)
    blanks_are_samples, skips = len(kinds) == 1 and not double_spaced, corrections.empty_rows == "skip"
    layout = Layout(dialect, header, line_numbers[first], data, kinds, marks, blanks_are_samples, skips)
    _check_commas(layout)
    return layout


def _rows_before_main_table(rows: Sequence[Row], line_numbers: Sequence[int], pattern: Pattern) -> int:
    """A header can hold a small table of its own, of gains say. A blank line and new names then start the real one."""
    usual = [pattern_of(row) == pattern for row in rows]
    for position in reversed(range(1, len(rows))):
        after_blank = line_numbers[position] > line_numbers[position - 1] + 1 or not any(rows[position - 1])
        names = after_blank and pattern_of(rows[position]) == (Cell.TEXT,) * max(len(pattern), 2)
        if names and rows[position] not in rows[:position] and sum(usual[position:]) > 2 * sum(usual[:position]):
            return position
    return 0


def _first_data_row(rows: Sequence[Row], pattern: Pattern) -> int:
    """Goes down to the first steady run of the pattern, then up for as long as the rows could be data."""
    usual = "".join("x" if pattern_of(row) == pattern else " " for row in rows)
    longest = max(map(len, usual.split()))
    first = usual.index("x" * min(longest, STEADY_ROWS))
    for above in reversed(range(first)):
        if _is_data(rows[above], pattern):
            first = above
        elif any(rows[above]) and not _interrupts_data(rows, above, pattern):
            break
    below = [row for row in rows[first + 1 : first + STEADY_ROWS] if any(row)]
    if below and _only_looks_like_data(rows[first], below):
        return first + 1
    # A serial log often starts in the middle of a line, whose numbers would land in the wrong columns.
    return first + (len(rows[first]) < len(pattern))


def _interrupts_data(rows: Sequence[Row], position: int, pattern: Pattern) -> bool:
    """Whether a row of words has data just above it, and not a stray number in the header."""
    above = rows[max(position - 2, 0) : position]
    is_remark = len(pattern) == 1 or sum(map(bool, rows[position])) < sum(kind in VALUES for kind in pattern)
    return is_remark and len(above) > (len(pattern) == 1) and all(pattern_of(row) == pattern for row in above)


def _is_data(row: Row, pattern: Pattern) -> bool:
    cells = [(cell, kind) for cell, kind in zip(row, pattern, strict=False) if kind in VALUES and cell]
    fitting = [kind_of(cell) is kind or bool(re.fullmatch(MISSING, cell)) for cell, kind in cells]
    if all(fitting):
        return bool(cells)
    # One spoiled cell, such as "approx 5", does not make a header of a row that starts like data or has digits there.
    spoiled = cells[fitting.index(False)][0]
    return (
        fitting.count(False) == 1 and len(cells) > 1 and (fitting[0] or bool(re.fullmatch(r".*\s-?[\d.,]+", spoiled)))
    )


def _only_looks_like_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row is dashes for no units, pandas's "0,1,2" or ",0,1" for no names, or counts of samples."""
    cells = [cell for cell in row if cell]
    if all(set(cell) == {"-"} for cell in cells):
        return True
    no_corner = not row[0] and bool(below[0][0])
    unlike_below = all(re.search(r"\d[.,]\d", "\t".join(other[no_corner:])) for other in below)
    if cells == [str(number) for number in range(len(cells))]:
        return no_corner or unlike_below
    return no_corner and unlike_below and all(cell.isdecimal() for cell in cells)


def _column_kinds(data: Sequence[Row], pattern: Pattern, names: Row) -> Pattern:
    """A column that starts empty may still hold numbers further down, if it has a name or a place in most rows."""
    usual_width = Counter(map(len, data)).most_common(1)[0][0]
    kinds = []
    for column in range(max(len(pattern), usual_width, len(pattern_of(names)))):
        found = Counter(kind_of(row[column]) for row in data if column < len(row) and row[column])
        beside_the_table = column < len(pattern) and set(pattern[: column + 1]) == {Cell.EMPTY}
        if beside_the_table and not (column < len(names) and names[column] and set(found) <= set(VALUES)):
            kinds.append(Cell.EMPTY)
        else:
            kinds.append(found.most_common(1)[0][0] if found else Cell.NUMBER)
    check_channels(len(kinds))
    return tuple(kinds)


def _decimal_marks(data: Sequence[Row], kinds: Pattern, dialect: Dialect, given: DecimalMark | None) -> tuple[str, ...]:
    if given:
        return ("," if given == "comma" else ".",) * len(kinds)
    columns = [
        [row[column] for row in data if column < len(row) and kind_of(row[column]) is kind]
        if kind in (Cell.NUMBER, Cell.QUANTITY)
        else []
        for column, kind in enumerate(kinds)
    ]
    evident = [decimal_mark(cells) for cells in columns]
    usual = next((mark for mark in evident if mark), None) or _likely_mark(columns, dialect)
    return tuple(mark or usual for mark in evident)


def _likely_mark(columns: Sequence[Sequence[str]], dialect: Dialect) -> str:
    """The mark of a table in which every number with a mark looks like "1,234" or "1.234"."""
    marked = [cells for cells in columns if any(re.search(r"[.,]\d", cell) for cell in cells)]
    if not marked:
        return "."
    example = next(cell for cell in marked[0] if re.search(r"[.,]\d", cell))
    mark = "," if "," in example else "."
    # Decimals fixed at three places would not have whole numbers among them.
    always_marked = not any(re.fullmatch(r"-?[1-9]\d*", cell) for cells in marked for cell in cells)
    if always_marked and (mark == "." or dialect.separator == ";"):
        return mark
    raise InputError(
        f"In {example!r} the mark could separate decimals or thousands; set the decimal mark to comma or point.",
        "decimal",
    )


def _check_commas(layout: Layout) -> None:
    """Refuse "0,5,1,25" under two names: which of its commas are decimal cannot be told."""
    names = pattern_of(COMMAS.split(layout.header[-1])) if layout.header else ()
    cells = [cell for row in layout.rows for cell in row if cell]
    fewer_names = set(names) == {Cell.TEXT} and 1 < len(names) < len(layout.filled) <= 2 * len(names)
    if layout.dialect != COMMAS or not fewer_names or any("." in cell for cell in cells):
        return
    if any(re.fullmatch(r"0\d+|-0", cell) for cell in cells):
        raise InputError("It has decimal commas and commas between its columns; save it with semicolons or tabs.")
