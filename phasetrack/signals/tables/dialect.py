"""Find how the lines of a text table divide into cells."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from phasetrack.errors import InputError
from phasetrack.signals.corrections import DecimalMark
from phasetrack.signals.tables.cells import VALUES, Cell, kind_of, unquoted

Pattern = tuple[Cell, ...]

SAMPLED_LINES = 40
FULL_WIDTH = re.compile("[\uff01-\uff5e]+")
NO_TABLE = "No table of numbers was found in it; it needs a row for each sample."
# What programs print around their numbers: "12:00:01.250 -> x: 1.5, y = 2" or "(1.5, 2)".
LABEL = r"\b([^\W\d]\w*) ?[:=]"
LOG_LINE = re.compile(r"->|^\s*[(\[]+[^()\[\];,]*,[^()\[\];]*[)\]]+,?\s*$")
LOG_PUNCTUATION = re.compile(rf"->|[,;()\[\]{{}}]|{LABEL}")


@dataclass(frozen=True)
class Dialect:
    """A space as `separator` stands for any run of white space. In a `log`, punctuation counts as white space."""

    separator: str
    log: bool = False

    def plain(self, text: str) -> str:
        # Searching is many times faster than replacing, and whole files pass through here.
        if "\0" in text:
            text = text.replace("\0", "")
        if not text.isascii():
            text = FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text.replace("−", "-"))
        if self.separator != ";" and ";" in text:
            text = re.sub(r"(?m)(?<!;);+$", "", text)
        return LOG_PUNCTUATION.sub(r"\1 ", text) if self.log else text

    def split(self, line: str) -> list[str]:
        line = self.plain(line)
        if self.separator == " ":
            line = line.replace("\t", " ").strip()
        if '"' in line and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        else:
            cells = re.split(" +", line) if self.separator == " " else line.split(self.separator)
        return [unquoted(cell) for cell in cells]


ONE_COLUMN, COMMAS, SPACES, LOG = Dialect("\t"), Dialect(","), Dialect(" "), Dialect(" ", log=True)


def pattern_of(cells: Sequence[str]) -> Pattern:
    kinds = [kind_of(cell) for cell in cells]
    while kinds and kinds[-1] is Cell.EMPTY:
        kinds.pop()
    return tuple(kinds)


def usual_pattern(rows: Sequence[Sequence[str]]) -> Pattern:
    """The commonest pattern that holds a number. Later rows count for more, as the header comes first."""
    votes: Counter[Pattern] = Counter()
    for position, pattern in enumerate(map(pattern_of, rows), 1):
        if _has_number(pattern):
            votes[pattern] += position**2
    return max(votes, key=votes.__getitem__, default=())


def find_dialect(lines: Sequence[str], decimal: DecimalMark | None) -> Dialect:
    """`lines` are the file's first, without the blank ones."""
    sample = lines[-SAMPLED_LINES:]
    if _share([bool(LOG_LINE.search(line)) for line in sample]) > 0.5:
        return LOG
    patterns = _patterns_with_numbers(sample)
    for dialect, pattern in patterns.items():
        if dialect.separator != " " and _share([dialect.separator in line for line in sample]) < 0.3:
            continue
        if dialect == COMMAS and _commas_are_decimal(lines, pattern, patterns.get(SPACES, ()), decimal):
            continue
        if dialect == SPACES and (len(pattern) == 1 or re.search(LABEL, sample[len(sample) // 2])):
            continue
        return ONE_COLUMN if dialect == LOG and ONE_COLUMN in patterns else dialect
    return next(iter(patterns))


def _patterns_with_numbers(sample: Sequence[str]) -> dict[Dialect, Pattern]:
    """The usual pattern under each dialect that finds numbers in about as many lines as any does, likeliest first."""
    rows = {d: [d.split(line) for line in sample] for d in (*map(Dialect, "\t;|"), COMMAS, SPACES, LOG)}
    shares = {dialect: _share([_has_number(pattern_of(row)) for row in rows[dialect]]) for dialect in rows}
    if not (best := max(shares.values())):
        raise InputError(NO_TABLE)
    return {dialect: usual_pattern(rows[dialect]) for dialect in rows if shares[dialect] > 0.6 * best}


def _share(flags: Sequence[bool]) -> float:
    """The share of lines of which something holds, with later lines counting for more."""
    return sum(weight for weight, flag in enumerate(flags, 1) if flag) / sum(range(len(flags) + 1))


def _has_number(pattern: Pattern) -> bool:
    return Cell.NUMBER in pattern or Cell.QUANTITY in pattern


def _commas_are_decimal(
    lines: Sequence[str], at_commas: Pattern, at_spaces: Pattern, given: DecimalMark | None
) -> bool:
    if not at_spaces or not all(kind in VALUES for kind in at_spaces):
        return False
    if len(at_spaces) > 1:
        return Cell.TEXT in at_commas
    if len(at_commas) > 2:
        return False
    return given == "comma" if given else _one_column_of_decimals(lines)


def _one_column_of_decimals(lines: Sequence[str]) -> bool:
    """Whether lines such as "12,5" are one number each, and not two."""
    numbered = [index for index, line in enumerate(lines) if kind_of(line.strip()) is Cell.NUMBER]
    numbers, header = [lines[index].strip() for index in numbered], lines[: min(numbered, default=0)]
    pairs = [number.split(",") for number in numbers if number.count(",") == 1]
    if not pairs or any(re.search(r"\.|^0\d|,[-+ ]", line) for line in lines[len(header) :]):
        return False
    if any(whole == "-0" or re.match(r"0\d|.*[eE]", part) for whole, part in pairs):
        return True
    if header and len(COMMAS.split(header[-1])) == 2:
        return False
    if len(pairs) < len(numbers) - 2 or (header and re.fullmatch(r"[^#%:=]+", header[-1])):
        return True
    # Decimals would sooner or later start with a zero, unless there is only one of them.
    counts_up = [whole for whole, _ in pairs[:5]] in (list("01234"), list("12345"))
    if counts_up or (len(pairs) >= 50 and any(len(part) > 1 for _, part in pairs)):
        return False
    raise InputError(
        f"{','.join(pairs[0])!r} could be one number with a decimal comma, or two numbers; "
        "set the decimal mark to comma for one, or to point for two.",
        "decimal",
    )
