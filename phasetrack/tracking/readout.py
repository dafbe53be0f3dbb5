"""Turn a fitted model into a track: values, intervals and presence at every sample."""

import numpy as np

from phasetrack.arrays import TAU, wrap
from phasetrack.tracking.families import Oscillator, Scene, Tone
from phasetrack.tracking.result import Track


def read_out(scene: Scene, tone: Tone, oscillator: Oscillator | None, fs: float, unit: float) -> Track:
    blocks = scene.blocks
    hertz = fs / (TAU * blocks.length)
    if oscillator:
        phase = blocks.to_samples(oscillator.carrier) + np.angle(oscillator.envelope)
        amplitude, amplitude_variance = (
            np.abs(oscillator.envelope),
            blocks.to_samples_linearly(oscillator.curve.variance[0]),
        )
        variance = amplitude_variance / np.maximum(amplitude**2, 1e-30)
    else:
        phase, amplitude = tone.phase, np.abs(tone.amplitude)
        variance = blocks.to_samples_linearly(tone.phase_curve.variance[0])
        amplitude_variance = blocks.to_samples_linearly(tone.amplitude_curve.variance[0])
    return Track(
        np.arange(len(phase)) / fs,
        wrap(phase),
        blocks.to_samples(tone.knots[2], 0.5) * hertz,
        amplitude * unit,
        np.sqrt(np.minimum(variance, np.pi**2 / 3)),
        np.sqrt(blocks.to_samples_linearly(tone.phase_curve.slope_variance[0])) * hertz,
        np.sqrt(amplitude_variance) * unit,
        np.ones(len(phase)),
        (scene.band[0] * fs, scene.band[1] * fs),
    )
