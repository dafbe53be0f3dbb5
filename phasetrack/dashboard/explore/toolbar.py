"""The plane's tools, and the list of their keys. `assets/steering.js` does their work."""

from dash import html
from dash.development.base_component import Component

from phasetrack.dashboard.elements import Fields, action, attributes, inert, when

TOOLS = {
    "box": ("Box", "Drag a box to set the span and band. Click to move the cursor"),
    "guide": ("Guide", "Click points along the rhythm. Drag one to move it, double-click to remove it"),
    "zoom": ("Zoom", "Drag to zoom in. Double-click to zoom out"),
}
KEYS = {
    "Space": "play or pause",
    "← →": "step the cursor; with Shift, ten steps",
    "+ − 0": "zoom in, out, and to the whole span",
    "[ ]": "move the zoom",
    "↑ ↓": "move the crosshair, once the plane has the focus",
    "Enter": "add a guide point at the crosshair",
    "M": "move the nearest guide point there",
    "Delete": "remove the nearest guide point",
    "B": "start a box there, then finish it",
    "N": "follow the nearest other candidate",
    "Ctrl Z": "undo; with Shift, redo",
    "F": "fill the window, or leave it",
}


def toolbar(fields: Fields) -> Component:
    tools = [
        html.Button(label, title=hint, **attributes(data_tool=name, aria_pressed=str(name == "box").lower()))
        for name, (label, hint) in TOOLS.items()
    ]
    history = [_command("↶", "undo", "Undo", disabled=True), _command("↷", "redo", "Redo", disabled=True)]
    zooms = [_command("−", "zoomOut", "Zoom out"), _command("+", "zoomIn", "Zoom in")]
    parts = [
        *(inert(html.Div(buttons, className="joined")) for buttons in (tools, history, zooms)),
        html.Span(className="grow"),
        fields["frequency_unit"],
        html.Div(id="view-buttons"),
    ]
    return html.Div(parts, id="toolbar", role="group", **attributes(aria_label="Tools of the spectrogram"))


def key_list() -> Component:
    keys = html.Dl([part for key, effect in KEYS.items() for part in (html.Dt(html.Kbd(key)), html.Dd(effect))])
    return inert(html.Details([html.Summary("Keys"), keys], className="keys"))


def fill_button() -> Component:
    fill = when({"filled": [False]}, action("⤢", {"filled": True}, "Fill the window"))
    leave = when({"filled": [True]}, action("Close", {"filled": False}, "Leave the full window"))
    return inert(html.Div([fill, leave], id="fill-button"))


def _command(label: str, command: str, meaning: str, disabled: bool = False) -> Component:
    return html.Button(label, title=meaning, disabled=disabled, **attributes(data_command=command, aria_label=meaning))
