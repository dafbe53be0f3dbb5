"""What was analysed and chosen, in plain words."""

import numpy as np

from phasetrack.dashboard.explore.scene import Scene, band_label, rounded
from phasetrack.modes.decomposition import METHODS as DECOMPOSITIONS
from phasetrack.pipeline.analysis import clearest
from phasetrack.pipeline.limits import searched


def notes(scene: Scene) -> list[str]:
    return [*_span(scene), *_sifting(scene), *_band(scene), *_causality(scene), *scene.focused.track.explanation]


def _between(scene: Scene, duration: float) -> str:
    return f"{rounded(scene.span[0], 5)} to {rounded(scene.span[0] + duration, 5)} {scene.time_unit}"


def _span(scene: Scene) -> list[str]:
    excerpt, source = scene.analysis.excerpt, scene.source
    sentence = f"Analysed {_between(scene, excerpt.duration)}"
    if len(excerpt.data) < source.channel.size:
        sentence += f" of {rounded(source.duration, 5)} {scene.time_unit}"
    sentences = [f"{sentence}, at {rounded(excerpt.fs, 6)} {scene.frequency_unit}."]
    if scene.analysis.settings.stop != scene.asked.stop:
        sentences.append(
            "Drag on the whole signal to see more."
            if scene.asked.stop is None and not source.truths
            else "That is as much as the page tracks at once with these settings; the command line has no such limit."
        )
    if missing := np.isnan(excerpt.data).sum():
        sentences.append(f"Gaps (shaded) hold {rounded(missing / excerpt.fs)} {scene.time_unit}.")
    return sentences


def _sifting(scene: Scene) -> list[str]:
    modes, imfs, sentences = scene.modes, scene.analysis.imfs, []
    if len(modes.excerpt.data) < len(scene.analysis.excerpt.data):
        rate = f", decimated to {rounded(modes.excerpt.fs, 6)} {scene.frequency_unit}" if modes.step > 1 else ""
        method = DECOMPOSITIONS[scene.asked.decomposition]
        sentences.append(f"{method} covers {_between(scene, modes.excerpt.duration)}{rate}.")
    if imfs:
        sentences.append(f"The tracker observes IMF {' + '.join(map(str, imfs))}.")
    return sentences


def _band(scene: Scene) -> list[str]:
    band, sentences = band_label(scene.focused.track.band, scene.frequency_unit), []
    if not scene.asked.bands:
        excerpt = searched(scene.asked, scene.source)
        sentences.append(clearest(excerpt.data, excerpt.fs)[1])
    if scene.source.truths and not scene.focused.truth:
        sentences.append(f"No component lies within {band}, so there is no error to measure.")
    return sentences


def _causality(scene: Scene) -> list[str]:
    if not scene.asked.causal:
        return []
    later = "The IMFs, the backdrop and the Hilbert curves use later samples"
    if scene.analysis.imfs:
        return [f"{later}, and so does the estimate, since it observes IMFs. Track all modes for a causal result."]
    chosen = "" if scene.asked.bands else ", as did the choice of band"
    return [f"Causal: the estimate and the particles use no later sample. {later}{chosen}."]
