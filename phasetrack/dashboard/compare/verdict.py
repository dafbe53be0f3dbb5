"""The SNR at which each method fails, with a link that shows it there."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from phasetrack.analysis.sweep import CAUSAL, CONTENDERS, Curve, crossing, method_of
from phasetrack.dashboard.addresses import link
from phasetrack.dashboard.compare.inputs import Comparison
from phasetrack.dashboard.compare.plots import COLOURS, MARKERS
from phasetrack.dashboard.elements import attributes
from phasetrack.dashboard.setting_controls import SNR
from phasetrack.settings.flat import to_query


def thresholds(comparison: Comparison) -> list[Component]:
    curves = comparison.by_snr.curves("phase")
    return [_threshold(comparison, name, curves.get(name)) for name in comparison.by_snr.contenders]


def _threshold(comparison: Comparison, name: str, curve: Curve | None) -> Component:
    marker = html.Span(MARKERS[name][1], style={"color": COLOURS[name]}, **attributes(aria_hidden="true"))
    label = html.Span([marker, " ", CONTENDERS[name]])
    figure, note, explore = "…", "not measured yet", None
    if curve is not None and len(curve.x) == len(comparison.by_snr.conditions):
        snr, best, worst = (crossing(curve.x, each, comparison.limit) for each in (curve.error, curve.low, curve.high))
        figure = f"{_in_words(snr, curve)} dB"
        note = "holds at every SNR tried" if snr < 0 else "fails at the highest SNR"
        if np.isfinite(snr):
            note = f"draws {_in_words(best, curve)} to {_in_words(worst, curve)}"
            explore = _explore_at(comparison, name, snr)
    parts = [label, html.Div([html.Strong(figure), explore]), html.Small(note)]
    return html.Div(parts, className="readout", style={"--swatch": COLOURS[name]})


def _in_words(snr: float, curve: Curve) -> str:
    beyond = f"< {curve.x[0]:g}" if snr < 0 else f"> {curve.x[-1]:g}"
    return (f"{snr:.1f}" if np.isfinite(snr) else beyond).replace("-", "−")


def _explore_at(comparison: Comparison, name: str, snr: float) -> Component:
    settings = comparison.settings.replace(
        synthesis=comparison.settings.synthesis.replace(snr_db=min(max(round(snr, 1), SNR.low), SNR.high)),
        method=method_of(name),
        causal=name == CAUSAL,
        particles=comparison.particles.get(name),
    )
    return link("Explore", f"/?{to_query(settings)}")
