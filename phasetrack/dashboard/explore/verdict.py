"""The figures at the top of the page."""

import json

import numpy as np
from dash import html
from dash.development.base_component import Component

from phasetrack.analysis.accuracy import Errors
from phasetrack.dashboard.addresses import link
from phasetrack.dashboard.elements import action, attributes, readout
from phasetrack.dashboard.explore.pinning import differences
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.dashboard.explore.view_model import ViewModel
from phasetrack.dashboard.quantities import quantity, rounded, stretch
from phasetrack.export.summary import summarize
from phasetrack.tracking.methods import METHODS


def verdict(view: ViewModel) -> list[Component]:
    parts = _errors(view) if view.focused.truth else _measurements(view)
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


def next_steps(view: ViewModel) -> Component:
    """It also states the band in use, which the links take along if it was chosen automatically."""
    step = None
    if view.focused.truth:
        step = link("Compare methods", "/compare", class_name="button", follow=True)
    elif view.asked.upload and len(view.source.recording) > 1:
        step = link("Compare channels", "/channels", class_name="button", follow=True)
    band = [float(f"{edge:.5g}") for edge in view.focused.track.band]
    return html.Div(step, **attributes(data_band=json.dumps(band)))


def remarks(view: ViewModel) -> list[Component]:
    """What the figures above cannot be read without."""
    lines: list[Component] = [html.P(text, className="warning") for text in view.source.recording.warnings]
    if pinned := view.pinned:
        words = f"{', '.join(_result(pinned.focused, pinned.frequency_unit))}; {differences(pinned, view)}."
        lines.append(html.P([html.Strong("Pinned: ", className="key pinned"), words], className="pinned-run"))
    return lines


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
    """Two figures that say what they are, since they may stand beside those of another kind of signal."""
    if errors := score.errors:
        phase, frequency = _in_units(errors, unit)
        return f"error {phase}", frequency
    summary = summarize(score.track)
    frequency = quantity(summary.frequency, unit, 4) if summary.present else "absent"
    return frequency, f"amplitude {rounded(summary.amplitude)}"
