"""The changes that a causal particle may be born with: a rare event, new dynamics or a new noise level.

Those that predict better take over, which is how the filter tunes itself and follows resets, steps and bursts.
In rejuvenation, a particle that has failed is replaced by a moved copy of a successful one. The copy starts with the
prior weight of its move, and has a grace period. The weight that copies gain gives each move's rate estimate.
"""

import numpy as np

from phasetrack.arrays import TAU, Floats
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
    TILE,
    WANDER,
    WEIGHT,
    cell,
)
from phasetrack.tracking.causal.state import GRACE_PERIODS, MOVE_RATES, State
from phasetrack.tracking.vectormath import stream_key, uniform

# RESTART is a reset and a step at once, as at the onset of a burst. FRESH forgets everything.
RESET, STEP, RESTART, FRESH, RETUNE, REDRAW, NEW_NOISE = range(7)
MOVES = (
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
SHARE = tuple(MOVES.count(move) / len(MOVES) for move in range(len(MOVE_RATES)))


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
def change(particle: Floats, move: int, width: float, power: float, key: np.uint64) -> None:
    """Apply a change to a copy of a particle. `power` is the squared amplitude that the latest input would allow."""
    if move == RETUNE:
        _retune(particle, key)
    elif move == NEW_NOISE:
        particle[NOISE] *= _between(key, 0, 0.05, 100.0)
    elif move <= RESTART:
        if move != RESET:
            particle[cell(MEAN, MEAN)] += (0.3 * width) ** 2
        if move != STEP:
            particle[AMPLITUDE] = 0.0
            _forget(particle, AMPLITUDE, max(power, particle[POWER]) / 2)
            _forget(particle, ACROSS, max(power, particle[POWER]) / 2)
    elif move == FRESH:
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
def _loosen_spring(particle: Floats, swing: float, variance: float) -> None:
    """Forget how the frequency divides into mean and swing, but not their sum."""
    for column in range(SIZE):
        if column not in (MEAN, SWING):
            particle[cell(MEAN, column)] += particle[cell(SWING, column)]
    particle[cell(MEAN, MEAN)] += 2 * particle[cell(MEAN, SWING)] + particle[cell(SWING, SWING)] + swing
    _forget(particle, SWING, swing)
    particle[cell(MEAN, SWING)] = -swing
    particle[MEAN] += particle[SWING]
    particle[SWING] = 0.0
    particle[cell(SPEED, SPEED)] += variance * swing * particle[STIFFNESS]


# In cycles of the band's width: how long counts of changes are remembered, and how much the prior rates count for.
RATE_MEMORY, PRIOR_EXPOSURE = 200, 25
HOPELESS = 1e-11  # a weight below this ends a grace early


@helper
def _replace(state: State, index: int, move: int, weight: float, key: np.uint64) -> None:
    tiles, particle, cumulative = state.tiles, state.particle, state.cumulative
    parent = min(int(np.searchsorted(cumulative, cumulative[-1] * uniform(key, 21))), len(cumulative) - 1)
    for row in range(ROWS):
        particle[row] = tiles[parent // TILE, row * TILE + parent % TILE]
    change(particle, move, state.width, state.progress[0]["power"], key)
    particle[WEIGHT] = weight
    for row in range(ROWS):
        tiles[index // TILE, row * TILE + index % TILE] = particle[row]


@helper
def rejuvenate(state: State) -> None:
    """Replace the particles whose grace period is over and whose weight is below a newborn's."""
    tiles, progress, move_counts = state.tiles, state.progress[0], state.move_counts
    count, step, cycles, total = len(state.grace), progress["steps"], state.width / TAU, 0.0
    for index in range(count):
        total += tiles[index // TILE, WEIGHT * TILE + index % TILE]
        state.cumulative[index] = total
    progress["exposure"] += cycles * (1 - progress["exposure"] / RATE_MEMORY)
    for move in range(len(move_counts)):
        move_counts[move] *= 1 - cycles / RATE_MEMORY
    for index in range(count):
        grace, weight = state.grace[index], tiles[index // TILE, WEIGHT * TILE + index % TILE]
        if step < grace["due"] and (weight > HOPELESS or (step + index) % 16):
            continue
        key, move = stream_key(state.seed, step * count + index), MOVES[index % len(MOVES)]
        move_counts[move] += weight * grace["is_newborn"]
        rate = (MOVE_RATES[move] * PRIOR_EXPOSURE + move_counts[move]) / (PRIOR_EXPOSURE + progress["exposure"])
        length = GRACE_PERIODS[move] * 2.0 ** (2 * uniform(key, 20) - 1)
        newborn = rate * length / (SHARE[move] * count)
        grace["due"], grace["is_newborn"] = step + 1 + int(length / cycles), step > 0 and weight < newborn
        if weight < newborn:
            _replace(state, index, move if step else FRESH, newborn if step else 1 / count, key)
