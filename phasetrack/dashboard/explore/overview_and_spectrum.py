"""The two small figures that are dragged on (by `assets/brush.js`): the spectrum, and the whole recording."""

from typing import Any

import numpy as np
from dash.development.base_component import Component
from scipy.signal import welch

from phasetrack.arrays import Floats, bridged
from phasetrack.dashboard import figures
from phasetrack.dashboard.explore.axes import MARGIN
from phasetrack.dashboard.explore.curves import FINE_BINS, zigzag
from phasetrack.dashboard.explore.view_model import Span, ViewModel
from phasetrack.dashboard.figures import ESTIMATE, SIGNAL, Figure
from phasetrack.pipeline.cache import stage

SPECTRUM_BINS = 300
LONGEST_SEGMENT = 2**16
DECIBELS_SHOWN = 90


def spectrum(view: ViewModel) -> Figure:
    excerpt, bands, focus = view.analysis.excerpt, view.analysis.bands, view.focus
    unit = view.frequency_unit
    frequency, decibels = _spectrum(excerpt.data, excerpt.fs)
    lowest = min([frequency[0], *(low / 1.2 for low, _ in bands)])
    decades = np.log10([lowest, excerpt.fs / 2]).tolist()
    ticks = {"dtick": "D2" if decades[1] - decades[0] < 1.6 else 1, "minorloglabels": "complete", "tickangle": 0}
    brush = {"keys": [f"low{focus + 1}", f"high{focus + 1}"], "window": bands[focus], "origin": 0}
    return figures.figure(
        [figures.line(frequency, decibels, "Spectrum", SIGNAL, 1.2)],
        margin={"l": 44, "r": 8, "t": 4, "b": 34, "autoexpand": False},
        xaxis=figures.axis(f"Frequency ({unit})", type="log", range=decades, exponentformat="SI", **ticks),
        yaxis=figures.axis("Power (dB)", nticks=5),
        shapes=[_window(band, 0.25 if index == focus else 0.1) for index, band in enumerate(bands)],
        meta=brush,
    )


def overview(view: ViewModel) -> Component:
    source, analysed = view.source, view.span
    points = zigzag(source.channel.overview(FINE_BINS))
    whole = source.recording.origin, source.recording.origin + source.duration
    title = {"text": f"<b>Whole signal</b><br>Drag to select<br>a span ({view.time_unit})", "align": "left"}
    place = {"x": 0, "xref": "paper", "xanchor": "left", "xshift": -MARGIN["l"], "y": 1, "yref": "paper"}
    figure = figures.figure(
        [figures.line(np.linspace(*whole, len(points)), points, "Whole signal", SIGNAL, 0.8)],
        margin=MARGIN | {"t": 2, "b": 18},
        xaxis=figures.axis(range=whole, automargin=False),
        yaxis={"visible": False},
        shapes=[_window(analysed, 0.18)],
        annotations=[{**title, **place, "yanchor": "top", "showarrow": False}],
        meta={"keys": ["start", "stop"], "window": analysed, "origin": source.recording.origin},
    )
    return figures.graph("whole-signal", "brush", figure, staticPlot=True)


@stage
def _spectrum(x: Floats, fs: float) -> tuple[Floats, Floats]:
    """Welch's estimate in decibels below its peak, averaged in bins of even width on a logarithmic axis."""
    segment = int(np.clip(len(x) // 4, min(len(x), 256), LONGEST_SEGMENT))
    frequency, power = welch(bridged(x), fs, nperseg=segment)
    edges = np.unique(np.geomspace(max(1, len(power) // 4000), len(power) - 1, SPECTRUM_BINS).astype(int))
    frequency, power = np.add.reduceat([frequency, power], edges, axis=1) / np.diff(edges, append=len(power))
    return frequency, 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-DECIBELS_SHOWN / 10)))


def _window(span: Span, opacity: float) -> dict[str, Any]:
    style = {"fillcolor": figures.translucent(ESTIMATE, opacity), "line": {"color": ESTIMATE, "width": 1}}
    return {"type": "rect", "x0": span[0], "x1": span[1], "yref": "paper", "y0": 0, "y1": 1, **style}
