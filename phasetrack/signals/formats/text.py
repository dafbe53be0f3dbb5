"""Tables in text: CSV, TSV and what instruments export."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np

from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections, DecimalMark, separator_name
from phasetrack.signals.formats.detection import READABLE
from phasetrack.signals.limits import check_unpacked
from phasetrack.signals.recording import listed
from phasetrack.signals.tables.body import Body, read_body
from phasetrack.signals.tables.cells import Cell
from phasetrack.signals.tables.head import read_head
from phasetrack.signals.tables.header import Header, read_header
from phasetrack.signals.tables.header_metadata import with_header_metadata
from phasetrack.signals.tables.layout import Layout, find_layout
from phasetrack.signals.tables.long_format import spread
from phasetrack.signals.tables.orientation import runs_across, transposed
from phasetrack.signals.tables.plain import read_plain
from phasetrack.signals.tables.stated_rate import find_stated_rate
from phasetrack.signals.tables.table import Column, Table

ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
HEAD_BYTES = 2**16


def read_table(path: Path, corrections: Corrections) -> Table:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        # Ends the sample between characters: at a line's end, and on an even byte for the sake of UTF-16.
        rest = file.readline(HEAD_BYTES)
        head += rest[: len(rest) // 2 * 2]
    matches = charset_normalizer.from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0)
    # Its own ranking goes by natural language, of which a table has too little.
    decoded = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or len(re.findall(r"[\0-\x08]", str(decoded).rstrip("\0"))) > 1 + len(head) / 200:
        raise InputError(f"It is not in a format that can be read here; {READABLE}.")
    utf8_file = path if decoded.encoding == "utf_8" else None
    with path.open(encoding=decoded.encoding, errors="replace") as text:
        return parse_text(text, corrections, partial(check_unpacked, path=path), utf8_file)


def parse_text(
    text: TextIO, corrections: Corrections, check_size: Callable[[int], None], utf8_file: Path | None = None
) -> Table:
    """`check_size` is told the bytes needed. `utf8_file` holds the same text, if there is such a file."""
    if corrections.skip_rows:
        text = io.StringIO("".join(islice(text, corrections.skip_rows, None)))
        utf8_file = None
    head = read_head(text)
    orientation = corrections.orientation or ("rows" if runs_across(head.lines, head.is_all) else "columns")
    if orientation == "rows":
        text = transposed(text, corrections.decimal)
        head = read_head(text)
    layout = find_layout(head.lines, corrections)
    header = read_header(layout)
    above = [*head.preface, *(text.readline() for _ in range(layout.first_line))]
    plain = read_plain(utf8_file, above, layout) if utf8_file and orientation == "columns" else None
    body = plain or read_body(text, layout, header, check_size)
    columns = _columns(body, header, layout)
    labels = layout.long_format.column if layout.long_format else None
    wordy = [header.names[c] for c in layout.columns_of(Cell.TEXT) if header.names[c] and c != labels]
    notes = (*body.notes, *([f"Left out as text: {listed(wordy)}."] if wordy else []))
    stated = find_stated_rate((*head.preface, *header.statements), decimal_comma=layout.dialect.separator != ",")
    decimal: DecimalMark = "comma" if layout.mark == "," else "point"
    table = Table(columns, stated, notes, orientation=orientation, decimal=decimal, empty_rows=body.empty_rows)
    skipped = (corrections.skip_rows or 0) + max(len(above) - any(header.names), 0)
    table = replace(table, separator=separator_name(layout.dialect.separator), skip_rows=skipped)
    return with_header_metadata(table, layout)


def _columns(body: Body, header: Header, layout: Layout) -> tuple[Column, ...]:
    columns = {}
    for position, values in body.values.items():
        name = header.names[position]
        if (
            position in layout.filled
            or not np.isnan(values).all()
            or (name and layout.filled[0] < position < layout.filled[-1])
        ):
            stand_in = "unnamed" if str(position) in header.names else str(position)
            unit = body.units.get(position, header.units[position])
            columns[position] = Column(name or stand_in, unit, values, named=bool(name))
    if layout.long_format is None:
        return tuple(columns.values())
    label_numbers = columns.pop(layout.long_format.column).values
    return spread(columns, layout.long_format, label_numbers)
