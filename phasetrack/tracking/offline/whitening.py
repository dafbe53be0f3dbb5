"""A zero-phase filter that turns the background into white noise of unit power."""

import numpy as np
from scipy import fft, linalg

from phasetrack.arrays import TAU, Band, Floats, bridged
from phasetrack.compiled import kernel
from phasetrack.tracking.background import fit_background

DEEPEST_DROP = 1e-3
HIGHEST_ORDER = 200
GREATEST_BOOST = 8.0  # more would make the Gauss-Newton steps overshoot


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
        self._background = fit_background(filled / np.sqrt(max(present.mean(), 0.1)), band, GREATEST_BOOST, floor)
        reach = round(2 / (band[1] - band[0]))
        size = fft.next_fast_len(len(samples) + min(4 * reach + 32, len(samples)), real=True)
        power = self._background.power_at(fft.rfftfreq(size))
        self._gain = np.append(0, power[1:] ** -0.5)
        covariance = fft.irfft(power, size)[: min(max(reach, 16), HIGHEST_ORDER, len(samples) // 4) + 1]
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
        return Whitener(residual, self._present, band, DEEPEST_DROP * self._background.power_at(np.array(band)).min())

    def gain_at(self, radians_per_sample: Floats) -> Floats:
        return np.asarray(self._background.power_at(radians_per_sample / TAU) ** -0.5)
