"""The curves of each panel of the timeline."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from phasetrack.analysis.accuracy import phase_error
from phasetrack.arrays import Floats, bridged, wrap
from phasetrack.dashboard import figures
from phasetrack.dashboard.explore.curves import FINE_BINS, Curves
from phasetrack.dashboard.explore.scene import PRESENT, SIGMAS_95, Run, Scene, Span, phase_interval
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.dashboard.figures import BASELINE, ESTIMATE, FILTER, PINNED, SIGNAL, TRUTH, Trace
from phasetrack.tracking.result import Track

SIGNAL_AXIS, MODES_AXIS, FREQUENCY_AXIS, PHASE_AXIS, HEALTH_AXIS = "y", "y2", "y3", "y4", "y5"
FAINT = 0.25
DRIFT_CYCLES = 4
CROWDED_CYCLES = 100
OTHER_BAND = figures.PALETTE[6]


def panel_traces(scene: Scene, window: Span) -> list[Trace]:
    """Those with a `legendrank` stand for their name in the legend, once each."""
    traces = [trace for panel in (_signal, _modes, _frequency, _phase, _health) for trace in panel(scene, window)]
    for trace in {trace["name"]: trace for trace in reversed(traces) if "legendrank" in trace}.values():
        trace["showlegend"] = True
    return traces


def _curves(run: Run, window: Span) -> Curves:
    return Curves(run.source.recording.origin + run.analysis.observed.start, run.analysis.observed.fs, window)


def _faded(curves: Curves, y: Floats, track: Track, colour: str, axis: str, width: float) -> list[Trace]:
    """The estimate, at full strength only where an oscillation is probably there."""
    present = track.presence >= PRESENT
    firm = curves.line(np.where(present, y, np.nan), "Estimate", colour, axis, width, legendrank=2)
    if present.all():
        return [firm]
    return [curves.line(y, "Estimate", colour, axis, width, opacity=FAINT, hoverinfo="skip"), firm]


def _signal(scene: Scene, window: Span) -> list[Trace]:
    excerpt, track, curves = scene.analysis.excerpt, scene.focused.track, _curves(scene, window)
    signal, level = Curves(scene.span[0], excerpt.fs, window, FINE_BINS), _drift(scene)
    envelope = level - track.amplitude, level + track.amplitude
    return [
        signal.line(excerpt.data, "Signal", SIGNAL, SIGNAL_AXIS, 0.8),
        curves.ribbon(*envelope, ESTIMATE, SIGNAL_AXIS, 0.16, name="Envelope", legendgroup="Estimate"),
        *_faded(replace(curves, bins=FINE_BINS), level + track.reconstruction, track, ESTIMATE, SIGNAL_AXIS, 1.1),
    ]


def _drift(scene: Scene) -> Floats | float:
    """A recording's slow wander, on which the reconstruction is drawn so that it lies over the signal."""
    excerpt, observed = scene.analysis.excerpt, scene.analysis.observed
    if excerpt.truths:
        return 0.0
    width = min(round(DRIFT_CYCLES * excerpt.fs / scene.focused.track.band[0]), len(excerpt.data))
    drift: Floats = uniform_filter1d(bridged(excerpt.data), width)
    return drift[:: round(excerpt.fs / observed.fs)][: len(observed.data)]


def _modes(scene: Scene, window: Span) -> list[Trace]:
    """Each mode fills its own row, whatever its size; its label gives its share of the energy."""
    curves = Curves(scene.span[0], scene.modes.excerpt.fs, window)
    rest = scene.modes.residue + scene.modes.imfs[scene.imfs_shown :].sum(axis=0)
    rows = [*scene.modes.imfs[: scene.imfs_shown], rest - np.nanmean(rest)]
    return [
        curves.line(
            0.48 * row / (np.nanmax(np.abs(row)) or 1) - number,
            f"IMF {number}" if number < len(rows) else "Residue",
            ESTIMATE if number in scene.analysis.imfs else SIGNAL,
            MODES_AXIS,
            width=0.9,
            hoverinfo="skip",
        )
        for number, row in enumerate(rows, 1)
    ]


def _frequency(scene: Scene, window: Span) -> list[Trace]:
    curves, axis = _curves(scene, window), FREQUENCY_AXIS
    # Over a long window Hilbert's swings fill the panel, and would hide the backdrop.
    opacity = 0.8 if np.ptp(window) * np.ptp(scene.focused.track.band) < CROWDED_CYCLES else 0.35
    traces = [
        curves.line(scene.focused.baseline.frequency, "Hilbert", BASELINE, axis, 1, opacity=opacity, legendrank=4)
    ]
    if pinned := scene.pinned:
        frequency = pinned.focused.track.frequency
        traces.append(_curves(pinned, window).line(frequency, "Pinned", PINNED, axis, legendrank=6))
    for score in scene.scores:
        track, colour = score.track, ESTIMATE if score is scene.focused else OTHER_BAND
        spread = SIGMAS_95 * track.frequency_sd
        low, high = (np.clip(track.frequency + side, *scene.frequency_range) for side in (-spread, spread))
        traces.append(curves.ribbon(low, high, colour, axis, name="95% interval", legendgroup="Estimate"))
        if score.truth:
            frequency = np.where(np.isnan(phase_error(track.phase, score.truth)), np.nan, score.truth.frequency)
            traces.append(curves.line(frequency, "Truth", TRUTH, axis, 5, opacity=0.45, legendrank=3))
        traces += _faded(curves, track.frequency, track, colour, axis, 1.5)
    return traces


def _phase(scene: Scene, window: Span) -> list[Trace]:
    curves, axis, score = _curves(scene, window), PHASE_AXIS, scene.focused
    interval = phase_interval(score.track)
    traces = []
    if (pinned := scene.pinned) and bool(pinned.focused.truth) == bool(score.truth):
        traces.append(_curves(pinned, window).line(phase_curve(pinned.focused), "Pinned", PINNED, axis))
    if score.truth:
        traces.append(curves.ribbon(-interval, interval, ESTIMATE, axis, name="95% interval", legendgroup="Estimate"))
        baseline = np.degrees(phase_error(score.baseline.phase, score.truth))
        traces.append(curves.line(baseline, "Hilbert", BASELINE, axis, 1))
        if scene.smoothed and (forward := score.track.forward):
            error = phase_error(wrap(np.interp(score.track.time, forward.time, forward.phase)), score.truth)
            traces.append(curves.line(np.degrees(error), "Filter alone", FILTER, axis, 1, legendrank=5))
    return [*traces, *_faded(curves, phase_curve(score), score.track, ESTIMATE, axis, 1.6)]


def phase_curve(score: Scored) -> Floats:
    """In degrees: the error where the truth is known, and otherwise half the width of the 95% interval."""
    return np.degrees(phase_error(score.track.phase, score.truth)) if score.truth else phase_interval(score.track)


def _health(scene: Scene, window: Span) -> list[Trace]:
    curves, track = _curves(scene, window), scene.focused.track
    traces = [curves.line(100 * track.presence, "Presence", ESTIMATE, HEALTH_AXIS, 1.6)]
    if forward := track.forward:
        share = 100 * np.interp(track.time, forward.time, forward.effective_size) / forward.particles
        traces.insert(0, curves.line(share, "Effective sample size", FILTER, HEALTH_AXIS, 1))
    return traces
