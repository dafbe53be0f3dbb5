"""From the particle filter's paths to fitted models: the order in which a stretch of signal is refined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import TAU, Floats
from phasetrack.tracking import priors
from phasetrack.tracking.offline.association import untangled
from phasetrack.tracking.offline.observation import Observation
from phasetrack.tracking.offline.oscillator import Oscillator, band_contents, fit_oscillator
from phasetrack.tracking.offline.paths import FrequencyPath
from phasetrack.tracking.offline.smoother import Search, refine, refine_in_turn
from phasetrack.tracking.offline.tone import Tone, estimate_from, with_harmonics
from phasetrack.tracking.presence import existence, probability, steadily_stands_out


@dataclass(frozen=True)
class Fit:
    """Both families, and the weight of the oscillator in their mixture.

    `existence` is each block's probability that the oscillation is there; `gain` is the better family's evidence over
    the background alone.
    """

    observation: Observation
    tone: Tone
    oscillator: Oscillator
    oscillator_weight: float
    existence: Floats
    gain: float

    @property
    def waveform(self) -> Floats:
        return (self.oscillator if self.oscillator_weight > 0.5 else self.tone).waveform


def _compete(observation: Observation, tone: Tone, model: str) -> Fit:
    """Weigh the tone against a noise-driven oscillator at its mean frequency, and both against nothing."""
    oscillator = fit_oscillator(
        observation, tone.knots.mean_frequency * np.arange(len(observation.blocks.centres)), tone
    )
    if model == "oscillator" or oscillator.evidence > tone.evidence - 10 * priors.TEMPER:
        oscillator = fit_oscillator(observation, oscillator.carrier, oscillator)
    nothing = observation.evidence_for_nothing(oscillator.phasor)
    as_tone, tone_gain = existence(tone.energy, tone.freedom, tone.evidence - nothing)
    as_oscillator, oscillator_gain = existence(
        oscillator.energy, oscillator.freedom, oscillator.evidence - nothing, priors.OSCILLATOR_PRICE
    )
    # A family that loses to the background over the whole record is judged by the part where it wins.
    both_hold = min(tone.evidence, oscillator.evidence) > nothing
    lead = oscillator.evidence - tone.evidence if both_hold else oscillator_gain - tone_gain
    weight = float(probability(lead / priors.TEMPER) if model == "auto" else model == "oscillator")
    exists = as_tone + weight * (as_oscillator - as_tone)
    if weight > 0.5:
        amplitude, curve = np.hypot(*oscillator.curve.value), oscillator.curve
    else:
        amplitude, curve = tone.knots.amplitude, tone.amplitude_curve
    variance = curve.inflated_variance + (1 - exists) * amplitude**2
    presence = exists * steadily_stands_out(amplitude, variance, TAU / observation.width)
    if presence.max() < 0.5 and model == "auto":  # a fit that is never likely describes less than the band itself does
        oscillator, weight, exists = band_contents(observation), 1.0, presence
    return Fit(observation, tone, oscillator, weight, exists, max(tone_gain, oscillator_gain))


def _polish(fit: Fit, search: Search) -> Fit:
    """Add the harmonics, measure the background again without the tone, and refine once more."""
    if fit.oscillator_weight > 0.99:
        return fit
    observation, tone = fit.observation, with_harmonics(fit.tone, fit.observation)
    residual = observation.samples - tone.waveform * observation.blocks.to_samples_linearly(fit.existence)
    observation = replace(observation, whitener=observation.whitener.refitted(residual, observation.band))
    near = TAU * np.linspace(observation.band[0] / 2, observation.band[1] * 1.5, 32)
    change = np.abs(np.log(observation.whitener.gain_at(near) / fit.observation.whitener.gain_at(near))).mean()
    if tone.harmonics or change > priors.MATERIAL_CHANGE:
        tone = refine(observation, tone, search)
    return replace(fit, observation=observation, tone=refine(observation, tone, Search.NEARBY))


def fit_stretch(observations: Sequence[Observation], paths: Sequence[FrequencyPath], model: str) -> list[Fit]:
    """Fit one oscillation to each observation, starting from its path. The observations differ only in their bands."""
    waveforms = [
        path.waveform(len(observation.samples), observation.whitener)
        for path, observation in zip(paths, observations, strict=True)
    ]

    def alone(k: int) -> Observation:
        return observations[k].without(waveforms[:k] + waveforms[k + 1 :])

    tones = []
    for k, path in enumerate(paths):
        observation = alone(k)
        initial = estimate_from(fit_oscillator(observation, path.phase_at(observation.blocks.centres)), observation)
        tones.append(refine(observation, initial, Search.AFRESH))
        waveforms[k] = tones[k].waveform
    widest = Search.JUMPS if model in ("auto", "jumps") else Search.AFRESH
    tones = refine_in_turn(
        observations, untangled(observations, tones) if len(tones) > 1 else tones, widest, Search.NEARBY
    )
    waveforms, fits = [tone.waveform for tone in tones], []
    for k, tone in enumerate(tones):
        fits.append(_polish(_compete(alone(k), tone, model), widest))
        waveforms[k] = fits[k].waveform
    return fits
