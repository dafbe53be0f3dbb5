"""From the particle filter's paths to fitted models: the order in which a stretch of signal is refined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import Band, Floats
from phasetrack.tracking.blocks import Blocks
from phasetrack.tracking.oscillator import Oscillator, band_contents, fit_oscillator
from phasetrack.tracking.presence import existence, probability
from phasetrack.tracking.scene import Scene
from phasetrack.tracking.tone import Search, Tone, refine, sketch_from, with_harmonics
from phasetrack.tracking.whitening import Whitener

TEMPER = 4.0  # the families' evidence is approximate, so it is believed only this much less
TONE_BIAS = 2.0  # nats; the Laplace approximation misses the tone's other modes
JOINT_ROUNDS = 3


@dataclass(frozen=True)
class Fit:
    """Both families, the weight of the oscillator in their mixture, and each block's probability that either is there."""

    scene: Scene
    tone: Tone
    oscillator: Oscillator
    oscillator_weight: float
    existence: Floats

    @property
    def waveform(self) -> Floats:
        return (self.oscillator if self.oscillator_weight > 0.5 else self.tone).waveform


def _compete(scene: Scene, tone: Tone, model: str) -> Fit:
    frequency = np.average(tone.knots[2], weights=tone.knots[1] ** 2 + 1e-300)
    oscillator = fit_oscillator(scene, frequency * np.arange(len(scene.blocks.centres)), tone)
    if model == "oscillator" or oscillator.evidence > tone.evidence - 10 * TEMPER:
        oscillator = fit_oscillator(scene, oscillator.carrier, oscillator)
    nothing = scene.evidence_for_nothing(oscillator.turn)
    as_tone, for_tone = existence(tone.energy, tone.freedom, tone.evidence + TONE_BIAS - nothing)
    as_oscillator, for_oscillator = existence(oscillator.energy, oscillator.freedom, oscillator.evidence - nothing)
    lead = (
        oscillator.evidence - tone.evidence - TONE_BIAS
        if min(tone.evidence, oscillator.evidence) > nothing
        else for_oscillator - for_tone
    )
    weight = float(probability(lead / TEMPER) if model == "auto" else model == "oscillator")
    exists = as_tone + weight * (as_oscillator - as_tone)
    if exists.max() < 0.1 and model == "auto":
        return Fit(scene, tone, band_contents(scene), 1.0, exists)
    return Fit(scene, tone, oscillator, weight, exists)


def _polish(fit: Fit, samples: Floats, search: Search) -> Fit:
    """Add the harmonics, measure the background again without the tone, and refine once more."""
    scene = replace(fit.scene, samples=samples)
    if fit.oscillator_weight > 0.99:
        return fit
    tone = with_harmonics(fit.tone, scene)
    scene = replace(
        scene,
        whitener=Whitener(
            samples - tone.waveform * scene.blocks.to_samples_linearly(fit.existence), scene.blocks.present, scene.band
        ),
    )
    tone = refine(scene, refine(scene, tone, search), Search.NEARBY)
    return replace(fit, scene=scene, tone=tone)


def fit_stretch(
    samples: Floats,
    present: Floats,
    whitener: Whitener,
    bands: Sequence[Band],
    paths: Sequence[Callable[[Floats], Floats]],
    guesses: Floats,
    model: str,
) -> list[Fit]:
    """Fit each band's oscillation in turn to what the others leave.

    `paths` give each one's phase at positions in samples, and `guesses` (bands, samples) their rough waveforms.
    """
    waveforms, widest = guesses.copy(), Search.JUMPS if model in ("auto", "jumps") else Search.AFRESH
    grids = [Blocks.for_band(band, present) for band in bands]

    def scene(k: int) -> Scene:
        return Scene(samples - waveforms.sum(axis=0) + waveforms[k], bands[k], grids[k], whitener)

    tones = []
    for k, path in enumerate(paths):
        view = scene(k)
        tones.append(refine(view, sketch_from(fit_oscillator(view, path(view.blocks.centres)), view), Search.AFRESH))
        waveforms[k] = tones[k].waveform
    for search in (*[Search.AFRESH] * (JOINT_ROUNDS if len(bands) > 1 else 0), widest, Search.NEARBY):
        for k in range(len(bands)):
            tones[k] = refine(scene(k), tones[k], search)
            waveforms[k] = tones[k].waveform
    fits = []
    for k, tone in enumerate(tones):
        view = scene(k)
        fits.append(_polish(_compete(view, tone, model), view.samples, widest))
        waveforms[k] = fits[k].waveform
    return fits
