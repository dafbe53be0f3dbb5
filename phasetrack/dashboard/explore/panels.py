"""The curves of each panel of the timeline."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from phasetrack.analysis.accuracy import phase_error
from phasetrack.arrays import Floats, wrap
from phasetrack.dashboard import figures
from phasetrack.dashboard.explore.axes import (
    AMPLITUDE_AXIS,
    FREQUENCY_AXIS,
    HEALTH_AXIS,
    MODES_AXIS,
    PHASE_AXIS,
    SIGNAL_AXIS,
    domains,
)
from phasetrack.dashboard.explore.curves import FINE_BINS, Curves
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.dashboard.explore.view_model import PRESENT, SIGMAS_95, Run, Span, ViewModel, phase_interval
from phasetrack.dashboard.figures import BASELINE, ESTIMATE, FILTER, PINNED, SIGNAL, TRUTH, VIOLET, Trace
from phasetrack.tracking.result import Track

FAINT = 0.25
CROWDED_CYCLES = 100


def panel_traces(view: ViewModel, window: Span) -> list[Trace]:
    """Those with a `legendrank` stand for their name in the legend, once each."""
    panels = _signal, _modes, _frequency, _amplitude, _phase, _health
    traces = [trace for panel in panels for trace in panel(view, window)]
    for trace in {trace["name"]: trace for trace in reversed(traces) if "legendrank" in trace}.values():
        trace["showlegend"] = True
    return traces


def _curves(run: Run, window: Span) -> Curves:
    return Curves(run.source.recording.origin + run.analysis.observed.start, run.analysis.observed.fs, window)


def _faded(curves: Curves, y: Floats, track: Track, colour: str, axis: str, width: float) -> list[Trace]:
    """The estimate, at full strength only where an oscillation is probably there."""
    present = track.presence >= PRESENT
    name = "Estimate" if colour == ESTIMATE else "Other bands"
    firm = curves.line(np.where(present, y, np.nan), name, colour, axis, width, legendrank=2)
    if present.all():
        return [firm]
    return [curves.line(y, name, colour, axis, width, opacity=FAINT, hoverinfo="skip"), firm]


def _signal(view: ViewModel, window: Span) -> list[Trace]:
    excerpt, track, curves = view.analysis.excerpt, view.focused.track, _curves(view, window)
    signal, data = Curves(view.span[0], excerpt.fs, window, FINE_BINS), excerpt.data
    level: Floats | float = 0.0
    if view.drift_left_out:
        data = data - view.drift
    elif not excerpt.truths:
        # The reconstruction rides on the drift, so that it lies over the signal.
        level = view.drift[:: round(excerpt.fs / curves.fs)][: len(track.time)]
    envelope = level - track.amplitude, level + track.amplitude
    return [
        signal.line(data, "Signal", SIGNAL, SIGNAL_AXIS, 0.8),
        curves.ribbon(*envelope, ESTIMATE, SIGNAL_AXIS, 0.16, name="Envelope", legendgroup="Estimate"),
        *_faded(replace(curves, bins=FINE_BINS), level + track.reconstruction, track, ESTIMATE, SIGNAL_AXIS, 1.1),
    ]


def _modes(view: ViewModel, window: Span) -> list[Trace]:
    """Each mode fills its own row, whatever its size; its label gives its share of the energy."""
    curves = Curves(view.span[0], view.modes.excerpt.fs, window)
    rest = view.modes.residue + view.modes.imfs[view.imfs_shown :].sum(axis=0)
    rows = [*view.modes.imfs[: view.imfs_shown], rest - np.nanmean(rest)]
    return [
        curves.line(
            0.48 * row / (np.nanmax(np.abs(row)) or 1) - number,
            f"IMF {number}" if number < len(rows) else "Residue",
            ESTIMATE if number in view.analysis.imfs else SIGNAL,
            MODES_AXIS,
            width=0.9,
            hoverinfo="skip",
        )
        for number, row in enumerate(rows, 1)
    ]


def _interval(curves: Curves, low: Floats, high: Floats, track: Track, colour: str, axis: str) -> list[Trace]:
    """A 95% interval, which like the estimate is faint where no oscillation is."""
    ribbon = partial(curves.ribbon, colour=colour, axis=axis, name="95% interval", legendgroup="Estimate")
    present = track.presence >= PRESENT
    if present.all():
        return [ribbon(low, high, opacity=0.2)]
    middle = (low + high) / 2
    firm = np.where(present, low, middle), np.where(present, high, middle)
    return [ribbon(low, high, opacity=0.07), ribbon(*firm, opacity=0.14)]


def _hilbert_frequency(view: ViewModel, curves: Curves) -> Trace:
    """Over a long window its swings fill the panel: it is then faint or, with no truth to judge it by, turned off."""
    crowded = np.ptp(curves.window) * np.ptp(view.focused.track.band) >= CROWDED_CYCLES
    visible = "legendonly" if crowded and not view.focused.truth else True
    style: dict[str, Any] = {"opacity": 0.35 if crowded else 0.8, "visible": visible, "legendrank": 4}
    return curves.line(view.focused.baseline.frequency, "Hilbert", BASELINE, FREQUENCY_AXIS, 1, **style)


def _frequency(view: ViewModel, window: Span) -> list[Trace]:
    curves, axis = _curves(view, window), FREQUENCY_AXIS
    traces = [_hilbert_frequency(view, curves)]
    if pinned := view.pinned_alongside:
        frequency = pinned.focused.track.frequency
        traces.append(_curves(pinned, window).line(frequency, "Pinned", PINNED, axis, legendrank=6))
    for score in view.scores:
        track, colour = score.track, ESTIMATE if score is view.focused else VIOLET
        spread = SIGMAS_95 * track.frequency_sd
        low, high = (np.clip(track.frequency + side, *view.frequency_range) for side in (-spread, spread))
        traces += _interval(curves, low, high, track, colour, axis)
        if score.truth:
            frequency = np.where(np.isnan(phase_error(track.phase, score.truth)), np.nan, score.truth.frequency)
            traces.append(curves.line(frequency, "Truth", TRUTH, axis, 5, opacity=0.45, legendrank=3))
        traces += _faded(curves, track.frequency, track, colour, axis, 1.5)
    return traces


def _amplitude(view: ViewModel, window: Span) -> list[Trace]:
    if AMPLITUDE_AXIS not in domains(view):
        return []
    curves, track = _curves(view, window), view.focused.track
    spread = SIGMAS_95 * track.amplitude_sd
    low, high = np.maximum(track.amplitude - spread, 0), track.amplitude + spread
    traces = _interval(curves, low, high, track, ESTIMATE, AMPLITUDE_AXIS)
    if pinned := view.pinned_alongside:
        traces.append(_curves(pinned, window).line(pinned.focused.track.amplitude, "Pinned", PINNED, AMPLITUDE_AXIS))
    return [*traces, *_faded(curves, track.amplitude, track, ESTIMATE, AMPLITUDE_AXIS, 1.3)]


def _phase(view: ViewModel, window: Span) -> list[Trace]:
    curves, axis, score = _curves(view, window), PHASE_AXIS, view.focused
    interval = phase_interval(score.track)
    traces = []
    if (pinned := view.pinned_alongside) and bool(pinned.focused.truth) == bool(score.truth):
        traces.append(_curves(pinned, window).line(phase_curve(pinned.focused), "Pinned", PINNED, axis))
    if score.truth:
        traces += _interval(curves, -interval, interval, score.track, ESTIMATE, axis)
        baseline = np.degrees(phase_error(score.baseline.phase, score.truth))
        traces.append(curves.line(baseline, "Hilbert", BASELINE, axis, 1))
        if view.smoothed and (forward := score.track.forward):
            error = phase_error(wrap(np.interp(score.track.time, forward.time, forward.phase)), score.truth)
            traces.append(curves.line(np.degrees(error), "Filter alone", FILTER, axis, 1, legendrank=5))
    return [*traces, *_faded(curves, phase_curve(score), score.track, ESTIMATE, axis, 1.6)]


def phase_curve(score: Scored) -> Floats:
    """In degrees: the error where the truth is known, and otherwise half the width of the 95% interval."""
    return np.degrees(phase_error(score.track.phase, score.truth)) if score.truth else phase_interval(score.track)


def _health(view: ViewModel, window: Span) -> list[Trace]:
    curves, track = _curves(view, window), view.focused.track
    filled: dict[str, Any] = {"fill": "tozeroy", "fillcolor": figures.translucent(ESTIMATE, 0.14)}
    traces = [curves.line(100 * track.presence, "Presence", ESTIMATE, HEALTH_AXIS, 1.1, **filled)]
    if forward := track.forward:
        share = 100 * np.interp(track.time, forward.time, forward.effective_size) / forward.particles
        traces.insert(0, curves.line(share, "Effective sample size", SIGNAL, HEALTH_AXIS, 0.8))
    return traces
