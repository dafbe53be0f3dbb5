"""A tone: a phase and an amplitude that each follow a curve, with any harmonics and resets."""

from dataclasses import dataclass, field, replace

import numpy as np

from phasetrack.arrays import TAU, Complexes, Floats
from phasetrack.tracking.curves import Curve, Series, fit_curve
from phasetrack.tracking.harmonics import fit_harmonics, shape
from phasetrack.tracking.jumps import with_jumps, worth
from phasetrack.tracking.oscillator import Oscillator
from phasetrack.tracking.presence import stands_out
from phasetrack.tracking.resets import Reset, locate_resets, phase_through
from phasetrack.tracking.scene import Misfit, Scene, phasor

PHASE_RANGE = np.sqrt(TAU)  # a Gaussian this wide is as dense as a phase that is uniform on the circle
LOOSEST = 300.0  # the phase may wander this much faster where the tone is silent


@dataclass(frozen=True)
class Sketch:
    """x = amplitude * Re(turn + sum_h harmonics[h] turn^h), where turn = exp(i phase).

    `knots` holds phase, amplitude and frequency (radians per block) for each block; the rest is at every sample.
    """

    knots: tuple[Floats, Floats, Floats]
    amplitude: Floats
    turn: Complexes
    harmonics: dict[int, complex] = field(default_factory=dict)

    @property
    def waveform(self) -> Floats:
        return np.asarray(self.amplitude * shape(self.turn, self.harmonics))


@dataclass(frozen=True, kw_only=True)
class Tone(Sketch):
    """A sketch that the smoothers have refined."""

    phase_curve: Curve
    amplitude_curve: Curve
    resets: tuple[Reset, ...]
    shared_variance: float  # of the phase's overall offset, which the harmonics cannot tell
    evidence: float


def sketch_from(oscillator: Oscillator, scene: Scene) -> Sketch:
    """A first guess, from an oscillator fitted along the particle filter's path."""
    real, imaginary = oscillator.curve.value
    phase, amplitude = oscillator.carrier + np.unwrap(np.arctan2(imaginary, real)), np.hypot(real, imaginary)
    knots = (phase, amplitude, np.gradient(oscillator.carrier))
    return Sketch(knots, scene.blocks.to_samples(amplitude), phasor(scene.blocks.to_samples(phase)))


def with_harmonics(tone: Tone, scene: Scene) -> Tone:
    residual, highest = (
        scene.samples - tone.amplitude * tone.turn.real,
        tone.knots[2].max() / (TAU * scene.blocks.length),
    )
    highest = min(max(highest, scene.band[0]), scene.band[1])
    return replace(tone, harmonics=fit_harmonics(residual, tone.amplitude * scene.blocks.present, tone.turn, highest))


def _phase_evidence(scene: Scene, sketch: Sketch, misfit: Misfit, gain: Floats) -> tuple[Floats, Floats]:
    """Per block and unit amplitude, the misfit's pull on the phase and its information, summed over the harmonics."""
    pull, information = misfit.blocks.imag * gain, gain**2
    for order, weight in sketch.harmonics.items():
        lever = order * weight * scene.gain_at(sketch.knots[2], order)
        pull = pull + (scene.blocks.demodulate(misfit.residual, sketch.turn**order) * np.conj(lever)).imag
        information = information + np.abs(lever) ** 2
    return pull, information


def refine(scene: Scene, sketch: Sketch, *, afresh: bool = False, jumps: bool = False) -> Tone:
    """One Gauss-Newton step: the misfit in phase with the tone corrects its amplitude, and the rest its phase.

    `afresh` searches all dynamics again, and `jumps` looks for jumps.
    """
    blocks, (phase, amplitude, frequency) = scene.blocks, sketch.knots
    misfit, gain = scene.misfit(sketch.waveform, sketch.turn), scene.gain_at(frequency)
    guides = (sketch.amplitude_curve, sketch.phase_curve) if isinstance(sketch, Tone) else (None, None)

    def fit(series: Series, guide: Curve | None) -> Curve:
        curve = fit_curve(replace(series, jumps=guide.series.jumps) if guide else series, guide, afresh=afresh)
        return with_jumps(curve) if jumps else curve

    size, level = float(np.sqrt(np.mean(amplitude**2))) + 1e-30, amplitude.mean()
    observed = amplitude - level + misfit.blocks.real / gain
    amplitude_curve = fit(Series(observed[None], misfit.trust * gain**2, size), guides[0])
    amplitude = level + amplitude_curve.value[0]

    # Where the amplitude is doubtful, the phase would otherwise learn from noise and then believe it.
    sure = stands_out(amplitude, amplitude_curve.variance[0], 0.0)
    lever = np.where(np.abs(amplitude) > 1e-3 * size, amplitude, 1e-3 * size)
    pull, information = _phase_evidence(scene, sketch, misfit, gain)
    centre, width = np.pi * sum(scene.band) * blocks.length, TAU * (scene.band[1] - scene.band[0]) * blocks.length
    ramp = phase[0] + centre * np.arange(len(phase))
    observed, precision = phase - ramp + pull / (information * lever), misfit.trust * lever**2
    looseness = 1 / np.clip(sure * (lever / size) ** 2, 1 / LOOSEST, 1)
    phase_curve = fit(Series(observed[None], precision * information, PHASE_RANGE, width / 2, looseness), guides[1])
    phase, frequency = ramp + phase_curve.value[0], centre + phase_curve.slope[0]

    envelope, jumped = blocks.to_samples(amplitude), phase_curve.series.jumps
    smooth, resets = locate_resets(scene.samples, blocks, phase, frequency, envelope, jumped, sketch.harmonics)
    return Tone(
        (phase, amplitude, frequency),
        envelope,
        phasor(phase_through(smooth, resets)),
        sketch.harmonics,
        phase_curve=phase_curve,
        amplitude_curve=amplitude_curve,
        resets=resets,
        shared_variance=1 / (precision @ gain**2 + 1e-9) if sketch.harmonics else 0.0,
        evidence=misfit.evidence + worth(phase_curve) + worth(amplitude_curve),
    )
