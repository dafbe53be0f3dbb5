"""Error against SNR, and against the number of particles."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from phasetrack.analysis.accuracy import Errors
from phasetrack.analysis.sweep import CAUSAL, CONTENDERS, FORWARD, Curve, Measure, Sweep
from phasetrack.dashboard import figures as fig
from phasetrack.tracking.methods import METHODS

# Shape as well as colour tells the curves apart: plotly's name for each marker, and the character in its key.
# The methods take these in the order of their records.
_STYLES = (
    (fig.ESTIMATE, ("circle", "●")),
    (fig.PINNED, ("square", "■")),
    (fig.BASELINE, ("triangle-up", "▲")),
    (fig.WARNING, ("triangle-down", "▼")),
    (fig.SIGNAL, ("star", "★")),
)
_STYLE_OF = dict(zip(METHODS, cycle(_STYLES))) | {
    FORWARD: (fig.FILTER, ("circle-open", "○")),
    CAUSAL: (fig.VIOLET, ("diamond", "◆")),
}
COLOURS = {name: colour for name, (colour, _) in _STYLE_OF.items()}
MARKERS = {name: marker for name, (_, marker) in _STYLE_OF.items()}

_TITLES = {"phase": "RMS phase error (°)", "frequency": "RMS frequency error (Hz)", "amplitude": "RMS amplitude error"}
_SCALES = {"phase": 180 / np.pi, "frequency": 1.0, "amplitude": 1.0}
_UNITS = {"phase": "°", "frequency": " Hz", "amplitude": ""}
_BOUND = "Cramér-Rao bound"

Bounds = Mapping[float, Errors]


def against_snr(sweep: Sweep, measure: Measure, bounds: Bounds, limit: float) -> fig.Figure:
    first, *_, last = sweep.conditions
    margin = (last - first) / 50
    figure = _errors(sweep, measure, bounds, fig.axis("SNR (dB)", range=[first - margin, last + margin]), "dB")
    if measure == "phase":
        level = np.degrees(limit)
        figure["data"].append(
            fig.line([first, last], [level, level], "Failure", fig.SIGNAL, 1, "dash", hoverinfo="skip")
        )
        figure["layout"]["annotations"].append(_label("Failure", level, yanchor="bottom"))
    return figure


def against_particles(sweep: Sweep, measure: Measure, bounds: Bounds) -> fig.Figure:
    first, *_, last = np.log10(list(sweep.conditions))
    axis = fig.axis("Particles", type="log", range=[first - 0.06, last + 0.06], dtick=1, tickformat="~s")
    return _errors(sweep, measure, bounds, axis, "particles")


def _errors(sweep: Sweep, measure: Measure, bounds: Bounds, xaxis: dict[str, Any], x_unit: str) -> fig.Figure:
    scale, curves = _SCALES[measure], sweep.curves(measure)
    hover = f"%{{y:.3~r}}{_UNITS[measure]} at %{{x:,}} {x_unit}"
    traces = [fig.ribbon(c.x, scale * c.low, scale * c.high, COLOURS[name], 0.14) for name, c in curves.items()]
    traces += [_curve(name, curve, scale, hover) for name, curve in curves.items()]
    labels = []
    if bounds and measure != "amplitude":
        least = [scale * getattr(bound, measure) for bound in bounds.values()]
        traces.append(fig.line(list(bounds), least, _BOUND, fig.TRUTH, 2, "dot", hovertemplate=hover))
        labels.append(_label(_BOUND, least[-1], yanchor="top", yshift=-6, font={"color": fig.TRUTH}))
    return fig.figure(
        traces,
        f"{measure} {xaxis['range']}",
        xaxis=xaxis,
        yaxis=fig.axis(_TITLES[measure], type="log", nticks=5, minorloglabels="complete", tickformat=".3~r"),
        annotations=labels,
        showlegend=False,
        meta={"exported": {"showlegend": True, "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"}}},
        hoverlabel={"namelength": -1},
    )


def _curve(name: str, curve: Curve, scale: float, hover: str) -> fig.Trace:
    return fig.line(
        curve.x,
        scale * curve.error,
        CONTENDERS[name],
        COLOURS[name],
        2,
        mode="lines+markers",
        marker={"symbol": MARKERS[name][0], "size": 7},
        customdata=(scale * np.transpose([curve.low, curve.high])).tolist(),
        hovertemplate=f"{hover}<br>draws %{{customdata[0]:.2~r}} to %{{customdata[1]:.2~r}}",
    )


def _label(text: str, level: float, **extra: Any) -> dict[str, Any]:
    """Text at the right edge, beside a line at this level. On a logarithmic axis, plotly wants the logarithm."""
    place = {"xref": "paper", "x": 1, "xanchor": "right", "y": float(np.log10(level))}
    return {"text": text, "showarrow": False, **place, **extra}
