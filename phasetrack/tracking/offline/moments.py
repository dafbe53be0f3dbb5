"""Turn a fit into values, variances and presence at every sample."""

from typing import NamedTuple

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats
from phasetrack.tracking import priors
from phasetrack.tracking.offline.families import Fit
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.result import UNIFORM_PHASE_VARIANCE


class Moments(NamedTuple):
    """One value for each sample. The phase is wrapped, and the frequency is in cycles per sample."""

    phase: Floats
    frequency: Floats
    amplitude: Floats
    phase_variance: Floats
    frequency_variance: Floats
    amplitude_variance: Floats
    existence: Floats


class _Part(NamedTuple):
    phasor: Complexes
    amplitude: Floats
    phase_variance: Floats
    amplitude_variance: Floats


def _tone_part(fit: Fit) -> _Part:
    tone, spread = fit.tone, fit.observation.blocks.to_samples_linearly
    phase_variance = spread(tone.phase_curve.inflated_variance) + tone.shared_variance
    for reset in tone.resets:
        phase_variance[reset.window] += reset.variance
    variance_of_mean = 1 / (tone.amplitude_curve.series.precision.sum() + 1e-9)
    amplitude_variance = spread(tone.amplitude_curve.inflated_variance + variance_of_mean)
    return _Part(tone.phasor, np.maximum(tone.amplitude, 0), phase_variance, amplitude_variance)


def _oscillator_part(fit: Fit) -> _Part:
    envelope = fit.oscillator.envelope
    amplitude = np.abs(envelope) + 1e-150
    variance = fit.observation.blocks.to_samples_linearly(fit.oscillator.curve.inflated_variance)
    ratio = variance / np.maximum(amplitude**2, 1e-6 * variance)
    # An error in the carrier's frequency shows at the ends, unless the envelope is supple enough to absorb it.
    tilt = 1 + 3 * np.linspace(-1, 1, len(ratio)) ** 2 / max(fit.oscillator.curve.leverage.sum(), 1) ** 2
    return _Part(fit.oscillator.phasor * envelope / amplitude, amplitude, ratio * (1 + ratio) * tilt, variance)


def _mixed(first: _Part, second: _Part, weight: Floats) -> _Part:
    """The mixture with `weight` on the second part; their disagreement adds to its variances."""
    phasor, amplitude, phase_variance, amplitude_variance = (
        (1 - weight) * one + weight * other for one, other in zip(first, second, strict=True)
    )
    both = weight * (1 - weight)
    return _Part(
        np.asarray(phasor),
        amplitude,
        phase_variance + both * np.angle(first.phasor * np.conj(second.phasor)) ** 2,
        amplitude_variance + both * (first.amplitude - second.amplitude) ** 2,
    )


def posterior_moments(fit: Fit) -> Moments:
    blocks, (low, high) = fit.observation.blocks, fit.observation.band
    tone, oscillator = _tone_part(fit), _oscillator_part(fit)
    # Where the oscillator finds far more than the tone does, the tone has lost a weak burst.
    lost = stands_out(np.maximum(oscillator.amplitude - 1.5 * tone.amplitude, 0), oscillator.amplitude_variance, 0)
    weight = fit.oscillator_weight + (1 - fit.oscillator_weight) * np.maximum(lost - 0.1, 0) / 0.9
    part = _mixed(tone, oscillator, weight * (weight > 0.01))
    # An oscillator's own phase slips whenever it fades, so the tone's smooth frequency serves for both.
    per_block, curve = TAU * blocks.length, fit.tone.phase_curve
    frequency = np.clip(blocks.to_samples(fit.tone.knots.frequency, 0.5) / per_block, low, high)
    frequency_variance = np.minimum(curve.slope_variance[0] * curve.widening / per_block**2, (high - low) ** 2 / 12)
    exists = blocks.to_samples_linearly(fit.existence)
    # Anything may have happened unseen in a gap, the more so the further from the nearest sample.
    unseen = -np.expm1(-priors.GAP_HAZARD * (high - low) * blocks.distance_to_present)
    return Moments(
        np.angle(part.phasor),
        frequency,
        part.amplitude,
        np.minimum(part.phase_variance + ((1 - exists) ** 2 + unseen) * UNIFORM_PHASE_VARIANCE, UNIFORM_PHASE_VARIANCE),
        blocks.to_samples_linearly(frequency_variance) + unseen * (high - low) ** 2 / 12,
        part.amplitude_variance + (1 - exists + unseen) * part.amplitude**2,
        exists * (1 - unseen),
    )
