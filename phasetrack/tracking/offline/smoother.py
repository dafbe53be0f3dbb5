"""One Gauss-Newton step for a tone: the misfit in phase with it corrects its amplitude, and the rest its phase."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats, rms
from phasetrack.tracking import priors
from phasetrack.tracking.offline.observation import Observation
from phasetrack.tracking.offline.oscillator import complex_series
from phasetrack.tracking.offline.resets import locate_resets, phase_through
from phasetrack.tracking.offline.tone import InitialEstimate, Knots, Tone
from phasetrack.tracking.spectra import unit_phasor
from phasetrack.tracking.statespace.averaging import locally_supple
from phasetrack.tracking.statespace.changepoints import complexity, with_jumps, with_regressors, without_slips
from phasetrack.tracking.statespace.fitting import fit_curve
from phasetrack.tracking.statespace.series import HIGHEST_PITCH, Curve, Series

PHASE_RANGE = np.sqrt(TAU)  # a Gaussian this wide is as dense as a phase that is uniform on the circle


class Effort(IntEnum):
    """How widely a refinement looks for better dynamics. The last one also averages them with suppler ones."""

    LAST = -1
    NEARBY = 0
    AFRESH = 1
    JUMPS = 2


@dataclass(frozen=True)
class _Smoothed:
    """A curve, with its degrees of `freedom` and what they `cost` in nats before any averaging."""

    curve: Curve
    freedom: float
    cost: float


def _fit(series: Series, earlier: Curve | None, effort: Effort) -> Curve:
    series = replace(series, jumps=earlier.series.jumps, regressors=earlier.series.regressors) if earlier else series
    curve = fit_curve(series, earlier, afresh=effort > Effort.NEARBY or not earlier)
    return with_jumps(curve) if effort is Effort.JUMPS else curve


def _settled(curve: Curve, average: bool = False) -> _Smoothed:
    freedom = len(curve.value) * curve.leverage.sum()
    return _Smoothed(locally_supple(curve) if average else curve, freedom, complexity(curve))


def _away_from_zero(amplitude: Floats, size: float) -> Floats:
    return np.where(np.abs(amplitude) > 1e-3 * size, amplitude, 1e-3 * size)


def _believed(amplitude: Floats, variance: Floats, size: float) -> Floats:
    """Where the amplitude is doubtful, the phase would learn from noise and then confirm that amplitude."""
    doubt = np.minimum(priors.BELIEF * variance, 0.3 * size**2) / (amplitude**2 + 1e-6 * size**2)
    return _away_from_zero(amplitude / (1 + doubt**2), size)


def _fit_shape(
    amplitudes: Complexes, precision: Floats, orders: Sequence[int], earlier: dict[int, Curve], effort: Effort
) -> tuple[Complexes, dict[int, _Smoothed]]:
    """Smooth each order's complex amplitude, given as a multiple of the tone's, about its mean."""
    shape, curves = np.zeros(amplitudes.shape, complex), {}
    for order in orders:
        observed, weight = amplitudes[order - 1], precision[order - 1]
        mean = observed @ weight / (weight.sum() + 1e-300)
        curve = _fit(complex_series(observed - mean, weight), earlier.get(order), min(effort, Effort.AFRESH))
        shape[order - 1], curves[order] = mean + curve.value[0] + 1j * curve.value[1], _settled(curve)
    return shape, curves


def refine(observation: Observation, initial: InitialEstimate, effort: Effort) -> Tone:
    earlier, knots, shape = initial if isinstance(initial, Tone) else None, initial.knots, initial.shape
    misfit = observation.misfit(initial.waveform, initial.phasor, len(shape))
    gain, orders = observation.gain_at(knots.frequency, len(shape)), np.arange(1, len(shape) + 1)[:, None]
    pull, information = misfit.blocks * np.conj(shape) * gain, np.abs(shape * gain) ** 2 + 1e-300
    size, is_last = rms(knots.amplitude) + 1e-12, effort is Effort.LAST
    fastest = min(priors.FASTEST_SWING * max(knots.mean_frequency, observation.centre / 2), HIGHEST_PITCH)

    weight, mean = information.sum(axis=0), knots.amplitude.mean()
    observed = knots.amplitude - mean + pull.real.sum(axis=0) / weight
    series = Series(observed[None], misfit.precision * weight, size, fastest=fastest)
    envelope = _settled(_fit(series, earlier.amplitude_curve if earlier else None, effort), is_last)
    amplitude, variance = mean + envelope.curve.value[0], envelope.curve.variance[0]

    lever = _believed(amplitude, variance if earlier else knots.variance, size)
    weight, ramp = (orders**2 * information).sum(axis=0), knots.phase[0] + observation.centre * np.arange(len(lever))
    observed = knots.phase - ramp + (orders * pull.imag).sum(axis=0) / (weight * lever)
    precision, looseness = misfit.precision * weight * lever**2, 1 / np.clip((lever / size) ** 2, 1 / priors.LOOSEST, 1)
    series = Series(observed[None], precision, PHASE_RANGE, observation.width / 2, looseness, fastest)
    curve = _fit(series, earlier.phase_curve if earlier else None, effort)
    angle = _settled(with_regressors(without_slips(curve)) if effort > Effort.NEARBY else curve, is_last)
    phase, frequency = ramp + angle.curve.value[0], observation.centre + angle.curve.slope[0]

    harmonics: dict[int, _Smoothed] = {}
    if len(shape) > 1:
        lever, before = _away_from_zero(amplitude, size), earlier.shape_curves if earlier else {}
        amplitudes = (knots.amplitude * shape + misfit.blocks / gain) * unit_phasor(orders * (knots.phase - phase))
        precision = misfit.precision * (gain * lever) ** 2
        shape, harmonics = _fit_shape(amplitudes / lever, precision, initial.orders, before, effort)

    blocks, parts = observation.blocks, [envelope, angle, *harmonics.values()]
    cleaned, jumps = initial.waveform + misfit.residual / gain[0].mean(), angle.curve.series.jumps
    smooth, resets = locate_resets(cleaned, blocks, phase, frequency, blocks.to_samples(amplitude), jumps, shape)
    return Tone(
        blocks,
        Knots(phase, amplitude, frequency, variance),
        unit_phasor(phase_through(smooth, resets)),
        shape,
        phase_curve=angle.curve,
        amplitude_curve=envelope.curve,
        shape_curves={order: part.curve for order, part in harmonics.items()},
        resets=resets,
        price=sum(part.cost for part in parts) / (sum(part.freedom for part in parts) + 1e-9),
    )


def refine_in_turn(
    observations: Sequence[Observation], initials: Sequence[InitialEstimate], *efforts: Effort
) -> list[Tone]:
    """Once for each of `efforts`, refine every oscillation against what the others leave."""
    latest, tones = list(initials), {}
    for effort in efforts:
        for k, observation in enumerate(observations):
            others = [other.waveform for other in latest[:k] + latest[k + 1 :]]
            latest[k] = tones[k] = refine(observation.without(others), latest[k], effort)
    return list(tones.values())
