"""Buttons and menus whose options depend on the result."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from phasetrack.arrays import Band, Floats
from phasetrack.dashboard import audio
from phasetrack.dashboard.controls import labelled
from phasetrack.dashboard.elements import action, attributes
from phasetrack.dashboard.explore.panels import MODES_AXIS
from phasetrack.dashboard.explore.scene import Scene, band_label, rounded
from phasetrack.dashboard.explore.timeline import DOMAINS
from phasetrack.dashboard.jobs import Outputs
from phasetrack.pipeline.analysis import suggestions
from phasetrack.settings import MOST_BANDS
from phasetrack.signals.recording import Recording
from phasetrack.tracking.suggestions import Suggestion

MOST_SUGGESTIONS = 4
# An IMF holds about an octave: this factor either side of its typical frequency.
IMF_SPREAD = 1.5


def channel_menu(recording: Recording, chosen: str | None) -> Outputs:
    options = {name: name for name in recording.names}
    if chosen and chosen not in options:
        # The menu would drop a value that it does not list, such as "oz" for "Oz.." in a link.
        options = {chosen: chosen} | options
    return {"channels": labelled(options), "default_channel": recording.default.name}


def mode_buttons(scene: Scene) -> Component:
    """A tick box over each IMF's row of the timeline."""
    ticked, buttons = set(scene.analysis.imfs), []
    for number, frequency in enumerate(scene.imf_frequencies, 1):
        toggled = sorted(ticked ^ {number})
        values = {"imfs": toggled, "observed": "ticked" if toggled else "all"}
        if not ticked:
            values |= _band_for_imf(scene, frequency)
        pressed = attributes(aria_pressed=str(number in ticked).lower())
        buttons.append(action(str(number), values, f"Track IMF {number}", **pressed))
    bottom, top = DOMAINS[MODES_AXIS]
    return html.Div([*buttons, html.Span()], style={"top": f"{1 - top:.2%}", "bottom": f"{bottom:.2%}"})


def _band_for_imf(scene: Scene, frequency: float) -> dict[str, Any]:
    """An IMF far from the band would leave nothing to track, so the band moves to it."""
    if any(low / IMF_SPREAD < frequency < high * IMF_SPREAD for low, high in scene.analysis.bands):
        return {}
    band = frequency / IMF_SPREAD, min(frequency * IMF_SPREAD, 0.49 * scene.modes.excerpt.fs)
    return _edges(band, scene.focus + 1, digits=3)


def band_suggestions(scene: Scene) -> list[Component]:
    unit, number = scene.frequency_unit, scene.focus + 1
    chips = [
        action(
            f"{rounded(found.frequency)} {unit}{' mains hum' if found.is_mains else ''}",
            _edges(found.band, number),
            f"Track {band_label(found.band, unit)}, {found.prominence_db:.0f} dB above the background",
            "chip chosen" if _holds(scene.focused.track.band, found) else "chip",
        )
        for found in _suggestions(scene)[:MOST_SUGGESTIONS]
    ]
    return [html.Span("Peaks" if chips else "No peak stands out.", className="help"), *chips]


def band_buttons(scene: Scene) -> list[Component]:
    bands, buttons = scene.analysis.bands, []
    if len(bands) < MOST_BANDS:
        # The clearest oscillation not yet tracked, or else a twin of the last band, for the user to move.
        spare = (found.band for found in _suggestions(scene) if not any(_holds(band, found) for band in bands))
        values = {"bands": len(bands) + 1, **_edges(bands[0], 1), **_edges(next(spare, bands[-1]), len(bands) + 1)}
        buttons.append(action("Add a band", values, class_name="inline"))
    if len(bands) > 1:
        buttons.append(action("Remove the last", {"bands": len(bands) - 1, "focus": 0}, class_name="inline"))
    elif scene.asked.bands:
        buttons.append(action("Choose for me", {"low1": None, "high1": None}, class_name="inline"))
    return buttons


def listening(scene: Scene, chosen: str | None) -> Outputs:
    analysis, modes = scene.analysis, scene.modes
    if scene.time_unit != "s" or analysis.excerpt.fs < audio.LOWEST_AUDIBLE_RATE:
        return {"inaudible": True, "player": None}
    clips: dict[str, tuple[Floats, float]] = {
        "Signal": (analysis.excerpt.data, analysis.excerpt.fs),
        "Reconstruction": (scene.focused.track.reconstruction, analysis.observed.fs),
        **{f"IMF {number}": (imf, modes.excerpt.fs) for number, imf in enumerate(modes.imfs, 1)},
    }
    player = audio.player(f"Play: {chosen}", audio.source(*clips[chosen])) if chosen in clips else None
    return {"inaudible": False, "sounds": list(clips), "player": player}


def _suggestions(scene: Scene) -> list[Suggestion]:
    return suggestions(scene.analysis.excerpt.data, scene.analysis.excerpt.fs)


def _holds(band: Band, found: Suggestion) -> bool:
    return band[0] <= found.frequency <= band[1]


def _edges(band: Band, number: int, digits: int = 5) -> dict[str, Any]:
    return {f"low{number}": float(f"{band[0]:.{digits}g}"), f"high{number}": float(f"{band[1]:.{digits}g}")}
