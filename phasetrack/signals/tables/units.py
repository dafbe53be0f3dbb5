"""Recognise units in column names and header rows."""

import re

# Each unit of time: its length in seconds, its name, and how files spell it.
TIME_UNITS = {
    "ns": (1e-9, "nanoseconds", r"ns|nsecs?|nanos(econds?)?"),
    "us": (1e-6, "microseconds", r"[uµμ]s(ecs?)?|micros(econds?)?"),
    "ms": (1e-3, "milliseconds", r"ms|msecs?|milli(s|secs?|seconds?)"),
    "s": (1.0, "seconds", r"s|secs?|seconde?s?|sekunden?|segundos?"),
    "min": (60.0, "minutes", r"mins?|minute[sn]?"),
    "h": (3600.0, "hours", r"h|hrs?|hours?|stunden?"),
    "day": (86400.0, "days", r"d|days?|tage?|jours?|m?jd"),
    "year": (31556952.0, "years", r"yrs?|years?|jahre?|années?|años?"),
}
SECONDS_IN = {unit: seconds for unit, (seconds, _, _) in TIME_UNITS.items()}
UNIT_NAMES = {unit: name for unit, (_, name, _) in TIME_UNITS.items()}
TIME_UNIT_WORDS = {unit: words for unit, (_, _, words) in TIME_UNITS.items()}

SYMBOLS = r"[pnuµμmckMG]?(V|A|W|Hz|Pa|N|Nm|T|S|g|G|m|s|l|L|Ω|bar|rad|mol)|°[CF]?|%|K|C|dB\w*|mmHg|cmH2O|a\.?u\.?"
WORDS = (
    r"(micro|milli)?(volt|ampere|amp|watt|newton|pascal|ohm|siemens|met(er|re)|deg(ree)?|radian|count|strain)s?"
    r"|sequence|samples?|rpm|bpm|ppmv?|psi|lu?x|dps|adu|lsb|(raw )?units?|(h+:)?mm:ss.*"
)
SIMPLE_UNIT = rf"({SYMBOLS}|(?i:{WORDS}|{'|'.join(TIME_UNIT_WORDS.values())}))(\^?-?\d|[²³])?"
UNIT = re.compile(rf"{SIMPLE_UNIT}(\s?[/*·]\s?({SIMPLE_UNIT}|\({SIMPLE_UNIT}\)))*")


def time_unit_of(word: str) -> str | None:
    """The key of `SECONDS_IN` that a word spells."""
    return next((unit for unit, words in TIME_UNIT_WORDS.items() if re.fullmatch(words, word, re.I)), None)


def is_unit(text: str) -> bool:
    return bool(UNIT.fullmatch(text) or re.fullmatch(r"\(.*\)|\[.*\]", text))


def tidy_unit(text: str) -> str:
    unit = re.sub(r"^[(\[](.*)[)\]]$", r"\1", text).strip()
    return "" if unit == "-" else re.sub(r"^volts?$", "V", unit, flags=re.I)


def split_unit(label: str) -> tuple[str, str]:
    """("Voltage", "mV") for "Voltage (mV)", "Voltage [mV]" or "Voltage in mV". Other remarks stay in the name."""
    if bracketed := re.fullmatch(r"(.+?) ?([(\[])([^()\[\]]+)[)\]]", label):
        name, bracket, unit = bracketed.groups()
        if UNIT.fullmatch(unit) or (bracket == "[" and not unit.isdigit()):
            return name, tidy_unit(unit)
    if (worded := re.fullmatch(r"(.+?)(?:, | / | in )(.+)", label)) and UNIT.fullmatch(worded[2]):
        return worded[1], tidy_unit(worded[2])
    return label, ""
