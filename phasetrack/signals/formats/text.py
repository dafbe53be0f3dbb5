"""Tables in text: CSV, TSV and what instruments export."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np

from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections, separator_name
from phasetrack.signals.formats.detection import READABLE
from phasetrack.signals.limits import MOST_CHANNELS, check_unpacked
from phasetrack.signals.recording import listed
from phasetrack.signals.tables.body import Body, read_body
from phasetrack.signals.tables.cells import Cell
from phasetrack.signals.tables.header import check_is_table, read_header
from phasetrack.signals.tables.layout import Layout, find_layout
from phasetrack.signals.tables.shapes import at_stated_length, find_orientation, pivoted, transposed, without_preamble
from phasetrack.signals.tables.stated_rate import find_stated_rate
from phasetrack.signals.tables.table import Column, Table

ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
HEAD_CHARACTERS = 5_000_000
NOT_TEXT = f"It is not in a format that can be read here; {READABLE}."
MISSING_CODE = re.compile(
    r"(?i)(?:missing|no[ _]?data|fill)[ _]?(?:values?|data|code|flag)?[\s:=,;]+(-?9{2,}(?:\.\d+)?)"
)


def read_table(path: Path, corrections: Corrections) -> Table:
    with path.open(encoding=_encoding(path), errors="replace") as text:
        return parse_text(text, corrections, partial(check_unpacked, path=path))


def _encoding(path: Path) -> str:
    """The first that decodes the file. A table has too little language to judge by, so the library is shown none."""
    match = charset_normalizer.from_path(path, steps=1, chunk_size=1, threshold=np.inf, cp_isolation=ENCODINGS).best()
    if match is None:
        raise InputError(NOT_TEXT)
    return match.encoding


def parse_text(text: TextIO, corrections: Corrections, check_size: Callable[[int], None]) -> Table:
    """`check_size` is told the bytes needed."""
    head, skipped = _head(text), corrections.skip_rows or 0
    lines = [line for line in head[skipped:][:MOST_CHANNELS] if line.strip()]
    is_all = not text.read(1) and len(head) - skipped <= MOST_CHANNELS
    if (corrections.orientation or find_orientation(lines, is_all, corrections)) == "columns":
        return _in_columns(text, head, corrections, check_size, vouched_for=corrections.skip_rows is not None)
    text, dialect = transposed(_from_line(text, skipped), corrections)
    turned = replace(corrections, orientation="columns", separator=None, skip_rows=None)
    table = _in_columns(text, _head(text), turned, check_size, vouched_for=True)
    notes = (
        table.notes if corrections.orientation or len(lines) == 1 else (*table.notes, "Each row is taken as a channel.")
    )
    return replace(
        table, notes=notes, orientation="rows", separator=separator_name(dialect.separator), skip_rows=skipped
    )


def _in_columns(
    text: TextIO, head: Sequence[str], corrections: Corrections, check_size: Callable[[int], None], vouched_for: bool
) -> Table:
    layout = find_layout(head, corrections)
    header = read_header(layout)
    doubts = () if vouched_for else check_is_table(layout, header, len(head))
    body = read_body(_from_line(text, len(layout.above)), layout, header, check_size)
    labels = layout.long_format.column if layout.long_format else None
    wordy = [header.names[c] for c in layout.columns_of(Cell.TEXT) if header.names[c] and c != labels]
    above = "\n".join(layout.above)
    table = Table(
        _without_codes(_columns(body, layout), above),
        find_stated_rate(header.statements, decimal_comma=layout.dialect.separator != ","),
        (*header.notes, *([f"Left out as text: {listed(wordy)}."] if wordy else [])),
        orientation="columns",
        decimal="comma" if layout.mark == "," else "point",
        separator=separator_name(layout.dialect.separator),
        skip_rows=header.first_line,
        empty_rows=body.empty_rows,
        warnings=(*doubts, *body.warnings),
    )
    if not table.columns:
        return table
    return at_stated_length(without_preamble(table, layout), above, corrections.orientation is not None)


def _head(text: TextIO) -> list[str]:
    """The first lines: enough to reach past the longest header."""
    head = text.read(HEAD_CHARACTERS).removeprefix("\ufeff").rstrip("\0")
    if len(re.findall(r"[\0-\x08]", head[: 2**16])) > 1 + min(len(head), 2**16) / 200:
        raise InputError(NOT_TEXT)
    return head.split("\n")


def _from_line(text: TextIO, number: int) -> TextIO:
    text.seek(0)
    for _ in islice(iter(text.readline, ""), min(number, HEAD_CHARACTERS)):
        pass
    return text


def _columns(body: Body, layout: Layout) -> list[Column]:
    """An empty column is kept only if it has a name and lies among the others."""
    first, last = layout.filled[0], layout.filled[-1]
    kept = {
        position: column
        for position, column in body.columns.items()
        if position in layout.filled or (column.named and first < position < last) or not np.isnan(column.values).all()
    }
    return pivoted(replace(body, columns=kept), layout.long_format) if layout.long_format else list(kept.values())


def _without_codes(columns: Sequence[Column], header: str) -> tuple[Column, ...]:
    """Clears the values that the header declares to be missing."""
    if not (codes := [float(code) for code in MISSING_CODE.findall(header)]):
        return tuple(columns)
    return tuple(replace(c, values=np.where(np.isin(c.values, codes), np.nan, c.values)) for c in columns)
