"""The Rao-Blackwellised particle filter that locks onto one or more oscillations in a complex baseband signal.

    y = sum_k z_k + noise        z_k <- exp(i w_k) z_k + drift        w_k <- w_k + rate_k

Particles sample each frequency w_k, its damped rate, and rare events: a step in frequency, or a restart of z_k (a
phase reset, or a burst's onset or end). Given those the model is linear, so each particle integrates out the complex
amplitudes z with one vector Kalman filter. Every loop over particles is branch-free float32, and vectorises.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint32

from phasetrack.arrays import Floats, Integers
from phasetrack.compiled import helper, kernel
from phasetrack.tracking.vectormath import normal_pair, resample, sincos, stream_key, uniform

# Each oscillation has these rows of state, followed by its row of the Kalman covariance as real and imaginary parts.
FREQUENCY, REAL, IMAGINARY, RATE, COVARIANCE = range(5)
EVENT_CHANCE = 0.004  # per step, of each kind of event
TAIL = 7  # degrees of freedom of the Student-t weights, which stop one outlier from choosing the survivors


class Dynamics(NamedTuple):
    """Variances are relative to the signal's power; `agility` is the rate's random step in band widths per step."""

    noise: float
    drift: float
    agility: float
    damping: float


class Workspace(NamedTuple):
    """Buffers for one run. `lineage` and `parents` are rings of the latest steps, from which the path is traced."""

    state: Floats  # (2, oscillations, rows, particles): the live copy, and room to resample into
    scratch: Floats  # (2, oscillations + 2, particles)
    weights: Floats
    lineage: Floats  # (ring, oscillations, the first rows of state, particles)
    parents: Integers  # (ring, particles)
    resampled: Integers  # (ring,)


class Record(NamedTuple):
    """What a run reports; frequencies are in radians per step."""

    path: Floats  # (steps, oscillations, rows): those rows along the best particle's ancestry
    means: Floats  # (steps, oscillations, 4): the weighted means of the first four rows of state
    effective_size: Floats  # (steps,)
    frames: Integers  # the steps at which the cloud is kept
    cloud: Floats  # (frames, oscillations, 4, particles shown), with the weight in place of the rate


@helper
def _move(state: Floats, turn_re: Floats, turn_im: Floats, edges: Floats, dynamics: Dynamics, seed: int) -> None:
    """Draw each particle's next frequency and event, and predict its complex amplitude."""
    frequency, rate = state[FREQUENCY], state[RATE]
    low, high = float32(edges[0]), float32(edges[1])
    agility, damping = float32(dynamics.agility) * (high - low), float32(dynamics.damping)
    moves, events = stream_key(seed, 0), stream_key(seed, 1)
    for particle in range(len(frequency)):
        nudge, leap = normal_pair(moves, particle)
        step = float32(0.3) * (high - low) * leap if uniform(events, particle) < float32(EVENT_CHANCE) else float32(0)
        speed = damping * rate[particle] + agility * nudge
        free = frequency[particle] + speed + step
        held = min(max(free, low), high)
        rate[particle] = speed if held == free else float32(-0.5) * speed
        frequency[particle] = held
    for particle in range(len(frequency)):
        turn_im[particle], turn_re[particle] = sincos(frequency[particle])
    _turn(state[REAL], state[IMAGINARY], turn_re, turn_im, float32(1))


@helper
def _turn(real: Floats, imaginary: Floats, turn_re: Floats, turn_im: Floats, direction: float32) -> None:
    for particle in range(len(real)):
        cosine, sine, old = turn_re[particle], direction * turn_im[particle], real[particle]
        real[particle] = old * cosine - imaginary[particle] * sine
        imaginary[particle] = old * sine + imaginary[particle] * cosine


@helper
def _predict(state: Floats, scratch: Floats, bands: Floats, dynamics: Dynamics, seed: int) -> None:
    count = len(state)
    for k in range(count):
        own_seed = np.int64(stream_key(seed, k))
        _move(state[k], scratch[0, k], scratch[1, k], bands[k], dynamics, own_seed)
        variance, events, drift = state[k, COVARIANCE + 2 * k], stream_key(own_seed, 1), float32(dynamics.drift)
        for particle in range(len(variance)):
            variance[particle] += float32(1) if uniform(events, particle) > float32(1 - EVENT_CHANCE) else drift
    for k in range(count):
        for j in range(count):
            for side in range(2 if j != k else 0):  # P <- T P T*, which leaves the diagonal alone
                real, imaginary = state[k, COVARIANCE + 2 * j], state[k, COVARIANCE + 2 * j + 1]
                turned = j if side else k
                _turn(real, imaginary, scratch[0, turned], scratch[1, turned], float32(1 - 2 * side))


@helper
def _add(total: Floats, values: Floats, factor: float32) -> None:
    for particle in range(len(total)):
        total[particle] += factor * values[particle]


@helper
def _copy(target: Floats, source: Floats) -> None:
    for particle in range(len(target)):
        target[particle] = source[particle]


@helper
def _fill(values: Floats, value: float32) -> None:
    for particle in range(len(values)):
        values[particle] = value


@helper
def _add_product(real: Floats, imaginary: Floats, scratch: Floats, left: int, right: int, sign: float32) -> None:
    """Add sign * left * conj(right) / S, where left and right are complex rows of `scratch`."""
    left_re, left_im, right_re, right_im = scratch[0, left], scratch[1, left], scratch[0, right], scratch[1, right]
    inverse = scratch[1, scratch.shape[1] - 1]
    for i in range(len(real)):
        real[i] += sign * inverse[i] * (left_re[i] * right_re[i] + left_im[i] * right_im[i])
    for i in range(len(real)):
        imaginary[i] += sign * inverse[i] * (left_im[i] * right_re[i] - left_re[i] * right_im[i])


@helper
def _update(state: Floats, scratch: Floats, weights: Floats, observed: complex, noise: float32) -> float32:
    """The Kalman update and reweighting of every particle. Returns the sum of the new weights.

    Rows of `scratch`: each oscillation's covariance with y, the conjugate innovation, then S and 1 / S.
    """
    count = len(state)
    error_re, error_im = scratch[0, count], scratch[1, count]
    spread, inverse = scratch[0, count + 1], scratch[1, count + 1]
    _fill(error_re, float32(observed.real))
    _fill(error_im, float32(-observed.imag))
    _fill(spread, noise)
    for k in range(count):
        for part in range(2):
            _fill(scratch[part, k], float32(0))
            _add(scratch[part, count], state[k, REAL + part], float32(2 * part - 1))
            for j in range(count):
                _add(scratch[part, k], state[k, COVARIANCE + 2 * j + part], float32(1))
        _add(spread, scratch[0, k], float32(1))
    total = float32(0)
    for i in range(len(weights)):
        inverse[i] = float32(1) / max(spread[i], noise)
        surprise = (error_re[i] * error_re[i] + error_im[i] * error_im[i]) * inverse[i] * float32(1 / TAIL)
        density = float32(1) / (float32(1) + min(surprise, float32(100)))
        for _ in range(3):  # raises it to the power TAIL + 1
            density *= density
        weights[i] = max(weights[i], float32(1e-12)) * density * inverse[i]
        total += weights[i]
    for k in range(count):
        _add_product(state[k, REAL], state[k, IMAGINARY], scratch, k, count, float32(1))
        for j in range(count):
            _add_product(state[k, COVARIANCE + 2 * j], state[k, COVARIANCE + 2 * j + 1], scratch, k, j, float32(-1))
    return total


@helper
def _dot(left: Floats, right: Floats) -> float32:
    total = float32(0)
    for particle in range(len(left)):
        total += left[particle] * right[particle]
    return total


@helper
def _copy_parents(source: Floats, target: Floats, parents: Integers) -> None:
    for k in range(source.shape[0]):
        for row in range(source.shape[1]):
            if row != COVARIANCE + 2 * k + 1:  # a variance has no imaginary part
                old, new = source[k, row], target[k, row]
                for child in range(len(new)):
                    new[child] = old[uint32(parents[child])]


@helper
def _trace(work: Workspace, path: Floats, step: int, written: int) -> None:
    """Follow the heaviest particle's ancestors back from `step`, and write their states from `written` on."""
    particle, ring = 0, len(work.parents)
    for candidate in range(len(work.weights)):
        particle = candidate if work.weights[candidate] > work.weights[particle] else particle
    for earlier in range(step, written - 1, -1):
        if earlier < step and work.resampled[earlier % ring]:
            particle = work.parents[earlier % ring, particle]
        for k in range(path.shape[1]):
            for row in range(path.shape[2]):
                path[earlier, k, row] = work.lineage[earlier % ring, k, row, particle]


@helper
def _start(state: Floats, weights: Floats, bands: Floats, dynamics: Dynamics, seed: int) -> None:
    """Spread the frequencies over their bands, and leave the amplitudes unknown."""
    _fill(weights, float32(1 / len(weights)))
    usual_rate = dynamics.agility / np.sqrt(1 - dynamics.damping**2)
    for k in range(len(state)):
        for row in range(state.shape[1]):
            _fill(state[k, row], float32(1 if row == COVARIANCE + 2 * k else 0))
        key, width = stream_key(seed, -2 - k), bands[k, 1] - bands[k, 0]
        for particle in range(len(weights)):
            state[k, FREQUENCY, particle] = bands[k, 0] + width * uniform(key, -1 - particle)
            state[k, RATE, particle] = width * usual_rate * normal_pair(key, particle)[0]


@helper
def _report(state: Floats, weights: Floats, record: Record, step: int, frame: int) -> int:
    """Record the means, and the cloud if it is due. Returns the next frame of the cloud."""
    due = frame < len(record.frames) and record.frames[frame] == step
    shown = record.cloud.shape[3]
    for k in range(len(state)):
        for row in range(COVARIANCE):
            record.means[step, k, row] = _dot(weights, state[k, row])
            for dot in range(shown if due else 0):
                particle = dot * len(weights) // shown
                record.cloud[frame, k, row, dot] = weights[particle] if row == RATE else state[k, row, particle]
    return frame + due


@kernel
def run_filter(
    signal: Floats, seen: Floats, bands: Floats, dynamics: Dynamics, seed: int, work: Workspace, record: Record
) -> float:
    """Filter `signal`, of which the share `seen` of each step was observed. Returns the log marginal likelihood.

    `bands` has shape (oscillations, 2), in radians per step. An empty `record` asks for the likelihood alone.
    """
    weights, ring, live = work.weights, len(work.parents), 0
    _start(work.state[live], weights, bands, dynamics, seed)
    evidence, frame, written = 0.0, 0, 0
    for step in range(len(signal)):
        state, slot, key = work.state[live], step % ring, stream_key(seed, step)
        _predict(state, work.scratch, bands, dynamics, np.int64(key))
        if seen[step] > 0.3:
            total = _update(state, work.scratch, weights, signal[step], float32(dynamics.noise / seen[step]))
            evidence += np.log(total)
            for particle in range(len(weights)):
                weights[particle] *= float32(1) / total
        effective_size = 1 / _dot(weights, weights)
        if len(record.path):
            record.effective_size[step] = effective_size
            frame = _report(state, weights, record, step, frame)
            for k in range(len(state)):
                for row in range(work.lineage.shape[2]):
                    _copy(work.lineage[slot, k, row], state[k, row])
            if step == len(signal) - 1 or step - written == ring - 1:
                _trace(work, record.path, step, written)
                written += ring // 2
        work.resampled[slot] = effective_size < len(weights) / 2
        if work.resampled[slot]:
            resample(weights, uniform(key, 0), work.parents[slot])
            _copy_parents(state, work.state[1 - live], work.parents[slot])
            _fill(weights, float32(1 / len(weights)))
            live = 1 - live
    return evidence
