"""A randomised family of scenarios: every seed draws its own kind of oscillation, rate, band, noise and nuisances."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import signal

from benchmarks.accuracy import nuisances
from benchmarks.accuracy.scenarios import TAU, Band, Case, between, drift, noise, wave

# Each kind returns a frequency (None where it has no clear meaning), a phase and an amplitude.
Shape = tuple[np.ndarray | None, np.ndarray, np.ndarray]


def _tone(rng: Generator, t: np.ndarray, band: Band, place: np.ndarray) -> Shape:
    """A tone whose frequency is at `place`, from -1 at the band's low edge to 1 at its high edge, with some AM."""
    frequency, rate = np.mean(band) + place * np.ptp(band) / 2, np.ptp(band) * between(rng, 0.02, 0.1)
    swell = wave(rng, t, rate) if rng.random() < 0.5 else drift(rng, t, rate)
    phase = TAU * (np.cumsum(frequency) - frequency / 2) * t[1] + rng.uniform(0, TAU)
    return frequency, phase, np.exp(rng.uniform(0, 0.3) * swell)


def _moments(rng: Generator, t: np.ndarray) -> np.ndarray:
    """How many of a few random moments have passed."""
    count = rng.integers(3, 9)
    return np.searchsorted((np.arange(count) + rng.uniform(0.2, 0.8, count)) * t[-1] / count, t)


def periodic(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, rng.uniform(0.15, 0.7) * wave(rng, t, np.ptp(band) * between(rng, 0.03, 0.15)))


def uneven(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """Triangular FM, or two rates of FM at once."""
    first, second = (wave(rng, t, np.ptp(band) * between(rng, 0.02, 0.12)) for _ in range(2))
    return _tone(rng, t, band, 0.4 * np.arcsin(first) if rng.random() < 0.5 else 0.35 * first + 0.25 * second)


def wandering(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, rng.uniform(0.08, 0.3) * drift(rng, t, np.ptp(band) * between(rng, 0.02, 0.1)))


def _vibrato(rng: Generator, t: np.ndarray, band: Band) -> np.ndarray:
    """A swing whose rate and depth waver."""
    rate = np.ptp(band) * between(rng, 0.04, 0.15)
    turns = np.cumsum(rate * (1 + rng.uniform(0.05, 0.2) * drift(rng, t, rate / 3))) * t[1] + rng.random()
    return rng.uniform(0.15, 0.5) * np.sin(TAU * turns) * (1 + 0.2 * drift(rng, t, rate / 3))


def wavering(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, _vibrato(rng, t, band) + 0.05 * drift(rng, t, np.ptp(band) * 0.02))


def pausing(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """Vibrato that stops and starts."""
    gate = 1 / (1 + np.exp(-8 * (drift(rng, t, 4 / t[-1]) + 0.5)))
    return _tone(rng, t, band, rng.uniform(-0.2, 0.2) + gate * _vibrato(rng, t, band))


def excursions(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """A steady tone that strays once or twice, and comes back."""
    place = rng.uniform(-0.3, 0.3)
    for moment in rng.uniform(0.3, 0.9, rng.integers(1, 3)) * t[-1]:
        bump = np.exp(-0.5 * ((t - moment) * np.ptp(band) / between(rng, 1, 4)) ** 2)
        place = place + rng.choice([-1, 1]) * rng.uniform(0.15, 0.35) * bump
    return _tone(rng, t, band, place)


def sweep(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, rng.choice([-0.8, 0.8]) * (2 * (t / t[-1]) ** rng.uniform(0.8, 3) - 1))


def steady(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, rng.uniform(-0.6, 0.6) + 0.02 * drift(rng, t, np.ptp(band) * 0.02))


def steps(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, rng.uniform(-0.7, 0.7, 10)[_moments(rng, t)])


def resets(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    _, phase, amplitude = (steady if rng.random() < 0.5 else wandering)(rng, t, band)
    return None, phase + rng.uniform(0, TAU, 10)[_moments(rng, t)], amplitude


def bursts(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    frequency, phase, _ = wandering(rng, t, band)
    return frequency, phase, 1 / (1 + np.exp(-6 * (drift(rng, t, np.ptp(band) * between(rng, 0.04, 0.1)) - 0.3)))


def spindles(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """Short bursts, each with its own frequency and phase."""
    turn = t * np.ptp(band) / rng.uniform(10, 20)
    index, inside = turn.astype(int), turn % 1 / rng.uniform(0.3, 0.6)
    frequency, phase, _ = _tone(rng, t, band, rng.uniform(-0.5, 0.5, index[-1] + 1)[index])
    return frequency, phase + rng.uniform(0, TAU, index[-1] + 1)[index], np.sin(np.pi * np.minimum(inside, 1)) ** 2


def resonator(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    pole = np.exp(TAU * t[1] * (1j * np.mean(band) + np.ptp(band) * (0.1j * rng.normal() - between(rng, 0.01, 0.08))))
    z = signal.lfilter([1], [1, -pole], rng.standard_normal((2 * len(t), 2)) @ [1, 1j])[len(t) :]
    return None, np.unwrap(np.angle(z)), np.abs(z)


def filtered(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """Band-passed noise."""
    edges = np.mean(band) + np.ptp(band) * rng.uniform(0.15, 0.45) * np.array([-1, 1])
    sections = signal.butter(rng.integers(2, 5), edges, "band", fs=1 / t[1], output="sos")
    z = signal.hilbert(signal.sosfiltfilt(sections, rng.standard_normal(3 * len(t))))[len(t) : 2 * len(t)]
    return None, np.unwrap(np.angle(z)), np.abs(z)


def diffusing(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """A steady amplitude whose phase takes a random walk."""
    _, phase, amplitude = steady(rng, t, band)
    return (
        None,
        phase + np.cumsum(rng.normal(0, np.sqrt(t[1] * np.ptp(band) * between(rng, 0.01, 0.1)), len(t))),
        amplitude,
    )


KINDS: list[Callable[[Generator, np.ndarray, Band], Shape]] = [
    *(periodic, uneven, wandering, sweep, steady, steps),
    *(resets, bursts, spindles, resonator, filtered, diffusing),
]
TIDY_NUISANCES = (nuisances.none, nuisances.harmonics, nuisances.spikes, nuisances.neighbour, nuisances.baseline_drift)
FADING_KINDS = (bursts, spindles, resonator, filtered)
IRREGULAR_KINDS = (wavering, pausing, excursions, wandering, sweep, steady, steps, resets, diffusing, *FADING_KINDS)


def _setting(rng: Generator, highest: float, widest: float) -> tuple[float, Band, np.ndarray]:
    """A rate, a band and times. The band's centre is under `highest` rates, and its width under `widest` centres."""
    fs = float(rng.choice([100, 128, 250, 500, 1000, 8000]))
    centre = fs * between(rng, 0.015, highest)
    width = min(centre * between(rng, 0.25, widest), 1.8 * (fs / 2 - centre), fs / 12)
    t = np.arange(min(round(between(rng, 50, 250) * fs / width), 6000)) / fs
    return fs, (centre - width / 2, centre + width / 2), t


def _background(rng: Generator, clean: np.ndarray, fs: float, band: Band) -> np.ndarray:
    """White, pink or brown noise, 5 to 20 dB below `clean` within the band."""
    background = noise(rng, len(clean), rng.choice([0, 0, 1, 1, 2]))
    in_band = signal.sosfilt(signal.butter(4, band, "band", fs=fs, output="sos"), background).std()
    return background * clean.std() / in_band * 10 ** (-rng.uniform(5, 20) / 20)


def family_case(seed: int) -> tuple[str, Case]:
    """A name and a tidy case. Kinds and nuisances take turns, so that any 60 seeds in a row hold every pairing."""
    rng = np.random.default_rng([2027, seed])
    kind, nuisance = KINDS[seed % len(KINDS)], TIDY_NUISANCES[seed % len(TIDY_NUISANCES)]
    fs, band, t = _setting(rng, 0.36, 1.1)
    frequency, phase, amplitude = kind(rng, t, band)
    clean = Case(amplitude * np.cos(phase), fs, band, phase, frequency, amplitude)
    background = _background(rng, clean.x, fs, band)
    return f"{seed} {kind.__name__}, {nuisance.__name__}", nuisance(rng, t, clean, background)


def wide_case(seed: int) -> tuple[str, Case]:
    """The same, with modulation that never repeats exactly, and every nuisance. 195 seeds hold every pairing."""
    rng = np.random.default_rng([2028, seed])
    kind, nuisance = IRREGULAR_KINDS[seed % len(IRREGULAR_KINDS)], nuisances.ALL[seed % len(nuisances.ALL)]
    if nuisance is nuisances.rival and kind in FADING_KINDS:
        nuisance = nuisances.neighbour  # a steady tone in the band would have as good a claim to be followed
    fs, band, t = _setting(rng, 0.07, 0.6) if nuisance in nuisances.WITH_OVERTONES else _setting(rng, 0.3, 1.1)
    frequency, phase, amplitude = kind(rng, t, band)
    amplitude = amplitude * np.exp(0.1 * drift(rng, t, 0.03 * np.ptp(band)))
    clean = Case(amplitude * np.cos(phase), fs, band, phase, frequency, amplitude)
    background = _background(rng, clean.x, fs, band)
    return f"{seed} {kind.__name__}, {nuisance.__name__}", nuisance(rng, t, clean, background)
