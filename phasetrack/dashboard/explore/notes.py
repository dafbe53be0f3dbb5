"""What was analysed and chosen, in plain words."""

import numpy as np

from phasetrack.dashboard.explore.scene import PRESENT, Scene
from phasetrack.dashboard.quantities import quantity, rounded, stretch
from phasetrack.modes.decomposition import METHODS as DECOMPOSITIONS
from phasetrack.pipeline.analysis import clearest
from phasetrack.pipeline.limits import searched
from phasetrack.tracking.methods import METHODS

MOST_EPISODES = 5
# A pause shorter than this share of the span does not end an episode.
BRIEF_PAUSE = 0.02


def notes(scene: Scene) -> list[str]:
    topics = _presence, _span, _sifting, _band, _causality
    return [*(sentence for topic in topics for sentence in topic(scene)), *scene.focused.track.explanation]


def _between(scene: Scene, duration: float) -> str:
    return stretch(scene.span[0], scene.span[0] + duration, scene.time_unit)


def _presence(scene: Scene) -> list[str]:
    """When an oscillation that comes and goes is there: its longest episodes, in order of time."""
    track = scene.focused.track
    present = track.presence >= PRESENT
    if not 0 < present.mean() < 1 - BRIEF_PAUSE:
        return []
    samples = np.flatnonzero(present)
    episodes = np.split(samples, np.flatnonzero(np.diff(samples) > BRIEF_PAUSE * len(present)) + 1)
    longest = sorted(sorted(episodes, key=len)[-MOST_EPISODES:], key=lambda episode: episode[0])
    # Rounded outwards, to between a hundredth and a thousandth of the span.
    step = 10 ** (np.floor(np.log10(track.time[-1])) - 2)
    steps = [(scene.span[0] + track.time[episode[[0, -1]]]) / step for episode in longest]
    listed = ", ".join(stretch(step * np.floor(a), step * np.ceil(b), scene.time_unit, 7) for a, b in steps)
    broken = sum(episode[-1] - episode[0] for episode in longest) > 1.2 * sum(map(len, longest))
    manner = " on and off" if broken else ""
    return [f"Present{manner}{', mainly' if len(episodes) > len(longest) else ''} at {listed}."]


def _span(scene: Scene) -> list[str]:
    excerpt, source = scene.analysis.excerpt, scene.source
    sentence = f"Analysed {_between(scene, excerpt.duration)}"
    if len(excerpt.data) < source.channel.size:
        sentence += f" of {quantity(source.duration, scene.time_unit, 5)}"
    sentences = [f"{sentence}, at {quantity(excerpt.fs, scene.frequency_unit, 6)}."]
    if scene.analysis.settings.stop != scene.asked.stop:
        sentences.append(
            "Drag on the whole signal to see more."
            if scene.asked.stop is None and not source.truths
            else "That is as much as the page tracks at once with these settings; the command line has no such limit."
        )
    if (snr := scene.asked.added_snr_db) is not None:
        sentences.append(f"Noise was added, at an SNR of {rounded(snr)} dB.")
    if missing := np.isnan(excerpt.data).sum():
        sentences.append(f"Gaps (shaded) hold {quantity(missing / excerpt.fs, scene.time_unit)}.")
    return sentences


def _sifting(scene: Scene) -> list[str]:
    modes, imfs, sentences = scene.modes, scene.analysis.imfs, []
    if len(modes.excerpt.data) < len(scene.analysis.excerpt.data):
        rate = f", decimated to {quantity(modes.excerpt.fs, scene.frequency_unit, 6)}" if modes.step > 1 else ""
        method = DECOMPOSITIONS[scene.asked.decomposition]
        sentences.append(f"{method} covers {_between(scene, modes.excerpt.duration)}{rate}.")
    if imfs:
        sentences.append(f"The tracker observes IMF {' + '.join(map(str, imfs))}.")
    return sentences


def _band(scene: Scene) -> list[str]:
    band, sentences = stretch(*scene.focused.track.band, scene.frequency_unit), []
    if not scene.asked.bands:
        excerpt = searched(scene.asked, scene.source)
        sentences.append(clearest(excerpt.data, excerpt.fs)[1])
    if scene.source.truths and not scene.focused.truth:
        sentences.append(f"No component lies within {band}, so there is no error to measure.")
    return sentences


def _causality(scene: Scene) -> list[str]:
    if not METHODS[scene.asked.method].is_causal(scene.asked.causal):
        return []
    later = "The IMFs, the backdrop and the Hilbert curves use later samples"
    if scene.analysis.imfs:
        return [f"{later}, and so does the estimate, since it observes IMFs. Track all modes for a causal result."]
    chosen = "" if scene.asked.bands else ", as did the choice of band"
    return [f"Causal: the estimate uses no later sample. {later}{chosen}."]
