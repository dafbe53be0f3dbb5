"""Run the causal filter over a whole record, keeping its particles and saying what it learned."""

from dataclasses import replace

import numpy as np

from phasetrack.arrays import TAU, Band, Floats, wrap
from phasetrack.tracking.causal import ekf
from phasetrack.tracking.causal.state import State
from phasetrack.tracking.causal.stream import Stream
from phasetrack.tracking.result import CLOUD_PARTICLES, Cloud, ForwardPass, Track, cloud_frames


def _row(state: State, row: int) -> Floats:
    """One quantity of every particle."""
    return state.tiles[:, row * ekf.TILE : (row + 1) * ekf.TILE].ravel()[: len(state.trials)]


def _cloud(stream: Stream) -> tuple[Floats, Floats, Floats]:
    """Phase, frequency and weight at the end of a step: the heaviest particle of each small group, for the group."""
    state, count = stream.state, len(stream.state.trials)
    group = -(-count // CLOUD_PARTICLES)
    weights = np.append(_row(state, ekf.WEIGHT) + 1e-30, np.zeros(-count % group)).reshape(-1, group)
    shown = np.arange(0, count, group) + weights.argmax(axis=1)
    sine, cosine, mean, swing = (_row(state, row)[shown] for row in (ekf.SINE, ekf.COSINE, ekf.MEAN, ekf.SWING))
    phase = wrap(state.centre * (stream.seen - 1) + np.arctan2(sine, cosine))
    frequency = (state.centre + (mean + swing) / state.step_length) * stream.fs / TAU
    return phase, frequency, weights.sum(axis=1) / weights.sum()


def _explanation(state: State) -> str:
    weight, stiffness = _row(state, ekf.WEIGHT), _row(state, ekf.STIFFNESS)
    swing_energy = _row(state, ekf.SWING) ** 2 * stiffness + _row(state, ekf.SPEED) ** 2
    rings = (_row(state, ekf.FRICTION) ** 2 < 0.09 * stiffness) & (swing_energy > 1e-3 * state.width**2 * stiffness)
    rings &= stiffness * state.progress["steps"] ** 2 > (1.5 * TAU) ** 2
    if state.estimate["locked"] < 0.5:
        model = "no oscillation"
    elif weight @ (_row(state, ekf.LEAK) > 0) > 0.5:
        model = "an oscillator driven by noise"
    else:
        model = f"a tone whose frequency {'swings regularly' if weight @ rings > 0.5 else 'changes smoothly'}"
    return f"The filter tunes itself as it goes; at the end it favours {model}."


def track_causally(samples: Floats, fs: float, band: Band, particles: int, seed: int) -> Track:
    stream = Stream(fs, band, particles, seed)
    step_length = min(stream.state.step_length, len(samples))
    steps = np.arange(step_length - 1, len(samples), step_length)
    frames = steps[cloud_frames(len(steps))]
    *chunks, rest = np.split(samples, frames + 1)
    parts, clouds = zip(*((stream.advance(chunk), _cloud(stream)) for chunk in chunks), strict=True)
    estimates = np.concatenate([*parts, stream.advance(rest)])
    track, advance = stream.to_track(estimates), np.cumsum(estimates["frequency"])[steps]
    forward = ForwardPass(
        particles,
        track.time[steps],
        advance + np.unwrap(track.phase[steps] - advance),
        track.frequency[steps],
        estimates["effective_size"][steps],
        Cloud(track.time[frames], *map(np.array, zip(*clouds, strict=True))),
    )
    return replace(track, forward=forward, explanation=(_explanation(stream.state),))
