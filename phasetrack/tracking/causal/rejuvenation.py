"""Resampling for the causal filter: a particle that has failed is replaced by a changed copy of a successful one.

The copy starts with the small weight that such a change has a priori, and is given time to prove itself. What the
copies earn in turn tells the filter how often each kind of change happens.
"""

import numpy as np

from phasetrack.arrays import TAU
from phasetrack.compiled import helper
from phasetrack.tracking.causal.ekf import ROWS, TILE, WEIGHT
from phasetrack.tracking.causal.proposals import FRESH, HAZARD, ROLES, SHARE, TRIAL, change
from phasetrack.tracking.causal.state import State
from phasetrack.tracking.vectormath import stream_key, uniform

# In cycles of the band's width: how long counts of changes are remembered, and how much the prior rates count for.
RATE_MEMORY, PRIOR_EXPOSURE = 200, 25
HOPELESS = 1e-11  # a weight below this ends a trial early


@helper
def _replace(state: State, index: int, role: int, weight: float, key: np.uint64) -> None:
    tiles, particle, cumulative = state.tiles, state.particle, state.cumulative
    parent = min(int(np.searchsorted(cumulative, cumulative[-1] * uniform(key, 21))), len(cumulative) - 1)
    for row in range(ROWS):
        particle[row] = tiles[parent // TILE, row * TILE + parent % TILE]
    change(particle, role, state.width, state.progress[0]["power"], key)
    particle[WEIGHT] = weight
    for row in range(ROWS):
        tiles[index // TILE, row * TILE + index % TILE] = particle[row]


@helper
def renew(state: State) -> None:
    """Replace the particles whose trial is over and whose weight is below a newborn's."""
    tiles, progress, credit = state.tiles, state.progress[0], state.credit
    count, step, cycles, total = len(state.trials), progress["steps"], state.width / TAU, 0.0
    for index in range(count):
        total += tiles[index // TILE, WEIGHT * TILE + index % TILE]
        state.cumulative[index] = total
    progress["exposure"] += cycles * (1 - progress["exposure"] / RATE_MEMORY)
    for role in range(len(credit)):
        credit[role] *= 1 - cycles / RATE_MEMORY
    for index in range(count):
        trial, weight = state.trials[index], tiles[index // TILE, WEIGHT * TILE + index % TILE]
        if step < trial["due"] and (weight > HOPELESS or (step + index) % 16):
            continue
        key, role = stream_key(state.seed, step * count + index), ROLES[index % len(ROLES)]
        credit[role] += weight * trial["is_newborn"]
        rate = (HAZARD[role] * PRIOR_EXPOSURE + credit[role]) / (PRIOR_EXPOSURE + progress["exposure"])
        length = TRIAL[role] * 2.0 ** (2 * uniform(key, 20) - 1)
        newborn = rate * length / (SHARE[role] * count)
        trial["due"], trial["is_newborn"] = step + 1 + int(length / cycles), step > 0 and weight < newborn
        if weight < newborn:
            _replace(state, index, role if step else FRESH, newborn if step else 1 / count, key)
