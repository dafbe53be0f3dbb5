"""Phase synchrony between tracked oscillations.

Every measure comes from the mean of exp(i (phase_a - phase_b)). Its length is the phase-locking value (PLV) and its
angle the lag. Its imaginary part ignores whatever reaches both channels at once, as one source picked up by two
sensors does. Gaps are left out, and so are samples at which a tracker has lost the phase for want of an oscillation.

The chance level comes from surrogates that slide one track along the other. What falls off the end re-enters at the
start, turned so that its phase runs on without a jump: a jump would spoil the locking that two unrelated narrow-band
rhythms show by chance, and the level would come out too low.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from phasetrack.arrays import FEWEST_SAMPLES, Booleans, Complexes, Floats, Integers
from phasetrack.errors import InputError
from phasetrack.tracking.result import Track

FALSE_ALARM_RATE = 0.05
SHIFTS = 200
WINDOW_SHIFTS = 20
MOST_WINDOWS = 1000
HISTOGRAM_BINS = 36
# Radians. A phase that could be anything has a standard deviation of 1.8.
LOST_PHASE_SD = 1.7
# A pair whose phases are both known for less of the time is not measured: a few moments could make any PLV.
LEAST_OVERLAP = 0.1
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class SynchronyMatrix:
    """Synchrony of every pair of tracks, each field with shape (tracks, tracks).

    `plv` runs from 0 (no locking) to 1. `lag[a, b]` is the mean of phase a - phase b in radians, positive when a
    leads, and `imaginary_plv` is plv * |sin(lag)|. Unrelated rhythms exceed `chance`, and `imaginary_chance`, one
    time in twenty. `overlap` is the share of the time in which both phases are known; where it is under
    `LEAST_OVERLAP`, the pair is not measured, and its other five values are NaN.
    """

    plv: Floats
    imaginary_plv: Floats
    lag: Floats
    chance: Floats
    imaginary_chance: Floats
    overlap: Floats


@dataclass(frozen=True)
class Synchrony:
    """Synchrony of two tracks: the six numbers of `SynchronyMatrix`, the course in time and the histogram.

    `plv_over_time` is the PLV in windows of `window` seconds centred on `time`, NaN where the phase is mostly lost;
    one window in twenty exceeds `window_chance` when the rhythms are unrelated. `histogram` is the share of the
    samples in each bin of phase a - phase b, between `histogram_edges`, and NaN if the pair is not measured.
    """

    plv: float
    imaginary_plv: float
    lag: float
    chance: float
    imaginary_chance: float
    overlap: float
    window: float
    time: Floats
    plv_over_time: Floats
    window_chance: float
    histogram: Floats
    histogram_edges: Floats


def synchrony(track_a: Track, track_b: Track, window: float | None = None) -> Synchrony:
    """How closely the phases of two simultaneous tracks keep step.

    `window` is in seconds; by default it is 20 over the width of the narrower band, and at most a quarter of the span.
    """
    whole = synchrony_matrix([track_a, track_b])
    a, b = _phasors(track_a), _phasors(track_b)
    step = float(track_a.time[1] - track_a.time[0])
    width = _window_samples(window, step, len(a), min(np.ptp(track_a.band), np.ptp(track_b.band)))
    starts = np.arange(0, len(a) - width + 1, max(1, width // 10, len(a) // MOST_WINDOWS))
    product = a * b.conj()
    counts, edges = np.histogram(np.angle(product[product != 0]), HISTOGRAM_BINS, (-np.pi, np.pi))
    return Synchrony(
        **{name: float(matrix[0, 1]) for name, matrix in vars(whole).items()},
        window=width * step,
        time=track_a.time[starts] + (width - 1) * step / 2,
        plv_over_time=_windowed_plv(product, starts, width),
        window_chance=_window_chance(a, b, _turn(track_b, len(b) - 1), starts, width),
        histogram=counts / (np.nan if np.isnan(whole.plv[0, 1]) else counts.sum()),
        histogram_edges=edges,
    )


def synchrony_matrix(tracks: Sequence[Track]) -> SynchronyMatrix:
    """The synchrony of every pair among two or more simultaneous tracks."""
    _check_simultaneous(tracks)
    phasors = np.array([_phasors(track) for track in tracks])
    samples, overlap = phasors.shape[1], overlaps(tracks)
    blank = np.where(overlap < LEAST_OVERLAP, np.nan, 1)
    mean = blank * _mean(phasors @ phasors.conj().T, overlap * samples, samples)
    chance, imaginary_chance = _chance_levels(phasors, tracks)
    return SynchronyMatrix(
        plv=np.minimum(np.abs(mean), 1),
        imaginary_plv=np.abs(mean.imag),
        lag=np.angle(mean),
        chance=blank * chance,
        imaginary_chance=blank * imaginary_chance,
        overlap=overlap,
    )


def overlaps(tracks: Sequence[Track]) -> Floats:
    """For every pair, the share of the time in which both phases are known."""
    known = np.array([_is_known(track) for track in tracks], dtype=float)
    return np.asarray(known @ known.T / known.shape[1])


def _check_simultaneous(tracks: Sequence[Track]) -> None:
    if not all(isinstance(track, Track) for track in tracks):
        raise InputError("Synchrony compares tracks; pass what `track` returns for each signal.", "tracks")
    if len(tracks) < 2:
        raise InputError(f"Synchrony needs two tracks or more, not {len(tracks)}.", "tracks")
    time = tracks[0].time
    if len(time) < FEWEST_SAMPLES:
        raise InputError(f"The tracks have {len(time)} samples, where {FEWEST_SAMPLES} are needed.", "tracks")
    for other in tracks[1:]:
        if len(other.time) != len(time) or np.abs(other.time - time).max() > (time[1] - time[0]) / 100:
            raise InputError(
                f"The tracks cover different times: {len(time)} samples to {time[-1]:g} s, and {len(other.time)} to "
                f"{other.time[-1]:g} s. Track the same span of each signal, at the same sampling rate.",
                "tracks",
            )


def _is_known(track: Track) -> Booleans:
    """Hilbert's PLV is the textbook one. Leaving out its weak samples, whose phase is uncertain, would raise it."""
    known = track.own_phase | (track.phase_sd < LOST_PHASE_SD)
    return known if track.measured is None else known & track.measured


def _phasors(track: Track) -> Complexes:
    """exp(i phase), and zero where the phase is lost."""
    return np.where(_is_known(track), np.exp(1j * track.phase), 0)


def _turn(track: Track, samples: int) -> complex:
    """What the phase gains over the first `samples` steps, as the factor that joins the track's start to that end."""
    return complex(np.exp(1j * (track.phase[samples] - track.phase[0])))


def _mean(total: ArrayLike, known: ArrayLike, samples: int) -> NDArray[Any]:
    """The floor matters only to a surrogate, which a few moments of overlap must not give a high PLV."""
    return np.asarray(np.divide(total, np.maximum(known, LEAST_OVERLAP * samples)))


def _chance_levels(phasors: Complexes, tracks: Sequence[Track]) -> tuple[Floats, Floats]:
    """The PLV and imaginary PLV that a share `FALSE_ALARM_RATE` of evenly spaced shifts exceed, for every pair."""
    count, samples = phasors.shape
    length = max(1, (samples - 1) // SHIFTS)
    shifts = (samples - 1) // length
    blocks = phasors[:, : shifts * length].reshape(count, shifts, length).transpose(1, 0, 2)
    # Shifts are whole blocks, so one transform across the blocks gives them all for the price of two products.
    spectra, known_spectra = fft.fft(blocks, 2 * shifts, axis=0), fft.rfft(np.abs(blocks), axis=0)
    turns = np.array([_turn(track, shifts * length) for track in tracks])
    # Unrelated rhythms may have any lag, which shifting alone does not always bring about.
    lags = np.exp(1j * GOLDEN_ANGLE * np.arange(shifts))[:, None]
    levels = np.ones((2, count, count))
    for row in range(count - 1):
        rest = slice(row + 1, None)
        sums = fft.ifft(np.matvec(spectra[:, rest], spectra[:, row].conj()), axis=0)
        shared = fft.irfft(np.matvec(known_spectra[:, rest], known_spectra[:, row].conj()), shifts, axis=0)
        means = (_mean(sums[:shifts] + turns[rest] * sums[shifts:], shared, samples) * lags)[1:]
        level = np.quantile([np.abs(means), np.abs(means.imag)], 1 - FALSE_ALARM_RATE, axis=1, method="higher")
        levels[:, row, rest] = levels[:, rest, row] = np.minimum(level, 1)
    return levels[0], levels[1]


def _window_samples(window: float | None, step: float, samples: int, band_width: float) -> int:
    if window is None:
        return min(round(20 / band_width / step), samples // 4)
    if not 2 * step <= window <= samples * step:
        raise InputError(f"The window is {window:g} s; it must be from {2 * step:g} to {samples * step:g} s.", "window")
    return round(window / step)


def _windowed_plv(product: Complexes, starts: Integers, width: int) -> Floats:
    totals = np.cumulative_sum(product, include_initial=True)
    counts = np.cumulative_sum(product != 0, include_initial=True)
    total, known = totals[starts + width] - totals[starts], counts[starts + width] - counts[starts]
    return np.where(2 * known >= width, np.minimum(np.abs(_mean(total, known, width)), 1), np.nan)


def _window_chance(a: Complexes, b: Complexes, turn: complex, starts: Integers, width: int) -> float:
    twice = np.concatenate([b[:-1], turn * b]).conj()
    shifts = np.arange(1, WINDOW_SHIFTS) * len(b) // WINDOW_SHIFTS
    values = np.array([_windowed_plv(a * twice[shift : shift + len(b)], starts, width) for shift in shifts])
    return np.nan if np.isnan(values).all() else float(np.nanquantile(values, 1 - FALSE_ALARM_RATE))
