"""The causal filter's loop over samples. All of its state is in arrays, so the size of a chunk cannot matter."""

from typing import NamedTuple

import numpy as np

from phasetrack.arrays import TAU, Booleans, Floats, Integers
from phasetrack.compiled import helper, kernel
from phasetrack.tracking.live.births import FRESH, HAZARD, ROLES, SHARE, TRIAL, change
from phasetrack.tracking.live.lanes import (
    ACROSS,
    AMPLITUDE,
    COSINE,
    MEAN,
    NOISE,
    ROWS,
    SINE,
    SWING,
    TAIL,
    TILE,
    WEIGHT,
    cell,
    look_up_response,
    predict,
    update,
)
from phasetrack.tracking.vectormath import stream_key, uniform

MARGIN = 0.6  # frequencies may stray this many band widths from the centre
NOISE_MEMORY = 16
RATE_MEMORY = 200
PRIOR_EXPOSURE = 25
SPREAD = 2.0
HOPELESS = 1e-11
SPIKE_LIMIT = 5.5  # in mean absolute steps between samples
FADE, ONSET = 0.12, 2e-3  # chances per cycle that the oscillation ends or begins

# What the loop remembers between samples. The first `OUTPUTS` are the latest estimate.
PHASE, FREQUENCY, ENVELOPE, PHASE_VARIANCE, FREQUENCY_VARIANCE, ENVELOPE_VARIANCE, LOCKED, TYPICAL, EFFECTIVE_SIZE = (
    range(9)
)
OUTPUTS = 9
POWER_SEEN, NOISE_SEEN, USUAL_STEP, LEVEL, REACH, HELD, MISSING, STEPS_RUN, EXPOSURE, CREDIT = range(
    OUTPUTS, OUTPUTS + 10
)
MEMORY = CREDIT + len(HAZARD)


class Population(NamedTuple):
    tiles: Floats  # (tiles, ROWS * TILE)
    due: Integers  # (particles,): the step at which each is next judged
    cumulative: Floats  # (particles,)
    particle: Floats  # (ROWS,): room for one
    memory: Floats  # (MEMORY,)
    history: Floats  # the latest samples as a ring, stored twice over so that any stretch is contiguous
    centre: float  # radians per sample
    width: float  # radians per step
    step_length: int
    seed: int


class Lens(NamedTuple):
    """The filters through which a step is observed: `taps` (1 or 2, length), oldest first, and their response."""

    taps: Floats
    response: Floats


@helper
def _admit(sample: float, missing: bool, previous: float, memory: Floats, seen: int) -> float:
    """The sample, or in place of a missing one or a spike the last sample moved on by the oscillation."""
    expected = previous + memory[ENVELOPE] * (np.cos(memory[PHASE]) - np.cos(memory[PHASE] - memory[FREQUENCY]))
    if missing:
        memory[MISSING] += 1
        return float(expected)
    step, reach = abs(sample - previous), abs(sample - memory[LEVEL])
    # A spike is both sudden and beyond the signal's recent range, which spares edges and resets. One that lasts is real.
    sudden = step > SPIKE_LIMIT * memory[USUAL_STEP] * 5 ** memory[HELD] > 0
    if seen > 8 and sudden and reach > 1.3 * memory[REACH] and memory[HELD] < 3:
        memory[HELD] += 1
        return float(expected)
    pace = max(1 / (seen + 1), 0.01)
    memory[USUAL_STEP] += (step - memory[USUAL_STEP]) * pace
    memory[LEVEL] += (sample - memory[LEVEL]) * max(pace, 0.1 * memory[FREQUENCY])
    memory[REACH], memory[HELD] = max(reach, memory[REACH] * (1 - 0.01 * memory[FREQUENCY])), 0
    return sample


@helper
def _renew(population: Population, power: float) -> None:
    """Replace the particles whose trial is over and whose weight is below a newborn's."""
    tiles, due, cumulative, particle = population.tiles, population.due, population.cumulative, population.particle
    count, step, total = len(due), int(population.memory[STEPS_RUN]), 0.0
    for index in range(count):
        total += tiles[index // TILE, WEIGHT * TILE + index % TILE]
        cumulative[index] = total
    cycles = population.width / TAU
    memory = population.memory
    memory[EXPOSURE] += cycles - memory[EXPOSURE] * cycles / RATE_MEMORY
    for role in range(len(HAZARD)):
        memory[CREDIT + role] *= 1 - cycles / RATE_MEMORY
    for index in range(count):
        tile, lane = tiles[index // TILE], index % TILE
        weight = tile[WEIGHT * TILE + lane]
        if step < abs(due[index]) and (weight > HOPELESS or (step + index) % 16):
            continue
        key, role = stream_key(population.seed, step * count + index), ROLES[index % len(ROLES)]
        memory[CREDIT + role] += weight * (due[index] < 0)
        rate = (HAZARD[role] * PRIOR_EXPOSURE + memory[CREDIT + role]) / (PRIOR_EXPOSURE + memory[EXPOSURE])
        trial = TRIAL[role] * SPREAD ** (2 * uniform(key, 20) - 1)
        newborn = rate * trial / (SHARE[role] * count)
        due[index] = step + 1 + trial / cycles
        if weight < newborn:
            due[index] *= -1 if step else 1
            parent = min(np.searchsorted(cumulative, total * uniform(key, 21)), count - 1)
            for row in range(ROWS):
                particle[row] = tiles[parent // TILE, row * TILE + parent % TILE]
            change(particle, role if step else FRESH, population.width, power, key)
            particle[WEIGHT] = newborn if step else 1 / count
            for row in range(ROWS):
                tile[row * TILE + lane] = particle[row]


@helper
def _summarise(tiles: Floats, memory: Floats, carrier: float) -> float:
    """Normalise the weights, and store the mixture's moments. Returns what the weights summed to."""
    total = squares = real = imaginary = cosine = sine = doubt = noise = 0.0
    frequency = frequency_square = amplitude = amplitude_square = 0.0
    for index in range(len(tiles)):
        tile = tiles[index]
        for lane in range(TILE):
            weight, size = tile[WEIGHT * TILE + lane], tile[AMPLITUDE * TILE + lane]
            across = abs(tile[cell(ACROSS, ACROSS) * TILE + lane])
            pace = tile[MEAN * TILE + lane] + tile[SWING * TILE + lane]
            pace_doubt = tile[cell(MEAN, MEAN) * TILE + lane] + tile[cell(SWING, SWING) * TILE + lane]
            total += weight
            squares += weight * weight
            cosine += weight * tile[COSINE * TILE + lane]
            sine += weight * tile[SINE * TILE + lane]
            real += weight * size * tile[COSINE * TILE + lane]
            imaginary += weight * size * tile[SINE * TILE + lane]
            doubt += weight * min(across / (size * size + 1e-300), np.pi**2 / 3)
            noise += weight * tile[NOISE * TILE + lane]
            frequency += weight * pace
            frequency_square += weight * (pace * pace + pace_doubt + 2 * tile[cell(MEAN, SWING) * TILE + lane])
            amplitude += weight * size
            amplitude_square += weight * (size * size + tile[cell(AMPLITUDE, AMPLITUDE) * TILE + lane])
    for index in range(len(tiles)):
        tile = tiles[index]
        for lane in range(TILE):
            tile[WEIGHT * TILE + lane] /= total
    memory[PHASE] = carrier + np.arctan2(imaginary, real)
    memory[PHASE_VARIANCE] = min(doubt / total + 2 * abs(1 - np.hypot(cosine, sine) / total), np.pi**2 / 3)
    memory[FREQUENCY], memory[ENVELOPE], memory[NOISE_SEEN] = frequency / total, amplitude / total, noise / total
    memory[FREQUENCY_VARIANCE] = abs(frequency_square / total - memory[FREQUENCY] ** 2)
    memory[ENVELOPE_VARIANCE] = abs(amplitude_square / total - memory[ENVELOPE] ** 2)
    memory[EFFECTIVE_SIZE] = total / squares * total
    return total


@helper
def _filtered(taps: Floats, history: Floats, end: int) -> float:
    recent, total = history[end - len(taps) : end], 0.0
    for tap in range(len(taps)):
        total += taps[tap] * recent[tap]
    return total


@helper
def _step(population: Population, lens: Lens, end: int, carrier: float) -> None:
    """Predict, observe the latest samples (up to `end` in the history), and renew."""
    tiles, memory, length = population.tiles, population.memory, population.step_length
    views = len(lens.taps) if memory[MISSING] <= length // 2 else 0
    observed = (_filtered(lens.taps[0], population.history, end), _filtered(lens.taps[-1], population.history, end))
    learning = max(
        1 / (len(lens.taps) * memory[STEPS_RUN] + 8), population.width / (TAU * NOISE_MEMORY * len(lens.taps))
    )
    if views:
        memory[POWER_SEEN] += (observed[0] ** 2 + observed[1] ** 2 - memory[POWER_SEEN]) * max(4 * learning, 0.05)
    memory[MISSING] = 0
    if memory[POWER_SEEN] < 1e-120 and not memory[STEPS_RUN]:
        return
    _renew(population, memory[POWER_SEEN])
    least_noise, limit = 1e-6 * max(memory[POWER_SEEN], memory[TYPICAL] ** 2) + 1e-120, MARGIN * population.width
    for index in range(len(tiles)):
        predict(tiles[index], limit)
        look_up_response(tiles[index], lens.response, limit)
        for view in range(views):
            update(tiles[index], observed[view], complex(np.cos(carrier), np.sin(carrier)), learning, least_noise)
    noise = max(memory[NOISE_SEEN], least_noise)
    odds = _summarise(tiles, memory, carrier)
    for view in range(views):  # against the same noise with no oscillation in it
        odds *= np.sqrt(noise) * (1 + min(observed[view] ** 2 / noise, 1e4) / TAIL) ** ((TAIL + 1) / 2)
    prior = memory[LOCKED] + ((1 - memory[LOCKED]) * ONSET - memory[LOCKED] * FADE) * population.width / TAU
    memory[LOCKED] = prior * odds / (prior * odds + 1 - prior)
    memory[TYPICAL] = memory[TYPICAL] + (memory[ENVELOPE] - memory[TYPICAL]) * max(
        3 / (memory[STEPS_RUN] + 3), learning / 2
    )
    memory[FREQUENCY] = population.centre + memory[FREQUENCY] / length
    memory[FREQUENCY_VARIANCE] /= length**2
    memory[STEPS_RUN] += 1


@kernel
def advance(population: Population, lens: Lens, samples: Floats, missing: Booleans, seen: int, out: Floats) -> None:
    """Take in `samples`, which follow `seen` earlier ones, and write an estimate for each to `out` (samples, OUTPUTS)."""
    memory, history = population.memory, population.history
    ring = len(history) // 2
    for index in range(len(samples)):
        count = seen + index
        slot = count % ring
        memory[PHASE] += memory[FREQUENCY]
        history[slot] = history[slot + ring] = _admit(
            samples[index], missing[index], history[slot + ring - 1], memory, count
        )
        if (count + 1) % population.step_length == 0:
            _step(population, lens, slot + ring + 1, population.centre * count % TAU)
        memory[PHASE] -= TAU * np.rint(memory[PHASE] / TAU)
        for row in range(OUTPUTS):
            out[index, row] = memory[row]
