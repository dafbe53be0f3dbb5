"""Parse the rows of a text table, a block at a time so that memory stays near the size of the result."""

import io
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TextIO

import numpy as np
import pandas as pd

from phasetrack.arrays import Booleans, Floats
from phasetrack.errors import InputError
from phasetrack.signals.tables.cells import MISSING, SPACING, Cell, grouped_by, kind_of, other_mark
from phasetrack.signals.tables.clocks import read_datetimes
from phasetrack.signals.tables.header import Header
from phasetrack.signals.tables.layout import COMMENT, Layout
from phasetrack.signals.tables.table import Column

BLOCK_CHARACTERS = 2**22
TOLERATED_SHARE = 0.02
LONGEST_FOOTER = 5
NOTHING = ",;|\t \n"
# A quotation mark that its line leaves open. Group 2 matches if it starts a cell of a few lines, and so may stay.
OPEN_QUOTE = re.compile(r'(?m)^((?:[^"\n]*+"[^"\n]*+")*+[^"\n]*+)(?:("[^"]{1,300}(?<![,;|\t\n])"(?=[,;|\t\n]).*)|")')
ALL_BUT_QUOTES = bytes(set(range(256)) - set(b'"\n'))
EMPTY_ROW = re.compile(r"(?m)^[,;|\t ]*\n")
ROW_OF_SEPARATORS = re.compile(r'(?m)^[" ]*[,;|\t][",;|\t ]*\n')
REMARK = re.compile(
    rf"(?!{MISSING}$){COMMENT}.*|(?i:(?:grand )?(?:totals?|sum|summe|mean|average|median|std|min|max)\W*)"
)


@dataclass(frozen=True)
class Body:
    """The columns by position, and the label of each row if the table is in long format."""

    columns: dict[int, Column]
    labels: "pd.Series[str]"
    empty_rows: int
    warnings: tuple[str, ...]


def read_body(text: TextIO, layout: Layout, header: Header, check_size: Callable[[int], None]) -> Body:
    """Reads from the current position, which is the first row of numbers. `check_size` is told the bytes needed."""
    # These grow in place, where joining the blocks at the end would need the memory twice.
    numbers = {column: bytearray() for column in layout.columns_of(Cell.NUMBER, Cell.QUANTITY)}
    strings: dict[int, list[pd.Series[str]]] = {column: [] for column in layout.read_as_text}
    spoiled: defaultdict[int, list[pd.Series[str]]] = defaultdict(list)
    rows = empty_rows = 0
    footer = cut_line = ""
    while block := layout.dialect.plain(text.read(BLOCK_CHARACTERS) + text.readline()):
        end = _end_of_samples(block, layout)
        if end and _is_cut(last := block[block.rfind("\n", 0, end) + 1 : end], layout):
            block, cut_line, end = block[: end - len(last)], last, end - len(last)
        if end:
            frame, empty = _parse(footer + block[:end], layout)
            frame.index = pd.RangeIndex(rows, rows + len(frame))
            footer, rows, empty_rows = "", rows + len(frame), empty_rows + empty
            check_size(8 * len(layout.kinds) * rows)
            # Two lines run together, or a stray separator, put a row's numbers in the wrong columns.
            beyond = frame[len(layout.kinds)]
            overflows = np.asarray(pd.to_numeric(beyond, errors="coerce").notna())
            spoiled[len(layout.kinds)].append(beyond[overflows])
            for column, stored in numbers.items():
                values, unreadable = _numbers(frame[column], layout.marks[column], header.units[column])
                stored += (
                    np.where(overflows, np.nan, values) if overflows.any() else np.ascontiguousarray(values)
                ).data
                spoiled[column] += unreadable
            for column, pieces in strings.items():
                pieces.append(frame[column])
        footer += block[end:]
    if not rows:
        raise InputError("It holds no samples; export it again.")
    columns = {column: header.column(column, np.frombuffer(stored)) for column, stored in numbers.items()}
    for column in layout.columns_of(Cell.DATETIME):
        columns[column] = header.column(column, *read_datetimes(pd.concat(strings[column]), layout.cells(column)[0]))
    labels = pd.concat(strings[layout.long_format.column]).str.strip("' ") if layout.long_format else pd.Series()
    warnings = [_spoiled_cells(pd.concat(cells), c, rows, header) for c, cells in sorted(spoiled.items()) if cells]
    if cut_line:
        warnings.append("It is cut short in the middle of its last row, which is left out.")
    if len(worded := [line for line in footer.split("\n") if line.strip(NOTHING)]) > LONGEST_FOOTER:
        warnings.append(f"Its last {len(worded):,} lines, from {worded[0][:40]!r}, are left out as text.")
    return Body(dict(sorted(columns.items())), labels, empty_rows, tuple(filter(None, warnings)))


def _end_of_samples(block: str, layout: Layout) -> int:
    """Where the empty rows and the words at the end of a block begin. They are a footer, unless more samples follow."""
    end = len(block.rstrip(NOTHING))
    while end > 0:
        start = block.rfind("\n", 0, end) + 1
        kinds = [kind_of(cell) for cell in layout.dialect.split(block[start:end])[: layout.filled[0] + 1]]
        if block[start:end].strip(NOTHING) and kinds[-1] is not Cell.TEXT:
            return block.find("\n", end) + 1 or len(block)
        end = start - 1
    return 0


def _is_cut(unended: str, layout: Layout) -> bool:
    """Whether a line without a line end has fewer cells than the first rows all have, or fewer decimals."""
    cells, last = layout.dialect.split(unended), layout.filled[-1]
    if not unended or len(cells) <= last:
        return bool(unended) and len(cells) < min(map(len, layout.rows[1:-1]), default=0)
    decimals = [len(re.sub(r"^[^.,]*", "", cell)) for cell in (cells[last], *layout.cells(last)[:-1])]
    is_number = len(cells) == last + 1 and bool(re.search(r"\d", cells[last]))
    return is_number and len(decimals) > 30 and len(set(decimals[1:])) == 1 and 0 < decimals[0] < decimals[1]


def _parse(lines: str, layout: Layout) -> tuple[pd.DataFrame, int]:
    """The rows that are no remarks, with one column more than the table has, and how many of them are empty."""
    empty_row = EMPTY_ROW if layout.blanks_are_samples else ROW_OF_SEPARATORS
    if layout.skips_empty_rows:
        lines = empty_row.sub("", lines)
    elif layout.blanks_are_samples and " \n" in lines:
        # Nothing saves a missing sample as spaces.
        lines = re.sub(r"(?m)^[ \t]* \n", "", lines)
    if '"' in lines and b'"' in lines.encode().translate(None, ALL_BUT_QUOTES).replace(b'""', b""):
        lines = OPEN_QUOTE.sub(r"\1\2", lines + "\n")[:-1]
    separator, width = layout.dialect.separator, len(layout.kinds) + 1
    try:
        # pandas takes the number of columns from the first row, so a full one is put first.
        frame = pd.read_csv(
            io.BytesIO(f"{separator.join('0' * width)}\n{lines}".encode()),
            sep=r"\s+" if separator == " " else separator,
            decimal="." if separator == "," else layout.mark,
            header=None,
            usecols=range(width),
            dtype=dict.fromkeys(layout.read_as_text, str) or None,
            skip_blank_lines=not layout.blanks_are_samples,
            skipinitialspace=True,
            low_memory=False,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        raise InputError("A quotation mark among its numbers is never closed; remove it.") from error
    if frame[0].dtype.kind not in "fiu":
        frame = frame[~_is_remark(frame[0], layout)]
    may_have_empty_rows = frame[layout.filled[0]].hasnans and frame.isna().all(axis=1).any()
    return frame, len(empty_row.findall(lines)) if may_have_empty_rows else 0


def _is_remark(first_cells: "pd.Series[str]", layout: Layout) -> Booleans:
    """Which rows are comments, totals, or the header over again."""
    cells = np.asarray(first_cells, object)
    found = ~np.strings.isdigit(cells.astype("U1"))
    codes, distinct = pd.factorize(cells[found], use_na_sentinel=False)
    words = (cell.strip() if isinstance(cell, str) else "" for cell in distinct)
    found[found] = np.array([bool(REMARK.fullmatch(w)) or layout.repeats_header(w) for w in words], bool)[codes]
    return found


def _numbers(cells: "pd.Series[str]", mark: str, unit: str) -> "tuple[Floats, list[pd.Series[str]]]":
    """A column's values, and the cells that hold none that can be read."""
    if cells.dtype.kind in "fiu":
        return cells.to_numpy(float), []
    text, other = cells.astype("str"), other_mark(mark)
    pointed = text if mark == "." else text.str.translate(str.maketrans(".,", ",."))
    values = np.array(pd.to_numeric(pointed, errors="coerce"), float)
    is_odd = np.isnan(values) & np.asarray(text.notna())
    odd = text[is_odd].str.strip().str.removesuffix(unit).str.strip("' ")
    # What is left may have thousands separators, the other decimal mark, or an unusual sign or exponent.
    plain = odd.mask(odd.str.fullmatch(grouped_by(other)), odd.str.replace(other, ""))
    plain = plain.str.replace(rf"(?<=\d)[{SPACING}](?=\d{{3}}(?!\d))", "", regex=True).str.replace(",", ".")
    plain = plain.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
    values[is_odd] = pd.to_numeric(plain.str.replace(r"(?<=\d)[dD](?=[-+]\d)", "e", regex=True), errors="coerce")
    return values, [text[is_odd][np.isnan(values[is_odd]) & ~odd.str.fullmatch(f"(?:{MISSING})?")]]


def _spoiled_cells(cells: "pd.Series[str]", column: int, rows: int, header: Header) -> str:
    """A few unreadable cells become missing samples, and are reported. Many mean that the table was misunderstood."""
    if cells.empty:
        return ""
    row = cells.index[0] + 1
    if column < len(header.names):
        fault = f"Column {header.names[column] or column} holds {cells.iloc[0][:40]!r}, not a number, in data row {row}"
    else:
        fault = f"Data row {row} has more numbers than the table has columns"
    fault += f", and {len(cells) - 1:,} more rows are like it" if len(cells) > 1 else ""
    if len(cells) > max(3, TOLERATED_SHARE * rows):
        raise InputError(f"{fault}; correct those rows, or leave their cells empty.")
    return f"{fault}; this counts as missing."
