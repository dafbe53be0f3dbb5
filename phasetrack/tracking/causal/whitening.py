"""Causal whitening: a filter that flattens the background and notches loud neighbours, with a known response."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from phasetrack.arrays import TAU, Band, Floats
from phasetrack.tracking import priors
from phasetrack.tracking.noise import fit_background

TABLE_SIZE = 4096  # frequencies around the whole circle


class Whitening(NamedTuple):
    """The filter through which a step is observed, with `taps` oldest first.

    `response` has a row every `spacing` radians per step, with three complex numbers: the response to a steady
    oscillation, its derivative by frequency, and the response to one that began during the step.
    `noise` is the variance that the background should leave in an observation, or 0 while that is little known, and
    `power` that of the observations at the time.
    """

    taps: Floats
    response: Floats
    spacing: float
    noise: float
    power: float


def first_whitening(band: Band, step_length: int) -> Whitening:
    """Until the background is known, a difference, which blocks an offset at once."""
    return _tabulated(np.array([1.0, -1.0]) / (2 * np.sin(np.pi * sum(band) / 2)), step_length)


def fitted_whitening(recent: Floats, band: Band, step_length: int, equaliser: Floats) -> Whitening:
    """A minimum-phase filter that whitens the noise in `recent`, with unit gain in the band, and blocks any offset."""
    scale, width = np.ptp(recent), band[1] - band[0]
    if not scale:
        return first_whitening(band, step_length)
    length = min(max(round(priors.WHITENING_CYCLES / width), 64), len(recent) // 2)
    size = 2 * fft.next_fast_len(2 * length, real=True)
    # Skirts are left to the resonator expert.
    background = fit_background(
        np.convolve(recent / scale, equaliser, "valid"), band, priors.CAUSAL_BOOST, skirted=False
    )
    power = background.power_at(fft.rfftfreq(size))
    # An overtone that was notched would be followed poorly, and so would stay in the background for ever.
    floor = ndimage.grey_opening(power, round(2 * width * size) + 1)
    may_be_overtone = fft.rfftfreq(size) > max(2 * band[0], band[1])
    slack = priors.NOTCH_SLACK ** (may_be_overtone / (1 + power / floor / priors.LOUDEST_OVERTONE))
    power = np.maximum(floor, power / slack)
    cepstrum = fft.irfft(-0.5 * np.log(power))
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    fade = np.cos(np.linspace(0, np.pi / 2, length, endpoint=False)) ** 2
    taps = fft.irfft(np.exp(fft.rfft(cepstrum)))[:length] * np.minimum(2 * fade, 1)
    noise = float(background.power_at(np.array(sum(band) / 2)))
    whitening = _tabulated(np.convolve(taps - taps.sum() * fade / fade.sum(), equaliser * np.sqrt(noise)), step_length)
    measured_well = len(recent) * width > priors.BACKGROUND_CYCLES
    level = float(np.mean(np.correlate(recent, whitening.taps) ** 2))
    return whitening._replace(noise=float(noise * scale**2 / step_length * measured_well), power=level)


def _tabulated(whitening: Floats, step_length: int) -> Whitening:
    """Whiten, then average each step's samples."""
    taps = np.convolve(whitening, np.full(step_length, 1 / step_length))
    delays = np.arange(len(taps))
    begun = 1 - np.minimum(delays / step_length, 1)
    steady, moment, early = fft.rfft([taps, taps * delays / step_length, taps * begun], TABLE_SIZE)
    response = np.stack([steady, -1j * moment, early], axis=1)
    response[-1] = 0  # stands for all that lies beyond half the rate
    return Whitening(taps[::-1].copy(), response.view(float), TAU * step_length / TABLE_SIZE, 0.0, 0.0)
