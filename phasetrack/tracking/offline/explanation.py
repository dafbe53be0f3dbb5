"""Say in plain words which model the evidence chose."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from phasetrack.tracking.offline.families import Fit
from phasetrack.tracking.statespace.hyperparameters import ROUGH
from phasetrack.tracking.statespace.kalman import SLOPE_JUMP, VALUE_JUMP


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _motion(fit: Fit) -> str:
    curve, blocks = fit.tone.phase_curve, fit.observation.blocks
    if curve.period:
        cycles = curve.period * fit.tone.knots.mean_frequency / (2 * np.pi)
        return f"whose frequency swings regularly, once in {cycles:.3g} cycles"
    if np.exp(curve.dynamics.hyperparameters[ROUGH]) * len(blocks.centres) > 30:
        return "whose phase drifts at random"
    steady = np.ptp(fit.tone.knots.frequency) * len(blocks.centres) < 1
    if any(kind == SLOPE_JUMP for _, kind in curve.series.jumps):
        return "whose frequency moves in steps"
    return "of steady frequency" if steady else "whose frequency changes smoothly"


def explain(fit: Fit) -> str:
    if fit.existence.max() < 0.5:
        return "Nothing in this band stands out from the background, so the curves only follow its noise."
    if fit.oscillator_weight > 0.8:
        return "Modelled as an oscillator driven by noise: its amplitude and phase both change at random."
    tone = fit.tone
    jumps = Counter(kind for _, kind in tone.phase_curve.series.jumps)
    counts = {
        "phase reset": jumps[VALUE_JUMP],
        "frequency step": jumps[SLOPE_JUMP],
        "amplitude jump": len(tone.amplitude_curve.series.jumps),
        "overtone": len(tone.harmonics),
    }
    extras = [_counted(count, thing) for thing, count in counts.items() if count]
    sentence = f"Modelled as a tone {_motion(fit)}{f', with {_listed(extras)}' if extras else ''}."
    return sentence + (
        " A noise-driven oscillator fits about as well, so the two are averaged." * (fit.oscillator_weight > 0.2)
    )
