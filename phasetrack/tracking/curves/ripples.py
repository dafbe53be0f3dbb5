"""Sinusoids on top of a periodic curve, for modulation that is not itself a sinusoid. The spring holds only one."""

from dataclasses import replace

import numpy as np
from scipy import fft

from phasetrack.arrays import TAU, Floats
from phasetrack.tracking.curves.fitting import fit_curve, smooth
from phasetrack.tracking.curves.jumps import worth
from phasetrack.tracking.curves.series import Curve, Ripple

OVERTONES = (2, 3, 4, 5)
COST = 8.0  # nats for an overtone of the period; a sinusoid at any other rate also pays for the search


def _rates(curve: Curve, period: float) -> tuple[Floats, Floats]:
    """Candidate rates in radians per step, and their costs: the overtones, and the strongest line in the residual."""
    series, steps = curve.series, len(curve.series.precision)
    residual = (series.observed[0] - curve.value[0] + series.ripple.values) * series.precision
    size = fft.next_fast_len(16 * steps, real=True)
    strongest = TAU * np.argmax(np.abs(fft.rfft(residual, size))) / size
    rates = np.append(TAU / period * np.array(OVERTONES), strongest)
    costs = np.append(np.full(len(OVERTONES), COST), COST + np.log(steps))
    usable = (rates < series.fastest) & (rates > 2 * TAU / steps)
    usable[-1] &= np.abs(TAU / period * np.array([1, *OVERTONES]) - strongest).min() > TAU / steps
    return rates[usable], costs[usable]


def with_ripple(curve: Curve) -> Curve:
    """Fit sinusoids by generalised least squares, and keep those that raise the evidence by more than they cost."""
    if not curve.period:
        return curve
    rates, costs = _rates(curve, curve.period)
    series, angles = curve.series, np.outer(rates, np.arange(len(curve.series.precision)))
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, len(series.precision))
    if not len(waves):
        return curve
    # What the smoother leaves of a series, times the precision, is the inverse covariance applied to it.
    solved = (waves - smooth(replace(series, observed=waves, ripple=Ripple()), curve.dynamics).value) * series.precision
    pull, information = solved @ series.observed[0], np.maximum((solved * waves).sum(axis=1), 1e-30)
    kept = (pull**2 / information).reshape(-1, 2).sum(axis=1) / (2 * curve.dynamics.noise) > costs
    ripple = Ripple((pull / information * np.repeat(kept, 2)) @ waves, float(costs[kept].sum()), int(kept.sum()))
    if not (ripple.sinusoids or series.ripple.sinusoids):
        return curve
    return max(curve, fit_curve(replace(series, ripple=ripple), curve), key=worth)
