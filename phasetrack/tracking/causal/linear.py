"""The linear expert: band-pass and Hilbert transform of the past, joined to an autoregressive forecast of the future.

The forecast is linear in the past, so the whole is one complex filter, which is designed again as the model learns.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from phasetrack.arrays import TAU, Band, Booleans, Complexes, Floats
from phasetrack.compiled import helper, kernel
from phasetrack.tracking import priors
from phasetrack.tracking.causal.regression import accumulate, inner, solve

# The samples seen, the level of the forecast errors, the variance that they leave in the band's analytic signal, and
# the largest size of a sample.
PROGRESS = np.dtype([("seen", np.int64), ("level", float), ("spread", float), ("largest", float)])
# The band's analytic signal now, some samples ahead and some ago, and the variance of the first.
BAND_ESTIMATE = np.dtype([("now", complex), ("ahead", complex), ("hindsight", complex), ("variance", float)])


class State(NamedTuple):
    history: Floats  # a ring, stored twice over
    products: Floats  # of a constant, the latest samples from the oldest on, and the next
    factor: Floats
    row: Floats
    weights: Floats  # of the constant and those samples
    kernels: Floats  # (estimate and part, 2 reach + 1): the band-pass filters, centred on the latest sample
    folded: Floats  # the same with the forecast folded into their past
    constants: Floats  # and what the constant adds to each
    progress: np.ndarray
    cycle: float  # of the band's width, in samples
    keep: float
    level_memory: float
    ridge: float
    furthest: float


@helper
def _fit(state: State) -> None:
    """Forward and backward prediction together, with coefficients that shrink towards zero as their lag grows."""
    products, factor, size = state.products, state.factor, len(state.products)
    for row in range(size):
        mirror = size - row if row else 0
        factor[row, 0] = products[row, 0] + products[mirror, 0]
        for column in range(1, row + 1):
            factor[row, column] = products[row, column] + products[size - column, mirror]
        if row:
            factor[row, row] += 1e-12 * factor[row, row] + state.ridge * (size - 1 - row)
    solve(factor, state.weights)


@helper
def _fold(state: State) -> None:
    """From the last forecast sample back, hand each one's weight on to the samples that it is forecast from."""
    order, reach, spread = len(state.weights) - 1, len(state.history) // 2, 0.0
    coefficients = state.weights[1:]
    for index in range(len(state.kernels)):
        taps, kernel, total = state.folded[index], state.kernels[index], 0.0
        for tap in range(len(taps)):
            taps[tap] = kernel[tap]
        for tap in range(len(taps) - 1, reach - 1, -1):
            weight, earlier = taps[tap], taps[tap - order :]
            for lag in range(order):
                earlier[lag] += weight * coefficients[lag]
            total += weight
            spread += weight * weight if index < 2 else 0.0
        state.constants[index] = total * state.weights[0]
    state.progress[0]["spread"] = spread


@kernel
def _advance(state: State, samples: Floats, missing: Booleans, estimates: Floats) -> None:
    progress, history, row = state.progress[0], state.history, state.row
    order, ring = len(state.weights) - 1, len(state.history) // 2
    for index in range(len(samples)):
        seen = progress["seen"]
        if seen % max(int(state.cycle), 8) == 0:
            _fit(state)
            _fold(state)
        place = seen % ring
        recent = history[place + ring - order :]
        expected = state.weights[0] + inner(state.weights[1:], recent, order)
        # A fit may be slightly unstable, and over a long gap its forecast would grow until it overflowed.
        limit = state.furthest * progress["largest"]
        history[place] = history[place + ring] = min(max(expected, -limit), limit) if missing[index] else samples[index]
        if not missing[index]:
            progress["largest"] = max(progress["largest"], abs(samples[index]))
            error = samples[index] - expected
            progress["level"] += (error**2 - progress["level"]) * max(1 / (seen + 1), 1 / state.level_memory)
            if seen >= order and progress["level"] > 1e-120:
                row[0] = 1.0
                for lag in range(order + 1):
                    row[1 + lag] = recent[lag]
                accumulate(state.products, row, state.keep, 1 / progress["level"])
        progress["seen"] = seen + 1
        for part in range(len(state.folded)):
            estimates[index, part] = state.constants[part] + inner(state.folded[part], history[place + 1 :], ring)
        estimates[index, len(state.folded)] = progress["level"] * progress["spread"]


def band_gain(frequency: Floats, band: Band) -> Floats:
    """Of the band-pass, which is a Butterworth filter run both ways."""
    detuning = (frequency**2 - band[0] * band[1]) / (np.maximum(frequency, 1e-12) * (band[1] - band[0]))
    return np.asarray(1 / (1 + detuning ** (2 * priors.BAND_PASS_ORDER)))


def _band_pass(band: Band, reach: int, half: int, lead: float) -> Complexes:
    """Taps for `reach` samples up to the latest and as many after, giving the analytic signal `lead` samples on."""
    size = fft.next_fast_len(16 * reach)
    frequency = np.arange(size // 2) / size
    times = np.arange(1 - reach, reach + 1)
    taper = np.sin(np.pi / 2 * np.clip((1 - np.abs(times - lead) / half) / 0.3, 0, 1)) ** 2
    taps = fft.ifft(2 * band_gain(frequency, band) * np.exp(1j * TAU * frequency * lead), size)[-times] * taper
    return np.asarray(taps - taper * taps.sum() / taper.sum())


class LinearExpert:
    """For the working signal, in which `band` is in cycles per sample.

    The working signal is `lead` samples behind the input, so "now" is that far beyond its latest sample.
    """

    def __init__(self, band: Band, lead: float, ahead: int, lag: int) -> None:
        cycle = 1 / (band[1] - band[0])
        order = min(max(round(priors.AUTOREGRESSION_CYCLES * cycle), 16), priors.HIGHEST_AUTOREGRESSION)
        half = round(priors.BAND_PASS_CYCLES * cycle)
        reach = max(half + max(lag, ahead) + int(lead) + 1, order + 1)
        designs = [_band_pass(band, reach, half, shift) for shift in (lead, ahead, -lag)]
        kernels = np.array([part for design in designs for part in (design.real, design.imag)])
        self._state = State(
            history=np.zeros(2 * reach),
            products=np.zeros((order + 2, order + 2)),
            factor=np.zeros((order + 2, order + 2)),
            row=np.zeros(order + 2),
            weights=np.zeros(order + 1),
            kernels=kernels,
            folded=kernels.copy(),
            constants=np.zeros(len(kernels)),
            progress=np.zeros(1, PROGRESS),
            cycle=cycle,
            keep=1 - 1 / (priors.AUTOREGRESSION_MEMORY * cycle),
            level_memory=priors.LEVEL_MEMORY * cycle,
            ridge=priors.AUTOREGRESSION_RIDGE,
            furthest=priors.FURTHEST_FORECAST,
        )

    def advance(self, samples: Floats, missing: Booleans) -> np.ndarray:
        """A `BAND_ESTIMATE` for each sample."""
        estimates = np.empty((len(samples), len(self._state.kernels) + 1))
        _advance(self._state, samples, missing, estimates)
        return estimates.view(BAND_ESTIMATE)[:, 0]
