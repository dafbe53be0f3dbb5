"""Turn a fit into values, variances and presence at every sample."""

from typing import NamedTuple

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.smoothing import Fit

UNIFORM_VARIANCE = np.pi**2 / 3  # of a phase about which nothing is known


class Reading(NamedTuple):
    """The phase as a unit phasor, and the frequency in cycles per sample."""

    turn: Complexes
    frequency: Floats
    amplitude: Floats
    phase_variance: Floats
    frequency_variance: Floats
    amplitude_variance: Floats
    presence: Floats


class _Part(NamedTuple):
    turn: Complexes
    amplitude: Floats
    phase_variance: Floats
    amplitude_variance: Floats


def _tone_part(fit: Fit) -> _Part:
    tone, spread = fit.tone, fit.scene.blocks.to_samples_linearly
    phase_variance = spread(tone.phase_curve.honest_variance) + tone.shared_variance
    for reset in tone.resets:
        phase_variance[reset.window] += reset.variance
    amplitude_variance = spread(
        tone.amplitude_curve.honest_variance + 1 / (tone.amplitude_curve.series.precision.sum() + 1e-9)
    )
    inverted = tone.amplitude < -2 * np.sqrt(amplitude_variance)  # as between the beats of two close tones
    amplitude = np.where(inverted, -tone.amplitude, np.maximum(tone.amplitude, 0))
    return _Part(np.where(inverted, -tone.turn, tone.turn), amplitude, phase_variance, amplitude_variance)


def _oscillator_part(fit: Fit) -> _Part:
    envelope = fit.oscillator.envelope
    amplitude = np.abs(envelope) + 1e-150
    variance = fit.scene.blocks.to_samples_linearly(fit.oscillator.curve.honest_variance)
    ratio = np.minimum(variance / amplitude**2, 1e6)
    return _Part(fit.oscillator.turn * envelope / amplitude, amplitude, ratio * (1 + ratio), variance)


def _mixed(first: _Part, second: _Part, weight: float) -> _Part:
    """The mixture with `weight` on the second part; their disagreement adds to its variances."""
    turn, amplitude, phase_variance, amplitude_variance = (
        (1 - weight) * one + weight * other for one, other in zip(first, second, strict=True)
    )
    both = weight * (1 - weight)
    return _Part(
        turn / (np.abs(turn) + 1e-150),
        amplitude,
        phase_variance + both * np.angle(first.turn * np.conj(second.turn)) ** 2,
        amplitude_variance + both * (first.amplitude - second.amplitude) ** 2,
    )


def read_out(fit: Fit) -> Reading:
    blocks, weight, (low, high) = fit.scene.blocks, fit.oscillator_weight, fit.scene.band
    if 0.01 <= weight <= 0.99:
        part = _mixed(_tone_part(fit), _oscillator_part(fit), weight)
    else:
        part = _oscillator_part(fit) if weight > 0.5 else _tone_part(fit)
    # An oscillator's own phase slips whenever it fades, so the tone's smooth frequency serves for both.
    per_block, curve = TAU * blocks.length, fit.tone.phase_curve
    frequency = np.clip(blocks.to_samples(fit.tone.knots[2], 0.5) / per_block, low, high)
    widening = curve.honest_variance[0] / curve.variance[0, 0]
    frequency_variance = np.minimum(curve.slope_variance[0] * widening / per_block**2, (high - low) ** 2 / 12)
    typical = float(np.sqrt(np.mean(part.amplitude**2)))
    return Reading(
        part.turn,
        frequency,
        part.amplitude,
        np.minimum(part.phase_variance, UNIFORM_VARIANCE),
        blocks.to_samples_linearly(frequency_variance),
        part.amplitude_variance,
        fit.existence * stands_out(part.amplitude, part.amplitude_variance, typical),
    )
