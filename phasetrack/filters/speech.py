"""Speech enhancement: an autoregressive model for each frame, then a filter along the samples."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from scipy import signal

from phasetrack.arrays import TAU, Floats, bridged, checked_signal
from phasetrack.errors import InputError
from phasetrack.filters.autoregressive import NoisyAutoregression, denoised_yule_walker, modified_yule_walker

RATE = 8000
FRAME = 256
ORDER = 10
# The centre and width of each resonance of the vowel in "father", in Hz.
FORMANTS = ((730, 80), (1090, 90), (2440, 120))


def vowel(frames: int = 24) -> Floats:
    """Glottal pulses at a falling pitch, through a vocal tract, at unit variance."""
    time = np.arange(frames * FRAME) / RATE
    pitch = 130 - 25 * time / time[-1] + 2 * np.sin(TAU * 5 * time)
    sound = np.diff(np.floor(np.cumsum(pitch) / RATE), prepend=0) - pitch / RATE
    for centre, width in FORMANTS:
        radius = np.exp(-np.pi * width / RATE)
        sound = signal.lfilter([1], [1, -2 * radius * np.cos(TAU * centre / RATE), radius**2], sound)
    sound *= signal.windows.tukey(len(time), 0.5)
    return np.asarray(sound / sound.std())


def at_speech_rate(x: Floats, fs: float) -> Floats:
    """A clip resampled to `RATE`, with zero mean and unit variance."""
    samples, ratio = bridged(checked_signal(x)), Fraction(fs / RATE).limit_denominator(1000)
    if len(samples) / fs < 2 * FRAME / RATE:
        raise InputError(f"The clip is too short; choose one of at least {2 * FRAME / RATE:g} s.")
    clip = signal.resample_poly(samples - samples.mean(), ratio.denominator, ratio.numerator)
    return np.asarray(clip / clip.std())


def fit_speech(noisy: Floats, refit: bool = True) -> NoisyAutoregression:
    """Modified Yule-Walker on each frame, with one noise level for the clip; `refit` then uses that level to do better.

    The level is the frames' median. That runs high on clean sound, so it is capped at the floor of the spectrum.
    """
    frames = np.pad(noisy, (0, -len(noisy) % FRAME), "reflect").reshape(-1, FRAME)
    # Digital silence has no autocorrelation to fit.
    frames = frames + np.random.default_rng(0).normal(0, 1e-5 * noisy.std(), frames.shape)
    fits, levels = zip(*(modified_yule_walker(frame, ORDER) for frame in frames), strict=True)
    spectrum = signal.welch(frames.ravel(), nperseg=FRAME // 8, detrend=False, return_onesided=False)[1]
    noise_variance = float(min(np.median(levels), 1.15 * spectrum.min()))
    if refit:
        fits = tuple(denoised_yule_walker(frame, ORDER, noise_variance) for frame in frames)
    return NoisyAutoregression(fits, FRAME, noise_variance, start_variance=float(frames[0].var()))


def delayed(states: Iterable[Floats]) -> Floats:
    """Read each sample from the last state that holds it, by when p - 1 later measurements have refined it."""
    table = np.array(list(states))
    return np.concatenate([table[table.shape[1] - 1 :, -1], table[-1, -2::-1]])


def snr_gain_db(clean: Floats, noisy: Floats, enhanced: Floats) -> float:
    return float(10 * np.log10(np.sum((noisy - clean) ** 2) / np.sum((enhanced - clean) ** 2)))
