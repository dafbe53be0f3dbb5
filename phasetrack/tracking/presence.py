"""Whether an oscillation is there at a given moment."""

import numpy as np

from phasetrack.arrays import Floats

NEGLIGIBLE = 0.03  # of the typical amplitude
LOG_ODDS_AT_ZERO = -2.5


def probability(log_odds: Floats | float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(log_odds, 2)))


def stands_out(amplitude: Floats, variance: Floats, typical: Floats | float) -> Floats:
    """The probability that an estimated amplitude is more than its own error, and more than negligible."""
    return probability(LOG_ODDS_AT_ZERO + 0.5 * amplitude**2 / (variance + (NEGLIGIBLE * typical) ** 2 + 1e-300))
