"""Causal whitening: filters that flatten the background and notch loud neighbours, and whose delay is known exactly."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from phasetrack.arrays import TAU, Band, Floats
from phasetrack.tracking import priors
from phasetrack.tracking.noise import fit_background

MARGIN = 0.6  # frequencies may stray this many band widths from the centre
RESPONSE_POINTS = 65


class Whitening(NamedTuple):
    """The filters through which a step is observed: `taps` (1 or 2, length), oldest first, and their response.

    `least_noise` is a floor on the observations' variance. Without it, the noise in a low-passed recording would seem
    weaker than it is in the band, and the band's own noise would be taken for an oscillation.
    """

    taps: Floats
    response: Floats
    least_noise: float


def first_whitening(band: Band, step_length: int) -> Whitening:
    """Until the background is known, through a difference, which blocks an offset at once."""
    return _projected(np.array([1.0, -1.0]) / (2 * np.sin(np.pi * sum(band) / 2)), band, step_length, 0.0)


def fitted_whitening(recent: Floats, band: Band, length: int, step_length: int) -> Whitening:
    """Through a minimum-phase filter of `length` taps that whitens the noise in `recent` and blocks any offset."""
    scale = np.ptp(recent)
    if not scale:
        return first_whitening(band, step_length)
    size = 2 * fft.next_fast_len(2 * length, real=True)
    background = fit_background(recent / scale, band, priors.CAUSAL_BOOST)
    log_gain = -0.5 * np.log(background.power_at(fft.rfftfreq(size)))
    cepstrum = fft.irfft(log_gain)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    fade = np.cos(np.linspace(0, np.pi / 2, length, endpoint=False)) ** 2
    taps = fft.irfft(np.exp(fft.rfft(cepstrum)))[:length] * np.minimum(2 * fade, 1)
    noise = float(background.power_at(np.array(sum(band) / 2)))
    taps = (taps - taps.sum() * fade / fade.sum()) * np.sqrt(noise)
    measured_well = len(recent) * (band[1] - band[0]) > priors.BACKGROUND_CYCLES
    return _projected(taps, band, step_length, float(priors.LEAST_NOISE_SHARE * noise * scale**2 * measured_well))


def _projected(whitening: Floats, band: Band, step_length: int, least_noise: float) -> Whitening:
    """Whiten, then project each step's samples on a cosine and a sine at the band's centre, which are orthogonal."""
    centre, width = np.pi * sum(band), TAU * (band[1] - band[0])
    angles = centre * (np.arange(step_length) - (step_length - 1) / 2)
    views = [np.cos(angles), np.sin(angles)][:step_length]
    size = fft.next_fast_len(len(whitening) + step_length, real=True)
    spectra = fft.rfft([view / np.linalg.norm(view) for view in views], size) * fft.rfft(whitening, size)
    taps = fft.irfft(spectra, size)[:, : len(whitening) + step_length - 1]

    # The response and its derivative by frequency, in radians per step, at evenly spaced frequencies.
    delays = np.arange(taps.shape[1])
    rows = np.concatenate([taps[[0, -1]], taps[[0, -1]] * (-1j * delays / step_length)])
    turn = np.exp(-1j * (centre - MARGIN * width) * delays)
    onward = np.exp(-2j * MARGIN * width / (RESPONSE_POINTS - 1) * delays)
    response = np.empty((RESPONSE_POINTS, 4), complex)
    for point in range(RESPONSE_POINTS):
        response[point] = np.einsum("rd,d", rows, turn)
        turn *= onward
    return Whitening(np.ascontiguousarray(taps[:, ::-1]), response.view(float), least_noise)
