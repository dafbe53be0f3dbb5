"""An autoregressive signal in white noise: fitting it, and estimating it three ways.

    x_t = sum_i a_i x_{t-i} + N(0, Q)        y_t = x_t + N(0, R)

The state is the last p samples, newest first. a and Q may change from frame to frame; the state carries over.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import companion, solve_toeplitz

from phasetrack.arrays import Floats
from phasetrack.filters.kalman import Gaussian, KalmanStep, LinearModel, kalman_filter


@dataclass(frozen=True)
class Autoregression:
    coefficients: Floats
    process_variance: float


@dataclass(frozen=True)
class NoisyAutoregression:
    """One autoregression for each `frame_length` samples. It is a model for `particle_filter`."""

    frames: Sequence[Autoregression]
    frame_length: int
    noise_variance: float
    start_variance: float

    @property
    def order(self) -> int:
        return len(self.frames[0].coefficients)

    def start(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.normal(0, np.sqrt(self.start_variance), (count, self.order))

    def move(self, states: Floats, step: int, rng: np.random.Generator) -> Floats:
        frame = self.frames[(step - 1) // self.frame_length]
        newest = states @ frame.coefficients + rng.normal(0, frame.process_variance**0.5, len(states))
        return np.concatenate([newest[:, None], states[:, :-1]], axis=1)

    def log_likelihood(self, states: Floats, measurement: Floats) -> Floats:
        return np.asarray((measurement - states[:, 0]) ** 2 / (-2 * self.noise_variance))

    def linear_prediction(self, noisy: Floats) -> Floats:
        """sum_i a_i y_{t-i}: the model applied to the noisy samples as if they were clean."""
        past = np.lib.stride_tricks.sliding_window_view(np.pad(noisy[:-1], (self.order, 0)), self.order)[:, ::-1]
        coefficients = np.repeat([frame.coefficients for frame in self.frames], self.frame_length, axis=0)
        return np.asarray(np.vecdot(past, coefficients[: len(noisy)]))

    def kalman(self, noisy: Floats) -> Iterator[KalmanStep]:
        belief = Gaussian(np.zeros(self.order), self.start_variance * np.eye(self.order))
        for index, frame in enumerate(self.frames):
            samples = noisy[index * self.frame_length :][: self.frame_length]
            for step in kalman_filter(self._linear(frame), belief, samples):
                belief = step.filtered
                yield step

    def _linear(self, frame: Autoregression) -> LinearModel:
        newest, transition = np.eye(1, self.order), companion(np.append(1, -frame.coefficients))
        process_covariance = frame.process_variance * newest.T @ newest
        return LinearModel(transition, process_covariance, newest, np.array([[self.noise_variance]]))


def modified_yule_walker(frame: Floats, order: int) -> tuple[Autoregression, float]:
    """Fit a and Q, and the noise variance R, to a noisy frame (Paliwal, 1988).

    White noise adds to lag 0 of the autocorrelation r alone. So the equations r(k) = sum_i a_i r(k - i) for k > p are
    free of it and give a, and the misfit of the first p equations then gives R.
    """
    r = np.correlate(np.pad(frame, (0, 3 * order)), frame) / len(frame)
    lagged = r[np.abs(np.arange(len(r))[:, None] - np.arange(1, order + 1))]
    low, high = slice(1, order + 1), slice(order + 1, None)
    a = _stable(np.linalg.lstsq(lagged[high], r[high])[0])
    noise_variance = np.clip(a @ (lagged[low] @ a - r[low]) / (a @ a), 1e-6 * r[0], 0.99 * r[0])
    return Autoregression(a, max(r[0] - noise_variance - a @ r[low], 1e-6 * r[0])), noise_variance


def _stable(coefficients: Floats) -> Floats:
    """Reflect poles into the unit circle, which keeps the shape of the spectrum."""
    poles = np.roots(np.append(1, -coefficients))
    return np.asarray(-np.poly(poles / np.maximum(np.abs(poles), 1) ** 2)[1:].real)


def denoised_yule_walker(frame: Floats, order: int, noise_variance: float) -> Autoregression:
    """The ordinary Yule-Walker fit, after taking a known noise level off the frame's spectrum.

    The high lags that the modified equations rest on are poorly estimated from one frame; these low ones are not.
    """
    window = np.hanning(len(frame))
    spectrum = np.abs(np.fft.rfft(frame * window, 2 * len(frame))) ** 2 / (window @ window)
    # A noise periodogram scatters widely about its mean, so taking off the mean alone would leave false peaks.
    r = np.fft.irfft(np.maximum(spectrum - 1.5 * noise_variance, 0.02 * noise_variance))[: order + 1]
    a = solve_toeplitz(r[:-1], r[1:])
    return Autoregression(a, r[0] - a @ r[1:])
