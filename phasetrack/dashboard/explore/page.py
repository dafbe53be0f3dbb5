"""The arrangement of the page, and its callbacks in the browser (`assets/explore.js`)."""

from dash import Dash, Input, dcc, html
from dash.development.base_component import Component

from phasetrack.dashboard.elements import Fields, action, attributes, card, headline, when
from phasetrack.dashboard.explore.axes import MARGIN
from phasetrack.dashboard.explore.exports import menu, offer_files
from phasetrack.dashboard.explore.inputs import FRESH
from phasetrack.dashboard.explore.presets import OPENING_PRESET, OWN
from phasetrack.dashboard.explore.rendering import VIEW
from phasetrack.dashboard.explore.sidebar import sidebar
from phasetrack.dashboard.figures import graph
from phasetrack.dashboard.uploads.panel import linked_panel, register_panel


def layout(path: str, query: dict[str, str]) -> Component:
    # A link made from a settings file names no preset.
    fields = VIEW.fields({"preset": OWN if query.get("file") else query.get("example") or OPENING_PRESET} | query)
    panels = html.Div(
        [_timeline(fields), html.Div([_spectrum(), *_moment(), _notes()], className="aside")], id="panels"
    )
    file_panel = linked_panel(VIEW, "file", query, "Drop a recording, or choose one", FRESH | {"preset": OWN})
    return VIEW.page("Explore", [sidebar(fields, file_panel)], [_verdict(), panels])


def register(app: Dash) -> None:
    VIEW.register(app)
    offer_files(app)
    register_panel(app, VIEW.id("file"))
    for handler, cause in {
        "choosePreset": Input("preset", "value"),
        "chooseModes": Input("observed", "value"),
        "zoom": Input("timeline", "relayoutData"),
        "showFrames": Input("frames", "data"),
    }.items():
        app.clientside_callback(
            f"value => {{ phasetrack.explore.{handler}(value); }}", cause, prevent_initial_call=True
        )


def _verdict() -> Component:
    results = [html.Div(id="verdict", className="readouts"), html.Div(id="band-chips", className="chips")]
    results.append(html.Div(id="remarks"))
    hint = "Pin this run, to compare it with the next"
    pin = when({"pinned": [None]}, html.Button("Pin", id="pin", title=hint, **attributes(aria_label=hint)))
    unpin = when({"pinned": [None]}, action("Unpin", {"pinned": None}), otherwise=True)
    return headline(results, html.Div(id="next-steps"), pin, unpin, menu())


def _timeline(fields: Fields) -> Component:
    inset = "{t}px {r}px {b}px {l}px".format(**MARGIN)
    over = html.Div([html.Div(id="mode-buttons"), html.Div(id="cursor")], id="plot-area", style={"inset": inset})
    tools = [["zoom2d", "pan2d", "autoScale2d"]]
    plot = html.Div(
        [
            graph("timeline", doubleClick="autosize", showTips=False, modeBarButtons=tools),
            over,
            html.Div(id="span-buttons"),
        ],
        id="plot",
    )
    return card("", html.Div(id="overview"), plot, fields["zoom"])


def _spectrum() -> Component:
    heading = _heading("Spectrum", html.Span("Drag to set the band"))
    return card("", heading, graph("spectrum", "brush", staticPlot=True))


def _moment() -> list[Component]:
    phases = _keys(estimate="Estimate", truth="Truth", baseline="Hilbert")
    close_up = _canvas("close-up", "Estimated, true and Hilbert phase over a few cycles around the cursor")
    cloud = _canvas("cloud", "The filter's particles at the cursor, as phase against frequency, sized by weight")
    return [
        card("", _heading("Phase", *phases), close_up, class_name="close-up"),
        card(
            "",
            _heading("Particles", html.Span(id="cloud-count")),
            cloud,
            html.Div(id="player-controls"),
            dcc.Store(id="frames"),
            class_name="cloud",
        ),
    ]


def _notes() -> Component:
    named = attributes(aria_label="What was done")
    return card("What was done", html.Div(id="notes", tabIndex=0, role="region", **named), class_name="notes")


def _heading(title: str, *hints: Component) -> Component:
    return html.Div([html.H2(title), *hints], className="heading")


def _keys(**labels: str) -> list[Component]:
    return [html.Span(label, className=f"key {role}") for role, label in labels.items()]


def _canvas(component_id: str, description: str) -> Component:
    return html.Canvas(id=component_id, role="img", **attributes(aria_label=description))
