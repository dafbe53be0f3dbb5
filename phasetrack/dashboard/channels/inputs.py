"""The page's controls."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from phasetrack.dashboard.channels.plots import MEASURES
from phasetrack.dashboard.controls import Choice, File, Menu, Number, Picks, Slider, Stored
from phasetrack.dashboard.figures import PALETTE
from phasetrack.settings.links import as_text
from phasetrack.signals.examples import EXAMPLES

LATEST = 1e15


CONTROLS = [
    File("file", "Recording", None),
    Stored("example", "Example", None, Literal[tuple(EXAMPLES)] | None),
    Slider("coupling", "Coupling", 0.8, 0.05, 1, 0.05, help="The PLV built in between Driver and Follower."),
    Slider("snr", "SNR", 6.0, -15, 20, 1, unit="dB"),
    Picks("channels", "Channels", []),
    Number("start", "Start", None, 0, LATEST, placeholder="0"),
    Number("stop", "End", None, 1e-12, LATEST, placeholder="auto"),
    Number("low1", "Band from", None, placeholder="auto"),
    Number("high1", "to", None, placeholder="auto"),
    Choice(
        "method",
        "Phase from",
        "auto",
        {"auto": "Auto", "rbpf": "Particle filter", "hilbert": "Hilbert"},
        help="The filter needs a rhythm to follow. Where there seldom is one, Auto takes Hilbert, as EEG studies do.",
    ),
    Menu("first", "First", None),
    Menu("second", "Second", None),
    Number("window", "Window", None, placeholder="auto", help="For the pair's PLV over time."),
    Choice("compare", "With", "none", {"none": "Nothing", "span": "A span", "recording": "A recording"}),
    File("other", "Second recording", None),
    Number("other_start", "Start of B", None, 0, LATEST, placeholder="auto", help="B is as long as A."),
    Choice("measure", "Matrices show", "plv", MEASURES, help="The imaginary PLV ignores mixing without a lag."),
    Slider("sources", "Sources", 4, 1, len(PALETTE), 1, help="To find by non-negative ICA."),
]


def in_control_keys(query: Mapping[str, str]) -> dict[str, str]:
    """A link may also give the band as `low` and `high`, and the span's end as a `length`."""
    others = {f"{edge}1": query[edge] for edge in ("low", "high") if edge in query}
    if length := query.get("length"):
        others["stop"] = length  # the control reports it if it is no number
        with suppress(ValueError):
            others["stop"] = as_text(float(query.get("start") or 0) + float(length))
    return others | dict(query)
