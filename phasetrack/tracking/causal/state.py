"""Everything that the causal filter remembers. It is all in arrays, so the size of a chunk cannot matter."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phasetrack.arrays import TAU, Band, Floats
from phasetrack.errors import InputError
from phasetrack.tracking import priors
from phasetrack.tracking.causal.ekf import ROWS, TILE
from phasetrack.tracking.result import UNIFORM_PHASE_VARIANCE

LONGEST_CYCLE = 200_000  # samples, which bounds the history at 200 MB

# By move type, in cycles of the band's width: its prior rate, and the usual time that it has to prove itself.
MOVE_RATES = (4e-3, 4e-3, 2e-3, 5e-4, 2e-2, 1e-2, 4e-3)
GRACE_PERIODS = (2.0, 4.0, 4.0, 8.0, 14.0, 24.0, 1.5)

Records = NDArray[np.void]

# Frequencies are in radians per sample. `locked` is the probability that the filter beats the background alone,
# `typical` is the amplitude's long-run mean, and `usual_variance` its variance without brief alarms.
ESTIMATE = np.dtype(
    [
        (name, float)
        for name in (
            *("phase", "frequency", "amplitude", "phase_variance", "frequency_variance", "amplitude_variance"),
            *("locked", "typical", "usual_variance", "effective_size"),
        )
    ]
)
# The input's usual step between samples, its level and its reach from that level, and the samples held back or missing.
INPUT = np.dtype([(name, float) for name in ("usual_step", "level", "reach", "held", "missing")])
# The steps taken, the observations' power, the particles' mean noise, and the time over which changes were counted.
PROGRESS = np.dtype([("steps", np.int64), ("power", float), ("noise", float), ("exposure", float)])
GRACE_PERIOD = np.dtype([("due", np.int64), ("is_newborn", np.int64)])


class State(NamedTuple):
    tiles: Floats  # (tiles, ROWS * TILE): the particles
    grace: Records  # (particles,): the step at which each is next judged, and whether for the first time
    move_counts: Floats  # (move types,): the weight that newborns of each move type have earned
    estimate: Records  # (1,), and so are the next two
    input: Records
    progress: Records
    history: Floats  # the latest samples as a ring, stored twice over so that any stretch is contiguous
    cumulative: Floats  # (particles,): room for the running sum of weights
    particle: Floats  # (ROWS,): room for one
    centre: float  # of the band, in radians per sample
    width: float  # of the band, in radians per step
    step_length: int
    seed: int


def initial_state(band: Band, particles: int, seed: int) -> State:
    """For a band in cycles per sample. The particles are drawn at the first step that hears anything."""
    if (cycle := 1 / (band[1] - band[0])) > LONGEST_CYCLE:
        allowed = f"make it at least 1/{LONGEST_CYCLE:,} of the sampling rate, or lower the rate"
        raise InputError(f"The band is too narrow for causal tracking: {allowed}.", "band")
    step_length = max(int(cycle / priors.CAUSAL_STEPS), 1)
    estimate: Any = np.zeros(1, ESTIMATE)
    estimate["frequency"], estimate["frequency_variance"] = np.pi * sum(band), (TAU / cycle) ** 2 / 12
    estimate["phase_variance"], estimate["effective_size"] = UNIFORM_PHASE_VARIANCE, particles
    return State(
        tiles=np.zeros((-(-particles // TILE), ROWS * TILE)),
        grace=np.zeros(particles, GRACE_PERIOD),
        move_counts=np.zeros(len(MOVE_RATES)),
        estimate=estimate,
        input=np.zeros(1, INPUT),
        progress=np.zeros(1, PROGRESS),
        history=np.zeros(2 * max(round(priors.CAUSAL_HISTORY * cycle), 512)),
        cumulative=np.empty(particles),
        particle=np.empty(ROWS),
        centre=np.pi * sum(band),
        width=TAU * step_length / cycle,
        step_length=step_length,
        seed=seed,
    )
