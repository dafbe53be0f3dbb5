"""Say in plain words which model the evidence chose."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from phasetrack.arrays import Band
from phasetrack.tracking.offline.families import Fit
from phasetrack.tracking.offline.moments import Moments, beyond
from phasetrack.tracking.offline.tone import Tone
from phasetrack.tracking.statespace.hyperparameters import ROUGH
from phasetrack.tracking.statespace.kalman import SLOPE_JUMP, VALUE_JUMP


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _motion(tone: Tone) -> str:
    curve, steps = tone.phase_curve, len(tone.knots.phase)
    if curve.period:
        cycles = curve.period * tone.knots.mean_frequency / (2 * np.pi)
        return f"whose frequency swings regularly, once in {cycles:.3g} cycles"
    if np.exp(curve.dynamics.hyperparameters[ROUGH]) * steps > 30:
        return "whose phase drifts at random"
    if any(kind == SLOPE_JUMP for _, kind in curve.series.jumps):
        return "whose frequency moves in steps"
    return "of steady frequency" if np.ptp(tone.knots.frequency) * steps < 1 else "whose frequency changes smoothly"


def explain(fit: Fit, moments: Moments, band: Band) -> str:
    if moments.presence.max() < 0.5:
        return "Nothing in this band stands out from the background, so the phase is only that of its noise."
    strays = np.mean((beyond(moments.frequency, band) > 0.1) & (moments.presence > 0.1)) > 0.005
    return _model(
        fit
    ) + " At times it goes beyond the band, and is then reported as absent; a wider band follows it." * bool(strays)


def _model(fit: Fit) -> str:
    if fit.as_tone < 0.2:
        return "Modelled as an oscillator driven by noise: its amplitude and phase both change at random."
    tones = [(share, model) for share, model in zip(fit.shares, fit.models, strict=True) if isinstance(model, Tone)]
    _, tone = max(tones, key=lambda pair: pair[0])
    jumps = Counter(kind for _, kind in tone.phase_curve.series.jumps)
    counts = {
        "phase reset": jumps[VALUE_JUMP],
        "frequency step": jumps[SLOPE_JUMP],
        "amplitude jump": len(tone.amplitude_curve.series.jumps),
        "overtone": len(tone.shape_curves.keys() - {1}),
    }
    extras = [_counted(count, thing) for thing, count in counts.items() if count]
    sentence = f"Modelled as a tone {_motion(tone)}{f', with {_listed(extras)}' if extras else ''}."
    return sentence + " A noise-driven oscillator fits about as well, so the two are averaged." * (fit.as_tone < 0.8)
