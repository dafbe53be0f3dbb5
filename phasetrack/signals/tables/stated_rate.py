"""Find a sampling rate or step among a file's own statements."""

import math
import re
from collections.abc import Iterable, Iterator

from phasetrack.signals.tables.cells import decimal_mark, grouped_by, other_mark
from phasetrack.signals.tables.table import StatedRate
from phasetrack.signals.tables.units import SECONDS_IN, time_unit_of

LONGEST_STATEMENT = 20_000
RATE_KEY = (
    r"samp(?:l(?:e|es|ing)?)?[ _.-]?(?:rate|freq(?:uency)?)|samples[ _]?per[ _]?sec(?:ond|\.)?|sampled at|recorded at"
    r"|(?:scan|data|frame|update|acquisition)[ _]?rate|(?:abtast|mess)(?:rate|frequenz)"
    r"|f_?s(?:amp(?:le)?)?|s_?rate|s_?freq|sr|fps|(?<![a-z][ _])rate"
)
STEP_KEY = (
    r"(?:sampl(?:e|ing)|time|x)[ _.-]?(?:interval|period|step|incr?(?:ement)?|spacing)"
    r"|(?<![a-z][ _])(?:interval|increment)|delta[ _]?[xt]|dt|tinc|tinterval|isi"
)
NUMBER = (
    r"(?P<number>(?:\d{1,3}(?:[, ]\d{3})+|\d+,\d+)(?= ?(?:k?hz|hertz))"
    r"|(?:\d+(?:[.MARK]\d*)?|\.\d+)(?:e[-+]?\d+)?)(?![\d/:-])"
)
KEYED = (
    rf"(?<![a-z])(?:(?P<rate>{RATE_KEY})|{STEP_KEY})"
    r"(?:[ _]?[(\[]?(?:in )?(?P<unit_before>[a-zµμ/]{1,12})[)\]]?)??[\s:=,;|\"']+(?:[a-z]+\d?[_:])?\+?"
    rf"{NUMBER}(?: ?[(\[]?(?P<unit>[a-zµμ/]+)|[,;\t](?P<unit_cell>[kmµμun]?(?:hz|s))\b)?"
)
UNKEYED = rf"(?<![\w.]){NUMBER} ?(?:(?P<unit>[a-zµμ]+)/sample\b|(?P<rate>samples(?:/| per )s(?:ec(?:ond)?)?\b|sps\b))"
PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "m": 1e-3}


def find_stated_rate(statements: Iterable[str], decimal_comma: bool = False) -> StatedRate | None:
    """The rate that the statements agree on. `decimal_comma` says that a comma between digits is no separator."""
    patterns = [re.compile(form.replace("MARK", "," if decimal_comma else ""), re.I) for form in (KEYED, UNKEYED)]
    rates = [rate for statement in statements for rate in _rates_in(statement[:LONGEST_STATEMENT], patterns)]
    if rates and all(math.isclose(rate.fs, rates[0].fs, rel_tol=0.01) for rate in rates):
        return rates[0]
    return None


def _rates_in(statement: str, patterns: Iterable[re.Pattern[str]]) -> Iterator[StatedRate]:
    for pattern in patterns:
        for match in pattern.finditer(statement):
            parts = match.groupdict()
            unit = parts["unit"] or parts.get("unit_cell") or parts.get("unit_before") or ""
            number = _number(match["number"])
            fs = _from_rate(number, unit) if parts["rate"] else _from_step(number, unit)
            if fs and math.isfinite(fs):
                yield StatedRate(float(f"{fs:.12g}"), " ".join(re.sub(r"[\"']", "", match[0]).split()))


def _number(text: str) -> float:
    mark = decimal_mark([text]) or "."
    if re.fullmatch(grouped_by(other_mark(mark)), text):
        text = text.replace(other_mark(mark), "")
    return float(text.replace(",", ".").replace(" ", ""))


def _from_rate(number: float, unit: str) -> float | None:
    known = re.fullmatch(r"([kKMGm]?)(?i:hz|hertz|sa?(?:/s)?|sps|fps|samples(?:/s\w*)?|is|of)?", unit)
    return number * PREFIXES[known[1]] if known else None


def _from_step(number: float, unit: str) -> float | None:
    # A bare "interval: 10" is as likely to be in milliseconds as in seconds.
    time_unit = time_unit_of(unit) if unit else "s" if number < 1 else None
    return 1 / number / SECONDS_IN[time_unit] if time_unit and number else None
