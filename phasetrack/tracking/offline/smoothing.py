"""From the particle filter's paths to fitted models: the order in which a stretch of signal is refined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import TAU, Floats
from phasetrack.tracking.offline.identity import untangled
from phasetrack.tracking.offline.locking import Lock
from phasetrack.tracking.offline.oscillator import Oscillator, band_contents, fit_oscillator
from phasetrack.tracking.offline.refinement import Search, refine, refine_in_turn
from phasetrack.tracking.offline.scene import Scene
from phasetrack.tracking.offline.tone import Tone, sketch_from, with_harmonics
from phasetrack.tracking.presence import existence, probability, steadily_stands_out

TEMPER = 4.0  # the families' evidence is approximate, so its difference is divided by this
# Nats for a degree of freedom. A strong oscillator pays more for its range, but its weaker stretches are not absent.
OSCILLATOR_PRICE = 1.6
MATERIAL_CHANGE = 0.15  # in the log of the whitening gain; less than this does not call for a new search


@dataclass(frozen=True)
class Fit:
    """Both families, and the weight of the oscillator in their mixture.

    `existence` is each block's probability that the oscillation is there; `gain` is the better family's evidence over
    the background alone.
    """

    scene: Scene
    tone: Tone
    oscillator: Oscillator
    oscillator_weight: float
    existence: Floats
    gain: float

    @property
    def waveform(self) -> Floats:
        return (self.oscillator if self.oscillator_weight > 0.5 else self.tone).waveform


def _compete(scene: Scene, tone: Tone, model: str) -> Fit:
    """Weigh the tone against a noise-driven oscillator at its mean frequency, and both against nothing."""
    oscillator = fit_oscillator(scene, tone.knots.mean_frequency * np.arange(len(scene.blocks.centres)), tone)
    if model == "oscillator" or oscillator.evidence > tone.evidence - 10 * TEMPER:
        oscillator = fit_oscillator(scene, oscillator.carrier, oscillator)
    nothing = scene.evidence_for_nothing(oscillator.turn)
    as_tone, tone_gain = existence(tone.energy, tone.freedom, tone.evidence - nothing)
    as_oscillator, oscillator_gain = existence(
        oscillator.energy, oscillator.freedom, oscillator.evidence - nothing, OSCILLATOR_PRICE
    )
    # A family that loses to the background over the whole record is judged by the part where it wins.
    both_hold = min(tone.evidence, oscillator.evidence) > nothing
    lead = oscillator.evidence - tone.evidence if both_hold else oscillator_gain - tone_gain
    weight = float(probability(lead / TEMPER) if model == "auto" else model == "oscillator")
    exists = as_tone + weight * (as_oscillator - as_tone)
    if weight > 0.5:
        amplitude, curve = np.hypot(*oscillator.curve.value), oscillator.curve
    else:
        amplitude, curve = tone.knots.amplitude, tone.amplitude_curve
    variance = curve.honest_variance + (1 - exists) * amplitude**2
    presence = exists * steadily_stands_out(amplitude, variance, TAU / scene.width)
    if presence.max() < 0.5 and model == "auto":  # a fit that is never likely describes less than the band itself does
        oscillator, weight, exists = band_contents(scene), 1.0, presence
    return Fit(scene, tone, oscillator, weight, exists, max(tone_gain, oscillator_gain))


def _polish(fit: Fit, search: Search) -> Fit:
    """Add the harmonics, measure the background again without the tone, and refine once more."""
    if fit.oscillator_weight > 0.99:
        return fit
    scene, tone = fit.scene, with_harmonics(fit.tone, fit.scene)
    residual = scene.samples - tone.waveform * scene.blocks.to_samples_linearly(fit.existence)
    scene = replace(scene, whitener=scene.whitener.refitted(residual, scene.band))
    near = TAU * np.linspace(scene.band[0] / 2, scene.band[1] * 1.5, 32)
    change = np.abs(np.log(scene.whitener.gain_at(near) / fit.scene.whitener.gain_at(near))).mean()
    if tone.harmonics or change > MATERIAL_CHANGE:
        tone = refine(scene, tone, search)
    return replace(fit, scene=scene, tone=refine(scene, tone, Search.NEARBY))


def fit_stretch(scenes: Sequence[Scene], paths: Sequence[Lock], model: str) -> list[Fit]:
    """Fit one oscillation to each scene, starting from its path. The scenes differ only in their bands."""
    waveforms = [path.waveform(len(scene.samples), scene.whitener) for path, scene in zip(paths, scenes, strict=True)]

    def alone(k: int) -> Scene:
        return scenes[k].without(waveforms[:k] + waveforms[k + 1 :])

    tones = []
    for k, path in enumerate(paths):
        scene = alone(k)
        sketch = sketch_from(fit_oscillator(scene, path.phase_at(scene.blocks.centres)), scene)
        tones.append(refine(scene, sketch, Search.AFRESH))
        waveforms[k] = tones[k].waveform
    widest = Search.JUMPS if model in ("auto", "jumps") else Search.AFRESH
    tones = refine_in_turn(scenes, untangled(scenes, tones) if len(tones) > 1 else tones, widest, Search.NEARBY)
    waveforms, fits = [tone.waveform for tone in tones], []
    for k, tone in enumerate(tones):
        fits.append(_polish(_compete(alone(k), tone, model), widest))
        waveforms[k] = fits[k].waveform
    return fits
