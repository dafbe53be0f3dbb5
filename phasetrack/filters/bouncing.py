"""A mixed-state model: each particle holds a height, a velocity and a discrete mode, flight (0) or bounce (1).

The weighted mean of the mode is the probability that the ball has just bounced.
"""

from dataclasses import dataclass

import numpy as np

from phasetrack.arrays import Booleans, Floats
from phasetrack.filters.models import Trial

TIME_STEP = 0.02
GRAVITY = 9.8
DROP_HEIGHT = 2.0
RESTITUTION = 0.7
NEAR_FLOOR = 0.1
VELOCITY_SD = 0.05


@dataclass(frozen=True)
class BouncingBall:
    """A particle that is falling near the floor bounces with `bounce_probability`, at each step."""

    bounce_probability: float = 0.3
    noise_sd: float = 0.05

    def start(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.normal((DROP_HEIGHT, 0, 0), (0.1, 0.1, 0), (count, 3))

    def move(self, states: Floats, step: int, rng: np.random.Generator) -> Floats:
        height, velocity, _ = states.T
        bounces = (height < NEAR_FLOOR) & (velocity < 0) & (rng.random(len(states)) < self.bounce_probability)
        return _advance(height, velocity + rng.normal(0, VELOCITY_SD, len(states)), bounces)

    def log_likelihood(self, states: Floats, measurement: Floats) -> Floats:
        return np.asarray(-(((measurement - states[:, 0]) / self.noise_sd) ** 2) / 2)

    def simulate(self, steps: int, rng: np.random.Generator) -> Trial:
        """A real ball, which bounces at the step nearest to its impact."""
        path = [np.array([[DROP_HEIGHT, 0, 0]])]
        for _ in range(steps):
            height, velocity, _ = path[-1].T
            path.append(_advance(height, velocity, (velocity < 0) & (height + velocity * TIME_STEP / 2 < 0)))
        states = np.concatenate(path[1:])
        return Trial(states, rng.normal(states[:, :1], self.noise_sd))


def _advance(height: Floats, velocity: Floats, bounces: Booleans) -> Floats:
    launch = np.where(bounces, -RESTITUTION * velocity, velocity)
    rise = launch * TIME_STEP - GRAVITY * TIME_STEP**2 / 2
    return np.column_stack([height + rise, launch - GRAVITY * TIME_STEP, bounces])
