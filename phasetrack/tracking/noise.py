"""The spectrum of everything that is not the oscillation, and the filter that makes it white."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft, linalg, ndimage

from phasetrack.arrays import TAU, Band, Booleans, Floats, bridged
from phasetrack.compiled import kernel
from phasetrack.tracking import priors
from phasetrack.tracking.preprocess import loud_stretches, periodogram


@dataclass(frozen=True)
class Background:
    """Noise power against frequency in cycles per sample. White noise of variance v has power v."""

    frequency: Floats
    power: Floats

    def power_at(self, frequency: Floats) -> Floats:
        return np.asarray(np.interp(frequency, self.frequency, self.power))


def _usual_periodogram(samples: Floats, span: int) -> tuple[Floats, Floats]:
    """The periodogram without rare, very loud stretches of `span` samples, which would pass for background."""
    if not (loud := loud_stretches(samples, span, priors.LOUD)).any():
        return periodogram(samples)
    steps = np.diff(samples, prepend=samples[0])  # differences, because a hole cut in a drift is broadband
    gate = ndimage.minimum_filter1d(1.0 - loud, 3)
    frequency, power = periodogram(steps * np.interp(np.arange(len(steps)), (np.arange(len(gate)) + 0.5) * span, gate))
    differencing = (2 * np.sin(np.pi * np.maximum(frequency, frequency[1]))) ** 2
    loudest = float(np.max(steps**2))
    silent = np.median(power) < 1e-14 * loudest  # digital silence has no background to measure
    return frequency, power / differencing / max(gate.mean(), 0.1) + silent * 1e-3 * loudest


def _log_binned(log_power: Floats, first: int, last: int) -> tuple[Floats, Floats, Floats]:
    """Average bins `first` to `last` in groups of even width in log frequency: centre bin, log power and its error."""
    edges = [first]
    while (
        edge := max(edges[-1] + priors.FEWEST_BINS, round(edges[-1] * 2 ** (1 / priors.POINTS_PER_OCTAVE)))
    ) < last - 3:
        edges.append(edge)
    counts = np.diff([*edges, last])
    # The log of an exponential variable has a mean of -gamma and a variance of pi^2 / 6.
    levels = np.add.reduceat(log_power[:last], edges) / counts + np.euler_gamma
    return np.array(edges) + (counts - 1) / 2, levels, np.sqrt(np.pi**2 / 6 / counts)


class _Points(NamedTuple):
    """Log power `y` against log frequency `x`, with how far each point may stray, and whether it is in the band."""

    x: Floats
    y: Floats
    tolerance: Floats
    in_band: Booleans

    @property
    def votes(self) -> Floats:
        """Points below the band are fewer than those above it, but that side must be heard too."""
        below, above = ~self.in_band & (self.x < 0), ~self.in_band & (self.x > 0)
        return np.where(self.in_band, 0.6, np.where(below, np.clip(above.sum() / (below.sum() + 1), 1, 2.5), 1.0))


def _consensus_line(points: _Points) -> Floats:
    """The coefficients, as a quadratic's, of the line that most points agree on."""
    slopes = np.linspace(*priors.SLOPES, 21)[:, None]
    offsets = points.y - slopes * points.x
    misfit = (offsets[:, None, :] - offsets[:, :, None]) / points.tolerance
    # A point above a line may be a peak, but one below it is evidence against the line.
    support = (np.maximum(1 - misfit**2 / 4, 0) - 0.5 * (misfit < -2)) @ points.votes
    slope, anchor = np.unravel_index(np.argmax(support), support.shape)
    return np.array([0.0, slopes[slope, 0], offsets[slope, anchor]])


def _robust_curve(points: _Points, skirt: Floats) -> Floats:
    """A quadratic or a level line through the points, ignoring peaks, with the best share of `skirt` on top."""
    shares = np.tile(priors.SKIRT_SHARES, 2)
    basis, skirts, votes = np.vander(points.x, 3), shares[:, None] * skirt, points.votes
    is_white = np.arange(len(shares)) < len(priors.SKIRT_SHARES)
    stiffness = priors.BACKGROUND_STIFFNESS + 1e6 * is_white[:, None] * [1, 1, 0]
    coefficients = np.where(is_white[:, None], np.array([0, 0, np.median(points.y)]), _consensus_line(points))
    for _ in range(4):
        floor = np.exp(coefficients @ basis.T)
        error = points.y - np.log(floor + skirts)
        agreement = np.maximum(1 - (error / (3 * points.tolerance)) ** 2, 1e-3 + 0.3 * (points.in_band & (error < 0)))
        slopes = basis.T * (floor / (floor + skirts))[:, None]
        weighted = slopes * (agreement**2 * votes / points.tolerance**2)[:, None]
        normal = weighted @ slopes.transpose(0, 2, 1) + np.eye(3) * (stiffness[:, None] + 1)
        step = np.linalg.solve(normal, weighted @ error[..., None] - (stiffness * coefficients)[..., None])
        coefficients += np.clip(step[..., 0], -1.5, 1.5)
    cost = np.minimum((error / points.tolerance) ** 2, np.where(error < 0, 12, 5)) @ votes
    cost += (
        coefficients**2 @ priors.BACKGROUND_STIFFNESS
        + 3 * shares
        + ~is_white * priors.COLOUR_COST * (1 + (coefficients[:, 1] > 0))
    )
    return np.asarray(coefficients[np.argmin(cost)])


def _smooth_power(power: Floats, low: int, high: int) -> Floats:
    """The background under bins `low` to `high`, and around them."""
    first, last = (
        max(1, int(low / 2**priors.FIT_OCTAVES)),
        min(len(power), max(round(high * 2**priors.FIT_OCTAVES), 6 * priors.FEWEST_BINS)),
    )
    centres, levels, errors = _log_binned(np.log(power[:last]), first, last)
    middle, width = np.sqrt(low * high), high - low
    near_edges = np.argsort(np.abs(np.abs(centres - (low + high) / 2) - width / 2))[:5]
    reference = levels[near_edges].min()

    # An oscillation whose phase diffuses has a skirt that falls as distance^-2, far beyond its band.
    line = low + np.average(np.arange(width + 1), weights=power[low : high + 1])
    skirt = 1 / ((centres - line) ** 2 + (1 + width / 20) ** 2) + 1 / (centres + line) ** 2
    skirt *= np.exp(np.median((levels - reference - np.log(skirt))[near_edges]))

    in_band = (centres >= low) & (centres < high)
    passed = levels > np.min(levels[in_band] if in_band.any() else reference) - priors.STOP_BAND
    points = _Points(
        *(row[passed] for row in (np.log(centres / middle), levels - reference, np.hypot(errors, 0.15), in_band))
    )
    bins = np.clip(np.arange(len(power)), max(first, centres[0] / 2), last)
    return np.asarray(np.exp(reference + np.polyval(_robust_curve(points, skirt[passed]), np.log(bins / middle))))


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


def fit_background(samples: Floats, band: Band, boost: float, floor: float = 1e-24) -> Background:
    """Fit the noise around `band`, in cycles per sample, without taking the oscillation for noise.

    The noise is never put below `floor`, nor below that in the band by more than the factor `boost`,
    which limits what whitening amplifies.
    """
    frequency, power = _usual_periodogram(samples, max(round(1 / (band[1] - band[0])), 32))
    low, high = (min(int(edge), len(power) - 1) for edge in np.searchsorted(frequency, band))
    power += priors.NOISE_FLOOR * power[low : high + 1].sum() / len(power) + floor
    smooth = _smooth_power(power, low, high)
    smooth = np.maximum(smooth, smooth[low - 1 : high + 1].min() / boost)
    return Background(frequency, _peaks_outside(power, smooth, low, high))


@kernel
def _predict_gaps(samples: Floats, present: Floats, predictor: Floats, age: Floats) -> None:
    """Fill each missing sample from those before it, and note how far it lies from the last real one."""
    for index in range(1, len(samples)):
        if not present[index]:
            guess = 0.0
            for lag in range(min(len(predictor), index)):
                guess += predictor[lag] * samples[index - 1 - lag]
            samples[index], age[index] = guess, age[index - 1] + 1


class Whitener:
    """Fitted to the noise around `band` (cycles per sample) in `samples`, of which `present` marks the real ones.

    Gaps and both ends are filled by linear prediction of the noise, so that a loud neighbour does not ring there.
    """

    def __init__(self, samples: Floats, present: Floats, band: Band, floor: float = 1e-24) -> None:
        filled = bridged(np.where(present > 0, samples, np.nan)) if present.any() else samples
        self._background = fit_background(
            filled / np.sqrt(max(present.mean(), 0.1)), band, priors.GREATEST_BOOST, floor
        )
        reach = round(2 / (band[1] - band[0]))
        size = fft.next_fast_len(len(samples) + min(4 * reach + 32, len(samples)), real=True)
        power = self._background.power_at(fft.rfftfreq(size))
        self._gain = np.append(0, power[1:] ** -0.5)
        covariance = fft.irfft(power, size)[: min(max(reach, 16), priors.PREDICTOR_ORDER, len(samples) // 4) + 1]
        covariance[0] *= 1 + 1e-9
        self._predictor = linalg.solve_toeplitz(covariance[:-1], covariance[1:], check_finite=False)
        self._present, self._lead = present, (size - len(samples)) // 2
        self._known = np.pad(present, (self._lead, size - len(samples) - self._lead))

    def __call__(self, samples: Floats) -> Floats:
        inside = slice(self._lead, self._lead + len(samples))
        onward, backward, since, until = np.zeros((4, len(self._known)))
        onward[inside] = samples * self._present
        backward[:] = onward[::-1]
        since[0] = until[0] = 1e9
        _predict_gaps(onward, self._known, self._predictor, since)
        _predict_gaps(backward, self._known[::-1].copy(), self._predictor, until)
        filled = onward + (backward[::-1] - onward) * (since / (since + until[::-1] + 1e-9))
        return np.asarray(fft.irfft(fft.rfft(filled) * self._gain, len(filled))[inside] * self._present)

    def refitted(self, residual: Floats, band: Band) -> "Whitener":
        """Measure again without the oscillation. A fit that leaves almost nothing is believed only so far."""
        return Whitener(
            residual, self._present, band, priors.DEEPEST_DROP * self._background.power_at(np.array(band)).min()
        )

    def gain_at(self, radians_per_sample: Floats) -> Floats:
        return np.asarray(self._background.power_at(radians_per_sample / TAU) ** -0.5)
