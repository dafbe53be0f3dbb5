"""A randomised family of scenarios: every seed draws its own kind of oscillation, rate, band, noise and nuisances."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import signal

from benchmarks.accuracy.scenarios import TAU, Case, drift, noise, wave

Band = tuple[float, float]
# Each kind returns a frequency (None where it has no clear meaning), a phase and an amplitude.
Shape = tuple[np.ndarray | None, np.ndarray, np.ndarray]


def _between(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _tone(rng: Generator, t: np.ndarray, band: Band, place: np.ndarray) -> Shape:
    """A tone whose frequency is at `place`, from -1 at the band's low edge to 1 at its high edge, with some AM."""
    frequency, rate = np.mean(band) + place * np.ptp(band) / 2, np.ptp(band) * _between(rng, 0.02, 0.1)
    swell = wave(rng, t, rate) if rng.random() < 0.5 else drift(rng, t, rate)
    phase = TAU * (np.cumsum(frequency) - frequency / 2) * t[1] + rng.uniform(0, TAU)
    return frequency, phase, np.exp(rng.uniform(0, 0.3) * swell)


def _moments(rng: Generator, t: np.ndarray) -> np.ndarray:
    """How many of a few random moments have passed."""
    count = rng.integers(3, 9)
    return np.searchsorted((np.arange(count) + rng.uniform(0.2, 0.8, count)) * t[-1] / count, t)


def periodic(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, rng.uniform(0.15, 0.7) * wave(rng, t, np.ptp(band) * _between(rng, 0.03, 0.15)))


def uneven(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """Triangular FM, or two rates of FM at once."""
    first, second = (wave(rng, t, np.ptp(band) * _between(rng, 0.02, 0.12)) for _ in range(2))
    return _tone(rng, t, band, 0.4 * np.arcsin(first) if rng.random() < 0.5 else 0.35 * first + 0.25 * second)


def wandering(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    return _tone(rng, t, band, rng.uniform(0.08, 0.3) * drift(rng, t, np.ptp(band) * _between(rng, 0.02, 0.1)))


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
    return frequency, phase, 1 / (1 + np.exp(-6 * (drift(rng, t, np.ptp(band) * _between(rng, 0.04, 0.1)) - 0.3)))


def spindles(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    """Short bursts, each with its own frequency and phase."""
    turn = t * np.ptp(band) / rng.uniform(10, 20)
    index, inside = turn.astype(int), turn % 1 / rng.uniform(0.3, 0.6)
    frequency, phase, _ = _tone(rng, t, band, rng.uniform(-0.5, 0.5, index[-1] + 1)[index])
    return frequency, phase + rng.uniform(0, TAU, index[-1] + 1)[index], np.sin(np.pi * np.minimum(inside, 1)) ** 2


def resonator(rng: Generator, t: np.ndarray, band: Band) -> Shape:
    pole = np.exp(TAU * t[1] * (1j * np.mean(band) + np.ptp(band) * (0.1j * rng.normal() - _between(rng, 0.01, 0.08))))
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
        phase + np.cumsum(rng.normal(0, np.sqrt(t[1] * np.ptp(band) * _between(rng, 0.01, 0.1)), len(t))),
        amplitude,
    )


KINDS: list[Callable[[Generator, np.ndarray, Band], Shape]] = [
    *(periodic, uneven, wandering, sweep, steady, steps),
    *(resets, bursts, spindles, resonator, filtered, diffusing),
]
NUISANCES = ("none", "harmonics", "spikes", "neighbour", "drift")


def _nuisance(rng: Generator, name: str, t: np.ndarray, case: Case) -> np.ndarray:
    size, (low, high) = case.x.std(), case.band
    if name == "harmonics":
        orders = [order for order in (2, 3, 4) if order * high < case.fs / 2]
        return sum(
            case.amplitude * np.cos(h * case.phase + rng.uniform(0, TAU)) * rng.uniform(0.4, 1.2) / h for h in orders
        )
    if name == "spikes":
        return size * rng.normal(0, 12, len(t)) * (rng.random(len(t)) < 0.005)
    if name == "neighbour":
        distance = (high - low) * rng.uniform(0.25, 0.8)
        frequency = high + distance if high + distance < 0.45 * case.fs else low - distance
        return size * rng.uniform(1, 3) * np.cos(TAU * frequency * t + 2 * wave(rng, t, 0.03 * (high - low)))
    return size * 5 * (drift(rng, t, low / 15) + 3) if name == "drift" else 0 * t


def family_case(seed: int) -> tuple[str, Case]:
    """A name and a case. Kinds and nuisances take turns, so that any 60 seeds in a row hold every pairing."""
    rng = np.random.default_rng([2027, seed])
    kind, nuisance = KINDS[seed % len(KINDS)], NUISANCES[seed % len(NUISANCES)]
    fs = float(rng.choice([100, 128, 250, 500, 1000, 8000]))
    centre = fs * _between(rng, 0.015, 0.36)
    width = min(centre * _between(rng, 0.25, 1.1), 1.8 * (fs / 2 - centre), fs / 12)
    band = (centre - width / 2, centre + width / 2)
    t = np.arange(min(round(_between(rng, 50, 250) * fs / width), 6000)) / fs
    frequency, phase, amplitude = kind(rng, t, band)
    clean = amplitude * np.cos(phase)
    background = noise(rng, len(t), rng.choice([0, 0, 1, 1, 2]))
    in_band = signal.sosfilt(signal.butter(4, band, "band", fs=fs, output="sos"), background).std()
    snr_in_band_db = rng.uniform(5, 20)
    x = clean + background * clean.std() / in_band * 10 ** (-snr_in_band_db / 20)
    case = Case(x, fs, band, phase, frequency, amplitude)
    return f"{seed} {kind.__name__}, {nuisance}", replace(
        case, x=x + _nuisance(rng, nuisance, t, replace(case, x=clean))
    )
