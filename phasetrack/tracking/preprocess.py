"""The record as the trackers work on it: without spikes or a trend, and at no higher a rate than they need."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from phasetrack.arrays import Band, Booleans, Floats, Integers, bridged, dot
from phasetrack.tracking import priors


def detrended(samples: Floats) -> Floats:
    """Without the straight line that fits best under a taper, which an oscillation hardly tilts."""
    index = np.linspace(-1, 1, len(samples))
    weight = (1.001 - index**2) ** 2
    centred = samples - dot(samples, weight) / weight.sum()
    weight *= index
    return np.asarray(centred - index * dot(centred, weight) / dot(index, weight))


def periodogram(samples: Floats) -> tuple[Floats, Floats]:
    """Frequencies in cycles per sample, and power. A tenth of each end is tapered, so that loud tones do not leak."""
    count = len(samples)
    taper = np.ones(count)
    ramp = np.sin(np.linspace(0, np.pi / 2, count // 10 + 2)[1:-1]) ** 2
    taper[: len(ramp)], taper[count - len(ramp) :] = ramp, ramp[::-1]
    size = fft.next_fast_len(count, real=True)
    spectrum = fft.rfft((samples - dot(samples, taper) / taper.sum()) * taper, size)
    return fft.rfftfreq(size), (spectrum.real**2 + spectrum.imag**2) / dot(taper, taper)


def _is_pulse_train(places: Integers) -> bool:
    """Whether outliers come so regularly that they are the signal, as a tachometer's are."""
    intervals = np.diff(places)
    intervals = np.sort(intervals[intervals > 2])
    return len(intervals) >= 8 and intervals[len(intervals) * 3 // 4] < 1.25 * intervals[len(intervals) // 4]


def despiked(samples: Floats, span: int) -> Floats:
    """Replace samples far from the median of their neighbours by that median.

    Far is judged against stretches of `span` samples, so that a burst in silence is not taken for a spike.
    """
    median = ndimage.median_filter(samples, 5, mode="mirror")
    steps = np.abs(np.diff(samples, append=samples[-2]))
    span = min(span, len(samples))
    stretches = steps[: len(steps) // span * span].reshape(-1, span)
    rank = span * 3 // 4
    # The upper quartile of the size of a step between Gaussian samples is 1.63 standard deviations.
    spread = ndimage.maximum_filter1d(np.partition(stretches, rank, axis=1)[:, rank], 3) / 1.63
    limit = priors.SPIKE_LIMIT * spread[np.minimum(np.arange(len(samples)) // span, len(spread) - 1)]
    outlying = np.abs(samples - median) > limit
    return samples if _is_pulse_train(np.flatnonzero(outlying)) else np.where(outlying, median, samples)


def loud_stretches(samples: Floats, span: int, factor: float) -> Booleans:
    """Which stretches of `span` samples have `factor` times the power that most stay under, and their neighbours.

    Power is that of the differences, so that a drift is not loud.
    """
    loudness = np.mean(
        np.diff(samples, prepend=samples[0])[: len(samples) // span * span].reshape(-1, span) ** 2, axis=1
    )
    if len(loudness) < 8:
        return np.zeros(1, bool)
    return np.asarray(ndimage.maximum_filter1d(loudness > factor * np.sort(loudness)[len(loudness) * 7 // 8], 3))


def artefacts(samples: Floats, band: Band) -> Booleans:
    """The samples of rare, very loud events whose energy is not in `band`, in cycles per sample."""
    span, found = max(round(0.25 / (band[1] - band[0])), 16), np.zeros(len(samples), bool)
    for (stretches,) in ndimage.find_objects(ndimage.label(loud_stretches(samples, span, priors.ARTEFACT_POWER))[0]):
        event = slice(stretches.start * span, stretches.stop * span)
        power = np.abs(fft.rfft(samples[event] - samples[event].mean(), 4 * (event.stop - event.start))) ** 2
        frequency = np.linspace(0, 0.5, len(power))
        inside = (frequency >= band[0]) & (frequency <= band[1])
        found[event] = power[inside].sum() < min(3 * inside.mean(), 0.4) * power.sum()
    return found


@dataclass(frozen=True)
class Prepared:
    """One of every `stride` of `length` samples, at `rate` Hz, in multiples of `unit`. `present` is 0 in gaps."""

    samples: Floats
    present: Floats
    rate: float
    unit: float
    stride: int
    length: int

    def at_full_rate(self, values: Floats, last_step: float = 0.0) -> Floats:
        """Interpolate between values at the samples that were kept, moving on by `last_step` after the last."""
        if self.stride == 1:
            return values
        full = np.outer(np.append(np.diff(values), last_step), np.arange(self.stride) / self.stride)
        full += values[:, None]
        return full.ravel()[: self.length]


def prepare(samples: Floats, fs: float, span: Band) -> Prepared:
    """Remove spikes, artefacts and any trend, and decimate for frequencies within `span` Hz."""
    present = np.isfinite(samples)
    clean = detrended(despiked(bridged(samples), max(32, round(2 * fs / span[0]))))
    stride = max(int(min(fs / (priors.SAMPLES_PER_CYCLE * span[1]), len(samples) / priors.FEWEST_KEPT)), 1)
    if stride > 1:
        from scipy.signal import resample_poly  # slow to import, and seldom needed

        clean = resample_poly(clean, 1, stride, window=("kaiser", 9.0), padtype="antireflect")
        present = np.add.reduceat(present, np.arange(0, len(present), stride), dtype=int) > 0.3 * stride
    if (spoilt := artefacts(clean, (span[0] * stride / fs, span[1] * stride / fs))).any():
        clean, present = detrended(bridged(np.where(spoilt, np.nan, clean))), present & ~spoilt
    unit = float(np.abs(clean).max()) or 1.0
    return Prepared(clean / unit, present.astype(float), fs / stride, unit, stride, len(samples))
