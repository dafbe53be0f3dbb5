"""Find the oscillations that stand above a signal's background, and propose a band for each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from phasetrack.arrays import Band, Floats, Integers, bridged, checked_rate, checked_signal
from phasetrack.tracking import priors
from phasetrack.tracking.preprocess import despiked, detrended, periodogram

MAINS_HZ = np.outer((50, 60), (1, 2, 3)).ravel()


@dataclass(frozen=True)
class Suggestion:
    """An oscillation near `frequency` Hz, whose power stands `prominence_db` above the background."""

    band: Band
    frequency: float
    prominence_db: float
    is_mains: bool


@dataclass(frozen=True)
class _Spectrum:
    """A periodogram, gathered between `edges` into cells of even width in log frequency, each of at least one bin."""

    frequency: Floats
    power: Floats
    edges: Integers
    background: Floats
    ratio: Floats  # of each cell's mean power to the background


def _background(octave: Floats, level: Floats) -> Floats:
    """A running median of log power. Windows shrink at the low end, so that a steep slope there is not a peak."""
    knots = np.linspace(0, len(octave) - 1, min(len(octave), round(4 * np.ptp(octave)) + 8)).round().astype(int)
    medians = []
    for knot in knots:
        reach = min(max(knot - np.searchsorted(octave, octave[knot] - priors.FLANK_OCTAVES), 12), knot)
        medians.append(np.median(level[knot - reach : knot + reach + 1]))
    return np.asarray(np.interp(octave, octave[knots], medians))


def _spectrum(samples: Floats, fs: float) -> _Spectrum:
    frequency, power = periodogram(detrended(samples))
    power += power.max() * 1e-14 + 1e-300
    cells = round(priors.CELLS_PER_OCTAVE * np.log2(len(power))) + 2
    edges = np.unique(np.geomspace(1, len(power), cells).round().astype(int))
    bins = np.diff(edges)
    mean = np.add.reduceat(power, edges[:-1]) / bins
    unbiased = np.log(mean) - 3 * np.log(1 - 1 / (9 * bins))  # the median of a gamma variable is below its mean
    background = np.exp(_background(np.log2(edges[:-1] + (bins - 1) / 2), unbiased))
    return _Spectrum(frequency * fs, power, edges, background, mean / background)


def _strength(spectrum: _Spectrum) -> Floats:
    """For each cell, the z-score of the best peak centred on it."""
    bins, scores = np.diff(spectrum.edges).astype(float), []
    for width in priors.PEAK_WIDTHS:
        count, total = (
            ndimage.uniform_filter1d(row, width, mode="constant") * width for row in (bins, spectrum.ratio * bins)
        )
        # The cube root makes a gamma variable normal. The background is uncertain too, most where bins are few.
        doubt = 0.05**2 + 0.3 / (9 * np.maximum(spectrum.edges[:-1], 12))
        scores.append((np.cbrt(total / count) - 1) / np.sqrt(1 / (9 * count) + 8 * doubt / 3))
    return np.where(spectrum.edges[:-1] >= priors.FEWEST_CYCLES, np.max(scores, axis=0), 0)


def _rounded(low: float, high: float, fs: float) -> Band:
    low, high = float(low), float(high)
    digits = 1 - int(np.floor(np.log10(high - low)))
    return max(round(low, digits), 10.0**-digits), min(round(high, digits), 0.499 * fs)


def _peak_cells(spectrum: _Spectrum, smoothed: Floats) -> Iterator[Integers]:
    """The cells of each significant peak, the most prominent first. The shoulders of a peak do not count."""
    untried, claimed = _strength(spectrum) > priors.PEAK_SIGNIFICANCE, np.zeros(len(smoothed), bool)
    octave, bridging = np.log2(spectrum.edges[:-1]), ndimage.maximum_filter1d(smoothed, 5)
    while untried.any():
        peak = int(np.argmax(untried * smoothed * np.sqrt(spectrum.ratio)))
        regions, _ = ndimage.label(bridging >= min(1 + 0.12 * (smoothed[peak] - 1), smoothed[peak]))
        cells = np.flatnonzero((regions == regions[peak]) & (np.abs(octave - octave[peak]) < 1.5))
        if not claimed[cells].any():
            yield cells
        claimed[cells], untried[cells] = True, False


def _peaks(spectrum: _Spectrum, fs: float) -> Iterator[tuple[float, Suggestion]]:
    """Each peak's power above the background, and a band around it."""
    edges, resolution, smoothed = spectrum.edges, spectrum.frequency[1], ndimage.uniform_filter1d(spectrum.ratio, 5)
    for cells in _peak_cells(spectrum, smoothed):
        bins = slice(edges[cells[0]], edges[cells[-1] + 1])
        floor = np.repeat(spectrum.background[cells], np.diff(edges)[cells])
        excess = np.maximum(spectrum.power[bins] - 2 * floor, 1e-9 * floor)
        centre = float(np.average(spectrum.frequency[bins], weights=excess))
        spread = float(np.sqrt(np.average((spectrum.frequency[bins] - centre) ** 2, weights=excess)))
        tolerance = max(0.006 * centre, resolution)
        is_mains = bool(max(np.abs(MAINS_HZ - centre).min(), spread / 2) < tolerance < 0.05 * centre)
        half_width = max(2.5 * spread, (0.02 if is_mains else 0.2) * centre, 2 * resolution)
        band = _rounded(max(centre - half_width, 0.3 * centre), centre + half_width, fs)
        prominence = float(10 * np.log10(smoothed[cells].max()))
        if prominence > priors.LEAST_PROMINENCE_DB and band[0] < band[1]:
            yield float(excess.sum()), Suggestion(band, centre, prominence, is_mains)


def _fundamental_first(ranked: list[Suggestion]) -> list[Suggestion]:
    """If the clearest peak is an overtone of another that is nearly as clear, that one leads."""
    for other in sorted(ranked, key=lambda found: found.frequency):
        order = ranked[0].frequency / other.frequency
        if (
            1.5 < order < 7.5
            and abs(order / round(order) - 1) < 0.01
            and other.prominence_db > 0.6 * ranked[0].prominence_db
        ):
            return [other, *(found for found in ranked if found is not other)]
    return ranked


def suggest_bands(x: ArrayLike, fs: float | None) -> list[Suggestion]:
    """The oscillations in `x`, clearest first, with mains hum last. The list is empty for noise."""
    samples, fs = despiked(bridged(checked_signal(x)), 64), checked_rate(fs)
    peaks = list(_peaks(_spectrum(samples / (np.abs(samples).max() or 1), fs), fs))
    faintest = priors.FAINTEST * max((power for power, _ in peaks), default=0)
    peaks.sort(key=lambda peak: -peak[1].prominence_db - 3 * np.log10(peak[0]))  # power counts for a little too
    kept: list[Suggestion] = []
    for power, found in peaks:
        if power > faintest and not any(other.band[0] <= found.frequency <= other.band[1] for other in kept):
            kept.append(found)
    hum = [found for found in kept if found.is_mains][:1]
    return (
        _fundamental_first([found for found in kept if not found.is_mains])[: priors.MOST_SUGGESTIONS - len(hum)] + hum
    )


def _fallback_band(samples: Floats, fs: float) -> Band:
    """The octave around the middle of the spectrum, once a 1/f slope is discounted."""
    known = bridged(samples)
    frequency, power = periodogram(detrended(known / np.abs(known).max()))
    cumulative = np.cumsum(power * frequency)
    centre = min(
        max(frequency[np.searchsorted(cumulative, cumulative[-1] / 2)], priors.FEWEST_CYCLES * frequency[1]), 0.2
    )
    return _rounded(centre * fs / np.sqrt(2), centre * fs * np.sqrt(2), fs)


def clearest_band(samples: Floats, fs: float) -> tuple[Band, str]:
    """The band to track when none is given, and a sentence that says why."""
    if not (suggestions := suggest_bands(samples, fs)):
        return _fallback_band(samples, fs), "No peak stands above the background, so the band is only a guess."
    best = suggestions[0]
    what = "mains hum, as nothing else stands out" if best.is_mains else "the clearest oscillation"
    return best.band, f"The band was set around {what}, {best.prominence_db:.0f} dB above the background."
