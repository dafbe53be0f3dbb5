"""Find how the lines of a text table divide into cells, and which mark separates decimals."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from phasetrack.errors import InputError
from phasetrack.signals.corrections import SEPARATORS, Corrections, DecimalMark
from phasetrack.signals.tables.cells import VALUES, Cell, Pattern, Row, decimal_mark, kind_of, pattern_of, unquoted
from phasetrack.signals.tables.units import split_unit

SAMPLED_LINES = 40
FULL_WIDTH = re.compile("[\uff01-\uff5e]+")
NO_TABLE = "No table of numbers was found in it; it needs a row for each sample."
# What programs print around their numbers: "12:00:01.250 -> x: 1.5, y = 2" or "(1.5, 2)".
LABEL = r"\b([^\W\d]\w*) ?[:=]"
LOG_LINE = re.compile(r"->|^\[[^\]]*\d\] [^\t;,]+,|^\s*[(\[]+[^()\[\];,]*,[^()\[\];]*[)\]]+,?\s*$")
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
            text = text.replace("−", "-").replace("\ufeff", "")
            text = FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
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


def usual_pattern(rows: Sequence[Row]) -> Pattern:
    """The commonest pattern that holds a number. Later rows count for more, as the header comes first."""
    votes: Counter[Pattern] = Counter()
    for position, pattern in enumerate(map(pattern_of, rows), 1):
        if _has_number(pattern):
            votes[pattern] += position**2
    return max(votes, key=votes.__getitem__, default=())


def find_dialect(lines: Sequence[str], corrections: Corrections) -> Dialect:
    """`lines` are the file's first, without the blank ones."""
    sample = ([line for line in lines if re.search(r"\d", line)] or lines)[-SAMPLED_LINES:]
    is_log = _share([bool(LOG_LINE.search(line)) for line in sample]) > 0.5
    is_labelled = bool(re.search(LABEL, sample[len(sample) // 2]))
    if given := corrections.separator:
        return LOG if given == "space" and (is_log or is_labelled) else Dialect(SEPARATORS[given])
    if is_log:
        return LOG
    patterns = _patterns_with_numbers(sample)
    for dialect, pattern in patterns.items():
        if dialect.separator != " " and _share([dialect.separator in line for line in sample]) < 0.3:
            continue
        if dialect == COMMAS and _commas_are_decimal(lines, pattern, patterns.get(SPACES, ()), corrections.decimal):
            continue
        if dialect == SPACES and (len(pattern) == 1 or is_labelled):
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
        if at_commas == (Cell.NUMBER, Cell.NUMBER):
            raise InputError(
                f"{lines[-1][:40]!r} could be divided at its space, at its comma or not at all; "
                "set the separator to space, to comma, or to tab for one column.",
                "separator",
            )
        return Cell.TEXT in at_commas or len(at_commas) > 2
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
    titles = COMMAS.split(header[-1]) if header and not re.search(r"^\W|[:=]", header[-1]) else []
    if header and len(COMMAS.split(header[-1])) == 2:
        return False
    # A spreadsheet drops the comma from a whole number, and a name with a unit is no mere greeting or title.
    if len(numbers) - len(pairs) > max(2, len(numbers) / 30) or (len(titles) == 1 and split_unit(titles[0])[1]):
        return True
    wholes, parts = zip(*pairs, strict=True)
    counts_up = list(wholes[:5]) in (list("01234"), list("12345"))
    # Decimals have a fixed number of places or no zero at the end, and sooner or later they start with a zero.
    ragged = len(set(map(len, parts))) > 1 and any(len(part) > 1 and part.endswith("0") for part in parts)
    never_zero = len(pairs) >= 50 and max(map(len, parts)) > 1 and len(set(wholes)) > 2
    if ragged or ((counts_up or never_zero) and len(titles) != 1):
        return False
    raise InputError(
        f"{','.join(pairs[0])!r} could be one number with a decimal comma, or two numbers; "
        "set the decimal mark to comma for one, or to point for two.",
        "decimal",
    )


def decimal_marks(columns: Sequence[Row], names: Row, dialect: Dialect, given: DecimalMark | None) -> list[str]:
    """The mark of each column, from its first numbers. `names` is the row above them."""
    cells, width = [cell for column in columns for cell in column], sum(map(bool, columns))
    fewer_names = set(named := pattern_of(names)) == {Cell.TEXT} and 1 < len(named) < width <= 2 * len(named)
    # Under two names, which commas of "0,5,1,05" are decimal cannot be told.
    split_decimals = any(re.fullmatch(r"0\d+|-0", cell) for cell in cells) and not any("." in cell for cell in cells)
    if dialect == COMMAS and fewer_names and split_decimals:
        raise InputError("It has decimal commas and commas between its columns; save it with semicolons or tabs.")
    if given:
        return ["," if given == "comma" else "."] * len(columns)
    evident = [decimal_mark(column) for column in columns]
    usual = next(filter(None, evident), None) or _likely_mark(columns, dialect)
    return [mark or usual for mark in evident]


def _likely_mark(columns: Sequence[Row], dialect: Dialect) -> str:
    """The mark of a table in which every number with a mark looks like "1,234" or "1.234"."""
    marked = [cell for cells in columns if re.search(r"[.,]\d", " ".join(cells)) for cell in cells]
    example = next((cell for cell in marked if re.search(r"[.,]\d", cell)), "")
    mark = "," if "," in example else "."
    # Decimals fixed at three places would not have whole numbers among them.
    always_marked = not any(re.fullmatch(r"-?[1-9]\d*", cell) for cell in marked)
    if (mark == "." and dialect == COMMAS) or (always_marked and (mark == "." or dialect.separator == ";")):
        return mark
    raise InputError(
        f"In {example!r} the mark could separate decimals or thousands; set the decimal mark to comma or point.",
        "decimal",
    )
