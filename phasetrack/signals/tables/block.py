"""Parse some rows of a text table with pandas. Only the columns that it cannot read take the slow, careful way."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from phasetrack.arrays import Booleans, Floats
from phasetrack.errors import InputError
from phasetrack.signals.tables.cells import MISSING, SPACING, Cell, grouped_by, kind_of, other_mark
from phasetrack.signals.tables.header import Header
from phasetrack.signals.tables.layout import COMMENT, Layout

UNCLOSED_QUOTE = re.compile(r'^((?:[^"\n]*+"[^"\n]*+")*+[^"\n]*+)"', re.MULTILINE)
EMPTY_ROW = re.compile(r"^[,;|\t ]*\n", re.MULTILINE)
ROW_OF_SEPARATORS = re.compile(r"""^[" ]*[,;|\t][",;|\t ]*\n""", re.MULTILINE)
SUMMARY = r"(?i:(?:grand )?(?:totals?|sum|summe|mean|average|median|std|min|max)\W*)"


@dataclass
class Block:
    """Some rows, by column. `unreadable` holds the text of each spoiled cell by row; `empty_rows` is a count.

    Rows with more numbers than the table has columns are listed as unreadable in the column after the last.
    """

    rows: int
    empty_rows: int
    datetimes: "dict[int, pd.Series[str]]"
    numbers: dict[int, Floats] = field(default_factory=dict)
    unreadable: dict[int, dict[int, str]] = field(default_factory=dict)


def read_block(lines: str, layout: Layout, header: Header) -> Block:
    empty_row = EMPTY_ROW if layout.blanks_are_samples else ROW_OF_SEPARATORS
    if layout.skips_empty_rows:
        lines = empty_row.sub("", lines)
    elif layout.blanks_are_samples and " \n" in lines:
        # Nothing saves a missing sample as spaces.
        lines = re.sub(r"(?m)^[ \t]* \n", "", lines)
    frame = _parse(layout.dialect.plain(lines), layout)
    if not _is_numeric(frame[0]):
        frame = frame[~_is_remark(frame[0], layout)]
    may_have_empty_rows = frame[layout.filled[0]].hasnans and frame.isna().all(axis=1).any()
    empty_rows = len(empty_row.findall(lines)) if may_have_empty_rows else 0
    block = Block(len(frame), empty_rows, {column: frame[column] for column in layout.columns_of(Cell.DATETIME)})
    for column in layout.columns_of(Cell.NUMBER, Cell.QUANTITY):
        cells = frame[column]
        if _is_numeric(cells):
            block.numbers[column] = cells.to_numpy(float)
        else:
            block.numbers[column], spoiled = _numbers(cells, layout.marks[column], header.units[column])
            rows = np.flatnonzero(spoiled).tolist()
            block.unreadable[column] = dict(zip(rows, map(str, cells[spoiled]), strict=True))
    if (beyond := len(layout.kinds)) in frame:
        # Two lines run together, or a stray separator, put a row's numbers in the wrong columns.
        overflows = np.asarray(pd.to_numeric(frame[beyond], errors="coerce").notna())
        block.numbers = {column: np.where(overflows, np.nan, values) for column, values in block.numbers.items()}
        block.unreadable[beyond] = dict.fromkeys(np.flatnonzero(overflows).tolist(), "")
    if long_format := layout.long_format:
        labels = pd.Index(frame[long_format.column].astype("str").str.strip("' "))
        block.numbers[long_format.column] = pd.Index(long_format.labels).get_indexer(labels).astype(float)
    return block


def _parse(lines: str, layout: Layout) -> pd.DataFrame:
    """The table's columns, and one more if any row is longer than that."""
    if '"' in lines and lines.count('"') % 2:
        # Left in, it would swallow the lines after it.
        lines = UNCLOSED_QUOTE.sub(r"\1", lines)
    with suppress(pd.errors.ParserError):
        return _read_csv(lines, layout, len(layout.kinds), cut_long_rows=False)
    try:
        return _read_csv(UNCLOSED_QUOTE.sub(r"\1", lines), layout, len(layout.kinds) + 1, cut_long_rows=True)
    except pd.errors.ParserError as error:
        raise InputError("A quotation mark among its numbers is never closed; remove it.") from error


def _read_csv(lines: str, layout: Layout, width: int, cut_long_rows: bool) -> pd.DataFrame:
    separator = layout.dialect.separator
    as_text = [*layout.columns_of(Cell.DATETIME), *([layout.long_format.column] if layout.long_format else [])]
    # pandas takes the number of columns from the first row, so a full one is put first.
    first_row = separator.join("0" * width)
    frame = pd.read_csv(
        io.BytesIO(f"{first_row}\n{lines}".encode()),
        sep=r"\s+" if separator == " " else separator,
        decimal="." if separator == "," else layout.mark,
        header=None,
        usecols=range(width) if cut_long_rows else None,
        dtype=dict.fromkeys(as_text, str) or None,
        skip_blank_lines=not layout.blanks_are_samples,
        skipinitialspace=True,
        low_memory=False,
    )
    return frame.iloc[1:]


def _is_numeric(cells: "pd.Series[str]") -> bool:
    return cells.dtype.kind in "fiu"


def _is_remark(first_cells: "pd.Series[str]", layout: Layout) -> Booleans:
    """Which rows are comments, totals, or the header over again."""
    repeats = {layout.dialect.split(line)[0] for line in layout.header} - {row[0] for row in layout.rows[:3]}
    words = [re.escape(cell) for cell in repeats if kind_of(cell) is Cell.TEXT]
    remark = re.compile("|".join([rf"(?!{MISSING}$){COMMENT}.*", SUMMARY, *words]))
    cells = np.asarray(first_cells, object)
    found = ~np.strings.isdigit(cells.astype("U1"))
    codes, distinct = pd.factorize(cells[found], use_na_sentinel=False)
    found[found] = np.array([bool(remark.fullmatch(str(cell).strip())) for cell in distinct], bool)[codes]
    return found


def _numbers(cells: "pd.Series[str]", mark: str, unit: str) -> tuple[Floats, Booleans]:
    """The values of a column that pandas left as text, and which of its cells hold none that can be read."""
    text = cells.astype("str")
    values = np.array(pd.to_numeric(text if mark == "." else _swap_marks(text), errors="coerce"), float)
    spoiled = np.isnan(values) & np.asarray(text.notna())
    if spoiled.any():
        odd = text[spoiled].str.strip().str.removesuffix(unit).str.strip("' ")
        values[spoiled] = pd.to_numeric(_respelled(odd, mark), errors="coerce")
        spoiled[spoiled] = np.isnan(values[spoiled]) & ~np.asarray(odd.str.fullmatch(f"(?:{MISSING})?"))
    return values, spoiled


def _swap_marks(text: "pd.Series[str]") -> "pd.Series[str]":
    return text.str.translate(str.maketrans(".,", ",."))


def _respelled(text: "pd.Series[str]", mark: str) -> "pd.Series[str]":
    """Numbers with thousands separators, the other decimal mark, or an unusual sign or exponent, spelled plainly."""
    other = other_mark(mark)
    text = text.mask(text.str.fullmatch(grouped_by(other)), text.str.replace(other, ""))
    text = text.str.replace(rf"(?<=\d)[{SPACING}](?=\d{{3}}(?!\d))", "", regex=True).str.replace(",", ".")
    text = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
    return text.str.replace(r"(?<=\d)[dD](?=[-+]\d)", "e", regex=True)
