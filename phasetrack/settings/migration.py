"""Links of an earlier format, rewritten in today's.

A link lists only its differences from the opening settings. Format 2 has another opening than format 1, so an older
link gains the values that it left unsaid.
"""

from collections.abc import Mapping

from phasetrack.settings.links import FORMAT_VERSION

# The opening of format 1, wherever it is not today's.
_OPENING_1 = {
    "snr": "3",
    "duration": "8",
    "frequency1": "10",
    "fm1": "sine",
    "fm_depth1": "1",
    "fm_rate1": "0.7",
    "am1": "sine",
    "am_depth1": "0.3",
    "fade_depth1": "0",
    "fade_at1": "0.5",
    "fade_length1": "0.25",
    "seed1": "",
    "low1": "8",
    "high1": "13",
}
# The same for each page that has changed, by its path. Explore's is empty.
_PAGES_1 = {
    "": _OPENING_1 | {"preset": "tone"},
    "compare": _OPENING_1 | {"lowest": "-21", "highest": "15", "draws": "12"},
    "channels": {"method": "rbpf"},
}
# The keys of those pages in format 1, less their numbers.
_KEYS_1 = {
    *("preset", "example", "file", "channel", "start", "stop", "snr", "add_noise", "added_snr", "noise", "noise_seed"),
    *("components", "fs", "duration", "frequency", "fm", "fm_depth", "fm_rate", "amplitude", "am_depth", "am_rate"),
    *("burst_duty", "burst_rate", "reset_rate", "decomposition", "observed", "imfs", "backdrop", "bands", "low"),
    *("high", "method", "particles", "published_particles", "causal", "model", "seed", "focus", "pinned"),
    *("methods", "measure", "limit", "draws", "lowest", "highest", "spacing", "most_particles"),
    *("coupling", "channels", "length", "first", "second", "window", "compare", "other", "other_start", "sources"),
}


def migrated(query: Mapping[str, str], page: str = "") -> dict[str, str]:
    """The query of a link to `page`, with the same meaning in today's format."""
    given = dict(query.items())
    if page not in _PAGES_1 or not _is_format_1(given):
        return given
    unsaid = dict(_PAGES_1[page])
    if given.get("file") or given.get("example"):
        unsaid.pop("preset", None)  # the page names it after the recording
    return unsaid | given | {"v": str(FORMAT_VERSION)}


def _is_format_1(query: Mapping[str, str]) -> bool:
    """Format 1 could leave its version out. An address without any of its settings is just the opening page."""
    return query["v"] == "1" if "v" in query else any(key.rstrip("1234") in _KEYS_1 for key in query)
