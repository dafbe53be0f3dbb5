"""The page's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phasetrack.analysis.synchrony import Synchrony
from phasetrack.analysis.unmixing import Unmixing
from phasetrack.arrays import Booleans, Floats
from phasetrack.dashboard import figures as fig
from phasetrack.dashboard.channels.selection import Span
from phasetrack.dashboard.channels.study import Pair, Study

MEASURES = {"plv": "PLV", "imaginary": "Imaginary PLV"}
SPAN_COLOURS = (fig.ESTIMATE, fig.PINNED)
MOST_NUMBERED, MOST_SPACED = 7, 20
MOST_POINTS = 1500
MARGIN = {"l": 40, "r": 14, "t": 10, "b": 34}
KEY = {"orientation": "h", "x": 0, "y": 0, "yanchor": "bottom", "bgcolor": fig.CLEAR}
COLOUR_BAR = {"thickness": 8, "outlinewidth": 0, "xpad": 4, "ypad": 0, "tickfont": {"size": 10}}

CHOSEN = "#ff3d71"
SIGNED = [[0, fig.WARNING], [0.5, fig.translucent(fig.SIGNAL, 0.1)], [1, fig.ESTIMATE]]
CYCLIC = [[0, "#4b3a7a"], [0.25, fig.WARNING], [0.5, "#e6e2dc"], [0.75, fig.ESTIMATE], [1, "#4b3a7a"]]
# For numbers on translucent cells; the style sheet turns this colour into the theme's own.
PAGE_INK = {"textfont": {"size": 10, "color": fig.INK}}
GREY = {"colorscale": [[end, fig.translucent(fig.SIGNAL, 0.16)] for end in (0, 1)], "showscale": False} | PAGE_INK


def matrices(studies: Sequence[Study], measure: str, pair: Pair | None) -> list[fig.Figure]:
    """PLV, imaginary PLV and lag for one span; for two, the chosen measure in each and its change."""
    first, last = studies[0], studies[-1]
    names = first.span.names
    if len(studies) == 1:
        (plv, locked), (imaginary, lagged) = _measured(first, "plv"), _measured(first, "imaginary")
        lag = np.degrees(first.matrix.lag)
        panels = [
            ("Phase-locking value (PLV)", plv, locked, _sequential(1)),
            ("Imaginary PLV", imaginary, lagged, _sequential(_rounded_up(imaginary))),
            ("Row's lead over column (°)", lag, locked, {"colorscale": CYCLIC, "zmin": -180, "zmax": 180}),
        ]
    else:
        (before, clear_before), (after, clear_after) = _measured(first, measure), _measured(last, measure)
        scale = _sequential(1 if measure == "plv" else max(_rounded_up(before), _rounded_up(after)))
        change = after - before
        signed = {"colorscale": SIGNED, "zmin": -_rounded_up(change), "zmax": _rounded_up(change)} | PAGE_INK
        panels = [
            (f"{MEASURES[measure]} in A", before, clear_before, scale),
            (f"{MEASURES[measure]} in B", after, clear_after, scale),
            ("Change, B − A", change, clear_before | clear_after, signed),
        ]
    return [_matrix(names, pair, *panel) for panel in panels]


def over_time(spans: Sequence[Span], results: Sequence[Synchrony]) -> fig.Figure:
    unit, alone = spans[0].recording.time_unit, len(spans) == 1
    origin = spans[0].start if alone else 0
    ends = [origin, origin + spans[0].duration]
    traces = []
    for span, result, colour in zip(spans, results, SPAN_COLOURS, strict=False):
        traces.append(fig.line(origin + result.time, result.plv_over_time, span.label, colour, 2))
        if not np.isnan(result.plv_over_time).all() and not np.isnan(result.window_chance):
            traces.append(_level(ends, result.window_chance, "chance" if alone else f"chance in {span.label}", colour))
    title = f"Time{'' if alone else ' into the span'} ({unit}); windows of {results[0].window:.3g} {unit}"
    axes = {"xaxis": fig.axis(title, range=ends), "yaxis": fig.axis("PLV", range=[0, 1.03], hoverformat=".2f")}
    return fig.figure(traces, str(ends), margin=MARGIN, showlegend=not alone, legend=KEY, **axes)


def histogram(spans: Sequence[Span], results: Sequence[Synchrony], pair: Pair) -> fig.Figure:
    edges = np.degrees(results[0].histogram_edges)
    traces = [
        fig.bars(
            (edges[1:] + edges[:-1]) / 2,
            100 * result.histogram,
            span.label,
            fig.translucent(colour, 0.75),
            showlegend=len(spans) > 1,
            hovertemplate="%{x:.0f}°: %{y:.1f}%<extra></extra>",
        )
        for span, result, colour in zip(spans, results, SPAN_COLOURS, strict=False)
    ]
    traces.append(
        fig.line([-180, 180], [100 / (len(edges) - 1)] * 2, "no locking", fig.SIGNAL, 1, "dash", showlegend=True)
    )
    across = fig.axis(fig.plain(f"Phase of {pair[0]:.14} − {pair[1]:.14} (°)"), range=[-180, 180], tick0=0, dtick=90)
    up = fig.axis("Share (%)", rangemode="tozero")
    key = KEY | {"y": 1, "font": {"size": 10}}
    return fig.figure(traces, xaxis=across, yaxis=up, barmode="overlay", bargap=0.1, legend=key, margin=MARGIN)


def source_powers(span: Span, time: Floats, unmixing: Unmixing) -> fig.Figure:
    """One lane for each source, scaled to its own peak."""
    count, step = len(unmixing.sources), -(-len(time) // MOST_POINTS)
    starts = np.arange(0, len(time), step)
    traces = [
        fig.line(
            span.start + time[starts],
            0.9 * np.fmax.reduceat(power, starts) / np.nanmax(np.abs(power)) - lane,
            f"Source {lane + 1}",
            fig.PALETTE[lane],
            hoverinfo="x+name",
        )
        for lane, power in enumerate(unmixing.sources)
    ]
    lanes = {"tickvals": list(range(0, -count, -1)), "ticktext": [str(lane + 1) for lane in range(count)]}
    ends = [span.start, span.start + span.duration]
    across = fig.axis(f"Time ({span.recording.time_unit})", range=ends)
    up = fig.axis("Source", **lanes)
    return fig.figure(traces, str(ends), xaxis=across, yaxis=up, showlegend=False, margin=MARGIN)


def source_weights(names: Sequence[str], unmixing: Unmixing) -> fig.Figure:
    weights = unmixing.mixing.T / np.abs(unmixing.mixing.T).max(axis=1, keepdims=True)
    trace = {
        "type": "heatmap",
        "x": [fig.plain(name) for name in names],
        "y": [str(number + 1) for number in range(len(weights))],
        "z": fig.packed(weights),
        "colorscale": SIGNED,
        "zmin": -1,
        "zmax": 1,
        "colorbar": COLOUR_BAR,
        "hovertemplate": "Source %{y} in %{x}: %{z:.2f}<extra></extra>",
    }
    up = _name_axis("Source", range=[len(weights) - 0.5, -0.5])
    return fig.figure([trace], xaxis=_name_axis(), yaxis=up, margin=MARGIN | {"b": 16})


def _level(ends: Sequence[float], height: float, name: str, colour: str) -> fig.Trace:
    """A dashed line with its name written over it: at the left, or at the right if it belongs to the second span."""
    text, position = ([None, name], "top left") if colour == SPAN_COLOURS[1] else ([name, None], "top right")
    label = {"mode": "lines+text", "text": text, "textposition": position, "textfont": {"size": 10, "color": colour}}
    return fig.line(
        ends, [height] * 2, name, colour, 1, "dash", showlegend=False, hoverinfo="y+name", cliponaxis=False, **label
    )


def _measured(study: Study, measure: str) -> tuple[Floats, Booleans]:
    """The measure for each pair, NaN where it is not measured, and where it beats chance."""
    value, chance = study.measure(measure)
    return value, value > chance


def _rounded_up(values: Floats) -> float:
    return max(float(np.ceil(10 * np.nanmax(np.abs(values), initial=0))), 2) / 10


def _sequential(highest: float) -> dict[str, Any]:
    return {"colorscale": "Viridis", "zmin": 0, "zmax": highest}


def _name_axis(title: str = "", **extra: Any) -> dict[str, Any]:
    style = {"type": "category", "showgrid": False, "showline": False, "ticks": "", "tickfont": {"size": 10}}
    axis = fig.axis(title, **style, fixedrange=True, ticklabelstandoff=2, **extra)
    # Even an empty title would take room.
    return axis if title else axis | {"title": {}}


def _matrix(
    names: Sequence[str], pair: Pair | None, title: str, values: Floats, coloured: Booleans, scale: dict[str, Any]
) -> fig.Figure:
    """Pairs within chance are grey, and NaN is blank. While tracking goes on, `values` covers the first channels."""
    off_diagonal = ~np.eye(len(values), dtype=bool)
    number = "%{z:.0f}" if scale["zmax"] > 1 else "%{z:.2f}"
    traces = [
        _cells(names, np.where(off_diagonal & ~coloured, values, np.nan), number, "within chance") | GREY,
        _cells(names, np.where(off_diagonal & coloured, values, np.nan), number, "above chance") | scale,
    ]
    return fig.figure(
        traces,
        str(names),
        title={"text": title, "font": {"size": 12, "weight": 600}, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 4}},
        xaxis=_name_axis(),
        yaxis=_name_axis(range=[len(names) - 0.5, -0.5]),
        margin={"l": 20, "r": 4, "t": 24, "b": 20},
        shapes=[_outline(names, pair)] if pair else [],
        meta={"names": names},
    )


def _cells(names: Sequence[str], values: Floats, number: str, name: str) -> fig.Trace:
    labels, gap = [fig.plain(each) for each in names], int(len(names) <= MOST_SPACED)
    return {
        "type": "heatmap",
        "name": name,
        "x": labels,
        "y": labels,
        "z": fig.packed(np.pad(values, (0, len(names) - len(values)), constant_values=np.nan)),
        "xgap": gap,
        "ygap": gap,
        "colorbar": COLOUR_BAR,
        "texttemplate": number if len(names) <= MOST_NUMBERED else "",
        "textfont": {"size": 10},
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} and %{{x}}: {number}<extra>{name}</extra>",
    }


def _outline(names: Sequence[str], pair: Pair) -> dict[str, Any]:
    row, column = map(names.index, pair)
    reach = max(0.5, len(names) / 60)
    corners = {"x0": column - reach, "x1": column + reach, "y0": row - reach, "y1": row + reach}
    return {"type": "rect", **corners, "line": {"color": CHOSEN, "width": 2}}
