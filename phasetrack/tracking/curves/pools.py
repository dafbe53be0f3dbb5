"""Genomes from which the search for a curve's dynamics starts."""

from functools import lru_cache

import numpy as np
from scipy import fft

from phasetrack.arrays import TAU, Floats
from phasetrack.tracking.curves.kalman import LANES, OBSERVED, PRECISION
from phasetrack.tracking.curves.search import DAMPING, DRIFT, GENES, OFF, PITCH, RETURN, ROUGH, SOFTNESS, SWING
from phasetrack.tracking.curves.series import Curve, Series


def _springs(widths: Floats, softer: float) -> Floats:
    """Damped springs that meet the noise at these log band widths, and whose pitch is lower by `softer`."""
    genomes = np.full((len(widths), GENES), OFF)
    genomes[:, PITCH] = genomes[:, RETURN] = np.minimum(widths - softer, 0.5)
    genomes[:, DAMPING], genomes[:, SOFTNESS] = np.log(0.7), 0
    genomes[:, SWING] = 4 * widths - 2.5 * genomes[:, PITCH] - 0.9  # the spectrum is 5.6 swing^2 pitch^5 / width^8
    return genomes


def low_pass_genome(width: float) -> Floats:
    """Dynamics under which the smoother passes up to `width` radians per step."""
    return np.asarray(_springs(np.log([width]), 1.0)[0])


@lru_cache(64)
def _walks_and_springs(steps: int, widest: float) -> Floats:
    """Random walks of the value and of the slope, and damped springs, over a range of band widths."""
    widths = np.linspace(np.log(2 / steps), widest, LANES // 2)
    pool = np.array([_springs(widths, softer) for softer in (1, 1, 0.6, 1.6)])
    pool[0, :, ROUGH] = pool[1, :, DRIFT] = widths
    pool[:2, :, SWING], pool[:2, :, RETURN] = OFF, widths - 2
    return pool.reshape(2, LANES, GENES)


def aperiodic_pools(series: Series) -> Floats:
    """A pool of random walks and one of springs, up to the band width that the series' roughness calls for."""
    steps = len(series.precision)
    roughness = np.abs(np.diff(series.table[0, OBSERVED], 2)) @ series.table[0, PRECISION, 1:-1] / steps
    return _walks_and_springs(steps, float(np.ceil(np.log(max(roughness, 2.0))))).copy()


def periodic_pool(series: Series, guide: Curve) -> Floats:
    """Ringing springs near the strongest line in the slope of an earlier fit."""
    slope = guide.slope[0, 1:] if guide.series.jumps else np.diff(guide.value[0])
    index = np.linspace(-1, 1, len(slope))
    weight = np.sqrt(series.table[0, PRECISION, 1:] + 1e-9) * (1.2 - index**2)
    slope = (slope - slope @ weight / weight.sum()) * weight * series.scale
    slope -= index * weight * (slope @ index) / (index**2 @ weight)
    size = fft.next_fast_len(8 * len(slope), real=True)
    spectrum = np.abs(fft.rfft(slope, size))
    peak = 10 + np.argmax(spectrum[10 : max(round(size * series.fastest / TAU), 11)])
    pool = np.full((2, LANES // 2, GENES), OFF)
    pool[..., SWING] = np.log(max(1.4 * spectrum[peak] / weight.sum(), 1e-9))
    pool[..., PITCH] = np.log(TAU * (peak + np.linspace(-1, 1, LANES // 2)) / size)
    pool[..., SOFTNESS], pool[..., RETURN] = 0, -8
    pool[0, :, DAMPING], pool[1, :, DAMPING] = -11, -5
    pool[1, :, DRIFT] = pool[1, :, PITCH] - 1
    return pool.reshape(-1, GENES)
