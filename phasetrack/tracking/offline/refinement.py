"""One Gauss-Newton step for a tone: the misfit in phase with it corrects its amplitude, and the rest its phase."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Floats, rms
from phasetrack.tracking.curves.fitting import evidence_for, fit_curve
from phasetrack.tracking.curves.jumps import with_jumps, without_slips, worth
from phasetrack.tracking.curves.ripples import with_ripple
from phasetrack.tracking.curves.series import HIGHEST_PITCH, Curve, Series
from phasetrack.tracking.offline.resets import locate_resets, phase_through
from phasetrack.tracking.offline.scene import Misfit, Scene, phasor
from phasetrack.tracking.offline.tone import Knots, Sketch, Tone

PHASE_RANGE = np.sqrt(TAU)  # a Gaussian this wide is as dense as a phase that is uniform on the circle
FASTEST_SWING = 0.35  # of the carrier; any faster modulation is the shape of the wave
RARE = 8.0  # a burst with more than this times the mean power may change its amplitude faster
DOUBT = 5.0  # an amplitude is half believed when its square is this many times its variance
LOOSEST = 1000.0  # the phase may wander this much faster where the tone is silent
SILENCE_COST = 0.25  # nats for each of the amplitude's degrees of freedom that falls in a silence


class Search(IntEnum):
    """How widely a refinement looks for better dynamics."""

    NEARBY = 0
    AFRESH = 1
    JUMPS = 2


@dataclass(frozen=True)
class _PhaseClues:
    """What each block says of the phase, over all harmonics: a `correction` and its `precision` at unit amplitude."""

    correction: Floats
    precision: Floats


def _size(amplitude: Floats) -> float:
    return rms(amplitude) + 1e-12


def _away_from_zero(amplitude: Floats, size: float) -> Floats:
    return np.where(np.abs(amplitude) > 1e-3 * size, amplitude, 1e-3 * size)


def _fit(series: Series, guide: Curve | None, search: Search) -> Curve:
    series = replace(series, jumps=guide.series.jumps, ripple=guide.series.ripple) if guide else series
    curve = fit_curve(series, guide, afresh=search > Search.NEARBY)
    return with_jumps(curve) if search is Search.JUMPS else curve


def _upright(knots: Knots, misfit: Misfit) -> tuple[Knots, Misfit]:
    """Where the amplitude is clearly negative, the phase is half a turn out."""
    inverted = knots.amplitude < -2 * np.sqrt(knots.doubt)
    sign = np.where(inverted, -1.0, 1.0)
    turned = knots._replace(phase=knots.phase + np.pi * inverted, amplitude=knots.amplitude * sign)
    return turned, replace(misfit, blocks=misfit.blocks * sign)


def _amplitude_series(amplitude: Floats, misfit: Misfit, gain: Floats, fastest: float) -> Series:
    """The corrected amplitude, about its mean."""
    observed, size = amplitude - amplitude.mean() + misfit.blocks.real / gain, _size(amplitude)
    loudness = np.maximum(ndimage.maximum_filter1d(amplitude**2, 9) / (RARE * size**2), 1)
    return Series(observed[None], misfit.trust * gain**2, size, looseness=loudness**2, fastest=fastest)


def _phase_clues(scene: Scene, sketch: Sketch, misfit: Misfit, gain: Floats) -> _PhaseClues:
    pull, information = misfit.blocks.imag * gain, gain**2
    for order, weight in sketch.harmonics.items():
        lever = order * weight * scene.gain_at(sketch.knots.frequency, order)
        pull = pull + (scene.blocks.demodulate(misfit.residual, sketch.turn**order) * np.conj(lever)).imag
        information = information + np.abs(lever) ** 2
    return _PhaseClues(pull / information, misfit.trust * information)


def _phase_series(
    scene: Scene, phase: Floats, clues: _PhaseClues, lever: Floats, size: float, fastest: float
) -> Series:
    """The corrected phase, given about the band's centre, if the amplitude is `lever`."""
    looseness = 1 / np.clip((lever / size) ** 2, 1 / LOOSEST, 1)
    observed = phase + clues.correction / lever
    return Series(observed[None], clues.precision * lever**2, PHASE_RANGE, scene.width / 2, looseness, fastest)


def _cost_of_disbelief(curve: Curve, clues: _PhaseClues, lever: Floats, amplitude: Floats) -> float:
    """The evidence that a phase would lose with the amplitude taken at its word, as a rival family takes its own."""
    observed = curve.series.observed + clues.correction * (1 / amplitude - 1 / lever)
    series = replace(curve.series, observed=observed, precision=clues.precision * amplitude**2)
    return max(curve.dynamics.evidence - evidence_for(series, curve.dynamics.genome), 0)


def refine(scene: Scene, sketch: Sketch, search: Search) -> Tone:
    earlier, thorough = sketch if isinstance(sketch, Tone) else None, search > Search.NEARBY
    knots, misfit = sketch.knots, scene.misfit(sketch.waveform, sketch.turn)
    knots, misfit = _upright(knots, misfit) if thorough else (knots, misfit)
    gain, size = scene.gain_at(knots.frequency), _size(knots.amplitude)
    fastest = min(FASTEST_SWING * max(knots.mean_frequency, scene.centre / 2), HIGHEST_PITCH)

    series = _amplitude_series(knots.amplitude, misfit, gain, fastest)
    amplitude_curve = _fit(series, earlier.amplitude_curve if earlier else None, search)
    amplitude = np.clip(knots.amplitude.mean() + amplitude_curve.value[0], -scene.ceiling, scene.ceiling)

    # Where the amplitude is doubtful, the phase would learn from noise and then confirm that amplitude.
    doubt = amplitude_curve.variance[0] if earlier else knots.doubt
    belief = 1 / (1 + (np.minimum(DOUBT * doubt, 0.3 * size**2) / (amplitude**2 + 1e-6 * size**2)) ** 2)
    lever, clues = _away_from_zero(belief * amplitude, size), _phase_clues(scene, sketch, misfit, gain)
    ramp = knots.phase[0] + scene.centre * np.arange(len(lever))
    series = _phase_series(scene, knots.phase - ramp, clues, lever, size, fastest)
    phase_curve = _fit(series, earlier.phase_curve if earlier else None, search)
    phase_curve = with_ripple(without_slips(phase_curve)) if thorough else phase_curve

    evidence = misfit.evidence + worth(phase_curve) + worth(amplitude_curve)
    if belief.min() < 0.9:
        evidence -= _cost_of_disbelief(phase_curve, clues, lever, _away_from_zero(amplitude, size))
        evidence -= SILENCE_COST * float(amplitude_curve.leverage @ (belief < 0.6))

    phase, frequency = ramp + phase_curve.value[0], scene.centre + phase_curve.slope[0]
    envelope = scene.blocks.to_samples(amplitude)
    cleaned = sketch.waveform + misfit.residual / gain.mean()  # the samples without loud neighbours
    jumps, harmonics = phase_curve.series.jumps, sketch.harmonics
    smooth, resets = locate_resets(cleaned, scene.blocks, phase, frequency, envelope, jumps, harmonics)
    return Tone(
        Knots(phase, amplitude, frequency, amplitude_curve.variance[0]),
        envelope,
        phasor(phase_through(smooth, resets)),
        harmonics,
        phase_curve=phase_curve,
        amplitude_curve=amplitude_curve,
        resets=resets,
        shared_variance=float(1 / (misfit.trust @ (gain * lever) ** 2 + 1e-9)) if harmonics else 0.0,
        evidence=evidence,
    )


def refine_in_turn(scenes: Sequence[Scene], sketches: Sequence[Sketch], *searches: Search) -> list[Tone]:
    """Once for each search, refine every oscillation against what the others leave."""
    latest, tones = list(sketches), {}
    for search in searches:
        for k, scene in enumerate(scenes):
            others = [other.waveform for other in latest[:k] + latest[k + 1 :]]
            latest[k] = tones[k] = refine(scene.without(others), latest[k], search)
    return list(tones.values())
