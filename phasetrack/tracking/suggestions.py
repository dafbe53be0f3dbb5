"""Find the oscillations that stand above a signal's background, and propose a band for each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from phasetrack.arrays import Band, Floats, bridged, checked_rate, checked_signal
from phasetrack.tracking.background import periodogram
from phasetrack.tracking.spikes import despiked

MOST_SUGGESTIONS = 5
FEWEST_CYCLES = 4
POINTS_PER_OCTAVE = 48
BACKGROUND_OCTAVES = 1.25  # the background is the median this far either side
WIDTHS = (1, 3, 9, 25)  # of the peaks looked for, in points
SIGNIFICANCE = 4.8  # standard deviations; several hundred places are tried
MAINS_HZ = (50, 60)


@dataclass(frozen=True)
class Suggestion:
    """An oscillation near `frequency` Hz, whose power stands `prominence_db` above the background."""

    band: Band
    frequency: float
    prominence_db: float
    is_mains: bool


@dataclass(frozen=True)
class _Spectrum:
    """Mean power in cells of even width in log frequency, each of at least one bin."""

    frequency: Floats
    power: Floats
    bins: Floats
    background: Floats


def _spectrum(samples: Floats, fs: float) -> _Spectrum:
    frequency, power = periodogram(samples)
    power += power.max() * 1e-14 + 1e-300
    octaves = np.log2(len(power) / 2)
    edges = np.unique(np.geomspace(2, len(power), round(POINTS_PER_OCTAVE * octaves) + 2).round().astype(int))
    bins = np.diff(edges)
    mean = np.add.reduceat(power, edges[:-1]) / bins
    centres = (edges[:-1] + (bins - 1) / 2) * frequency[1] * fs
    octave = np.log2(centres)
    unbiased = np.log(mean) - 3 * np.log(1 - 1 / (9 * bins))  # the median of a gamma variable is below its mean
    # Medians are taken about the overall slope, which matters where a window is cut short by an end.
    halves = np.array_split(np.arange(len(bins)), 2)
    slope = np.diff([np.median(unbiased[half]) for half in halves]) / np.diff(
        [np.median(octave[half]) for half in halves]
    )
    knots = np.arange(octave[0], octave[-1] + 0.25, 0.25)
    levels = []
    for knot in knots:
        distance = np.abs(octave - knot)
        near = distance <= max(BACKGROUND_OCTAVES, np.sort(distance)[:24][-1])
        levels.append(np.median((unbiased - slope * octave)[near]))
    return _Spectrum(centres, mean, bins, np.exp(np.interp(octave, knots, levels) + slope * octave))


def _is_mains(frequency: float, spread: float, resolution: float) -> bool:
    """Whether a line is narrow, and at a mains frequency or one of its first overtones."""
    tolerance = max(0.012 * frequency, resolution)
    lines = np.outer(MAINS_HZ, (1, 2, 3))
    return bool(np.abs(lines - frequency).min() < tolerance < 0.05 * frequency and spread < tolerance)


def _rounded(low: float, high: float, fs: float) -> Band:
    digits = 1 - int(np.floor(np.log10(high - low)))
    return max(round(low, digits), 10.0**-digits), min(round(high, digits), 0.499 * fs)


def suggest_bands(x: ArrayLike, fs: float | None) -> list[Suggestion]:
    """The oscillations in `x`, clearest first, with mains hum last. The list is empty for noise."""
    samples, fs = despiked(bridged(checked_signal(x)), 64), checked_rate(fs)
    if not np.ptp(samples):
        return []
    spectrum = _spectrum(samples / np.abs(samples).max(), fs)
    frequency, bins, ratio = spectrum.frequency, spectrum.bins, spectrum.power / spectrum.background
    resolution = fs / len(samples)
    strength, smoothed = np.zeros(len(bins)), ndimage.uniform_filter1d(ratio, 5)
    for width in WIDTHS:
        count = ndimage.uniform_filter1d(bins.astype(float), width, mode="constant") * width
        mean = ndimage.uniform_filter1d(ratio * bins, width, mode="constant") * width / count
        # The cube root makes a gamma variable normal. The background's own error keeps long records from crying wolf.
        score = (np.cbrt(mean) - 1) / np.sqrt(1 / (9 * count) + 0.07**2)
        strength = np.maximum(strength, score)
    strength[frequency < FEWEST_CYCLES * resolution] = 0

    found: list[tuple[float, Suggestion]] = []
    while len(found) < 3 * MOST_SUGGESTIONS and strength.max() > SIGNIFICANCE:
        peak = int(np.argmax(np.where(strength > SIGNIFICANCE, smoothed * np.sqrt(ratio), 0)))
        regions, _ = ndimage.label(ndimage.maximum_filter1d(smoothed, 3) > 1 + 0.12 * max(smoothed[peak] - 1, 0))
        cells = (regions == regions[peak]) & (np.abs(np.log2(frequency / frequency[peak])) < 1)
        excess = (np.maximum(spectrum.power - spectrum.background, 1e-300) * bins)[cells]
        centre = float(np.average(frequency[cells], weights=excess))
        spread = float(np.sqrt(np.average((frequency[cells] - centre) ** 2, weights=excess)))
        is_mains = _is_mains(centre, spread, resolution)
        half_width = max(2.5 * spread, (0.02 if is_mains else 0.2) * centre, 2 * resolution)
        band = _rounded(max(centre - half_width, 0.35 * centre), centre + half_width, fs)
        strength[peak] = strength[cells | ((frequency >= band[0]) & (frequency <= band[1]))] = 0
        prominence = float(10 * np.log10(smoothed[cells].max()))
        if band[0] < band[1] and not any(other.band[0] <= centre <= other.band[1] for _, other in found):
            found.append((prominence + 5 * np.log10(excess.sum()), Suggestion(band, centre, prominence, is_mains)))
    ranked = [suggestion for _, suggestion in sorted(found, key=lambda pair: -pair[0])]
    hum = [suggestion for suggestion in ranked if suggestion.is_mains][:1]
    return [suggestion for suggestion in ranked if not suggestion.is_mains][: MOST_SUGGESTIONS - len(hum)] + hum


def clearest_band(samples: Floats, fs: float) -> tuple[Band, str]:
    """The band to track when none is given, and a sentence that says why."""
    if not (suggestions := suggest_bands(samples, fs)):
        return _rounded(
            0.02 * fs, 0.2 * fs, fs
        ), "No oscillation stands above the background, so the band is a wide one."
    best = suggestions[0]
    what = "mains hum, as nothing else stands out" if best.is_mains else "the clearest oscillation"
    return best.band, f"The band was set around {what}, {best.prominence_db:.0f} dB above the background."
