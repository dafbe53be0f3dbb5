"""Text tables with a row, and not a column, for each channel."""

import io
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import TextIO

from phasetrack.errors import InputError
from phasetrack.signals.corrections import DecimalMark
from phasetrack.signals.limits import MOST_CHANNELS, check_channels
from phasetrack.signals.tables.cells import Cell, kind_of
from phasetrack.signals.tables.dialect import find_dialect

FEWEST_SAMPLES = 32
MOST_CHARACTERS = 50_000_000
SAMPLED_CHARACTERS = 1000


def runs_across(head: Sequence[str], whole_file: bool) -> bool:
    """Whether a table with these first lines is wider than it is long."""
    longest = max(head, key=len, default="")
    cells = re.split(r"[;\t]" if re.search(r"[;\t]", longest) else r"[, ]+", longest)
    most_channels = max(len(head), FEWEST_SAMPLES - 1) if whole_file else MOST_CHANNELS
    return sum(kind_of(cell.strip('" ')) is Cell.NUMBER for cell in cells) > most_channels


def transposed(text: TextIO, decimal: DecimalMark | None) -> TextIO:
    """The table turned so that its rows become columns. Short lines, such as titles, stay above it."""
    content = text.read(MOST_CHARACTERS)
    if text.read(1):
        raise InputError(
            f"A table with a row for each channel can be {MOST_CHARACTERS // 10**6} MB at most; "
            "save it with a column for each.",
            "orientation",
        )
    check_channels(content.count("\n"))
    lines = [line.strip("[]") for line in content.split("\n") if line.strip()]
    dialect = find_dialect([line[:SAMPLED_CHARACTERS] for line in lines] or [""], decimal)
    rows = [dialect.split(line) for line in lines]
    width = max(map(len, rows))
    titles = [line for line, row in zip(lines, rows, strict=True) if len(row) <= width / 2]
    turned = zip_longest(*(row for row in rows if len(row) > width / 2), fillvalue="")
    return io.StringIO("\n".join([*titles, *map("\t".join, turned)]))
