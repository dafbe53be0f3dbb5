"""Buttons and menus whose options depend on the result."""

from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from phasetrack.arrays import Band, Floats
from phasetrack.dashboard import audio
from phasetrack.dashboard.elements import action
from phasetrack.dashboard.explore.survey import Survey
from phasetrack.dashboard.explore.view_model import ViewModel
from phasetrack.dashboard.jobs import Outputs
from phasetrack.settings.model import MOST_BANDS, Settings
from phasetrack.signals.recording import Recording
from phasetrack.tracking.bands import Suggestion
from phasetrack.units.scales import FrequencyScale

MOST_SUGGESTIONS = 4
MOST_OFFERED = 3
CLEARER_DB = 1.0


def channel_menu(recording: Recording, asked: Settings, peaks: Survey) -> Outputs:
    """Each channel, with its clearest oscillation."""

    def label(name: str) -> Component | str:
        if not (found := peaks.get(name)):
            return name
        scale = FrequencyScale.of(recording, found[0].band, asked.frequency_unit)
        return html.Span([html.Span(name), html.Small(_peak(found[0], scale))], className="remarked")

    # The menu would drop a value that it does not list, such as "oz" for "Oz.." in a link.
    unlisted = [asked.channel] if asked.channel and asked.channel not in recording.names else []
    options = [{"value": name, "search": name, "label": label(name)} for name in (*unlisted, *recording.names)]
    return {"channels": options, "default-channel": recording.default.name}


def other_channels(view: ViewModel, peaks: Survey) -> list[Component]:
    if not peaks:
        return []
    rows = {"Band clearer in": _clearer(view, peaks), "Elsewhere": elsewhere(view, peaks)}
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


def elsewhere(view: ViewModel, peaks: Survey) -> list[Component]:
    """Buttons for the clearest oscillations that only other channels hold."""
    known, chips = [*view.bands, *(found.band for found in view.peaks or ())], []
    others = [(found[0], name) for name, found in peaks.items() if found and not found[0].is_mains]
    for found, name in sorted(others, key=lambda other: -other[0].prominence_db):
        if not any(_holds(band, found) for band in known):
            known.append(found.band)
            values = {"channel": name, "guide": None, **_edges(found.band, view.focus + 1)}
            chips.append(action(f"{_peak(found, view.frequencies)} in {name}", values, class_name="chip"))
    return chips[:MOST_OFFERED]


def zoom_button(view: ViewModel) -> Component | None:
    """The cloud keeps a few hundred moments of a span, so a closer look at it takes a run over the zoom alone."""
    if view.window == view.span:
        return None
    start, stop = (float(f"{edge:.8g}") for edge in view.window)
    meaning = "Analyse this zoom alone, which shows its particles in detail"
    return action("Analyse this zoom", {"start": start, "stop": stop}, meaning, "inline")


def band_suggestions(view: ViewModel) -> Component | None:
    if view.peaks is None:
        return None
    scale, number = view.frequencies, view.focus + 1
    chips = [
        action(
            _peak(found, scale),
            _edges(found.band, number),
            f"Track {scale.stretch(*found.band)}, {found.prominence_db:.0f} dB above the background",
            "chip chosen" if _holds(view.focused.track.band, found) else "chip",
        )
        for found in view.peaks[:MOST_SUGGESTIONS]
    ]
    return _chip_row("Peaks" if chips else "No peak stands out.", chips)


def add_band(view: ViewModel) -> Component | None:
    bands = view.bands
    if len(bands) == MOST_BANDS or view.asked.guide:
        return None
    values = {"bands": len(bands) + 1, **_edges(_next_band(view), len(bands) + 1)}
    if not view.asked.bands:
        values |= _edges(bands[0], 1)
    return action("Add a band", values, class_name="inline")


def _next_band(view: ViewModel) -> Band:
    """The clearest oscillation not yet tracked, or else a neighbour to move. Causal tracking allows no overlap."""
    bands = view.bands
    for found in view.peaks or ():
        if all(found.band[0] >= high or found.band[1] <= low for low, high in bands):
            return found.band
        if not view.asked.causal and not any(_holds(band, found) for band in bands):
            return found.band
    lowest, highest = float(np.min(bands)), float(np.max(bands))
    above = highest, highest + bands[-1][1] - bands[-1][0]
    return above if above[1] < view.source.fs / 2 else (lowest / 2, lowest)


def listening(view: ViewModel, chosen: str | None) -> Outputs:
    if view.source.recording.time_unit != "s" or view.source.fs < audio.LOWEST_AUDIBLE_RATE:
        return {"inaudible": True, "player": None}
    imfs = range(1, len(view.modes.imfs) + 1) if "modes" in view.opened else ()
    sounds = ["Signal", "Reconstruction", *(f"IMF {number}" for number in imfs)]
    player = audio.player(f"Play: {chosen}", audio.source(*_sound(view, chosen))) if chosen in sounds else None
    return {"inaudible": False, "sounds": sounds, "player": player}


def _sound(view: ViewModel, name: str) -> tuple[Floats, float]:
    """From the start of the span."""
    if name.startswith("IMF"):
        return view.modes.imfs[int(name.split()[1]) - 1], view.modes.excerpt.fs
    fs, count = view.source.fs, round(min(view.result.covered, audio.LONGEST_SECONDS) * view.source.fs)
    if name == "Signal":
        return view.signal.read(0, count), fs
    return view.focused.track.at(np.arange(count) / fs).reconstruction, fs


def _chip_row(title: str, chips: list[Component]) -> Component:
    return html.Div([html.Span(title, className="help"), *chips], className="chips")


def _peak(found: Suggestion, scale: FrequencyScale) -> str:
    return scale.text(found.frequency) + (" mains hum" if found.is_mains else "")


def _holds(band: Band, found: Suggestion) -> bool:
    return band[0] <= found.frequency <= band[1]


def _edges(band: Band, number: int) -> dict[str, Any]:
    return {f"low{number}": float(f"{band[0]:.5g}"), f"high{number}": float(f"{band[1]:.5g}")}
