"""Run the sweeps, and show them as they grow."""

import time
from itertools import chain

from dash import Output

from phasetrack.analysis.bound import bound_or_reason, error_bound
from phasetrack.analysis.sweep import SPREAD, Sweep
from phasetrack.dashboard.compare import plots
from phasetrack.dashboard.compare.inputs import CONTROLS, Comparison, comparison_of
from phasetrack.dashboard.compare.verdict import thresholds
from phasetrack.dashboard.jobs import PATIENCE_SECONDS, Outputs, Progress
from phasetrack.dashboard.view import Values, View
from phasetrack.units.quantities import rounded, stretch

# Often enough that each of the browser's requests finds a new picture.
_PREVIEW_SECONDS = PATIENCE_SECONDS / 2


def render(values: Values, progress: Progress) -> Outputs:
    comparison = comparison_of(values)
    sweeps = (comparison.by_snr, comparison.by_particles)
    bounds = (_bounds(comparison.by_snr), _bounds(comparison.by_particles))
    per_draw = sum(map(len, sweeps))
    next_preview = time.monotonic() + _PREVIEW_SECONDS
    for draw in range(comparison.draws):
        for done, _ in enumerate(chain.from_iterable(sweep.run(draw) for sweep in sweeps), 1):
            preview = None
            if time.monotonic() > next_preview:
                preview, next_preview = _outputs(comparison, bounds, draw), time.monotonic() + _PREVIEW_SECONDS
            progress((draw + done / per_draw) / comparison.draws, f"Draw {draw + 1} of {comparison.draws}", preview)
    return _outputs(comparison, bounds, comparison.draws)


def _bounds(sweep: Sweep) -> plots.Bounds:
    snrs = {x: condition.snr_db for x, condition in sweep.conditions.items()}
    found = {snr: error_bound(sweep.synthesis.replace(snr_db=snr), sweep.band) for snr in set(snrs.values())}
    return {x: bound for x, snr in snrs.items() if (bound := found[snr])}


def _outputs(comparison: Comparison, bounds: tuple[plots.Bounds, plots.Bounds], finished: int) -> Outputs:
    snr = rounded(next(iter(comparison.by_particles.conditions.values())).snr_db)
    return {
        "thresholds": thresholds(comparison),
        "by-snr": plots.against_snr(comparison.by_snr, comparison.measure, bounds[0], comparison.limit),
        "by-particles": plots.against_particles(comparison.by_particles, comparison.measure, bounds[1]),
        "particles-snr": f" at {snr} dB",
        "note": _note(comparison, bool(bounds[0]), finished),
    }


def _note(comparison: Comparison, bounded: bool, finished: int) -> str:
    draws = f"{finished} noise draws" if finished == comparison.draws else f"the draws so far ({finished} finished)"
    lines = f"The band is {stretch(*comparison.by_snr.band, 'Hz', 4)}. Lines are the RMS error over {draws}; "
    lines += f"shading spans the middle {SPREAD[1] - SPREAD[0]:.0%} of them."
    if comparison.measure == "amplitude":
        return lines
    if not bounded:
        return f"{lines} {bound_or_reason(comparison.by_snr.synthesis, comparison.by_snr.band)}"
    bound = "The bound is a mean over all noise, given the signal's model, so a few draws can pass it."
    return f"{lines} {bound}"


OUTPUTS = {
    **{name: Output(f"compare-{name}", "figure") for name in ("by-snr", "by-particles")},
    **{name: Output(f"compare-{name}", "children") for name in ("thresholds", "particles-snr", "note")},
}
VIEW = View("compare", CONTROLS, OUTPUTS, render, eager=True)
