"""What lies behind the frequency curves: a spectrogram, or the Hilbert spectrum of the modes."""

import numpy as np

from phasetrack.arrays import TAU, Floats, bridged
from phasetrack.dashboard import figures
from phasetrack.dashboard.explore.curves import Curves
from phasetrack.dashboard.explore.view_model import Span, ViewModel
from phasetrack.dashboard.figures import Trace
from phasetrack.modes.spectra import hilbert_spectrum

ROWS, COLUMNS = 40, 200
MOST_HILBERT_ROWS = 4000
LONGEST_FRAME = 2**15
# A frame lasts this many periods of the frequency range shown, which blurs a tone over about a third of that range.
FRAME_PERIODS = 6


def spectrogram(view: ViewModel, window: Span) -> list[Trace]:
    excerpt = view.analysis.excerpt
    shown = Curves(view.span[0], excerpt.fs, window).samples(len(excerpt.data))
    low, high = view.frequency_range
    half = int(np.clip(FRAME_PERIODS * excerpt.fs / (high - low), 8, min(LONGEST_FRAME, len(excerpt.data)))) // 2
    centres = np.linspace(shown.start, shown.stop - 1, COLUMNS)
    frequency = np.linspace(low, high, ROWS)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(_scaled(excerpt.data), half, "edge"), 2 * half + 1)
    # Only a narrow range is shown, so a direct transform at those frequencies is cheaper than an FFT.
    angle = np.outer(TAU * frequency / excerpt.fs, np.arange(2 * half + 1)).astype(np.float32)
    chosen = frames[np.rint(centres).astype(int)]
    tapered = ((chosen - chosen.mean(axis=1, keepdims=True)) * np.hanning(2 * half + 1).astype(np.float32)).T
    power = (np.cos(angle) @ tapered) ** 2 + (np.sin(angle) @ tapered) ** 2
    return [_shading(view.span[0] + centres / excerpt.fs, frequency, power)]


def modes_spectrum(view: ViewModel, window: Span) -> list[Trace]:
    fs = view.modes.excerpt.fs
    shown = Curves(view.span[0], fs, window).samples(view.modes.imfs.shape[1])
    if len(shown) < 2:
        return []
    low, high = view.frequency_range
    rows = min(round(ROWS * high / (high - low)), MOST_HILBERT_ROWS)
    power = hilbert_spectrum(view.modes.imfs[:, shown.start : shown.stop], fs, high, (rows, COLUMNS))
    time = view.span[0] + (shown.start + (np.arange(power.shape[1]) + 0.5) * len(shown) / power.shape[1]) / fs
    frequency = (np.arange(rows) + 0.5) * high / rows
    return [_shading(time, frequency[-ROWS:], power[-ROWS:])]


def _scaled(x: Floats) -> Floats:
    """Within ±1, as float32 could not square a signal in very small or large units."""
    centred = bridged(x) - np.nanmean(x)
    return np.asarray(centred / np.abs(centred).max(), dtype=np.float32)


def _shading(time: Floats, frequency: Floats, power: Floats) -> Trace:
    # A high quantile rather than the maximum, so that one artefact does not blank the rest.
    level = np.sqrt(power / (np.quantile(power, 0.995) or power.max() or 1))
    return figures.shading(time, frequency, 0.6 * np.minimum(level, 1) ** 1.5, yaxis="y3", name="Backdrop")
