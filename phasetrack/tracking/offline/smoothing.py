"""From the particle filter's paths to fitted models: the order in which a stretch of signal is refined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import TAU, Floats
from phasetrack.tracking.offline.identity import joined, meetings
from phasetrack.tracking.offline.locking import Lock
from phasetrack.tracking.offline.oscillator import Oscillator, band_contents, fit_oscillator
from phasetrack.tracking.offline.scene import Scene
from phasetrack.tracking.offline.tone import Search, Sketch, Tone, refine, sketch_from, with_harmonics
from phasetrack.tracking.presence import existence, probability

TEMPER = 4.0  # the families' evidence is approximate, so it is believed only this much less
FREEDOM_COST = 2.0  # nats
JOINT_SEARCHES = (Search.AFRESH, Search.AFRESH, Search.NEARBY)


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
    as_tone, for_tone = existence(tone.energy, tone.freedom, tone.evidence - nothing)
    as_oscillator, for_oscillator = existence(oscillator.energy, oscillator.freedom, oscillator.evidence - nothing)
    lead = (
        oscillator.evidence - tone.evidence
        if min(tone.evidence, oscillator.evidence) > nothing
        else for_oscillator - for_tone
    )
    weight = float(probability(lead / TEMPER) if model == "auto" else model == "oscillator")
    exists = as_tone + weight * (as_oscillator - as_tone)
    if exists.max() < 0.1 and model == "auto":
        return Fit(scene, tone, band_contents(scene), 1.0, exists)
    return Fit(scene, tone, oscillator, weight, exists)


def _polish(fit: Fit, search: Search) -> Fit:
    """Add the harmonics, measure the background again without the tone, and refine once more."""
    if fit.oscillator_weight > 0.99:
        return fit
    scene, tone = fit.scene, with_harmonics(fit.tone, fit.scene)
    residual = scene.samples - tone.waveform * scene.blocks.to_samples_linearly(fit.existence)
    scene = replace(scene, whitener=scene.whitener.refitted(residual, scene.band))
    near = TAU * np.linspace(scene.band[0] / 2, scene.band[1] * 1.5, 32)
    if tone.harmonics or np.abs(np.log(scene.whitener.gain_at(near) / fit.scene.whitener.gain_at(near))).mean() > 0.15:
        tone = refine(scene, tone, search)
    return replace(fit, scene=scene, tone=refine(scene, tone, Search.NEARBY))


def _sweep(scenes: Sequence[Scene], sketches: Sequence[Sketch], *searches: Search) -> list[Tone]:
    """Once for each search, refine every oscillation in turn against what the others leave."""
    latest, tones = list(sketches), {}
    for search in searches:
        for k, scene in enumerate(scenes):
            latest[k] = tones[k] = refine(
                scene.without(other.waveform for other in latest[:k] + latest[k + 1 :]), latest[k], search
            )
    return list(tones.values())


def _joint_merit(scene: Scene, tones: Sequence[Tone]) -> float:
    """An information criterion. The tones' own evidence will not do, as each takes the others' noise-fitting as given."""
    residual = scene.whitener(scene.without(tone.waveform for tone in tones).samples)
    noise = max(np.mean(residual**2), 1)
    fit = 0.5 * (residual @ residual / noise + len(residual) * np.log(noise))
    return float(-fit - FREEDOM_COST * sum(tone.freedom.sum() for tone in tones))


def _untangled(scenes: Sequence[Scene], tones: list[Tone]) -> list[Tone]:
    """Wherever two tones meet, try each one's past with either future, and keep what has most evidence."""
    tones = _sweep(scenes, tones, *JOINT_SEARCHES)
    for first, second, gap in sorted(meetings(tones, scenes[0]), key=lambda meeting: -meeting[2].start):
        candidates = [tones]
        for futures in ((first, second), (second, first)):
            sketches: list[Sketch] = list(tones)
            for k, future in zip((first, second), futures, strict=True):
                sketches[k] = joined(tones[k], tones[future], gap, scenes[k])
            candidates.append(_sweep(scenes, sketches, *JOINT_SEARCHES))
        tones = max(candidates, key=lambda candidate: _joint_merit(scenes[0], candidate))
    return tones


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
    tones = _sweep(scenes, _untangled(scenes, tones) if len(tones) > 1 else tones, widest, Search.NEARBY)
    waveforms, fits = [tone.waveform for tone in tones], []
    for k, tone in enumerate(tones):
        fits.append(_polish(_compete(alone(k), tone, model), widest))
        waveforms[k] = fits[k].waveform
    return fits
