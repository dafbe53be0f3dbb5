"""Whether an oscillation is there at a given moment."""

import numpy as np
from scipy import ndimage

from phasetrack.arrays import Floats
from phasetrack.compiled import kernel
from phasetrack.tracking import priors

SWITCH_COST = 8.0  # nats for an oscillation to begin or end
START_COST = 1.0  # for it to be there from the start


def probability(log_odds: Floats | float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(log_odds, 2)))


def stands_out(amplitude: Floats, variance: Floats, typical: Floats | float) -> Floats:
    """The probability that an estimated amplitude is more than its own error, and more than negligible."""
    return probability(
        priors.LOG_ODDS_AT_ZERO + 0.5 * amplitude**2 / (variance + (priors.NEGLIGIBLE * typical) ** 2 + 1e-300)
    )


def steadily_stands_out(amplitude: Floats, variance: Floats, cycle: float) -> Floats:
    """The same for the power over two cycles of the band's width, so that an oscillator's troughs do not count."""
    power = np.abs(ndimage.uniform_filter1d(amplitude**2, round(2 * cycle) + 1))
    return stands_out(np.sqrt(power), variance, float(np.sqrt(power.mean())))


@kernel
def _on_and_off(gains: Floats, log_odds: Floats) -> float:
    """The forward-backward algorithm for two states, in log odds. Returns the evidence over being off throughout."""
    total, ahead = 0.0, -START_COST
    for step in range(len(gains)):
        log_odds[step] = ahead + gains[step]
        total += np.logaddexp(0, log_odds[step]) - np.logaddexp(0, ahead)
        ahead = np.logaddexp(log_odds[step], -SWITCH_COST) - np.logaddexp(0, log_odds[step] - SWITCH_COST)
    behind = 0.0
    for step in range(len(gains) - 1, -1, -1):
        log_odds[step] += behind
        behind += gains[step]
        behind = np.logaddexp(behind, -SWITCH_COST) - np.logaddexp(0, behind - SWITCH_COST)
    return total


def existence(energy: Floats, freedom: Floats, gain: float, dearest: float = np.inf) -> tuple[Floats, float]:
    """Where a model beats the background alone, and its evidence over the background if it may come and go.

    `gain` is its evidence over the whole record. That is shared out: each block earns the `energy` that is fitted
    there, in units of the noise, and pays for the degrees of `freedom` that are spent there. In deciding where the
    model holds, one of them costs at most `dearest` nats.
    """
    earned, spent = energy / 2, freedom + 0.1 * freedom.mean() + 1e-300
    shortfall = earned.sum() - gain
    # No degree of freedom costs this much: the rest of the shortfall is error in what the blocks earned.
    price = np.clip(shortfall / spent.sum(), 0.5, 6)
    earned *= max(gain + price * spent.sum(), 0) / (earned.sum() + 1e-9)
    log_odds = np.empty(len(earned))
    total = _on_and_off(earned - price * spent, log_odds)
    if price > dearest:
        _on_and_off(earned - dearest * spent, log_odds)
    return probability(log_odds) * probability(total - priors.RECORD_COST), total
