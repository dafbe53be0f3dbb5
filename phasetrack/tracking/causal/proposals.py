"""The changes that a causal particle may be born with: a rare event, new dynamics or a new noise level.

Those that predict better take over, which is how the filter tunes itself and follows resets, steps and bursts.
"""

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.compiled import helper
from phasetrack.tracking.causal.ekf import (
    ACROSS,
    AMPLITUDE,
    COSINE,
    DIFFUSION,
    DRIVE,
    FRICTION,
    LEAK,
    MEAN,
    NOISE,
    POWER,
    ROWS,
    SINE,
    SIZE,
    SPEED,
    STIFFNESS,
    SWELL,
    SWING,
    WANDER,
    cell,
)
from phasetrack.tracking.vectormath import uniform

# RESTART is a reset and a step at once, as at the onset of a burst. FRESH forgets everything.
RESET, STEP, RESTART, FRESH, RETUNE, REDRAW, NEW_NOISE = range(7)
ROLES = (
    RESET,
    RETUNE,
    REDRAW,
    FRESH,
    REDRAW,
    STEP,
    RETUNE,
    REDRAW,
    RESTART,
    RETUNE,
    REDRAW,
    NEW_NOISE,
)  # dealt in turn
# By role, with time in cycles of the band's width: the prior rate of each change, the usual time that it has to prove
# itself, and its share of the particles.
HAZARD = (4e-3, 4e-3, 2e-3, 5e-4, 2e-2, 1e-2, 4e-3)
TRIAL = (2.0, 4.0, 4.0, 8.0, 14.0, 24.0, 1.5)
SHARE = tuple(ROLES.count(role) / len(ROLES) for role in range(len(HAZARD)))


@helper
def _between(key: np.uint64, index: int, low: float, high: float) -> float:
    """A draw that is uniform in its logarithm."""
    return float(low * (high / low) ** np.float64(uniform(key, index)))


@helper
def _forget(particle: Floats, row: int, variance: float) -> None:
    for column in range(SIZE):
        particle[cell(row, column)] = 0.0
    particle[cell(row, row)] = variance


@helper
def _draw_dynamics(particle: Floats, width: float, key: np.uint64) -> float:
    """Draw from the prior: a tone that is periodic, wanders or diffuses, or a noise-driven oscillator.

    `width` is the band's, in radians per step. Returns the variance of the swing.
    """
    family = uniform(key, 0)
    rings, oscillates, diffuses = family < 0.4, family > 0.88, 0.8 < family <= 0.88
    pitch = width * (_between(key, 1, 0.02, 0.25) if rings else _between(key, 1, 2e-4, 0.2))
    swing = (width * (_between(key, 2, 0.05, 0.3) if rings else _between(key, 2, 0.01, 0.6))) ** 2
    swing *= 1e-3 if oscillates or diffuses else 1.0
    damping = _between(key, 3, 1e-5, 0.1) if rings else 0.6
    particle[STIFFNESS], particle[FRICTION] = pitch * pitch, 2 * damping * pitch
    particle[DRIVE] = 2 * swing * particle[FRICTION] * particle[STIFFNESS]
    _forget(particle, STIFFNESS, (0.25 * pitch * pitch) ** 2 if rings else 0.0)
    particle[WANDER] = width**3 * _between(key, 4, 1e-13, 1e-3 if family > 0.7 else 1e-7)
    particle[LEAK] = width * _between(key, 5, 0.005, 0.3) if oscillates else 0.0
    particle[SWELL] = particle[LEAK] if oscillates else width * _between(key, 5, 3e-5, 0.15)
    particle[DIFFUSION] = width * _between(key, 6, 3e-4, 0.03) if diffuses else particle[LEAK]
    return swing


@helper
def _retune(particle: Floats, key: np.uint64) -> None:
    """Scale some of the dynamics, keeping an oscillator an oscillator."""
    swell, drive = _between(key, 0, 0.3, 3.0), _between(key, 1, 0.04, 10.0)
    particle[LEAK] = min(particle[LEAK] * swell, 0.3)
    particle[SWELL] = min(particle[SWELL] * swell, 0.3)
    particle[DIFFUSION] = (
        particle[LEAK] if particle[LEAK] else min(particle[DIFFUSION] * _between(key, 2, 0.2, 4.0), 0.3)
    )
    particle[WANDER] = min(particle[WANDER] * _between(key, 3, 0.05, 10.0), 1e-2)
    particle[DRIVE] = min(particle[DRIVE] * drive, 1e-3)
    particle[FRICTION] = min(particle[FRICTION] * (drive if uniform(key, 4) < 0.5 else 1.0), 0.3)


@helper
def change(particle: Floats, role: int, width: float, power: float, key: np.uint64) -> None:
    """Apply a change to a copy of a particle. `power` is the squared amplitude that the latest input would allow."""
    if role == RETUNE:
        _retune(particle, key)
    elif role == NEW_NOISE:
        particle[NOISE] *= _between(key, 0, 0.05, 100.0)
    elif role <= RESTART:
        if role != RESET:
            particle[cell(MEAN, MEAN)] += (0.3 * width) ** 2
        if role != STEP:
            particle[AMPLITUDE] = 0.0
            _forget(particle, AMPLITUDE, max(power, particle[POWER]) / 2)
            _forget(particle, ACROSS, max(power, particle[POWER]) / 2)
    elif role == FRESH:
        for row in range(ROWS):
            particle[row] = 0.0
        swing = _draw_dynamics(particle, width, key)
        particle[COSINE], particle[SINE], particle[MEAN] = 1.0, 0.0, width * (uniform(key, 8) - 0.5)
        particle[POWER], particle[NOISE] = power, power * _between(key, 9, 0.003, 1.0)
        particle[cell(AMPLITUDE, AMPLITUDE)] = particle[cell(ACROSS, ACROSS)] = power / 2
        particle[cell(MEAN, MEAN)] = (0.08 * width) ** 2
        _loosen_spring(particle, swing, 1.0)
    else:
        _loosen_spring(particle, _draw_dynamics(particle, width, key), 0.05)


@helper
def _loosen_spring(particle: Floats, swing: float, doubt: float) -> None:
    """Forget how the frequency divides into mean and swing, but not their sum."""
    for column in range(SIZE):
        if column not in (MEAN, SWING):
            particle[cell(MEAN, column)] += particle[cell(SWING, column)]
    particle[cell(MEAN, MEAN)] += 2 * particle[cell(MEAN, SWING)] + particle[cell(SWING, SWING)] + swing
    _forget(particle, SWING, swing)
    particle[cell(MEAN, SWING)] = -swing
    particle[MEAN] += particle[SWING]
    particle[SWING] = 0.0
    particle[cell(SPEED, SPEED)] += doubt * swing * particle[STIFFNESS]
