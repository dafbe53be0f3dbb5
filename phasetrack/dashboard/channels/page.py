"""The arrangement of the page, and its callbacks."""

from dash import Dash, Input, State, html
from dash.development.base_component import Component

from phasetrack.dashboard.channels import example
from phasetrack.dashboard.channels.pairs import write_pairs
from phasetrack.dashboard.channels.rendering import MATRICES, VIEW
from phasetrack.dashboard.downloads.delivery import offer
from phasetrack.dashboard.downloads.menu import entry, export_menu, figure_entries
from phasetrack.dashboard.elements import Children, action, card, error_line, group, row, when
from phasetrack.dashboard.figures import graph
from phasetrack.dashboard.uploads.panel import Chosen, file_panel, register_panel
from phasetrack.errors import InputError
from phasetrack.links import parsed_json

Fields = dict[str, Component]

OF_THE_RECORDING = ("file", "low", "high", "start", "length", "other_start", "window")
FIGURES = {name: f"{name.capitalize()} matrix" for name in MATRICES} | {
    "time": "PLV over time",
    "histogram": "Phase difference",
    "powers": "Sources",
    "weights": "Source weights",
}


def layout(path: str, query: dict[str, str]) -> Component:
    fields = VIEW.fields(query)
    groups = [_recording(fields, query), _analysis(fields), _comparison(fields, query)]
    return VIEW.page("Channels", [html.Div(groups, id=VIEW.id("controls"))], _results())


def register(app: Dash) -> None:
    VIEW.register(app)
    offer(app, VIEW, "pairs.csv", write_pairs)
    for key in ("file", "other"):
        register_panel(app, VIEW.id(key))
    for name in MATRICES:
        cause = Input(VIEW.id(name), "clickData"), State(VIEW.id(name), "figure")
        app.clientside_callback("(...click) => phasetrack.pickPair(...click)", *cause, prevent_initial_call=True)


def _file_panel(key: str, query: dict[str, str], label: str) -> Component:
    chosen, fault = {}, ""
    try:
        if isinstance(linked := parsed_json(query.get(key) or "null"), dict):
            chosen = dict(Chosen(**linked))
    except InputError as error:
        fault = f"The link's file was left out. {error}"
    return html.Div([file_panel(VIEW.id(key), label=label, **chosen), error_line(key, message=fault)])


def _in_unit(kind: str, *children: Children) -> Component:
    """Fields whose names end in the recording's unit of "times" or of "frequencies"."""
    return html.Div(row(*children), className=kind)


def _recording(fields: Fields, query: dict[str, str]) -> Component:
    return group(
        "Recording",
        _file_panel("file", query, "Drop a multichannel recording"),
        when({"file": [None]}, html.P(example.DESCRIPTION, className="help"), fields["coupling"], fields["snr"]),
        action("Back to the example", dict.fromkeys(OF_THE_RECORDING), class_name="back"),
        fields["channels"],
        _in_unit("times", fields["start"], fields["length"]),
    )


def _analysis(fields: Fields) -> Component:
    return group(
        "Analysis",
        _in_unit("frequencies", fields["low"], fields["high"]),
        error_line("band"),
        fields["method"],
        row(fields["first"], fields["second"]),
        _in_unit("times", fields["window"]),
        fields["sources"],
    )


def _comparison(fields: Fields, query: dict[str, str]) -> Component:
    return group(
        "Compare",
        fields["compare"],
        when({"compare": ["recording"]}, _file_panel("other", query, "Drop the second recording")),
        when({"compare": ["span", "recording"]}, _in_unit("times", fields["other_start"]), fields["measure"]),
    )


def _results() -> list[Component]:
    verdict = html.Div([html.Div(id=VIEW.id("verdict")), html.P(id=VIEW.id("conclusion"))], className="result")
    matrices = [card("", _still(name), class_name="filling") for name in MATRICES]
    over_time = card("Synchrony of the pair over time", graph(VIEW.id("time")))
    fit = html.P(id=VIEW.id("fit"), className="help")
    powers = card("Sources of the band's power, each scaled to its peak", graph(VIEW.id("powers")), fit)
    return [
        html.Div([verdict, _menu()], className="card channels-top"),
        html.Div(matrices, className="channels-matrices"),
        html.Div(html.P(id=VIEW.id("notes"), className="help"), className="result"),
        html.Div([over_time, card("Phase difference", _still("histogram"))], className="channels-row"),
        html.Div([powers, card("Their weight in each channel", _still("weights"))], className="channels-row"),
    ]


def _still(name: str) -> Component:
    """A graph with nothing to zoom into."""
    return graph(VIEW.id(name), displayModeBar=False)


def _menu() -> Component:
    figures = figure_entries({VIEW.id(name): title for name, title in FIGURES.items()})
    return export_menu(html.H2("Table"), entry("Every pair", {"CSV": "pairs.csv"}), html.H2("Figures"), *figures)
