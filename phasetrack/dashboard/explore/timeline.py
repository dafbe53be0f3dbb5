"""The main figure: signal, modes, frequency, phase and the filter's health, on one time axis."""

from typing import Any

import numpy as np

from phasetrack.analysis.accuracy import phase_error
from phasetrack.arrays import Floats, wrap
from phasetrack.dashboard import figures
from phasetrack.dashboard.explore.curves import Curves
from phasetrack.dashboard.explore.scene import PRESENT, SIGMAS_95, Run, Scene, Span, origin, phase_interval, rounded
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.dashboard.figures import BASELINE, ESTIMATE, FILTER, PINNED, SIGNAL, TRUTH, Figure, Trace
from phasetrack.modes.spectra import energy_shares, mode_frequencies
from phasetrack.tracking.result import Track

SIGNAL_AXIS, MODES_AXIS, FREQUENCY_AXIS, PHASE_AXIS, HEALTH_AXIS = "y", "y2", "y3", "y4", "y5"
DOMAINS = {
    SIGNAL_AXIS: (0.85, 1.0),
    MODES_AXIS: (0.535, 0.835),
    FREQUENCY_AXIS: (0.285, 0.52),
    PHASE_AXIS: (0.105, 0.26),
    HEALTH_AXIS: (0.0, 0.08),
}
MARGIN = {"l": 142, "r": 10, "t": 26, "b": 36, "autoexpand": False}
PHASE_LIMITS = (2, 5, 10, 20, 45, 90, 180)
FAINT = 0.25
OTHER_BAND = figures.PALETTE[6]


def timeline(scene: Scene, zoom: Span | None, backdrop: list[Trace]) -> Figure:
    window = zoom or scene.span
    traces = [*backdrop, *_signal(scene, window), *_modes(scene, window), *_frequency(scene, window)]
    traces += [*_phase(scene, window), *_health(scene, window)]
    first_of_each = {trace["legendgroup"]: trace for trace in reversed(traces) if "legendrank" in trace}
    for trace in first_of_each.values():
        trace["showlegend"] = True
    whole = {"autorange": True, "autorangeoptions": dict(zip(("minallowed", "maxallowed"), scene.span, strict=True))}
    return figures.figure(
        traces,
        revision=revision(scene),
        margin=MARGIN,
        hovermode="x",
        legend={"orientation": "h", "x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"},
        xaxis=figures.axis(f"Time ({scene.time_unit})", anchor=HEALTH_AXIS, **whole)
        | ({"range": zoom, "autorange": False} if zoom else {}),
        shapes=[*_gaps(scene, window), *(_band_edge(edge) for band in scene.analysis.bands for edge in band)],
        annotations=_titles(scene),
        **_axes(scene),
    )


def revision(scene: Scene) -> str:
    """The zoom is kept for as long as the time axis stays the same."""
    return "{:.9g} to {:.9g}".format(*scene.span)


def mode_labels(scene: Scene) -> list[str]:
    imfs, unit = scene.modes.imfs, scene.frequency_unit
    if not len(imfs):
        return []
    described = zip(mode_frequencies(imfs, scene.modes.excerpt.fs), energy_shares(imfs), strict=True)
    return [f"{rounded(frequency, 2 + (frequency >= 10))} {unit} · {share:.0%}" for frequency, share in described]


def _curves(run: Run, window: Span) -> Curves:
    return Curves(origin(run.analysis.source) + run.analysis.observed.start, run.analysis.observed.fs, window)


def _faded(curves: Curves, y: Floats, track: Track, colour: str, axis: str, width: float) -> list[Trace]:
    """The estimate, at full strength only where an oscillation is probably there."""
    present = track.presence >= PRESENT
    firm = curves.line(np.where(present, y, np.nan), "Estimate", colour, axis, width, legendrank=2)
    if present.all():
        return [firm]
    return [curves.line(y, "Estimate", colour, axis, width, opacity=FAINT, hoverinfo="skip"), firm]


def _signal(scene: Scene, window: Span) -> list[Trace]:
    excerpt, track, curves = scene.analysis.excerpt, scene.focused.track, _curves(scene, window)
    level = np.nanmean(excerpt.data)
    envelope = level - track.amplitude, level + track.amplitude
    return [
        Curves(scene.span[0], excerpt.fs, window).line(excerpt.data, "Signal", SIGNAL, SIGNAL_AXIS, 0.8),
        curves.ribbon(*envelope, ESTIMATE, SIGNAL_AXIS, 0.16, name="Envelope", legendgroup="Estimate"),
        *_faded(curves, level + track.reconstruction, track, ESTIMATE, SIGNAL_AXIS, 1.1),
    ]


def _modes(scene: Scene, window: Span) -> list[Trace]:
    """Each mode fills its own row, whatever its size; its label gives its share of the energy."""
    curves = Curves(scene.span[0], scene.modes.excerpt.fs, window)
    rows = [*scene.modes.imfs, scene.modes.residue - np.nanmean(scene.modes.residue)]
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
    traces = [curves.line(scene.focused.baseline.frequency, "Hilbert", BASELINE, axis, 1, opacity=0.7, legendrank=4)]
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
        traces.append(_curves(pinned, window).line(_phase_curve(pinned.focused), "Pinned", PINNED, axis))
    if score.truth:
        traces.append(curves.ribbon(-interval, interval, ESTIMATE, axis, name="95% interval", legendgroup="Estimate"))
        baseline = np.degrees(phase_error(score.baseline.phase, score.truth))
        traces.append(curves.line(baseline, "Hilbert", BASELINE, axis, 1))
        if scene.smoothed and (forward := score.track.forward):
            error = phase_error(wrap(np.interp(score.track.time, forward.time, forward.phase)), score.truth)
            traces.append(curves.line(np.degrees(error), "Filter alone", FILTER, axis, 1, legendrank=5))
    return [*traces, *_faded(curves, _phase_curve(score), score.track, ESTIMATE, axis, 1.6)]


def _phase_curve(score: Scored) -> Floats:
    """In degrees: the error where the truth is known, and otherwise half the width of the 95% interval."""
    return np.degrees(phase_error(score.track.phase, score.truth)) if score.truth else phase_interval(score.track)


def _health(scene: Scene, window: Span) -> list[Trace]:
    curves, track = _curves(scene, window), scene.focused.track
    traces = [curves.line(100 * track.presence, "Presence", ESTIMATE, HEALTH_AXIS, 1.6)]
    if forward := track.forward:
        share = 100 * np.interp(track.time, forward.time, forward.effective_size) / forward.particles
        traces.insert(0, curves.line(share, "Effective sample size", FILTER, HEALTH_AXIS, 1))
    return traces


def _axes(scene: Scene) -> dict[str, Any]:
    score, labels = scene.focused, [*mode_labels(scene), "residue"]
    curves = [
        _phase_curve(score),
        *([np.degrees(phase_error(score.baseline.phase, score.truth))] if score.truth else []),
    ]
    typical = np.quantile(np.abs(np.nan_to_num(curves)), 0.95, axis=1).max()
    limit = next((limit for limit in PHASE_LIMITS if limit > 1.2 * typical), 180)
    ticks = [-limit, 0, limit] if score.truth else [0, limit / 2, limit]
    rows = {
        "tickvals": [-1 - row for row in range(len(labels))],
        "ticktext": labels,
        "tickfont": {"size": 10},
        "ticklabelstandoff": 4,
    }
    axes: dict[str, dict[str, Any]] = {
        SIGNAL_AXIS: {"nticks": 5, "exponentformat": "SI"},
        MODES_AXIS: {"range": [-len(labels) - 0.5, -0.5], "showgrid": False, **rows},
        FREQUENCY_AXIS: {"range": scene.frequency_range, "nticks": 6, "hoverformat": ".5~g"},
        PHASE_AXIS: {"range": [ticks[0] - limit / 20, 1.05 * limit], "tickvals": ticks, "hoverformat": ".1~f"},
        HEALTH_AXIS: {"range": [-5, 105], "tickvals": [0, 100], "hoverformat": ".0f"},
    }
    return {
        name.replace("y", "yaxis"): figures.axis(domain=DOMAINS[name], fixedrange=True, automargin=False, **style)
        for name, style in axes.items()
    }


def _titles(scene: Scene) -> list[dict[str, Any]]:
    channel, score = scene.source.channel, scene.focused
    name, unit = (figures.plain(text if len(text) <= 13 else f"{text[:12]}…") for text in (channel.name, channel.unit))
    size = f'<br><span style="color:{FILTER}">━</span> ESS (%)' if score.track.forward else ""
    titles = {
        SIGNAL_AXIS: f"<b>{name}</b><br>({unit or 'arb. unit'})",
        FREQUENCY_AXIS: f"<b>Frequency</b><br>({scene.frequency_unit})",
        PHASE_AXIS: "<b>Phase error</b><br>(°)" if score.truth else "<b>Phase<br>uncertainty</b><br>(± °, 95%)",
        HEALTH_AXIS: f'<span style="color:{ESTIMATE}">━</span> Presence (%){size}',
    }
    place = {"x": 0, "xref": "paper", "xanchor": "left", "xshift": -MARGIN["l"], "yref": "paper", "yanchor": "middle"}
    return [
        {"text": text, "y": sum(DOMAINS[axis]) / 2, "align": "left", "showarrow": False, **place}
        for axis, text in titles.items()
    ]


def _gaps(scene: Scene, window: Span) -> list[dict[str, Any]]:
    excerpt = scene.analysis.excerpt
    style = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}, "name": "Gap"}
    return [
        {"x0": start, "x1": stop, "fillcolor": figures.translucent(figures.WARNING, 0.14), **style}
        for start, stop in Curves(scene.span[0], excerpt.fs, window).gaps(excerpt.data)
    ]


def _band_edge(frequency: float) -> dict[str, Any]:
    across = {"xref": "paper", "x0": 0, "x1": 1, "yref": FREQUENCY_AXIS, "y0": frequency, "y1": frequency}
    return {"type": "line", **across, "line": {"color": SIGNAL, "width": 1, "dash": "dot"}}
