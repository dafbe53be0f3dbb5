"""What was analysed and chosen, in plain words."""

import numpy as np

from phasetrack.dashboard.explore.view_model import PRESENT, ViewModel
from phasetrack.dashboard.limits import searched
from phasetrack.dashboard.quantities import quantity, rounded, stretch
from phasetrack.modes.decomposition import METHODS as DECOMPOSITIONS
from phasetrack.pipeline.analysis import automatic_band
from phasetrack.pipeline.hints import interference_channels
from phasetrack.signals.recording import listed
from phasetrack.tracking.methods import METHODS

MOST_EPISODES = 5
MOST_POINTS = 5
# A pause shorter than this share of the span does not end an episode.
BRIEF_PAUSE = 0.02


def notes(view: ViewModel) -> list[str]:
    topics = _presence, _span, _sifting, _band, _hints, _causality
    return [*(sentence for topic in topics for sentence in topic(view)), *view.focused.track.explanation]


def _between(view: ViewModel, duration: float) -> str:
    return stretch(view.span[0], view.span[0] + duration, view.time_unit)


def _presence(view: ViewModel) -> list[str]:
    """When an oscillation that comes and goes is there: its longest episodes, in order of time."""
    track = view.focused.track
    present = track.presence >= PRESENT
    if not 0 < present.mean() < 1 - BRIEF_PAUSE:
        return []
    samples = np.flatnonzero(present)
    episodes = np.split(samples, np.flatnonzero(np.diff(samples) > BRIEF_PAUSE * len(present)) + 1)
    longest = sorted(sorted(episodes, key=len)[-MOST_EPISODES:], key=lambda episode: episode[0])
    # Rounded outwards, to between a hundredth and a thousandth of the span.
    step = 10 ** (np.floor(np.log10(track.time[-1])) - 2)
    steps = [(view.span[0] + track.time[episode[[0, -1]]]) / step for episode in longest]
    times = ", ".join(stretch(step * np.floor(a), step * np.ceil(b), view.time_unit, 7) for a, b in steps)
    broken = sum(episode[-1] - episode[0] for episode in longest) > 1.2 * sum(map(len, longest))
    manner = " on and off" if broken else ""
    return [f"Present{manner}{', mainly' if len(episodes) > len(longest) else ''} at {times}."]


def _span(view: ViewModel) -> list[str]:
    excerpt, source = view.analysis.excerpt, view.source
    sentence = f"Analysed {_between(view, excerpt.duration)}"
    if len(excerpt.data) < source.channel.size:
        sentence += f" of {quantity(source.duration, view.time_unit, 5)}"
    sentences = [f"{sentence}, at {quantity(excerpt.fs, view.frequency_unit, 6)}."]
    if view.analysis.settings.stop != view.asked.stop:
        sentences.append(
            "Drag on the whole signal to see more."
            if view.asked.stop is None and not source.truths
            else "That is as much as the page tracks at once with these settings; the command line has no such limit."
        )
    if (snr := view.asked.added_snr_db) is not None:
        sentences.append(f"Noise was added, at an SNR of {rounded(snr)} dB.")
    if missing := np.isnan(excerpt.data).sum():
        sentences.append(f"Gaps (shaded) hold {quantity(missing / excerpt.fs, view.time_unit)}.")
    return sentences


def _sifting(view: ViewModel) -> list[str]:
    modes, imfs, sentences = view.modes, view.analysis.imfs, []
    if len(modes.excerpt.data) < len(view.analysis.excerpt.data):
        rate = f", decimated to {quantity(modes.excerpt.fs, view.frequency_unit, 6)}" if modes.step > 1 else ""
        method = DECOMPOSITIONS[view.asked.decomposition]
        sentences.append(f"{method} covers {_between(view, modes.excerpt.duration)}{rate}.")
    if imfs:
        sentences.append(f"The tracker observes IMF {' + '.join(map(str, imfs))}.")
    return sentences


def _band(view: ViewModel) -> list[str]:
    band, sentences = stretch(*view.focused.track.band, view.frequency_unit), []
    if not view.asked.bands:
        sentences.append(automatic_band(view.asked, view.source, searched(view.asked, view.source))[1])
    if view.source.truths and not view.focused.truth:
        sentences.append(f"No component lies within {band}, so there is no error to measure.")
    return sentences


def _hints(view: ViewModel) -> list[str]:
    sentences = []
    if guide := sorted(view.asked.guide):
        points = [f"{quantity(f, view.frequency_unit, 4)} at {quantity(t, view.time_unit, 4)}" for t, f in guide]
        sentences.append(f"The guide passes through {listed(points, MOST_POINTS)}.")
    if channels := interference_channels(view.asked, view.source.recording):
        sentences.append(f"What is in {listed([channel.name for channel in channels])} counts as interference.")
    return sentences


def _causality(view: ViewModel) -> list[str]:
    if not METHODS[view.asked.method].is_causal(view.asked.causal):
        return []
    later = "The IMFs, the backdrop and the Hilbert curves use later samples"
    if view.analysis.imfs:
        return [f"{later}, and so does the estimate, since it observes IMFs. Track all modes for a causal result."]
    chosen = "" if view.asked.bands or view.asked.guide else ", as did the choice of band"
    return [f"Causal: the estimate uses no later sample. {later}{chosen}."]
