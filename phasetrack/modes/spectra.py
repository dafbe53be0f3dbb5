"""Where modes lie in frequency. Every function takes `imfs` of shape (modes, samples), with NaN where missing."""

import numpy as np
from scipy import fft

from phasetrack import progress
from phasetrack.arrays import TAU, Band, Floats
from phasetrack.errors import InputError

# A mode counts as in a band if it holds this share of what all the modes have there.
_BAND_SHARE = 0.05


def energy_shares(imfs: Floats) -> Floats:
    """Each mode's share of the modes' total energy."""
    energy = np.sum(_unit_sized(imfs) ** 2, axis=1)
    return np.asarray(energy / energy.sum())


def mode_frequencies(imfs: Floats, fs: float) -> Floats:
    """Each mode's typical frequency in Hz: the one that halves its power spectrum."""
    frequency, power = _power_spectra(imfs, fs)
    below = np.cumsum(power, axis=1)
    return np.array([np.interp(row[-1] / 2, row, frequency + frequency[1] / 2) for row in below])


def strongest_in_band(imfs: Floats, fs: float, band: Band) -> int:
    """The index of the mode with the most power in the band."""
    if not len(imfs):
        raise InputError("The signal has too few peaks to hold a mode; choose a longer span.", "signal")
    return int(np.argmax(_band_powers(imfs, fs, band)))


def modes_in_band(imfs: Floats, fs: float, band: Band) -> tuple[int, ...]:
    """The indices of the modes that share the band. Noise often splits one rhythm over two or three."""
    power = _band_powers(imfs, fs, band)
    return tuple(np.flatnonzero(power > _BAND_SHARE * power.sum()).tolist())


def hilbert_spectrum(imfs: Floats, fs: float, highest: float, shape: tuple[int, int]) -> Floats:
    """Each mode's power, placed at its instantaneous frequency and averaged within each cell of a grid.

    The grid's rows divide 0 to `highest` Hz evenly, and its columns the record; it has at most a column per sample.
    """
    length = imfs.shape[1]
    rows, columns = shape[0], min(shape[1], length)
    column = np.arange(length) * columns // length
    padded = fft.next_fast_len(length + length // 2, real=True)
    power = np.zeros(rows * columns)
    for imf in imfs:
        progress.checkpoint()
        analytic = fft.ifft(2 * fft.rfft(np.nan_to_num(imf), padded), padded)[: length + 1]
        frequency = np.angle(analytic[1:] * analytic[:-1].conj()) * fs / TAU
        shown = (frequency >= 0) & (frequency < highest) & ~np.isnan(imf)
        row = np.minimum(frequency[shown] * rows / highest, rows - 1).astype(int)
        power += np.bincount(row * columns + column[shown], np.abs(analytic[:-1][shown]) ** 2 / 2, power.size)
    return np.asarray(power.reshape(rows, columns) / np.bincount(column))


def _unit_sized(imfs: Floats) -> Floats:
    whole = np.nan_to_num(imfs)
    return np.asarray(whole / (np.abs(whole).max(initial=0) or 1))


def _power_spectra(imfs: Floats, fs: float) -> tuple[Floats, Floats]:
    padded = fft.next_fast_len(2 * imfs.shape[1], real=True)
    return fft.rfftfreq(padded, 1 / fs), np.abs(fft.rfft(_unit_sized(imfs), padded)) ** 2


def _band_powers(imfs: Floats, fs: float, band: Band) -> Floats:
    frequency, power = _power_spectra(imfs, fs)
    # A bin counts if any of it overlaps, so that even the narrowest band has one.
    overlaps = (frequency + frequency[1] / 2 >= band[0]) & (frequency - frequency[1] / 2 <= band[1])
    return np.asarray(power[:, overlaps].sum(axis=1))
