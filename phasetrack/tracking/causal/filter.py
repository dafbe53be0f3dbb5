"""The causal filter's loop over samples."""

import numpy as np

from phasetrack.arrays import TAU, Booleans, Floats
from phasetrack.compiled import helper, kernel
from phasetrack.tracking.causal.ekf import (
    ACROSS,
    AMPLITUDE,
    COSINE,
    MEAN,
    NOISE,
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
from phasetrack.tracking.causal.proposals import rejuvenate
from phasetrack.tracking.causal.state import Records, State
from phasetrack.tracking.causal.whitening import MARGIN, Whitening
from phasetrack.tracking.result import UNIFORM_PHASE_VARIANCE

SPIKE_LIMIT = 5.5  # in mean absolute steps between samples
LONGEST_SPIKE = 3  # samples
SILENCE = 1e-120  # a power that is zero in any unit
# In cycles of the band's width: how long noise is averaged, and the chances that the oscillation ends or begins.
NOISE_MEMORY, FADE, ONSET = 16, 0.1, 3e-4


@helper
def _admit(state: State, sample: float, missing: bool, previous: float, seen: int) -> float:
    """The sample, or in place of a missing one or a spike the last sample moved on by the oscillation."""
    latest, usual = state.estimate[0], state.input[0]
    moved = latest["amplitude"] * (np.cos(latest["phase"]) - np.cos(latest["phase"] - latest["frequency"]))
    step, reach = abs(sample - previous), abs(sample - usual["level"])
    # A spike is sudden and beyond the signal's recent reach, which spares edges and resets. One that lasts is real.
    sudden = seen > 8 and step > SPIKE_LIMIT * usual["usual_step"] * 5 ** usual["held"] > 0
    if missing or (sudden and reach > 1.3 * usual["reach"] and usual["held"] < LONGEST_SPIKE):
        usual["missing"] += missing
        usual["held"] += not missing
        return float(previous + moved)
    pace = max(1 / (seen + 1), 0.01)
    usual["usual_step"] += (step - usual["usual_step"]) * pace
    usual["level"] += (sample - usual["level"]) * max(pace, 0.1 * latest["frequency"])
    usual["reach"], usual["held"] = max(reach, usual["reach"] * (1 - 0.01 * latest["frequency"])), 0
    return sample


@helper
def _summarise(state: State, carrier: float) -> float:
    """Normalise the weights, and store the mixture's moments. Returns what the weights summed to."""
    total = squares = real = imaginary = cosine = sine = variance = noise = 0.0
    frequency = frequency_square = amplitude = amplitude_square = 0.0
    for index in range(len(state.tiles)):
        tile = state.tiles[index]
        for lane in range(TILE):
            weight, size = tile[WEIGHT * TILE + lane], tile[AMPLITUDE * TILE + lane]
            across = abs(tile[cell(ACROSS, ACROSS) * TILE + lane])
            pace = tile[MEAN * TILE + lane] + tile[SWING * TILE + lane]
            pace_variance = tile[cell(MEAN, MEAN) * TILE + lane] + tile[cell(SWING, SWING) * TILE + lane]
            total += weight
            squares += weight * weight
            cosine += weight * tile[COSINE * TILE + lane]
            sine += weight * tile[SINE * TILE + lane]
            real += weight * size * tile[COSINE * TILE + lane]
            imaginary += weight * size * tile[SINE * TILE + lane]
            variance += weight * min(across / (size * size + 1e-300), UNIFORM_PHASE_VARIANCE)
            noise += weight * tile[NOISE * TILE + lane]
            frequency += weight * pace
            frequency_square += weight * (pace * pace + pace_variance + 2 * tile[cell(MEAN, SWING) * TILE + lane])
            amplitude += weight * size
            amplitude_square += weight * (size * size + tile[cell(AMPLITUDE, AMPLITUDE) * TILE + lane])
    for index in range(len(state.tiles)):
        tile = state.tiles[index]
        for lane in range(TILE):
            tile[WEIGHT * TILE + lane] /= total
    latest, disagreement = state.estimate[0], 2 * abs(1 - np.hypot(cosine, sine) / total)
    latest["phase"] = carrier + np.arctan2(imaginary, real)
    latest["phase_variance"] = min(variance / total + disagreement, UNIFORM_PHASE_VARIANCE)
    latest["frequency"] = state.centre + frequency / total / state.step_length
    latest["frequency_variance"] = abs(frequency_square / total - (frequency / total) ** 2) / state.step_length**2
    latest["amplitude"] = amplitude / total
    latest["amplitude_variance"] = abs(amplitude_square / total - latest["amplitude"] ** 2)
    latest["effective_size"], state.progress[0]["noise"] = total / squares * total, noise / total
    return total


@helper
def _filtered(taps: Floats, history: Floats, end: int) -> float:
    recent, total = history[end - len(taps) : end], 0.0
    for tap in range(len(taps)):
        total += taps[tap] * recent[tap]
    return total


@helper
def _step(state: State, whitening: Whitening, end: int, carrier: float) -> None:
    """Rejuvenate, predict, and observe the latest samples, up to `end` in the history."""
    latest, progress, cycles = state.estimate[0], state.progress[0], state.width / TAU
    views = len(whitening.taps) if state.input[0]["missing"] <= state.step_length // 2 else 0
    state.input[0]["missing"] = 0
    observed = (_filtered(whitening.taps[0], state.history, end), _filtered(whitening.taps[-1], state.history, end))
    learning = max(1 / (len(whitening.taps) * progress["steps"] + 8), cycles / (NOISE_MEMORY * len(whitening.taps)))
    if views:
        progress["power"] += (observed[0] ** 2 + observed[1] ** 2 - progress["power"]) * max(4 * learning, 0.05)
    if progress["power"] < SILENCE and not progress["steps"]:
        return
    rejuvenate(state)
    rounding = (1e-12 * state.history[end - 1]) ** 2  # all that the filters leave of a constant
    least_noise = 1e-6 * max(progress["power"], latest["typical"] ** 2) + whitening.least_noise + rounding + SILENCE
    for index in range(len(state.tiles)):
        tile = state.tiles[index]
        predict(tile, MARGIN * state.width)
        look_up_response(tile, whitening.response, MARGIN * state.width)
        for view in range(views):
            update(tile, observed[view], complex(np.cos(carrier), np.sin(carrier)), learning, least_noise)

    noise = max(progress["noise"], least_noise)
    odds = _summarise(state, carrier)
    for view in range(views):  # against the same noise with no oscillation in it
        odds *= np.sqrt(noise) * (1 + min(observed[view] ** 2 / noise, 1e4) / TAIL) ** ((TAIL + 1) / 2)
    prior = latest["locked"] + ((1 - latest["locked"]) * ONSET - latest["locked"] * FADE) * cycles
    latest["locked"] = prior * odds / (prior * odds + 1 - prior)
    latest["typical"] += (latest["amplitude"] - latest["typical"]) * max(3 / (progress["steps"] + 3), learning / 2)
    grown = latest["usual_variance"] * np.exp(2 * cycles) + 1e-3 * least_noise
    latest["usual_variance"] = min(latest["amplitude_variance"], grown if progress["steps"] > 8 else 1e300)
    progress["steps"] += 1


@kernel
def advance(
    state: State, whitening: Whitening, samples: Floats, missing: Booleans, seen: int, estimates: Records
) -> None:
    """Take in `samples`, which follow `seen` earlier ones, and write an estimate for each."""
    latest, history, ring = state.estimate[0], state.history, len(state.history) // 2
    for index in range(len(samples)):
        count = seen + index
        slot = count % ring
        latest["phase"] += latest["frequency"]
        admitted = _admit(state, samples[index], missing[index], history[slot + ring - 1], count)
        history[slot] = history[slot + ring] = admitted
        if (count + 1) % state.step_length == 0:
            _step(state, whitening, slot + ring + 1, state.centre * count % TAU)
        latest["phase"] -= TAU * np.rint(latest["phase"] / TAU)
        estimates[index] = latest
