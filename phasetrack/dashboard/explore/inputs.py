"""The page's controls. Those that are settings have the keys of `settings_links.to_flat`."""

from typing import Annotated, Any

from pydantic import Field

from phasetrack.dashboard.controls import Choice, Control, Menu, Number, Slider, Stored
from phasetrack.dashboard.explore.presets import OPENING_PRESET, OWN, PRESETS
from phasetrack.modes.decomposition import METHODS as DECOMPOSITIONS
from phasetrack.settings import MOST_BANDS
from phasetrack.settings_links import OPENING, PARTICLE_KEYS, to_flat
from phasetrack.signals.synthesis import FM_SHAPES, MOST_COMPONENTS, NOISES
from phasetrack.tracking.methods import METHODS
from phasetrack.tracking.options import FEWEST_PARTICLES, MODELS, MOST_PARTICLES

COMPONENTS = range(1, MOST_COMPONENTS + 1)
BANDS = range(1, MOST_BANDS + 1)
OPENING_VALUES = to_flat(OPENING)


def _setting(kind: type[Control], key: str, label: str, *arguments: Any, **options: Any) -> Control:
    return kind(key, label, OPENING_VALUES[key], *arguments, **options)


def _component(n: int) -> list[Control]:
    return [
        _setting(Number, f"frequency{n}", "Carrier", unit="Hz"),
        _setting(Number, f"fm_depth{n}", "FM depth", unit="± Hz"),
        _setting(Choice, f"fm{n}", "FM shape", FM_SHAPES, menu=True),
        _setting(Slider, f"fm_rate{n}", "FM rate", 0.05, 10, 0.05, unit="Hz", help="How fast the frequency moves."),
        _setting(Slider, f"amplitude{n}", "Amplitude", 0, 5, 0.05, help="Zero turns the component off."),
        _setting(Slider, f"am_depth{n}", "AM depth", 0, 1, 0.05, help="As a share of the amplitude."),
        _setting(Slider, f"am_rate{n}", "AM rate", 0, 10, 0.05, unit="Hz", help="How fast the amplitude moves."),
        _setting(Slider, f"burst_duty{n}", "Time in bursts", 0.05, 1, 0.05, help="As a share; 1 is always on."),
        _setting(Slider, f"burst_rate{n}", "Bursts", 0.05, 5, 0.05, unit="per s", help="Each at a random moment."),
        _setting(Slider, f"reset_rate{n}", "Phase resets", 0, 5, 0.05, unit="per s", help="Jumps by a random angle."),
    ]


COMPONENT_CONTROLS = {n: _component(n) for n in COMPONENTS}

_SIGNAL = [
    Choice(
        "preset",
        "Start from",
        OPENING_PRESET,
        {name: preset.title for name, preset in PRESETS.items()} | {OWN: "Your file"},
    ),
    _setting(Stored, "example", "Example", str | None),
    _setting(Stored, "file", "Recording", dict[str, Any] | None),
    _setting(Menu, "channel", "Channel"),
    _setting(Number, "start", "From", 0, placeholder="start"),
    _setting(Number, "stop", "To", 0, placeholder="auto"),
    _setting(Slider, "snr", "SNR", -25, 40, 0.5, unit="dB", help="Signal power over all of the noise power."),
    _setting(Choice, "add_noise", "Added noise", {False: "None", True: "Add some"}),
    _setting(Slider, "added_snr", "SNR", -25, 40, 0.5, unit="dB", help="The recording's power over the added noise."),
    _setting(Choice, "noise", "Noise", NOISES, menu=True),
    _setting(Number, "noise_seed", "Noise seed", 0, whole=True),
    _setting(Choice, "components", "Components", {n: str(n) for n in COMPONENTS}),
    _setting(Number, "fs", "Sampling rate", unit="Hz"),
    _setting(Number, "duration", "Duration", unit="s"),
    *(control for controls in COMPONENT_CONTROLS.values() for control in controls),
    Menu("listen", "Listen to", None, linked=False),
]
_MODES = [
    _setting(Choice, "decomposition", "Decomposition", DECOMPOSITIONS, menu=True),
    _setting(
        Choice,
        "observed",
        "Modes to track",
        {"all": "All", "in_band": "In band", "strongest": "Best", "ticked": "Ticked"},
        help="Click an IMF in the plot to tick it.",
    ),
    _setting(Stored, "imfs", "IMFs", list[int]),
    Choice(
        "backdrop", "Backdrop", "spectrogram", {"spectrogram": "Spectrogram", "hilbert": "Hilbert spectrum"}, menu=True
    ),
]
_PARTICLES = (FEWEST_PARTICLES, MOST_PARTICLES, 0.1)
_TRACK = [
    _setting(Stored, "bands", "Number of bands", Annotated[int, Field(ge=1, le=MOST_BANDS)]),
    *(
        _setting(Number, f"{edge}{n}", f"Band {n} {edge}" if n > 1 else f"Band {edge}", placeholder="auto")
        for n in BANDS
        for edge in ("low", "high")
    ),
    _setting(Choice, "method", "Method", {name: method.title for name, method in METHODS.items()}, menu=True),
    *(
        _setting(Slider, key, "Particles", *_PARTICLES, log=True, help="More are steadier, and slower.")
        for key in PARTICLE_KEYS.values()
    ),
    _setting(Choice, "causal", "Samples used", {False: "All (smoothed)", True: "Past (causal)"}),
    _setting(Choice, "model", "Model", MODELS, menu=True, help="Left automatic, the evidence chooses."),
    _setting(Number, "seed", "Analysis seed", 0, whole=True),
]
_DISPLAY = [
    Stored("focus", "Band shown", 0, Annotated[int, Field(ge=0)]),
    Stored("pinned", "Pinned run", None, Annotated[str, Field(max_length=4000)] | None),
    Stored("zoom", "Zoom", None, tuple[str, float, float] | None, linked=False),
]
CONTROLS = [*_SIGNAL, *_MODES, *_TRACK, *_DISPLAY]
