"""The figures at the top of the page."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from phasetrack.analysis.accuracy import Errors
from phasetrack.dashboard.addresses import link
from phasetrack.dashboard.elements import action, readout
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.dashboard.explore.view_model import Run, ViewModel
from phasetrack.dashboard.quantities import quantity, rounded, stretch
from phasetrack.export.summary import summarize
from phasetrack.settings.flat import to_flat, to_query
from phasetrack.settings.links import query_string
from phasetrack.tracking.methods import METHODS


def verdict(view: ViewModel) -> list[Component]:
    parts = _errors(view) if view.focused.truth else _measurements(view)
    if view.pinned:
        parts.append(_pinned(view.pinned))
    forward = view.focused.track.forward
    particles = f"{forward.particles:,} particles" if forward else METHODS[view.asked.method].title
    return [*parts, readout("Tracked in", _taken(view.analysis.seconds), particles)]


def _taken(seconds: float) -> str:
    return f"{rounded(1000 * seconds, 2)} ms" if seconds < 1 else quantity(seconds, "s", 2)


def band_chips(view: ViewModel) -> list[Component]:
    """With several bands, the result of each, on a button that turns the page to it."""
    unit = view.frequency_unit
    return [
        action(
            f"{stretch(*score.track.band, unit, 4)}: {', '.join(_result(score, unit))}",
            {"focus": index},
            class_name="chip chosen" if index == view.focus else "chip",
        )
        for index, score in enumerate(view.scores)
        if len(view.scores) > 1
    ]


def next_steps(view: ViewModel) -> list[Component]:
    query = to_query(view.asked)
    steps = [] if view.pinned else [action("Pin", {"pinned": query}, "Pin this run, to compare it with the next")]
    if view.focused.truth:
        steps.insert(0, link("Compare methods", f"/compare?{query}", class_name="button"))
    elif view.asked.upload and len(view.source.recording) > 1:
        low, high = view.focused.track.band
        shared = query_string({"file": to_flat(view.asked)["file"], "low": low, "high": high}, {})
        steps.insert(0, link("Compare channels", f"/channels?{shared}", class_name="button"))
    return steps


def _errors(view: ViewModel) -> list[Component]:
    score, unit = view.focused, view.frequency_unit
    rows = [("Smoothed" if view.smoothed else "Estimate", score.errors, "estimate")]
    if view.smoothed:
        rows.append(("Filter alone", score.forward_errors, "filter"))
    rows.append((score.baseline_name, score.baseline_errors, "baseline"))
    heading = html.Div([html.Span("RMS error"), html.Span("Phase"), html.Small("Frequency")], className="readout rows")
    return [heading, *(readout(name, *_in_units(errors, unit), role) for name, errors, role in rows if errors)]


def _in_units(errors: Errors, unit: str) -> tuple[str, str]:
    return f"{np.degrees(errors.phase):.1f}°", quantity(errors.frequency, unit, 2)


def _measurements(view: ViewModel) -> list[Component]:
    summary = summarize(view.focused.track)
    frequency, period, margin = "–", "no oscillation found", "–"
    if summary.present:
        frequency = quantity(summary.frequency, view.frequency_unit, 4)
        period = f"period {quantity(1 / summary.frequency, view.time_unit)}"
        margin = f"±{rounded(min(summary.phase_margin_degrees, 180), 2)}°"
    return [
        readout("Frequency", frequency, period),
        readout("Amplitude", rounded(summary.amplitude), f"{view.source.channel.unit or 'arb. unit'}, mean"),
        readout("Phase", margin, "95%, median"),
        readout("Present", f"{summary.present:.0%}", "of the time"),
    ]


def _result(score: Scored, unit: str) -> tuple[str, str]:
    if errors := score.errors:
        return _in_units(errors, unit)
    summary = summarize(score.track)
    return quantity(
        summary.frequency, unit, 4
    ) if summary.present else "absent", f"amplitude {rounded(summary.amplitude)}"


def _pinned(pinned: Run) -> Component:
    return readout("Pinned", *_result(pinned.focused, pinned.frequency_unit), "pinned")
