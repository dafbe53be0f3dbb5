"""One run of the published filter: particles carry the wrapped phase, and each has a Kalman filter for the amplitude.

The model is y = a cos(phase) + N(0, R), with a = previous a + N(0, Q). Frequencies are in radians per sample.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint64

from phasetrack.arrays import Booleans, Floats, Integers
from phasetrack.compiled import helper, kernel
from phasetrack.tracking.vectormath import exp, log, normal_pair, resample, sincos, stream_key, uniform

_PI = float32(np.pi)
_TAU = float32(2 * np.pi)
_ZERO = float32(0)
_ONE = float32(1)
_HALF = float32(0.5)
_IMPOSSIBLE = float32(-1e30)  # the logarithm of zero, for arithmetic that has no infinity


class Model(NamedTuple):
    low: float32
    high: float32
    spread: float32  # of both candidates; also how near to zero the zero-crossing rule applies
    smoothness: float32  # the standard deviation of the frequency factor
    agility: float32  # how far a frequency estimate moves towards the latest step
    exempt_log_weight: float32
    longest_exemption: float32
    amplitude_drift: float32  # Q
    noise: float32  # R


class Particles(NamedTuple):
    phase: Floats
    frequency: Floats  # the estimate F, which the next step should stay near
    amplitude: Floats
    variance: Floats
    exempt_for: Floats  # samples in a row
    log_weight: Floats


class Moves(NamedTuple):
    """What the latest step did with each particle."""

    plus: Floats
    minus: Floats
    step: Floats
    weight: Floats


class Estimates(NamedTuple):
    """Weighted means over the particles, per sample. An effective size of 0 marks a collapse."""

    cosine: Floats
    sine: Floats
    frequency: Floats
    frequency_variance: Floats
    amplitude: Floats
    amplitude_variance: Floats
    effective_size: Floats


@helper
def _wrapped(angle: float32) -> float32:
    return float32(angle - _TAU * np.rint(angle / _TAU))


@helper
def _propose(old: Particles, new: Particles, moves: Moves, model: Model, key: uint64) -> None:
    """Draw two candidates, keep the one whose frequency is nearer the estimate, and weigh it by the frequency rules."""
    # The candidates have no drift, so small steps are the likelier; leaning the factor up by this much undoes that.
    lean = _ONE + (model.smoothness / model.spread) ** 2
    for i in range(len(old.phase)):
        first, second = normal_pair(key, i)
        moves.plus[i] = old.phase[i] + model.spread * first
        moves.minus[i] = model.spread * second - old.phase[i]
    for i in range(len(old.phase)):
        phase, plus, minus = old.phase[i], moves.plus[i], moves.minus[i]
        step_plus, step_minus = _wrapped(plus - phase), _wrapped(minus - phase)
        keep_plus = abs(step_plus - old.frequency[i]) <= abs(step_minus - old.frequency[i])
        new.phase[i] = plus if keep_plus else minus
        moves.step[i] = step_plus if keep_plus else step_minus
    for i in range(len(old.phase)):
        phase, step, frequency, run = new.phase[i], moves.step[i], old.frequency[i], old.exempt_for[i]
        in_band = (model.low <= step) & (step <= model.high)
        near_zero = max(abs(old.phase[i]), abs(phase)) < model.spread
        exempt = near_zero & (not in_band) & (run < model.longest_exemption)
        miss = (step - lean * frequency) / model.smoothness
        log_weight = old.log_weight[i] + (model.exempt_log_weight if exempt else -_HALF * miss * miss)
        new.frequency[i] = frequency + model.agility * (step - frequency) if in_band else frequency
        new.exempt_for[i] = run + _ONE if exempt else _ZERO
        new.log_weight[i] = log_weight if (abs(phase) <= _PI) & (in_band | exempt) else _IMPOSSIBLE


@helper
def _observe(old: Particles, new: Particles, model: Model, y: float32, seen: float32) -> None:
    """The Kalman step of each particle, and the weight of its innovation. A missing sample has `seen` = 0."""
    for i in range(len(old.phase)):
        gain = seen * sincos(new.phase[i])[1]
        variance = old.variance[i] + model.amplitude_drift
        inverse = _ONE / (gain * gain * variance + model.noise)
        innovation = y - gain * old.amplitude[i]
        new.amplitude[i] = old.amplitude[i] + variance * gain * inverse * innovation
        new.variance[i] = variance * model.noise * inverse
        new.log_weight[i] += _HALF * (log(inverse) - innovation * innovation * inverse)


@helper
def _normalise(log_weight: Floats, weight: Floats) -> float32:
    """Fill in weights that sum to 1, and return the effective sample size: 0 if every particle is invalid."""
    best = _IMPOSSIBLE
    for i in range(len(weight)):
        best = max(best, log_weight[i])
    total = squares = _ZERO
    for i in range(len(weight)):
        value = exp(max(log_weight[i] - best, float32(-40))) if log_weight[i] > _HALF * _IMPOSSIBLE else _ZERO
        weight[i] = value
        total += value
        squares += value * value
    if total == 0:
        return _ZERO
    for i in range(len(weight)):
        weight[i] /= total
        log_weight[i] -= best
    return float32(total * total / squares)


@helper
def _coast(old: Particles, new: Particles, moves: Moves) -> None:
    """After a collapse, move the previous particles on at their estimated frequencies, with equal weights."""
    for i in range(len(old.phase)):
        new.phase[i], new.frequency[i] = _wrapped(old.phase[i] + old.frequency[i]), old.frequency[i]
        new.amplitude[i], new.variance[i] = old.amplitude[i], old.variance[i]
        new.exempt_for[i] = new.log_weight[i] = _ZERO
        moves.weight[i] = 1 / len(old.phase)


@helper
def _summarise(new: Particles, moves: Moves, centre: float32, estimates: Estimates, t: int) -> None:
    cosines = sines = sizes = size_squares = shifts = shift_squares = _ZERO
    for i in range(len(new.phase)):
        weight, amplitude, shift = moves.weight[i], new.amplitude[i], new.frequency[i] - centre
        sine, cosine = sincos(new.phase[i])
        signed = weight if amplitude >= _ZERO else -weight  # a negative amplitude is half a turn of phase
        cosines += signed * cosine
        sines += signed * sine
        sizes += signed * amplitude
        size_squares += weight * (amplitude * amplitude + new.variance[i])
        shifts += weight * shift
        shift_squares += weight * shift * shift
    estimates.cosine[t], estimates.sine[t] = cosines, sines
    estimates.amplitude[t], estimates.amplitude_variance[t] = sizes, size_squares - sizes * sizes
    estimates.frequency[t], estimates.frequency_variance[t] = centre + shifts, shift_squares - shifts * shifts


@helper
def _record(new: Particles, moves: Moves, frame: Floats) -> None:
    """Copy the first valid particles into a frame of the cloud, whose rows are phase, frequency and weight."""
    shown = 0
    for i in range(len(new.phase)):
        if moves.weight[i] > 0:
            frame[0, shown] = new.phase[i] + (_PI if new.amplitude[i] < 0 else _ZERO)
            frame[1, shown], frame[2, shown] = new.frequency[i], moves.weight[i]
            shown += 1
            if shown == frame.shape[1]:
                break


@helper
def _select(new: Particles, old: Particles, weight: Floats, parents: Integers, depleted: bool, key: uint64) -> None:
    """Make this step's particles the next one's starting point, by resampling if they are depleted."""
    if depleted:
        resample(weight, uniform(key, 0), parents)
    for i in range(len(parents)):
        parent = uint64(parents[i] if depleted else i)
        old.phase[i], old.frequency[i] = new.phase[parent], new.frequency[parent]
        old.exempt_for[i] = new.exempt_for[parent]
        old.amplitude[i], old.variance[i] = new.amplitude[parent], new.variance[parent]
        old.log_weight[i] = _ZERO if depleted else new.log_weight[i]


@kernel
def run_filter(
    y: Floats,
    present: Booleans,
    model: Model,
    seed: int,
    old: Particles,
    new: Particles,
    moves: Moves,
    estimates: Estimates,
    cloud: Floats,
    frame_every: int,
) -> None:
    """Filter `y`, starting from `old`. Afterwards `old`, `new` and `moves` describe the last sample's step."""
    count = len(old.phase)
    parents = np.empty(count, int32)
    for t in range(len(y)):
        if t:
            depleted = estimates.effective_size[t - 1] < count / 2
            _select(new, old, moves.weight, parents, depleted, stream_key(seed, 2 * t + 1))
        _propose(old, new, moves, model, stream_key(seed, 2 * t))
        _observe(old, new, model, y[t], float32(present[t]))
        estimates.effective_size[t] = _normalise(new.log_weight, moves.weight)
        if estimates.effective_size[t] == 0:
            _coast(old, new, moves)
        _summarise(new, moves, _HALF * (model.low + model.high), estimates, t)
        if t % frame_every == 0:
            _record(new, moves, cloud[t // frame_every])
