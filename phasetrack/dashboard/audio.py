"""Signals to listen to."""

import base64
import io
from fractions import Fraction

import numpy as np
import soundfile
from dash import html
from scipy.signal import resample_poly

from phasetrack.arrays import Floats
from phasetrack.dashboard.elements import attributes

# Below this rate a signal holds next to nothing that a loudspeaker can play.
LOWEST_AUDIBLE_RATE = 400.0
PLAYABLE_RATES = (8_000, 48_000)
LONGEST_SECONDS = 30.0
PEAK = 0.7


def wav(x: Floats, fs: float, peak: float | None = None) -> bytes:
    """A 16-bit WAV file of the signal at its true pitch. Clips given the same `peak` keep their relative loudness."""
    samples = np.nan_to_num(x - np.nanmean(x))
    rate = int(np.clip(round(fs), *PLAYABLE_RATES))
    ratio = Fraction(rate / fs).limit_denominator(1000)
    samples = resample_poly(samples, ratio.numerator, ratio.denominator)
    file = io.BytesIO()
    soundfile.write(file, np.clip(PEAK * samples / (peak or np.abs(samples).max() or 1), -1, 1), rate, format="WAV")
    return file.getvalue()


def source(x: Floats, fs: float, peak: float | None = None) -> str:
    """The start of the signal, as the `src` of a `player`."""
    clip = wav(x[: round(LONGEST_SECONDS * fs)], fs, peak)
    return f"data:audio/wav;base64,{base64.b64encode(clip).decode()}"


def player(label: str, src: str | None = None, autoplay: bool = False) -> html.Audio:
    return html.Audio(src=src, controls=True, autoPlay=autoplay, **attributes(aria_label=label))
