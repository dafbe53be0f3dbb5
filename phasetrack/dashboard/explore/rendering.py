"""Turn the page's values into everything that it shows."""

from dash import Output, html

from phasetrack.dashboard.elements import unit_style
from phasetrack.dashboard.explore import actions, backdrops, verdict
from phasetrack.dashboard.explore.cloud_frames import frames
from phasetrack.dashboard.explore.inputs import CONTROLS
from phasetrack.dashboard.explore.notes import notes
from phasetrack.dashboard.explore.overview_and_spectrum import overview, spectrum
from phasetrack.dashboard.explore.pinning import pinned_run
from phasetrack.dashboard.explore.running import recording_of
from phasetrack.dashboard.explore.scoring import scored
from phasetrack.dashboard.explore.survey import Survey, survey
from phasetrack.dashboard.explore.timeline import revision, timeline
from phasetrack.dashboard.explore.view_model import Span, ViewModel
from phasetrack.dashboard.jobs import Outputs, Progress
from phasetrack.dashboard.limits import bounded, bounded_source, long_span_lock
from phasetrack.dashboard.quantities import rounded
from phasetrack.dashboard.view import Values, View
from phasetrack.pipeline.analysis import analyse
from phasetrack.pipeline.modes import decomposed
from phasetrack.pipeline.source import Source
from phasetrack.settings.flat import from_flat
from phasetrack.settings.model import Settings

OUTPUTS = {
    "timeline": Output("timeline", "figure"),
    "spectrum": Output("spectrum", "figure"),
    "overview": Output("overview", "children"),
    "frames": Output("frames", "data"),
    "mode_buttons": Output("mode-buttons", "children"),
    "verdict": Output("verdict", "children"),
    "band_chips": Output("band-chips", "children"),
    "remarks": Output("remarks", "children"),
    "next_steps": Output("next-steps", "children"),
    "suggestions": Output("suggestions", "children"),
    "add_band": Output("add-band", "children"),
    "span_buttons": Output("span-buttons", "children"),
    "other_channels": Output("other-channels", "children"),
    "notes": Output("notes", "children"),
    "units": Output("explore-controls", "style"),
    "automatic_low": Output("low1", "placeholder"),
    "automatic_high": Output("high1", "placeholder"),
    "channels": Output("channel", "options"),
    "default_channel": Output("channel", "placeholder"),
    "inaudible": Output("listening", "hidden"),
    "sounds": Output("listen", "options"),
    "player": Output("player", "children"),
}


def render(values: Values, progress: Progress) -> Outputs:
    asked = from_flat(values)
    recording = recording_of(asked)
    peaks = survey(asked.upload, asked.corrections, asked.start, asked.stop) if asked.upload else {}
    # Shown even if a later stage fails, since another channel may be the cure.
    early = actions.channel_menu(recording, asked.channel, peaks) if recording else {}
    progress(0.0, "Waiting for the server", early)
    source = bounded_source(asked, recording)
    with long_span_lock(asked, source):
        view = _view_model(asked, source, values, progress)
        progress(0.9, "Drawing")
        return early | _figures(view, values) | _words(view, peaks) | actions.listening(view, values["listen"])


def _view_model(asked: Settings, source: Source, values: Values, progress: Progress) -> ViewModel:
    progress(0.05, "Looking at the signal")
    analysis = analyse(bounded(asked, source), source, progress)
    progress(0.7, "Sifting the modes")
    modes = decomposed(analysis.excerpt, asked, analysis.bands)
    progress(0.8, "Comparing")
    focus = min(values["focus"], len(analysis.tracks) - 1)
    return ViewModel(asked, analysis, scored(analysis), focus, modes=modes, pinned=pinned_run(values["pinned"], focus))


def _zoom(view: ViewModel, zoom: tuple[str, float, float] | None) -> Span | None:
    """The user's zoom, if it was made on this time axis and shows some of it."""
    if zoom is None or zoom[0] != revision(view):
        return None
    start, stop = max(zoom[1], view.span[0]), min(zoom[2], view.span[1])
    return (start, stop) if start < stop else None


def _figures(view: ViewModel, values: Values) -> Outputs:
    zoom = _zoom(view, values["zoom"])
    backdrop = backdrops.spectrogram if values["backdrop"] == "spectrogram" else backdrops.modes_spectrum
    whole_synthetic = view.source.truths and len(view.analysis.excerpt.data) == view.source.channel.size
    return {
        "timeline": timeline(view, zoom, backdrop(view, zoom or view.span)),
        "spectrum": spectrum(view),
        "overview": None if whole_synthetic else overview(view),
        "frames": frames(view),
        "span_buttons": actions.span_buttons(view, zoom),
    }


def _words(view: ViewModel, peaks: Survey) -> Outputs:
    low, high = ("auto" if view.asked.bands else f"auto {rounded(edge, 4)}" for edge in view.analysis.bands[0])
    return {
        "mode_buttons": actions.mode_buttons(view),
        "other_channels": actions.other_channels(view, peaks),
        "verdict": verdict.verdict(view),
        "band_chips": verdict.band_chips(view),
        "remarks": verdict.remarks(view),
        "next_steps": verdict.next_steps(view),
        "suggestions": actions.band_suggestions(view),
        "add_band": actions.add_band(view),
        "notes": html.P(" ".join(notes(view))),
        "units": unit_style(view.source.recording),
        "automatic_low": low,
        "automatic_high": high,
    }


VIEW = View("explore", CONTROLS, OUTPUTS, render, prefixed=False)
