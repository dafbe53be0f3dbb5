"""Buttons and menus whose options depend on the result."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from phasetrack.arrays import Band, Floats
from phasetrack.dashboard import audio
from phasetrack.dashboard.elements import action, attributes
from phasetrack.dashboard.explore.axes import MODES_AXIS, domains
from phasetrack.dashboard.explore.survey import Survey
from phasetrack.dashboard.explore.view_model import Span, ViewModel
from phasetrack.dashboard.jobs import Outputs
from phasetrack.dashboard.quantities import quantity, stretch
from phasetrack.pipeline.analysis import suggestions
from phasetrack.settings.model import MOST_BANDS
from phasetrack.signals.recording import Recording
from phasetrack.tracking.bands import Suggestion

MOST_SUGGESTIONS = 4
MOST_OFFERED = 3
CLEARER_DB = 1.0
# An IMF holds about an octave: this factor either side of its typical frequency.
IMF_SPREAD = 1.5


def channel_menu(recording: Recording, chosen: str | None, peaks: Survey) -> Outputs:
    """Each channel, with its clearest oscillation."""
    # The menu would drop a value that it does not list, such as "oz" for "Oz.." in a link.
    names = [chosen, *recording.names] if chosen and chosen not in recording.names else recording.names
    options = [
        {"value": name, "search": name, "label": _channel_label(name, peaks.get(name, ()), recording.frequency_unit)}
        for name in names
    ]
    return {"channels": options, "default_channel": recording.default.name}


def _channel_label(name: str, peaks: Sequence[Suggestion], unit: str) -> Component | str:
    return html.Span([html.Span(name), html.Small(_peak(peaks[0], unit))], className="remarked") if peaks else name


def other_channels(view: ViewModel, peaks: Survey) -> list[Component]:
    rows = {"Band clearer in": _clearer(view, peaks), "Elsewhere": _elsewhere(view, peaks)}
    return [_chip_row(title, chips) for title, chips in rows.items() if chips]


def _clearer(view: ViewModel, peaks: Survey) -> list[Component]:
    """Buttons for the channels in which the band stands out more than in this one."""
    band = view.focused.track.band
    prominence = {
        name: max((peak.prominence_db for peak in found if _holds(band, peak)), default=0.0)
        for name, found in peaks.items()
    }
    here = prominence.get(view.source.channel.name, np.inf)
    return [
        action(name, {"channel": name}, f"Track {name}, {prominence[name]:.0f} dB above the background", "chip")
        for name in sorted(prominence, key=prominence.__getitem__, reverse=True)[:MOST_OFFERED]
        if prominence[name] > here + CLEARER_DB
    ]


def _elsewhere(view: ViewModel, peaks: Survey) -> list[Component]:
    """Buttons for the clearest oscillations that only other channels hold."""
    known, chips = [*view.analysis.bands, *(found.band for found in _suggestions(view))], []
    others = [(found[0], name) for name, found in peaks.items() if found and not found[0].is_mains]
    for found, name in sorted(others, key=lambda other: -other[0].prominence_db):
        if not any(_holds(band, found) for band in known):
            known.append(found.band)
            values = {"channel": name, "guide": None, **_edges(found.band, view.focus + 1)}
            chips.append(action(f"{_peak(found, view.frequency_unit)} in {name}", values, class_name="chip"))
    return chips[:MOST_OFFERED]


def span_buttons(view: ViewModel, zoom: Span | None) -> list[Component]:
    """The cloud keeps a few hundred moments of a span, so a closer look at it takes a run over the zoom alone."""
    if zoom:
        start, stop = (float(f"{edge - view.source.recording.origin:.6g}") for edge in zoom)
        return [action("Analyse this zoom", {"start": start, "stop": stop}, class_name="inline")]
    whole = {"start": None, "stop": None if view.source.truths else view.source.duration}
    partial = len(view.analysis.excerpt.data) < view.source.channel.size
    if partial and (view.asked.start, view.asked.stop) != tuple(whole.values()):
        return [action("Analyse it all", whole, class_name="inline")]
    return []


def mode_buttons(view: ViewModel) -> Component:
    """A tick box over each IMF's row of the timeline."""
    buttons = []
    for number, frequency in enumerate(view.imf_frequencies, 1):
        octave = frequency / IMF_SPREAD, min(frequency * IMF_SPREAD, 0.49 * view.modes.excerpt.fs)
        named = attributes(data_imf=number, data_octave=json.dumps([float(f"{edge:.3g}") for edge in octave]))
        named |= attributes(aria_label=f"Track IMF {number}", aria_pressed=str(number in view.analysis.imfs).lower())
        buttons.append(html.Button(str(number), title=f"Track IMF {number}", **named))
    bottom, top = domains(view)[MODES_AXIS]
    return html.Div([*buttons, html.Span()], style={"top": f"{1 - top:.2%}", "bottom": f"{bottom:.2%}"})


def band_suggestions(view: ViewModel) -> Component:
    unit, number = view.frequency_unit, view.focus + 1
    chips = [
        action(
            _peak(found, unit),
            _edges(found.band, number),
            f"Track {stretch(*found.band, unit)}, {found.prominence_db:.0f} dB above the background",
            "chip chosen" if _holds(view.focused.track.band, found) else "chip",
        )
        for found in _suggestions(view)[:MOST_SUGGESTIONS]
    ]
    return _chip_row("Peaks" if chips else "No peak stands out.", chips)


def add_band(view: ViewModel) -> Component | None:
    bands = view.analysis.bands
    if len(bands) == MOST_BANDS or view.asked.guide:
        return None
    values = {"bands": len(bands) + 1, **_edges(_next_band(view), len(bands) + 1)}
    if not view.asked.bands:
        values |= _edges(bands[0], 1)
    return action("Add a band", values, class_name="inline")


def _next_band(view: ViewModel) -> Band:
    """The clearest oscillation not yet tracked, or else a neighbour to move. Causal tracking allows no overlap."""
    bands = view.analysis.bands
    for found in _suggestions(view):
        if all(found.band[0] >= high or found.band[1] <= low for low, high in bands):
            return found.band
        if not view.asked.causal and not any(_holds(band, found) for band in bands):
            return found.band
    lowest, highest = float(np.min(bands)), float(np.max(bands))
    above = highest, highest + bands[-1][1] - bands[-1][0]
    return above if above[1] < view.analysis.observed.fs / 2 else (lowest / 2, lowest)


def listening(view: ViewModel, chosen: str | None) -> Outputs:
    analysis, modes = view.analysis, view.modes
    if view.time_unit != "s" or analysis.excerpt.fs < audio.LOWEST_AUDIBLE_RATE:
        return {"inaudible": True, "player": None}
    clips: dict[str, tuple[Floats, float]] = {
        "Signal": (analysis.excerpt.data, analysis.excerpt.fs),
        "Reconstruction": (view.focused.track.reconstruction, analysis.observed.fs),
        **{f"IMF {number}": (imf, modes.excerpt.fs) for number, imf in enumerate(modes.imfs, 1)},
    }
    player = audio.player(f"Play: {chosen}", audio.source(*clips[chosen])) if chosen in clips else None
    return {"inaudible": False, "sounds": list(clips), "player": player}


def _suggestions(view: ViewModel) -> list[Suggestion]:
    return suggestions(view.analysis.excerpt.data, view.analysis.excerpt.fs)


def _chip_row(title: str, chips: list[Component]) -> Component:
    return html.Div([html.Span(title, className="help"), *chips], className="chips")


def _peak(found: Suggestion, unit: str) -> str:
    return quantity(found.frequency, unit) + (" mains hum" if found.is_mains else "")


def _holds(band: Band, found: Suggestion) -> bool:
    return band[0] <= found.frequency <= band[1]


def _edges(band: Band, number: int) -> dict[str, Any]:
    return {f"low{number}": float(f"{band[0]:.5g}"), f"high{number}": float(f"{band[1]:.5g}")}
