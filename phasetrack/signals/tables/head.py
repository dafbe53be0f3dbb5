"""The first lines of a text table, from which its layout is found."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TextIO

from phasetrack.signals.tables.cells import MISSING, Cell, kind_of

LONGEST_LINE = 2**17
# Enough to get well past an ordinary header, with little to examine however wide the table is.
ENOUGH_LINES_AND_CHARACTERS = ((1000, 0), (100, 40_000), (20, 1_000_000))
LONGEST_HEADER = 50_000
MOST_CHARACTERS = 5_000_000
NEAREST_LINES = 40
STARTS_WITH_VALUE = re.compile(rf"""[\s"'(\[,;|]*([-+.]*\d|{MISSING}"?([\s,;|]|$))""")
SEPARATOR = re.compile(r"[,;|\t]")


@dataclass(frozen=True)
class Head:
    """`lines` follow the `preface`, which is the early part of a long header. `is_all` if no more come after them."""

    preface: list[str]
    lines: list[str]
    is_all: bool


def read_head(text: TextIO) -> Head:
    """Leaves the text at the first of the head's `lines`."""
    preface_length = _preface_length(text)
    source = _from_start(text)
    preface, lines, characters = list(islice(source, preface_length)), [], 0
    for line in source:
        lines.append(line)
        characters += len(line)
        if any(len(lines) >= count and characters >= size for count, size in ENOUGH_LINES_AND_CHARACTERS):
            break
    is_all = next(source, None) is None
    list(islice(_from_start(text), preface_length))
    return Head(preface, lines, is_all)


def _preface_length(text: TextIO) -> int:
    """Many lines that start with words are a header, whatever numbers they hold, if lines of numbers follow them."""
    last_worded, worded, run, characters = 0, "", 0, 0
    for number, line in enumerate(islice(_from_start(text), LONGEST_HEADER)):
        if STARTS_WITH_VALUE.match(line):
            run += 1
        elif line.strip(',;|" \t'):
            last_worded, worded, run = number, line, 0
        if run == NEAREST_LINES:
            is_long = last_worded > 10 * NEAREST_LINES and not _alike_but_for_a_label(worded, line)
            return last_worded - NEAREST_LINES if is_long else 0
        if (characters := characters + len(line)) > MOST_CHARACTERS:
            break
    return 0


def _alike_but_for_a_label(worded: str, numbered: str) -> bool:
    """Whether both are rows of data, such as "rest,0.5,3" and "2-back,0.6,4"."""
    first, second = ([kind_of(cell.strip('" ')) for cell in SEPARATOR.split(line)[1:]] for line in (worded, numbered))
    return Cell.NUMBER in first and first == second


def _from_start(text: TextIO) -> Iterator[str]:
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)
    return (line.rstrip("\n") for line in iter(partial(text.readline, LONGEST_LINE), ""))
