"""The page's controls."""

from typing import Any

from phasetrack.dashboard.channels.plots import MEASURES
from phasetrack.dashboard.controls import Choice, Menu, Number, Picks, Slider, Stored
from phasetrack.dashboard.figures import PALETTE

LATEST = 1e15


CONTROLS = [
    Stored("file", "Recording", None, dict[str, Any] | None),
    Slider("coupling", "Coupling", 0.8, 0.05, 1, 0.05, help="The PLV built in between Driver and Follower."),
    Slider("snr", "SNR", 6.0, -15, 20, 1, unit="dB"),
    Picks("channels", "Channels", []),
    Number("start", "Start", None, 0, LATEST, placeholder="0"),
    Number("length", "Length", None, 1e-12, LATEST, placeholder="auto"),
    Number("low", "Band from", None, placeholder="auto"),
    Number("high", "to", None, placeholder="auto"),
    Choice(
        "method",
        "Phase from",
        "rbpf",
        {"rbpf": "Particle filter", "hilbert": "Hilbert"},
        help="Hilbert is quicker and noisier, and finds a phase even where there is no rhythm.",
    ),
    Menu("first", "First", None),
    Menu("second", "Second", None),
    Number("window", "Window", None, placeholder="auto", help="For the pair's PLV over time."),
    Choice("compare", "With", "none", {"none": "Nothing", "span": "A span", "recording": "A recording"}),
    Stored("other", "Second recording", None, dict[str, Any] | None),
    Number("other_start", "Start of B", None, 0, LATEST, placeholder="auto", help="B is as long as A."),
    Choice("measure", "Matrices show", "plv", MEASURES, help="The imaginary PLV ignores mixing without a lag."),
    Slider("sources", "Sources", 4, 1, len(PALETTE), 1, help="To find by non-negative ICA."),
]
