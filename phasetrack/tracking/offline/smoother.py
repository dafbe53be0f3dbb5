"""One Gauss-Newton step for a tone: the misfit in phase with it corrects its amplitude, and the rest its phase."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Floats, rms
from phasetrack.tracking import priors
from phasetrack.tracking.offline.observation import Misfit, Observation, unit_phasor
from phasetrack.tracking.offline.tone import InitialEstimate, Knots, Tone, locate_resets, phase_through
from phasetrack.tracking.statespace.changepoints import penalised_likelihood, with_jumps, with_regressors, without_slips
from phasetrack.tracking.statespace.fitting import evidence_for, fit_curve
from phasetrack.tracking.statespace.series import HIGHEST_PITCH, Curve, Series

PHASE_RANGE = np.sqrt(TAU)  # a Gaussian this wide is as dense as a phase that is uniform on the circle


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
    series = replace(series, jumps=guide.series.jumps, regressors=guide.series.regressors) if guide else series
    curve = fit_curve(series, guide, afresh=search > Search.NEARBY)
    return with_jumps(curve) if search is Search.JUMPS else curve


def _upright(knots: Knots, misfit: Misfit) -> tuple[Knots, Misfit]:
    """Where the amplitude is clearly negative, the phase is half a turn out."""
    inverted = knots.amplitude < -2 * np.sqrt(knots.variance)
    sign = np.where(inverted, -1.0, 1.0)
    turned = knots._replace(phase=knots.phase + np.pi * inverted, amplitude=knots.amplitude * sign)
    return turned, replace(misfit, blocks=misfit.blocks * sign)


def _amplitude_series(amplitude: Floats, misfit: Misfit, gain: Floats, fastest: float) -> Series:
    """The corrected amplitude, about its mean."""
    observed, size = amplitude - amplitude.mean() + misfit.blocks.real / gain, _size(amplitude)
    loudness = np.maximum(ndimage.maximum_filter1d(amplitude**2, 9) / (priors.RARE * size**2), 1)
    return Series(observed[None], misfit.precision * gain**2, size, looseness=loudness**2, fastest=fastest)


def _phase_clues(observation: Observation, initial: InitialEstimate, misfit: Misfit, gain: Floats) -> _PhaseClues:
    pull, information = misfit.blocks.imag * gain, gain**2
    for order, weight in initial.harmonics.items():
        lever = order * weight * observation.gain_at(initial.knots.frequency, order)
        pull = pull + (observation.blocks.demodulate(misfit.residual, initial.phasor**order) * np.conj(lever)).imag
        information = information + np.abs(lever) ** 2
    return _PhaseClues(pull / information, misfit.precision * information)


def _phase_series(
    observation: Observation, phase: Floats, clues: _PhaseClues, lever: Floats, size: float, fastest: float
) -> Series:
    """The corrected phase, given about the band's centre, if the amplitude is `lever`."""
    looseness = 1 / np.clip((lever / size) ** 2, 1 / priors.LOOSEST, 1)
    observed = phase + clues.correction / lever
    return Series(observed[None], clues.precision * lever**2, PHASE_RANGE, observation.width / 2, looseness, fastest)


def _cost_of_disbelief(curve: Curve, clues: _PhaseClues, lever: Floats, amplitude: Floats) -> float:
    """The evidence that a phase would lose with the amplitude taken at its word, as a rival family takes its own."""
    observed = curve.series.observed + clues.correction * (1 / amplitude - 1 / lever)
    series = replace(curve.series, observed=observed, precision=clues.precision * amplitude**2)
    return max(curve.dynamics.evidence - evidence_for(series, curve.dynamics.hyperparameters), 0)


def refine(observation: Observation, initial: InitialEstimate, search: Search) -> Tone:
    earlier, thorough = initial if isinstance(initial, Tone) else None, search > Search.NEARBY
    knots, misfit = initial.knots, observation.misfit(initial.waveform, initial.phasor)
    knots, misfit = _upright(knots, misfit) if thorough else (knots, misfit)
    gain, size = observation.gain_at(knots.frequency), _size(knots.amplitude)
    fastest = min(priors.FASTEST_SWING * max(knots.mean_frequency, observation.centre / 2), HIGHEST_PITCH)

    series = _amplitude_series(knots.amplitude, misfit, gain, fastest)
    amplitude_curve = _fit(series, earlier.amplitude_curve if earlier else None, search)
    amplitude = np.clip(knots.amplitude.mean() + amplitude_curve.value[0], -observation.ceiling, observation.ceiling)

    # Where the amplitude is doubtful, the phase would learn from noise and then confirm that amplitude.
    variance = amplitude_curve.variance[0] if earlier else knots.variance
    belief = 1 / (1 + (np.minimum(priors.BELIEF * variance, 0.3 * size**2) / (amplitude**2 + 1e-6 * size**2)) ** 2)
    lever, clues = _away_from_zero(belief * amplitude, size), _phase_clues(observation, initial, misfit, gain)
    ramp = knots.phase[0] + observation.centre * np.arange(len(lever))
    series = _phase_series(observation, knots.phase - ramp, clues, lever, size, fastest)
    phase_curve = _fit(series, earlier.phase_curve if earlier else None, search)
    phase_curve = with_regressors(without_slips(phase_curve)) if thorough else phase_curve

    evidence = misfit.evidence + penalised_likelihood(phase_curve) + penalised_likelihood(amplitude_curve)
    if belief.min() < 0.9:
        evidence -= _cost_of_disbelief(phase_curve, clues, lever, _away_from_zero(amplitude, size))
        evidence -= priors.SILENCE_COST * float(amplitude_curve.leverage @ (belief < 0.6))

    phase, frequency = ramp + phase_curve.value[0], observation.centre + phase_curve.slope[0]
    envelope = observation.blocks.to_samples(amplitude)
    cleaned = initial.waveform + misfit.residual / gain.mean()  # the samples without loud neighbours
    jumps, harmonics = phase_curve.series.jumps, initial.harmonics
    smooth, resets = locate_resets(cleaned, observation.blocks, phase, frequency, envelope, jumps, harmonics)
    return Tone(
        Knots(phase, amplitude, frequency, amplitude_curve.variance[0]),
        envelope,
        unit_phasor(phase_through(smooth, resets)),
        harmonics,
        phase_curve=phase_curve,
        amplitude_curve=amplitude_curve,
        resets=resets,
        shared_variance=float(1 / (misfit.precision @ (gain * lever) ** 2 + 1e-9)) if harmonics else 0.0,
        evidence=evidence,
    )


def refine_in_turn(
    observations: Sequence[Observation], initials: Sequence[InitialEstimate], *searches: Search
) -> list[Tone]:
    """Once for each search, refine every oscillation against what the others leave."""
    latest, tones = list(initials), {}
    for search in searches:
        for k, observation in enumerate(observations):
            others = [other.waveform for other in latest[:k] + latest[k + 1 :]]
            latest[k] = tones[k] = refine(observation.without(others), latest[k], search)
    return list(tones.values())
