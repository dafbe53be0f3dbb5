"""Tables in text: CSV, TSV and what instruments export."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np

from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import READABLE
from phasetrack.signals.limits import check_channels, check_unpacked
from phasetrack.signals.recording import listed
from phasetrack.signals.tables.body import Body, read_body
from phasetrack.signals.tables.cells import VALUES, Cell, kind_of
from phasetrack.signals.tables.dialect import find_dialect
from phasetrack.signals.tables.header import Header, read_header
from phasetrack.signals.tables.layout import Layout, find_layout
from phasetrack.signals.tables.stated_rate import find_stated_rate
from phasetrack.signals.tables.table import Column, StatedRate, Table
from phasetrack.signals.tables.turns import spread

ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
HEAD_BYTES = 2**16
HEAD_LINES = 1000
HEAD_CHARACTERS = 2**18
LONGEST_LINE = 2**16
FEWEST_SAMPLES_IN_A_ROW = 32
MOST_CHARACTERS_IN_ROWS = 50_000_000


def read_table(path: Path, corrections: Corrections) -> Table:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        # Ends the sample between characters: at a line's end, and on an even byte for the sake of UTF-16.
        rest = file.readline(HEAD_BYTES)
        head += rest[: len(rest) // 2 * 2]
    decoded = charset_normalizer.from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0).best()
    if decoded is None or any(control in str(decoded).rstrip("\0") for control in "\0\1\2\3\4"):
        raise InputError(f"It is not in a format that can be read here; {READABLE}.")
    with path.open(encoding=decoded.encoding, errors="replace") as text:
        return parse_text(text, corrections, partial(check_unpacked, path=path))


def parse_text(text: TextIO, corrections: Corrections, check_size: Callable[[int], None]) -> Table:
    head = _head(text)
    orientation = corrections.orientation or ("rows" if _runs_across(head) else "columns")
    if orientation == "rows":
        text = _transposed(text, corrections)
        head = _head(text)
    layout = find_layout(head, corrections.decimal)
    header = read_header(layout)
    for _ in range(layout.first_line):
        text.readline()
    body = read_body(text, layout, header, check_size)
    columns = _columns(body, header, layout)
    labels = layout.turns.column if layout.turns else None
    wordy = [header.names[c] for c in layout.columns_of(Cell.TEXT) if header.names[c] and c != labels]
    notes = (*body.notes, *([f"Left out as text: {listed(wordy)}."] if wordy else []))
    stated = find_stated_rate(header.statements, decimal_comma=layout.dialect.separator != ",")
    table = Table(columns, stated, notes, orientation=orientation, decimal="comma" if layout.mark == "," else "point")
    return _without_preamble(table, layout.header)


def _columns(body: Body, header: Header, layout: Layout) -> tuple[Column, ...]:
    columns = {}
    for position, values in body.values.items():
        name = header.names[position]
        if position in layout.filled or not np.isnan(values).all() or (name and position < max(layout.filled)):
            stand_in = "unnamed" if str(position) in header.names else str(position)
            unit = body.units.get(position, header.units[position])
            columns[position] = Column(name or stand_in, unit, values, named=bool(name))
    if layout.turns is None:
        return tuple(columns.values())
    label_numbers = columns.pop(layout.turns.column).values
    return spread(columns, layout.turns, label_numbers)


def _head(text: TextIO) -> list[str]:
    """The first lines, leaving the text at its start."""
    lines: list[str] = []
    characters = 0
    while len(lines) < HEAD_LINES and characters < HEAD_CHARACTERS and (line := text.readline(LONGEST_LINE)):
        lines.append(line.rstrip("\n").removeprefix("\ufeff"))
        characters += len(line)
    _rewind(text)
    return lines


def _rewind(text: TextIO) -> None:
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)


def _runs_across(head: list[str]) -> bool:
    """Whether the table is far wider than it is long, so that each row is a channel."""
    lines = [line for line in head if line.strip()]
    if not lines or max(map(len, lines)) < 2 * FEWEST_SAMPLES_IN_A_ROW:
        return False
    longest = max(lines, key=len)
    if len(longest) < LONGEST_LINE and (len(head) == HEAD_LINES or len(longest) < 2 * len(lines)):
        return False
    cells = longest[:LONGEST_LINE].replace(",", " " if not set(longest) & set(";\t") else ".").replace(";", " ").split()
    numbers = sum(kind_of(cell.strip('"')) in VALUES for cell in cells)
    whole_file = sum(map(len, head)) + len(head) < HEAD_CHARACTERS
    return numbers > (max(len(lines), FEWEST_SAMPLES_IN_A_ROW - 1) if whole_file else 2048)


def _transposed(text: TextIO, corrections: Corrections) -> TextIO:
    """The table turned so that its rows become columns. Short lines above it stay above it."""
    content = text.read(MOST_CHARACTERS_IN_ROWS)
    if text.read(1):
        raise InputError(
            f"A table with a row for each channel can be {MOST_CHARACTERS_IN_ROWS // 10**6} MB at most; "
            "save it with a column for each.",
            "orientation",
        )
    lines = [line for line in content.split("\n") if line.strip()]
    check_channels(len(lines))
    dialect = find_dialect([line[:1000] for line in lines] or [""], corrections.decimal)
    rows = [dialect.split(line) for line in lines]
    width = max(map(len, rows))
    titles = [line for line, row in zip(lines, rows, strict=True) if len(row) <= width / 2]
    turned = zip_longest(*(row for row in rows if len(row) > width / 2), fillvalue="")
    return io.StringIO("\n".join([*titles, *("\t".join(cells) or "nan" for cells in turned)]))


def _without_preamble(table: Table, header: tuple[str, ...]) -> Table:
    """Some wearables put the start time in every column of the first row, and the rate in the second."""
    dated = len(header) == 1 and kind_of(header[0].split(",")[0].strip()) is Cell.MOMENT
    skipped = 1 if dated else 2
    if (header and not dated) or not table.columns or len(table.columns[0].values) <= skipped:
        return table
    opening = np.array([column.values[: skipped + 1] for column in table.columns])
    start, fs, first = opening[0, 0], opening[0, -2], opening[:, -1]
    stamped = dated or (1e9 < start < 3e9 and np.all(np.abs(first) < 1e6))
    if not (stamped and fs > 0 and fs % 1 == 0 and np.all(opening[:, :skipped] == opening[0, :skipped])):
        return table
    columns = tuple(replace(column, values=column.values[skipped:]) for column in table.columns)
    return replace(table, columns=columns, stated=StatedRate(float(fs), f"{fs:g}, below the start time"))
