"""How settings are written in a link."""

import json
from collections.abc import Mapping
from urllib.parse import urlencode

from phasetrack.errors import InputError

# Carried by links and settings files, so that a later release can still read them. Formats 1 and 2 differ only
# in what a link leaves unsaid; see `migration`.
FORMAT_VERSION = 2


def as_text(value: object) -> str:
    """Nothing for None, commas between the items of a list, and JSON where those will not do.

    `assets/links.js` does the same in the browser.
    """
    if isinstance(value, dict) or (isinstance(value, list | tuple) and any("," in str(item) for item in value)):
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, list | tuple):
        return ",".join(map(as_text, value))
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def from_text(text: str, default: object) -> object:
    """Undo `as_text`, given the setting's default. Numbers stay text, for pydantic to convert."""
    if isinstance(default, list | tuple) and not text.startswith('["'):
        return text.split(",") if text else []
    return parsed_json(text) if text.startswith(('{"', '["')) else text or None


def parsed_json(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"These settings are damaged or incomplete ({error}); use the original.") from error


def query_string(values: Mapping[str, object], defaults: Mapping[str, object]) -> str:
    """The part of a link after "?": the format's version, then the values that differ from their defaults."""
    changed = {key: text for key, value in values.items() if (text := as_text(value)) != as_text(defaults.get(key))}
    return urlencode({"v": FORMAT_VERSION, **changed}, safe=",:")


def check_version(version: object) -> None:
    if str(version) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise InputError(f"These settings are in format {version!s:.20}; the latest known is {FORMAT_VERSION}.")
