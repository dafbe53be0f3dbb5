"""Small pieces of page that need no callback."""

import json
from typing import Any

from dash import html
from dash.development.base_component import Component

Children = Component | str | None


def attributes(**named: object) -> dict[str, Any]:
    """HTML attributes that Python cannot spell as keywords: `data_view="x"` becomes data-view="x"."""
    return {name.replace("_", "-"): value for name, value in named.items()}


def group(title: str, *children: Children) -> Component:
    """A titled group of controls in the side bar."""
    return html.Section([html.H2(title), *children], className="group")


def fold(title: str, *children: Children, opened: bool = False) -> Component:
    return html.Details([html.Summary(title), *children], open=opened)


def row(*children: Children) -> Component:
    return html.Div(list(children), className="row")


def card(title: str, *children: Children, class_name: str = "") -> Component:
    """A panel of results, which fades while it does not match the controls."""
    return html.Section([html.H2(title) if title else None, *children], className=f"card result {class_name}")


def when(conditions: dict[str, list[Any]], *children: Children, otherwise: bool = False) -> Component:
    """Shown only while each named control of the view holds one of the listed values; or, `otherwise`, while not."""
    rule = attributes(data_when=json.dumps({"conditions": conditions, "otherwise": otherwise}))
    return html.Div(list(children), className="when", hidden=True, **rule)


def action(
    label: str, values: dict[str, Any], title: str | None = None, class_name: str = "", **extra: Any
) -> Component:
    """A button that gives some controls of its view new values. `title` also names it for screen readers."""
    named = attributes(data_set=json.dumps(values), aria_label=title)
    return html.Button(label, title=title, className=class_name, **named, **extra)


def help_line(text: str) -> Component:
    return html.P(text, className="help")


def error_line(*settings: str, message: str = "") -> Component:
    """Where the message of an InputError about any of these settings appears."""
    return html.P(message, className="error", role="alert", **attributes(data_error_for=" ".join(settings)))


def readout(label: str, value: str, note: str = "", role: str = "") -> Component:
    """A large figure under its label. `role` is "estimate", "baseline", "truth", "filter" or "pinned"."""
    parts = [html.Span(label, className=f"key {role}" if role else None), html.Strong(value), html.Small(note)]
    return html.Div(parts, className="readout")
