"""Overtones that are locked to a tone's phase. They sharpen the phase, and would otherwise count as noise."""

import numpy as np

from phasetrack.arrays import Complexes, Floats

HIGHEST_ORDER = 6
STRETCHES = 16
SIGNIFICANCE = 12.0  # an F ratio that unlocked noise passes about once in 7,000 tries


def shape(turn: Complexes, harmonics: dict[int, complex]) -> Floats:
    """The waveform of unit amplitude at the phasors `turn`."""
    return np.asarray(sum(((weight * turn**order).real for order, weight in harmonics.items()), turn.real))


def fit_harmonics(residual: Floats, amplitude: Floats, turn: Complexes, highest_frequency: float) -> dict[int, complex]:
    """The complex weight of each overtone in `residual`, where it is the same throughout the record.

    `amplitude` is zero where samples are missing, and `highest_frequency` is in cycles per sample.
    """
    starts = np.linspace(0, len(residual), STRETCHES, endpoint=False).astype(int)
    energy = np.add.reduceat(amplitude**2, starts) + 1e-300
    term = residual * amplitude * turn
    found: dict[int, complex] = {}
    for order in range(2, min(HIGHEST_ORDER, int(0.5 / highest_frequency)) + 1):
        if order > max(found, default=1) + 2:  # a lone high overtone is more likely another tone that keeps step
            break
        term *= turn
        sums = 2 * np.conj(np.add.reduceat(term, starts))
        weight = sums.sum() / energy.sum()
        scatter = np.sum(np.abs(sums - weight * energy) ** 2) / energy.sum() ** 2 * STRETCHES / (STRETCHES - 1)
        if abs(weight) ** 2 > SIGNIFICANCE * scatter and abs(weight) > 1e-3:
            found[order] = complex(weight)
    return found
