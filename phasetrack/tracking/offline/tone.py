"""A tone: a phase and an amplitude that each follow a curve, with any harmonics and resets."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy import ndimage

from phasetrack.arrays import TAU, Complexes, Floats
from phasetrack.tracking.curves.fitting import HIGHEST_PITCH, Curve, Series, evidence_for, fit_curve
from phasetrack.tracking.curves.jumps import with_jumps, without_slips, worth
from phasetrack.tracking.curves.ripples import with_ripple
from phasetrack.tracking.offline.harmonics import fit_harmonics, shape
from phasetrack.tracking.offline.oscillator import Oscillator
from phasetrack.tracking.offline.resets import Reset, locate_resets, phase_through
from phasetrack.tracking.offline.scene import Misfit, Scene, phasor

PHASE_RANGE = np.sqrt(TAU)  # a Gaussian this wide is as dense as a phase that is uniform on the circle
DOUBT = 5.0  # an amplitude is half believed when its square is this many times its variance
SILENCE_COST = 0.25  # nats for each of the amplitude's degrees of freedom that falls in a silence
FASTEST_SWING = 0.35  # of the carrier; any faster modulation is the shape of the wave
GREATEST = 3.0  # amplitude, of samples within +-1; a record much shorter than a cycle could otherwise run away
RARE = 8.0  # times the mean power
LOOSEST = 1000.0  # the phase may wander this much faster where the tone is silent


class Search(IntEnum):
    """How widely a refinement looks for better dynamics."""

    NEARBY = 0
    AFRESH = 1
    JUMPS = 2


@dataclass(frozen=True)
class Sketch:
    """x = amplitude * Re(turn + sum_h harmonics[h] turn^h), where turn = exp(i phase).

    `knots` holds phase, amplitude and frequency (radians per block) for each block, and `doubt` the amplitude's
    variance there; the rest is at every sample.
    """

    knots: tuple[Floats, Floats, Floats]
    amplitude: Floats
    turn: Complexes
    doubt: Floats
    harmonics: dict[int, complex] = field(default_factory=dict)

    @cached_property
    def waveform(self) -> Floats:
        return np.asarray(self.amplitude * shape(self.turn, self.harmonics))

    @property
    def analytic_knots(self) -> Complexes:
        return np.asarray(self.knots[1] * np.exp(1j * self.knots[0]))


@dataclass(frozen=True, kw_only=True)
class Tone(Sketch):
    """A sketch that the smoothers have refined."""

    phase_curve: Curve
    amplitude_curve: Curve
    resets: tuple[Reset, ...]
    shared_variance: float  # of the phase's overall offset, which the harmonics cannot tell
    evidence: float

    @property
    def energy(self) -> Floats:
        return np.asarray(self.knots[1] ** 2 * self.amplitude_curve.series.precision)

    @property
    def freedom(self) -> Floats:
        return np.asarray(self.phase_curve.leverage + self.amplitude_curve.leverage)


def sketch_at(knots: tuple[Floats, Floats, Floats], doubt: Floats, scene: Scene) -> Sketch:
    return Sketch(knots, scene.blocks.to_samples(knots[1]), phasor(scene.blocks.to_samples(knots[0])), doubt)


def sketch_from(oscillator: Oscillator, scene: Scene) -> Sketch:
    """A first guess, from an oscillator fitted along the particle filter's path."""
    real, imaginary = oscillator.curve.value
    phase, amplitude = oscillator.carrier + np.unwrap(np.arctan2(imaginary, real)), np.hypot(real, imaginary)
    return sketch_at((phase, amplitude, np.gradient(oscillator.carrier)), oscillator.curve.variance[0], scene)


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


def _fit(series: Series, guide: Curve | None, search: Search) -> Curve:
    series = replace(series, jumps=guide.series.jumps, ripple=guide.series.ripple) if guide else series
    curve = fit_curve(series, guide, afresh=search > Search.NEARBY)
    return with_jumps(curve) if search is Search.JUMPS else curve


def _away_from_zero(amplitude: Floats, size: float) -> Floats:
    return np.where(np.abs(amplitude) > 1e-3 * size, amplitude, 1e-3 * size)


def refine(scene: Scene, sketch: Sketch, search: Search) -> Tone:
    """One Gauss-Newton step: the misfit in phase with the tone corrects its amplitude, and the rest its phase."""
    blocks, (phase, amplitude, frequency) = scene.blocks, sketch.knots
    misfit, gain = scene.misfit(sketch.waveform, sketch.turn), scene.gain_at(frequency)
    guides = (sketch.amplitude_curve, sketch.phase_curve) if isinstance(sketch, Tone) else (None, None)
    if search > Search.NEARBY:  # a clearly negative amplitude means that the phase is half a turn out
        inverted = amplitude < -2 * np.sqrt(sketch.doubt)
        sign = np.where(inverted, -1.0, 1.0)
        phase, amplitude, misfit = (
            phase + np.pi * inverted,
            amplitude * sign,
            replace(misfit, blocks=misfit.blocks * sign),
        )

    size, level = float(np.sqrt(np.mean(amplitude**2))) + 1e-12, amplitude.mean()
    observed = amplitude - level + misfit.blocks.real / gain
    restless = np.maximum(ndimage.maximum_filter1d(amplitude**2, 9) / (RARE * size**2), 1)  # a rare burst may move fast
    amplitude_curve = _fit(Series(observed[None], misfit.trust * gain**2, size, 0, restless**2), guides[0], search)
    amplitude = np.clip(level + amplitude_curve.value[0], -GREATEST, GREATEST)
    doubt = amplitude_curve.variance[0] if guides[0] else sketch.doubt

    pull, information = _phase_evidence(scene, sketch, misfit, gain)
    centre, width = np.pi * sum(scene.band) * blocks.length, TAU * (scene.band[1] - scene.band[0]) * blocks.length
    ramp = phase[0] + centre * np.arange(len(phase))
    # Where the amplitude is doubtful, the phase would learn from noise and then confirm that amplitude.
    belief = 1 / (1 + (np.minimum(DOUBT * doubt, 0.3 * size**2) / (amplitude**2 + 1e-6 * size**2)) ** 2)
    lever, literal = _away_from_zero(belief * amplitude, size), _away_from_zero(amplitude, size)
    observed, looseness = phase - ramp + pull / (information * lever), 1 / np.clip((lever / size) ** 2, 1 / LOOSEST, 1)
    fastest = min(FASTEST_SWING * centre, HIGHEST_PITCH)
    series = Series(observed[None], misfit.trust * information * lever**2, PHASE_RANGE, width / 2, looseness, fastest)
    phase_curve = _fit(series, guides[1], search)
    phase_curve = with_ripple(without_slips(phase_curve)) if search > Search.NEARBY else phase_curve
    phase, frequency = ramp + phase_curve.value[0], centre + phase_curve.slope[0]

    evidence = misfit.evidence + worth(phase_curve) + worth(amplitude_curve)
    if belief.min() < 0.9:  # against another family, disbelief and a loose phase in silences must not come free
        observed = phase_curve.series.observed + pull / information * (1 / literal - 1 / lever)
        series = replace(phase_curve.series, observed=observed, precision=misfit.trust * information * literal**2)
        evidence += min(evidence_for(series, phase_curve.dynamics.genome) - phase_curve.dynamics.evidence, 0)
        evidence -= SILENCE_COST * (amplitude_curve.leverage @ (belief < 0.6))

    cleaned = sketch.waveform + misfit.residual / gain.mean()  # without loud neighbours
    envelope, jumps = blocks.to_samples(amplitude), phase_curve.series.jumps
    smooth, resets = locate_resets(cleaned, blocks, phase, frequency, envelope, jumps, sketch.harmonics)
    return Tone(
        (phase, amplitude, frequency),
        envelope,
        phasor(phase_through(smooth, resets)),
        amplitude_curve.variance[0],
        sketch.harmonics,
        phase_curve=phase_curve,
        amplitude_curve=amplitude_curve,
        resets=resets,
        shared_variance=1 / (misfit.trust @ (gain * lever) ** 2 + 1e-9) if sketch.harmonics else 0.0,
        evidence=evidence,
    )
