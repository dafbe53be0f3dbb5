"""Imitations of things that people record, with their truth."""

import numpy as np
from numpy.random import Generator

from benchmarks.accuracy.scenarios import TAU, between, clock, drift, noise

VOWELS = np.array([(700, 1200, 2500), (300, 2200, 3000), (330, 850, 2300), (520, 1800, 2500), (500, 900, 2400)])  # Hz


def phasor(rng: Generator, t: np.ndarray, hz: np.ndarray | float) -> np.ndarray:
    return np.exp(1j * TAU * ((np.cumsum(hz + 0 * t) - hz / 2) * t[1] + rng.random()))


def with_harmonics(rng: Generator, fundamental: np.ndarray, weights) -> np.ndarray:
    """The sum of orders 1, 2 and so on of a phasor, each with its weight and a phase of its own."""
    shifts = np.exp(1j * TAU * rng.random(len(weights)))
    return sum(weight * (shifts[k] * fundamental ** (k + 1)).real for k, weight in enumerate(weights))


def speech(rng: Generator) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    """Vowels between pauses: samples, rate, pitch, and where it is voiced. A telephone may cut the fundamental."""
    fs, syllables = float(rng.choice([8000, 11025, 16000])), 6
    edges = np.cumsum(rng.uniform((0.1, 0.18), (0.25, 0.4), (syllables, 2)))
    t = clock(fs, edges[-1] + 0.15)
    passed = np.searchsorted(edges, t)
    voiced, syllable = passed % 2 == 1, np.minimum(passed // 2, syllables - 1)
    loudness = voiced * np.minimum(np.abs(t - edges[:, None]).min(axis=0) / 0.025, 1)
    accents = rng.normal(0, 0.07, syllables)[syllable] + 0.04 * drift(rng, t, 3) + 0.003 * drift(rng, t, 25)
    hz = between(rng, 105, 240) * np.exp(accents - 0.15 * (t / t[-1] - 0.5))
    formants = VOWELS[rng.integers(len(VOWELS), size=syllables)][syllable].T
    cutoff, weights = rng.choice([120, 300]), []
    for order in range(1, int(3400 / hz.max()) + 1):
        f = order * hz
        tract = np.prod(formants**2 / np.hypot(formants**2 - f**2, 110 * f), axis=0)
        weights.append(tract / order**1.3 / np.sqrt(1 + (cutoff / f) ** 8))
    weights = np.array(weights) / np.linalg.norm(weights, axis=0) * loudness * rng.uniform(0.5, 1, syllables)[syllable]
    x = with_harmonics(rng, phasor(rng, t, hz), weights)
    return x + x.std() * between(rng, 0.02, 0.2) * noise(rng, len(t), rng.random()), fs, hz, voiced


def runner(rng: Generator) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    """Light through the wrist: samples, rate, the pulse's frequency, and three axes of acceleration."""
    fs = float(rng.choice([25, 64, 125]))
    t = clock(fs, rng.uniform(120, 200))
    effort = 1 - np.exp(-3 * t / t[-1])
    hz = rng.uniform(1.5, 1.9) + rng.uniform(0.4, 0.9) * effort + 0.03 * drift(rng, t, 0.04)
    swing = phasor(rng, t, rng.uniform(1.2, 1.45) * (1 + 0.015 * drift(rng, t, 0.03)))
    vigour = np.exp(0.2 * drift(rng, t, 0.05))
    pulse = np.exp(0.15 * drift(rng, t, 0.1)) * with_harmonics(rng, phasor(rng, t, hz), (1, 0.35, 0.1))
    shaking = vigour * with_harmonics(rng, swing, (rng.uniform(1.2, 3), rng.uniform(1.5, 4), 0.5))
    axes = [vigour * with_harmonics(rng, swing, rng.uniform(0.3, 1, 3)) + 0.15 * noise(rng, len(t)) for _ in range(3)]
    x = pulse + shaking + rng.uniform(0.3, 0.8) * noise(rng, len(t), 1)
    return x, fs, hz, np.array(axes) + rng.normal(size=(3, 1))


def activity(rng: Generator) -> tuple[np.ndarray, float]:
    """Counts of movement, in bouts by day and nearly none by night, for 5 to 10 days; and their rate."""
    fs = 1 / rng.choice([60, 120, 300, 600])
    t = clock(fs, 86400 * rng.uniform(5, 10))
    hour = (t / 3600 + rng.uniform(0, 24) + 0.5 * drift(rng, t, 1 / 86400)) % 24
    level = np.where(hour < rng.uniform(14, 17), 200, 8) * np.exp(0.5 * drift(rng, t, 1 / 7200))
    return np.round(level * rng.gamma(0.8, size=len(t))), fs
