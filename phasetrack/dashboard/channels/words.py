"""The page's figures of merit, and what they mean in plain words."""

from collections.abc import Sequence

import numpy as np
from dash import html
from dash.development.base_component import Component

from phasetrack.analysis.synchrony import LEAST_OVERLAP, Synchrony
from phasetrack.analysis.unmixing import Unmixing
from phasetrack.arrays import Band
from phasetrack.dashboard.channels.example import Example
from phasetrack.dashboard.channels.selection import MOST_CHANNELS, Span
from phasetrack.dashboard.channels.study import Pair, Study
from phasetrack.dashboard.elements import readout
from phasetrack.dashboard.quantities import quantity, rounded, stretch

SPAN_ROLES = ("estimate", "pinned")
STEADY_CHANCE = 0.95
# Under this share of negative energy, the sources fit the model of powers that add.
GOOD_FIT = 0.01


def verdict(
    studies: Sequence[Study], results: Sequence[Synchrony], pair: Pair, example: Example | None
) -> list[Component]:
    rows: list[Component] = []
    for study, result, role in zip(studies, results, SPAN_ROLES, strict=False):
        span = study.span
        label = f"{span.label}: {span.recording.name}" if len(studies) > 1 else span.recording.name
        heading = readout(label, f"{pair[0]} – {pair[1]}", _times(span), role if len(studies) > 1 else "")
        parts = [heading, *_pair_readouts(result)]
        if example:
            parts.append(readout("True PLV", f"{example.true_plv(*pair, span.samples):.2f}", "without noise", "truth"))
        rows.append(html.Div([*parts, _all_pairs(study)], className="readouts"))
    return rows


def conclusion(results: Sequence[Synchrony], pair: Pair) -> str:
    findings = [_finding(result) for result in results]
    if findings[0] == findings[-1]:
        return f"{'In both A and B, ' if len(results) > 1 else ''}{pair[0]} and {pair[1]} {findings[0]}."
    return f"In A they {findings[0]}. In B they {findings[1]}."


def notes(studies: Sequence[Study], band: Band, left_out: Sequence[str]) -> str:
    recording, count = studies[0].span.recording, len(studies[0].tracks)
    sentences = [f"Band {stretch(*band, recording.frequency_unit)}, {count} of {len(recording)} channels."]
    if count + len(left_out) == MOST_CHANNELS < len(recording):
        sentences.append(f"The page takes {MOST_CHANNELS} at once.")
    if left_out:
        sentences.append(f"Left out as flat or missing: {', '.join(left_out)}.")
    sentences.append("Grey pairs are within chance; 5% of unrelated pairs exceed it.")
    if any((study.matrix.overlap < LEAST_OVERLAP).any() for study in studies):
        sentences.append("Blank pairs seldom both oscillate; take the phase from Hilbert to measure them regardless.")
    sentences.append("Click a pair to inspect it.")
    return " ".join(sentences)


def unmixing_fit(unmixing: Unmixing) -> str:
    share = f"{unmixing.negative_share:.1%} of their energy is below zero"
    if unmixing.negative_share < GOOD_FIT:
        return f"Independent, non-negative sources fit: {share}."
    return f"A loose fit: {share}. Try fewer sources."


def _times(span: Span) -> str:
    whole, unit = span.recording[span.names[0]].size / span.fs, span.recording.time_unit
    part = f" of {quantity(whole, unit, 5)}" if span.duration < whole else ""
    return stretch(span.start, span.start + span.duration, unit, 6) + part


def _pair_readouts(result: Synchrony) -> list[Component]:
    measurable = result.overlap >= LEAST_OVERLAP

    def measure(label: str, value: float, chance: float) -> Component:
        return readout(label, f"{value:.2f}", f"chance {chance:.2f}") if measurable else readout(label, "–")

    lead = f"{rounded(round(np.degrees(result.lag)))}°" if measurable and result.plv > result.chance else "–"
    return [
        measure("PLV", result.plv, result.chance),
        measure("Imaginary PLV", result.imaginary_plv, result.imaginary_chance),
        readout("First leads by", lead, "mean"),
        readout("Both oscillate", f"{result.overlap:.0%}", "of the time"),
    ]


def _all_pairs(study: Study) -> Component:
    pairs, matrix = np.triu_indices(len(study.tracks), 1), study.matrix
    locked = ((matrix.plv > matrix.chance) & (matrix.overlap >= LEAST_OVERLAP))[pairs]
    return readout("Pairs locked", f"{locked.mean():.0%}", f"of {len(locked):,}")


def _finding(result: Synchrony) -> str:
    if result.overlap < LEAST_OVERLAP:
        return "seldom both oscillate in this band, so there is little to compare"
    if result.chance > STEADY_CHANCE:
        return "are so steady that they would keep step at any shift in time, coupled or not"
    if _is_clear(result.imaginary_plv, result.imaginary_chance):
        return "keep step with a lag, which mixing cannot explain"
    if _is_clear(result.plv, result.chance):
        return "keep step with no clear lag, as one source reaching both would make them"
    if result.plv > result.chance or result.imaginary_plv > result.imaginary_chance:
        return "keep step a little beyond chance, as a few unrelated pairs among many would"
    return "keep step no more than unrelated rhythms would"


def _is_clear(value: float, chance: float) -> bool:
    """The pair shown may be the best of two thousand, so just beating chance is not enough to claim a link."""
    return value > min(2 * chance, (1 + chance) / 2)
