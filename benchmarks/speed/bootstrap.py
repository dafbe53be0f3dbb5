"""The peers' particle filters: a bootstrap filter on phase, frequency and amplitude, in JAX and in `particles`.

Both resample systematically when half the effective size is lost, and return the mean phase at each step.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import particles
from particles import distributions, state_space_models

from benchmarks.speed.timing import BAND, FS
from phasetrack.arrays import TAU, Floats

NOISE_VARIANCE = 0.45
FREQUENCY_STEP, AMPLITUDE_STEP = 0.002, 0.02


def prior(count: int) -> Floats:
    """Rows of phase, frequency in radians per sample, and amplitude."""
    generator = np.random.default_rng(0)
    return np.array([generator.uniform(0, TAU, count), generator.uniform(*BAND, count) * TAU / FS, np.ones(count)])


def parents_by_search(weights: jax.Array, offset: jax.Array) -> jax.Array:
    return jnp.searchsorted(jnp.cumsum(weights), (offset + jnp.arange(len(weights))) / len(weights))


def parents_by_counting(weights: jax.Array, offset: jax.Array) -> jax.Array:
    next_child = (jnp.cumsum(weights) * len(weights) + offset).astype(jnp.int32)
    return jnp.cumsum(jnp.zeros(len(weights), jnp.int32).at[next_child[:-1]].add(1, mode="drop"))


# The benchmark times JAX with each, and keeps the faster.
RESAMPLERS = (parents_by_search, parents_by_counting)


@partial(jax.jit, static_argnums=2)
def jax_filter(y: jax.Array, start: jax.Array, resampler: int) -> jax.Array:
    count = start.shape[1]

    def step(carried: tuple, given: tuple) -> tuple:
        ((phase, frequency, amplitude), log_weights), (sample, key, offset) = carried, given
        noise = jax.random.normal(key, (2, count))
        frequency, amplitude = frequency + FREQUENCY_STEP * noise[0], amplitude + AMPLITUDE_STEP * noise[1]
        phase = phase + frequency
        phase -= TAU * jnp.floor(phase / TAU)
        cosine = jnp.cos(phase)
        log_weights -= (sample - amplitude * cosine) ** 2 / (2 * NOISE_VARIANCE)
        weights, state = jax.nn.softmax(log_weights), (phase, frequency, amplitude)

        def resampled() -> tuple:
            parents = RESAMPLERS[resampler](weights, offset)
            return tuple(row[parents] for row in state), jnp.zeros(count)

        carried = jax.lax.cond(1 / (weights @ weights) < count / 2, resampled, lambda: (state, log_weights))
        return carried, jnp.arctan2(weights @ jnp.sin(phase), weights @ cosine)

    keys, offsets = jax.random.split(jax.random.key(0), len(y)), jax.random.uniform(jax.random.key(1), y.shape)
    return jax.lax.scan(step, (tuple(start), jnp.zeros(count)), (y, keys, offsets))[1]


def run_jax(y: Floats, count: int, resampler: int) -> Floats:
    return np.asarray(jax_filter(y.astype(np.float32), prior(count).astype(np.float32), resampler))


class Oscillation(particles.FeynmanKac):
    """The model in the library's lowest-level form, which spares it its distribution objects."""

    def __init__(self, y: Floats) -> None:
        super().__init__(len(y))
        self.y, self.generator = y, np.random.default_rng(0)

    def M0(self, count: int) -> Floats:  # noqa: N802
        return prior(count).T

    def M(self, t: int, previous: Floats) -> Floats:  # noqa: N802
        state = previous.copy()
        state[:, 1:] += self.generator.standard_normal((len(state), 2)) * (FREQUENCY_STEP, AMPLITUDE_STEP)
        state[:, 0] += state[:, 1]
        return state

    def logG(self, t: int, previous: Floats, state: Floats) -> Floats:  # noqa: N802
        return -((self.y[t] - state[:, 2] * np.cos(state[:, 0])) ** 2) / (2 * NOISE_VARIANCE)


class OscillationModel(state_space_models.StateSpaceModel):
    """The same model as the library's manual would have it written."""

    def PX0(self) -> distributions.ProbDist:  # noqa: N802
        frequency = distributions.Uniform(*(TAU * edge / FS for edge in BAND))
        return distributions.IndepProd(distributions.Uniform(0, TAU), frequency, distributions.Dirac(1.0))

    def PX(self, t: int, previous: Floats) -> distributions.ProbDist:  # noqa: N802
        phase, frequency, amplitude = previous.T
        steps = (distributions.Normal(frequency, FREQUENCY_STEP), distributions.Normal(amplitude, AMPLITUDE_STEP))
        return distributions.IndepProd(distributions.Dirac(phase + frequency), *steps)

    def PY(self, t: int, previous: Floats, state: Floats) -> distributions.ProbDist:  # noqa: N802
        return distributions.Normal(state[:, 2] * np.cos(state[:, 0]), np.sqrt(NOISE_VARIANCE))


PARTICLES_MODELS = {
    "particles, state-space model": lambda y: state_space_models.Bootstrap(OscillationModel(), y),
    "particles, hand-written steps": Oscillation,
}


def run_particles(y: Floats, count: int, model: str) -> Floats:
    run = particles.SMC(fk=PARTICLES_MODELS[model](y), N=count, collect="off")
    return np.array([np.arctan2(run.W @ np.sin(run.X[:, 0]), run.W @ np.cos(run.X[:, 0])) for _ in run])
