"""The main figure: signal, modes, frequency, phase and the filter's health, on one time axis."""

from typing import Any

import numpy as np

from phasetrack.analysis.accuracy import phase_error
from phasetrack.dashboard import figures
from phasetrack.dashboard.explore.axes import (
    AMPLITUDE_AXIS,
    FREQUENCY_AXIS,
    HEALTH_AXIS,
    MARGIN,
    MODES_AXIS,
    PHASE_AXIS,
    SIGNAL_AXIS,
    domains,
)
from phasetrack.dashboard.explore.curves import Curves
from phasetrack.dashboard.explore.panels import panel_traces, phase_curve
from phasetrack.dashboard.explore.view_model import Span, ViewModel
from phasetrack.dashboard.figures import ESTIMATE, SIGNAL, Figure, Trace
from phasetrack.dashboard.quantities import quantity
from phasetrack.modes.spectra import energy_shares

PHASE_LIMITS = (0.02, 0.1, 0.5, 2, 5, 10, 20, 45, 90, 180)


def timeline(view: ViewModel, zoom: Span | None, backdrop: list[Trace]) -> Figure:
    window = zoom or view.span
    whole = {"autorange": True, "autorangeoptions": dict(zip(("minallowed", "maxallowed"), view.span, strict=True))}
    return figures.figure(
        [*backdrop, *panel_traces(view, window)],
        revision=revision(view),
        margin=MARGIN,
        hovermode="x",
        legend={"orientation": "h", "x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"},
        xaxis=figures.axis(f"Time ({view.time_unit})", type="linear", anchor=HEALTH_AXIS, **whole)
        | ({"range": zoom, "autorange": False} if zoom else {}),
        shapes=[*_gaps(view, window), *(_band_edge(edge) for band in view.analysis.bands for edge in band)],
        annotations=_titles(view),
        **_axes(view),
    )


def revision(view: ViewModel) -> str:
    """The zoom is kept for as long as the recording and the time axis stay the same. A preset ends it too."""
    return "{} {:.9g} to {:.9g}".format(view.asked.upload or view.asked.example, *view.span)


def _axes(view: ViewModel) -> dict[str, Any]:
    score, labels = view.focused, _mode_labels(view)
    curves = [
        phase_curve(score),
        *([np.degrees(phase_error(score.baseline.phase, score.truth))] if score.truth else []),
    ]
    typical = np.quantile(np.abs(np.nan_to_num(curves)), 0.95, axis=1).max()
    limit = next((limit for limit in PHASE_LIMITS if limit > 1.2 * typical), 180)
    ticks = [-limit, 0, limit] if score.truth else [0, limit]
    rows = {
        "tickvals": [-1 - row for row in range(len(labels))],
        "ticktext": labels,
        "tickfont": {"size": 10},
        "ticklabelstandoff": 4,
    }
    axes: dict[str, dict[str, Any]] = {
        SIGNAL_AXIS: {"nticks": 5, "exponentformat": "SI"},
        MODES_AXIS: {"range": [-len(labels) - 0.5, -0.5], "showgrid": False, **rows},
        FREQUENCY_AXIS: {"range": view.frequency_range, "nticks": 6, "hoverformat": ".5~g"},
        PHASE_AXIS: {"range": [ticks[0] - limit / 20, 1.05 * limit], "tickvals": ticks, "hoverformat": ".3~g"},
        AMPLITUDE_AXIS: {"rangemode": "tozero", "nticks": 3, "exponentformat": "SI", "hoverformat": ".3~g"},
        HEALTH_AXIS: {"range": [-5, 105], "tickvals": [0, 100], "hoverformat": ".0f"},
    }
    return {
        name.replace("y", "yaxis"): figures.axis(
            type="linear", domain=domain, fixedrange=True, automargin=False, **axes[name]
        )
        for name, domain in domains(view).items()
    }


def _mode_labels(view: ViewModel) -> list[str]:
    labels = [
        f"{quantity(frequency, view.frequency_unit, 3 if frequency >= 10 else 2)} · {share:.0%}"
        for frequency, share in zip(view.imf_frequencies, energy_shares(view.modes.imfs), strict=False)
    ]
    hidden = len(view.modes.imfs) - len(labels)
    return [*labels, f"{hidden} more + residue" if hidden else "residue"]


def _titles(view: ViewModel) -> list[dict[str, Any]]:
    channel, score = view.source.channel, view.focused
    name, unit = (figures.plain(text if len(text) <= 13 else f"{text[:12]}…") for text in (channel.name, channel.unit))
    unit = f"({unit or 'arb. unit'})"
    size = f'<br><span style="color:{SIGNAL}">━</span> ESS (%)' if score.track.forward else ""
    drift = "<br>less its drift" if view.drift_left_out else ""
    titles = {
        SIGNAL_AXIS: f"<b>{'Channel ' * name.isdigit()}{name}</b><br>{unit}{drift}",
        AMPLITUDE_AXIS: f"<b>Amplitude</b><br>{unit}",
        FREQUENCY_AXIS: f"<b>Frequency</b><br>({view.frequency_unit})",
        PHASE_AXIS: "<b>Phase error</b><br>(°)" if score.truth else "<b>Phase<br>uncertainty</b><br>(± °, 95%)",
        HEALTH_AXIS: f'<span style="color:{ESTIMATE}">━</span> Presence (%){size}',
    }
    place = {"x": 0, "xref": "paper", "xanchor": "left", "xshift": -MARGIN["l"], "yref": "paper", "yanchor": "middle"}
    return [
        {"text": titles[axis], "y": sum(domain) / 2, "align": "left", "showarrow": False, **place}
        for axis, domain in domains(view).items()
        if axis in titles
    ]


def _gaps(view: ViewModel, window: Span) -> list[dict[str, Any]]:
    excerpt = view.analysis.excerpt
    style = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}, "name": "Gap"}
    return [
        {"x0": start, "x1": stop, "fillcolor": figures.translucent(figures.WARNING, 0.14), **style}
        for start, stop in Curves(view.span[0], excerpt.fs, window).gaps(excerpt.data)
    ]


def _band_edge(frequency: float) -> dict[str, Any]:
    across = {"xref": "paper", "x0": 0, "x1": 1, "yref": FREQUENCY_AXIS, "y0": frequency, "y1": frequency}
    return {"type": "line", **across, "line": {"color": SIGNAL, "width": 1, "dash": "dot"}}
