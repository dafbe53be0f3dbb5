"""The two descriptions of an oscillation that compete on evidence, each refined against the whitened residual.

A `Tone` has a phase and an amplitude that each follow a curve. An `Oscillator` is a complex amplitude driven by noise.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from phasetrack.arrays import TAU, Band, Complexes, Floats
from phasetrack.tracking.blocks import Blocks, Whitener
from phasetrack.tracking.curves import Curve, Series, fit_curve, jump_cost, with_jumps
from phasetrack.tracking.harmonics import shape
from phasetrack.tracking.resets import Reset, locate_resets, phase_through

PHASE_RANGE = np.sqrt(TAU)  # a Gaussian this wide is as dense as a phase that is uniform on the circle


@dataclass(frozen=True)
class Scene:
    """What one oscillation is fitted to: the samples less any other oscillations, and the band in cycles per sample."""

    samples: Floats
    band: Band
    blocks: Blocks
    whitener: Whitener

    def gain_at(self, radians_per_block: Floats, harmonic: int = 1) -> Floats:
        held = np.clip(radians_per_block / self.blocks.length, TAU * self.band[0], TAU * self.band[1])
        return self.whitener.gain_at(harmonic * held)

    def leftover_evidence(self, residual: Floats, misfit: Complexes) -> float:
        """The log density of the part of a whitened residual that lies outside the blocks' complex amplitudes."""
        inside = (misfit.real**2 + misfit.imag**2) @ self.blocks.counts / 2
        outside, count = max(residual @ residual - inside, 0.0), max(self.blocks.counts.sum() - 2 * len(misfit), 0)
        noise = max(outside / max(count, 1), 1.0)
        return float(-0.5 * (count * np.log(noise) + outside / noise))


def phasor(phase: Floats) -> Complexes:
    """exp(i phase), in single precision, which is several times faster."""
    wrapped = (phase - TAU * np.rint(phase / TAU)).astype(np.float32)
    out = np.empty(len(phase), complex)
    out.real, out.imag = np.cos(wrapped), np.sin(wrapped)
    return out


@dataclass(frozen=True)
class Oscillator:
    """x = Re(envelope * exp(i carrier)). `carrier` is given at the blocks' centres, `envelope` at every sample."""

    carrier: Floats
    curve: Curve
    envelope: Complexes
    waveform: Floats
    evidence: float


def fit_oscillator(scene: Scene, carrier: Floats, earlier: Oscillator | None = None) -> Oscillator:
    """Smooth the complex amplitude about a carrier's phase, or refine an `earlier` fit about the same carrier."""
    blocks = scene.blocks
    turn, gain = phasor(blocks.to_samples(carrier)), scene.gain_at(np.gradient(carrier))
    residual = scene.whitener(scene.samples - earlier.waveform if earlier else scene.samples)
    misfit = blocks.demodulate(residual, turn)
    observed = np.array([misfit.real, misfit.imag]) / gain + (earlier.curve.value if earlier else 0)
    precision = (blocks.trust(misfit) if earlier else blocks.counts / 2) * gain**2
    spread = np.sqrt(np.average(observed[0] ** 2 + observed[1] ** 2, weights=precision) / 2)
    curve = fit_curve(Series(observed, precision, spread, 0), earlier and earlier.curve, afresh=not earlier)
    envelope = blocks.to_samples(curve.value[0]) + 1j * blocks.to_samples(curve.value[1])
    evidence = curve.evidence + scene.leftover_evidence(residual, misfit) + _distrust(precision / gain**2, blocks)
    return Oscillator(carrier, curve, envelope, (envelope * turn).real, evidence)


def _distrust(trust: Floats, blocks: Blocks) -> float:
    """What it costs, in log density, to have declared some blocks noisier."""
    seen = blocks.counts > 0
    return float(np.log(2 * trust[seen] / blocks.counts[seen]).sum())


@dataclass(frozen=True)
class Tone:
    """x = amplitude * Re(exp(i phase) + sum_h harmonics[h] exp(i h phase)).

    `knots` holds phase, amplitude and frequency (radians per block) at the blocks' centres.
    """

    knots: tuple[Floats, Floats, Floats]
    phase: Floats
    amplitude: Floats
    turn: Complexes
    harmonics: dict[int, complex] = field(default_factory=dict)
    resets: tuple[Reset, ...] = ()
    phase_curve: Curve | None = None
    amplitude_curve: Curve | None = None
    evidence: float = -np.inf

    @property
    def waveform(self) -> Floats:
        return np.asarray(self.amplitude * shape(self.turn, self.harmonics))


def tone_from(oscillator: Oscillator, blocks: Blocks) -> Tone:
    """A first tone, from an oscillator fitted along the particle filter's path."""
    real, imaginary = oscillator.curve.value
    phase, amplitude = oscillator.carrier + np.unwrap(np.arctan2(imaginary, real)), np.hypot(real, imaginary)
    samples = blocks.to_samples(phase)
    return Tone(
        (phase, amplitude, np.gradient(oscillator.carrier)), samples, blocks.to_samples(amplitude), phasor(samples)
    )


def refine_tone(scene: Scene, tone: Tone, *, afresh: bool, jumps: bool) -> Tone:
    """One Gauss-Newton step: the residual in phase with the tone corrects its amplitude, the rest its phase."""
    blocks, (phase, amplitude, frequency) = scene.blocks, tone.knots
    residual, gain = scene.whitener(scene.samples - tone.waveform), scene.gain_at(frequency)
    misfit = blocks.demodulate(residual, tone.turn)
    trust = blocks.trust(misfit)

    def fit(series: Series, guide: Curve | None) -> Curve:
        series = replace(series, jumps=guide.jumps if guide else ())
        curve = fit_curve(series, guide, afresh=afresh)
        return with_jumps(series, curve) if jumps else curve

    size = float(np.sqrt(np.mean(amplitude**2)))
    observed = amplitude + misfit.real / gain
    amplitude_curve = fit(Series(observed[None], trust * gain**2, size, size / len(phase)), tone.amplitude_curve)
    amplitude = amplitude_curve.value[0]

    score, information = misfit.imag * gain, gain**2
    for order, weight in tone.harmonics.items():
        lever = order * weight * scene.gain_at(frequency, order)
        score = score + (blocks.demodulate(residual, tone.turn**order) * np.conj(lever)).imag
        information = information + np.abs(lever) ** 2
    lever = np.where(np.abs(amplitude) > 1e-3 * size, amplitude, 1e-3 * size)
    centre = np.pi * sum(scene.band) * blocks.length
    ramp = phase[0] + centre * np.arange(len(phase))
    observed = phase - ramp + score / (information * lever)
    width = TAU * (scene.band[1] - scene.band[0]) * blocks.length
    phase_curve = fit(Series(observed[None], trust * information * lever**2, PHASE_RANGE, width / 2), tone.phase_curve)

    phase, frequency = ramp + phase_curve.value[0], centre + phase_curve.slope[0]
    evidence = scene.leftover_evidence(residual, misfit) + _distrust(trust, blocks)
    evidence += sum(
        curve.evidence - jump_cost(len(curve.jumps), len(phase)) for curve in (phase_curve, amplitude_curve)
    )
    envelope = blocks.to_samples(amplitude)
    smooth, resets = locate_resets(scene.samples, blocks, phase, frequency, envelope, phase_curve.jumps, tone.harmonics)
    samples = phase_through(smooth, resets)
    knots = (phase, amplitude, frequency)
    return Tone(
        knots, samples, envelope, phasor(samples), tone.harmonics, resets, phase_curve, amplitude_curve, evidence
    )
