"""The spectrum of everything that is not the oscillation: a smooth background, and peaks outside the band."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from phasetrack.arrays import Band, Floats

FIT_OCTAVES = 2.5  # the background is fitted this far either side of the band
POINTS_PER_OCTAVE = 6
FEWEST_BINS = 8
SLOPES = (-5.0, 2.5)  # of log power against log frequency; anything steeper is the edge of a filter or a peak
SKIRT_SHARES = np.array([0, 0.35, 0.55, 0.75, 0.95])  # of the power near the band's edges
NOISE_FLOOR = 1e-7  # of the band's power, which keeps a noise-free signal from being infinitely precise
GREATEST_BOOST = 4.0  # whitening amplifies no frequency more than this, in power, beyond the band's own gain


@dataclass(frozen=True)
class Background:
    """Noise power against frequency in cycles per sample. White noise of variance v has power v."""

    frequency: Floats
    power: Floats

    def power_at(self, frequency: Floats) -> Floats:
        return np.asarray(np.interp(frequency, self.frequency, self.power))


def periodogram(samples: Floats) -> tuple[Floats, Floats]:
    """Frequencies in cycles per sample, and power. A tenth of each end is tapered, so that loud tones do not leak."""
    count = len(samples)
    taper = np.ones(count)
    ramp = np.sin(np.linspace(0, np.pi / 2, count // 10 + 2)[1:-1]) ** 2
    taper[: len(ramp)], taper[count - len(ramp) :] = ramp, ramp[::-1]
    size = fft.next_fast_len(count, real=True)
    spectrum = fft.rfft((samples - samples @ taper / taper.sum()) * taper, size)
    return fft.rfftfreq(size), (spectrum.real**2 + spectrum.imag**2) / (taper @ taper)


def log_binned(log_power: Floats, first: int, last: int) -> tuple[Floats, Floats, Floats]:
    """Average bins `first` to `last` in groups of even width in log frequency: centre bin, log power and its error."""
    edges = [first]
    while (edge := max(edges[-1] + FEWEST_BINS, round(edges[-1] * 2 ** (1 / POINTS_PER_OCTAVE)))) < last - 3:
        edges.append(edge)
    counts = np.diff([*edges, last])
    # The log of an exponential variable has a mean of -gamma and a variance of pi^2 / 6.
    levels = np.add.reduceat(log_power[:last], edges) / counts + np.euler_gamma
    return np.array(edges) + (counts - 1) / 2, levels, np.sqrt(np.pi**2 / 6 / counts)


def _consensus_line(x: Floats, y: Floats, tolerance: Floats, votes: Floats) -> Floats:
    """The coefficients, as a quadratic's, of the line that most points agree on."""
    slopes = np.linspace(*SLOPES, 21)[:, None]
    offsets = y - slopes * x
    misfit = (offsets[:, None, :] - offsets[:, :, None]) / tolerance
    # A point above a line may be a peak, but one below it is evidence against the line.
    support = (np.maximum(1 - misfit**2 / 4, 0) - 0.25 * (misfit < -2)) @ votes
    slope, anchor = np.unravel_index(np.argmax(support), support.shape)
    return np.array([0.0, slopes[slope, 0], offsets[slope, anchor]])


def _robust_curve(x: Floats, y: Floats, tolerance: Floats, votes: Floats, skirt: Floats) -> Floats:
    """A quadratic through log power `y`, ignoring peaks. Several shares of the power `skirt` are tried on top of it."""
    basis, stiffness = np.vander(x, 3), np.array([1 / 0.12**2, 1 / 2.0**2, 1e-6])
    skirts = SKIRT_SHARES[:, None] * skirt
    coefficients = np.tile(_consensus_line(x, y, tolerance, votes), (len(skirts), 1))
    for _ in range(4):
        floor = np.exp(coefficients @ basis.T)
        error = y - np.log(floor + skirts)
        agreement = np.maximum(1 - (error / (3 * tolerance)) ** 2, np.where(error < 0, 0.3, 1e-3))
        slopes = basis.T * (floor / (floor + skirts))[:, None]
        weighted = slopes * (agreement**2 * votes / tolerance**2)[:, None]
        normal = weighted @ slopes.transpose(0, 2, 1) + np.diag(stiffness + 1)
        step = np.linalg.solve(normal, weighted @ error[..., None] - (stiffness * coefficients)[..., None])
        coefficients += np.clip(step[..., 0], -1.5, 1.5)
    squares = (error / tolerance) ** 2
    cost = np.where(error < 0, squares, np.minimum(squares, 5)) @ votes + coefficients**2 @ stiffness + 3 * SKIRT_SHARES
    return np.asarray(coefficients[np.argmin(cost)])


def _peaks_outside(power: Floats, smooth: Floats, low: int, high: int) -> Floats:
    """`smooth`, raised to the measured power at peaks that a valley separates from bins `low` to `high`."""
    width = max(5, (high - low) // 8) | 1
    local = ndimage.uniform_filter1d(power, width) / smooth
    skirt = np.full(len(power), np.inf)
    inset = (high - low) // 8
    skirt[high:] = np.minimum.accumulate(local[high - inset :])[inset:]
    skirt[:low] = np.minimum.accumulate(local[: low + inset][::-1])[inset:][::-1]
    is_peak = local > (1 + 6 / np.sqrt(width)) * np.maximum(skirt, 1)
    excess = ndimage.maximum_filter1d(np.where(is_peak, local, 1), width)
    excess[low:high] = 1
    return np.asarray(smooth * np.exp(ndimage.uniform_filter1d(np.log(excess), width // 2 | 1)))


def fit_background(samples: Floats, band: Band) -> Background:
    """Fit the noise around `band`, in cycles per sample, without taking the oscillation for noise."""
    frequency, power = periodogram(samples)
    low, high = (min(int(edge), len(power) - 1) for edge in np.searchsorted(frequency, band))
    power += NOISE_FLOOR * power[low : high + 1].sum() / len(power) + 1e-30 * power.max() + 1e-200
    last = min(len(power), max(round(high * 2**FIT_OCTAVES), 6 * FEWEST_BINS))
    first = max(1, int(low / 2**FIT_OCTAVES))
    centres, levels, errors = log_binned(np.log(power[:last]), first, last)
    middle = np.sqrt(band[0] * band[1]) / frequency[1]
    votes = np.where((centres >= low) & (centres < high), 0.5, 1.0)
    # An oscillation whose phase diffuses has a skirt that falls as distance^-2, far beyond its band.
    line = low + np.average(np.arange(high + 1 - low), weights=power[low : high + 1])
    skirt = 1 / ((centres - line) ** 2 + (1 + (high - low) / 20) ** 2) + 1 / (centres + line) ** 2
    near = np.argsort(np.abs(np.abs(centres - line) - (high - low) / 2))[:5]
    reference = levels[near].min()
    skirt *= np.exp(np.median((levels - reference - np.log(skirt))[near]))
    curve = _robust_curve(np.log(centres / middle), levels - reference, np.hypot(errors, 0.15), votes, skirt)
    curve[2] += reference
    fitted_bins = np.clip(np.arange(len(power)), max(first, centres[0] / 2), last)
    smooth = np.exp(np.polyval(curve, np.log(fitted_bins / middle)))
    smooth = np.maximum(smooth, smooth[low - 1 : high + 1].min() / GREATEST_BOOST)
    return Background(frequency, _peaks_outside(power, smooth, low, high))
