"""What else a record may hold. Each takes a case without noise, and the noise, and returns the case as recorded."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.accuracy.scenarios import TAU, Case, between, blink, drift, wave


def _plus(clean: Case, rest: np.ndarray) -> Case:
    return replace(clean, x=clean.x + rest)


def _overtone(rng: Generator, clean: Case, order: int) -> np.ndarray:
    return clean.amplitude * np.cos(order * clean.phase + rng.uniform(0, TAU))


def _in_a_wide_band(rng: Generator, case: Case) -> Case:
    low, high = case.band
    return replace(case, band=(low * rng.uniform(0.5, 0.9), high * rng.uniform(2, 4)), narrow_band=case.band)


def _progress(rng: Generator, t: np.ndarray, sudden: bool) -> np.ndarray:
    """From 0 to 1 or back, at one moment or over the whole record."""
    progress = 1.0 * (t > rng.uniform(0.35, 0.7) * t[-1]) if sudden else t / t[-1]
    return progress if rng.random() < 0.5 else 1 - progress


def _amplified(case: Case, gain: np.ndarray) -> Case:
    return replace(case, x=gain * case.x, amplitude=gain * case.amplitude, gain=gain)


def none(rng, t, clean, noise):
    return _plus(clean, noise)


def harmonics(rng, t, clean, noise):
    orders = [order for order in (2, 3, 4) if order * clean.band[1] < clean.fs / 2]
    return _plus(clean, noise + sum(_overtone(rng, clean, order) * rng.uniform(0.4, 1.2) / order for order in orders))


def loud_overtones(rng, t, clean, noise):
    """One is louder than the fundamental, and the band holds several."""
    weights = rng.uniform(0.2, 1, 4)
    weights[rng.integers(2)] = rng.uniform(1.5, 4)
    overtones = sum(weight * _overtone(rng, clean, order) for order, weight in enumerate(weights, 2))
    return _in_a_wide_band(rng, _plus(clean, noise + overtones))


def shifting_overtones(rng, t, clean, noise):
    """Their weights change, as with a voice's vowels, so that now one order is the loudest and now another."""
    weights = [rng.uniform(1, 2.5) / order * np.exp(0.7 * drift(rng, t, 4 / t[-1])) for order in range(2, 6)]
    case = _plus(clean, noise + sum(weight * _overtone(rng, clean, order) for order, weight in enumerate(weights, 2)))
    return _in_a_wide_band(rng, case) if rng.random() < 0.5 else case


def neighbour(rng, t, clean, noise):
    """A louder tone just outside the band."""
    low, high = clean.band
    distance = (high - low) * rng.uniform(0.25, 0.8)
    frequency = high + distance if high + distance < 0.45 * clean.fs else low - distance
    size = clean.x.std() * rng.uniform(1, 3)
    return _plus(clean, noise + size * np.cos(TAU * frequency * t + 2 * wave(rng, t, 0.03 * (high - low))))


def rival(rng, t, clean, noise):
    """A weaker tone inside the band, on the side that the oscillation visits less."""
    centre, width = np.mean(clean.band), np.ptp(clean.band)
    side = np.sign(centre - (clean.phase[-1] - clean.phase[0]) / TAU / t[-1])
    frequency = centre + width * (side * rng.uniform(0.25, 0.42) + 0.02 * drift(rng, t, 0.03 * width))
    size = np.median(clean.amplitude) * rng.uniform(0.25, 0.55)
    return _plus(clean, noise + size * np.cos(TAU * (np.cumsum(frequency) * t[1] + rng.random())))


def spikes(rng, t, clean, noise):
    return _plus(clean, noise + clean.x.std() * rng.normal(0, 12, len(t)) * (rng.random(len(t)) < 0.005))


def blinks(rng, t, clean, noise):
    rise = rng.uniform(0.6, 1.5) / np.mean(clean.band)
    bumps = sum(between(rng, 8, 40) * blink((t - start) / rise) for start in rng.uniform(0, t[-1], rng.integers(2, 7)))
    return _plus(clean, noise + clean.x.std() * bumps)


def baseline_drift(rng, t, clean, noise):
    return _plus(clean, noise + clean.x.std() * 5 * (drift(rng, t, clean.band[0] / 15) + 3))


def baseline_steps(rng, t, clean, noise):
    moments = rng.uniform(0.1, 0.9, rng.integers(1, 4)) * t[-1]
    steps = sum(rng.choice([-1, 1]) * between(rng, 10, 1000) * (t > moment) for moment in moments)
    return _plus(clean, noise + clean.x.std() * steps)


def noisy_stretches(rng, t, clean, noise):
    """Broadband noise, like a muscle's, that is about as strong in the band as the oscillation."""
    starts = rng.uniform(0.1, 0.9, rng.integers(1, 4))
    inside = np.any([np.abs(t / t[-1] - start) < rng.uniform(0.01, 0.03) for start in starts], axis=0)
    size = clean.x.std() * np.sqrt(clean.fs / 2 / np.ptp(clean.band)) * between(rng, 0.5, 2)
    return _plus(clean, noise + inside * rng.normal(0, size, len(t)))


def gain_step(rng, t, clean, noise):
    return _amplified(_plus(clean, noise), between(rng, 3, 100) ** _progress(rng, t, sudden=True))


def gain_ramp(rng, t, clean, noise):
    return _amplified(_plus(clean, noise), between(rng, 5, 100) ** _progress(rng, t, sudden=False))


def noise_step(rng, t, clean, noise):
    return _plus(clean, 1.3 * noise / between(rng, 3, 10) ** _progress(rng, t, sudden=True))


def noise_ramp(rng, t, clean, noise):
    return _plus(clean, 1.6 * noise / between(rng, 4, 20) ** _progress(rng, t, sudden=False))


WITH_OVERTONES = (harmonics, loud_overtones, shifting_overtones)
ALL = (
    *(none, *WITH_OVERTONES, neighbour, rival),
    *(spikes, blinks, baseline_drift, baseline_steps, noisy_stretches),
    *(gain_step, gain_ramp, noise_step, noise_ramp),
)
