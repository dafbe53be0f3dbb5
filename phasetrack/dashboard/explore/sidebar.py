"""The controls, in the order of the pipeline."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from phasetrack.dashboard.elements import action, error_line, fold, group, help_line, row, when
from phasetrack.dashboard.explore.inputs import BANDS, COMPONENT_CONTROLS, COMPONENTS
from phasetrack.dashboard.explore.presets import PRESETS
from phasetrack.settings_links import PARTICLE_KEYS, to_flat

Fields = dict[str, Component]

SYNTHETIC: dict[str, list[Any]] = {"file": [None], "example": [None]}


def sidebar(fields: Fields, file_panel: Component) -> Component:
    span = html.Div(row(fields["start"], fields["stop"]), className="times")
    signal = group(
        "Signal",
        fields["preset"],
        *(when({"preset": [name]}, _about(name)) for name in PRESETS),
        file_panel,
        fields["example"],
        when(SYNTHETIC, fields["snr"]),
        when(SYNTHETIC, *_recording(fields), otherwise=True),
        _noise(fields),
        when(SYNTHETIC, signal_designer(fields)),
        fold("Span to analyse", span, help_line("Counted from the first sample.")),
        html.Div([fields["listen"], html.Div(id="player")], id="listening", hidden=True, className="when"),
    )
    modes = group("Modes", *(fields[key] for key in ("decomposition", "observed", "imfs", "backdrop")))
    return html.Div([signal, modes, _track(fields)], id="explore-controls")


def _about(name: str) -> Component:
    reset = action("Reset", to_flat(PRESETS[name].settings) | {"focus": 0}, class_name="inline", id=f"preset-{name}")
    return html.P([PRESETS[name].watch, " ", reset], className="help watch")


def _recording(fields: Fields) -> list[Component]:
    return [
        error_line("file"),
        fields["channel"],
        error_line("signal"),
        fields["add_noise"],
        when({"add_noise": [True]}, fields["added_snr"]),
    ]


def _noise(fields: Fields) -> Component:
    redraw = html.Button("Redraw", id="redraw", title="Draw new noise; it stays the same while other controls move")
    return html.Div(row(fields["noise"], redraw), className="noise")


def signal_designer(fields: Fields) -> Component:
    components = []
    for n in COMPONENTS:
        carrier, depth, *others = (fields[control.key] for control in COMPONENT_CONTROLS[n])
        shown = {"components": list(COMPONENTS[n - 1 :])}
        components.append(when(shown, fold(f"Component {n}", row(carrier, depth), *others, opened=n == 1)))
    return fold("Design the signal", row(fields["fs"], fields["duration"]), fields["components"], *components)


def _track(fields: Fields) -> Component:
    bands = [when({"bands": list(BANDS[n - 1 :])}, row(fields[f"low{n}"], fields[f"high{n}"])) for n in BANDS]
    seeds = row(fields["noise_seed"], fields["seed"]), help_line("The same seeds give the same result.")
    return group(
        "Track",
        html.Div(bands, className="when frequencies"),
        error_line("band"),
        html.Div(id="suggestions", className="chips"),
        html.Div(id="band-buttons", className="chips"),
        fields["bands"],
        fields["method"],
        *(when({"method": [method]}, fields[key]) for method, key in PARTICLE_KEYS.items()),
        when({"method": ["rbpf"]}, fields["causal"]),
        fold("Model and seeds", when({"method": ["rbpf"]}, fields["model"]), *seeds),
    )
