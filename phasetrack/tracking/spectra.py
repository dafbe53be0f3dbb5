"""A periodogram that neither a trend nor a loud tone leaks across."""

import numpy as np
from scipy import fft

from phasetrack.arrays import Floats, dot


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
