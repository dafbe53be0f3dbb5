"""The trackers' options, their limits, and checks of them."""

from collections.abc import Collection
from numbers import Integral

from phasetrack.errors import InputError

METHODS = {
    "rbpf": "Self-tuning particle filter",
    "published": "Published particle filter",
    "hilbert": "Band-pass + Hilbert",
    "pll": "Phase-locked loop",
}
MODELS = {
    "auto": "Choose by evidence",
    "smooth": "Smooth or periodic frequency",
    "jumps": "Smooth, with resets and steps",
    "oscillator": "Noise-driven oscillator",
}
DEFAULT_PARTICLES = {"rbpf": 1_000, "published": 10_000}
FEWEST_PARTICLES, MOST_PARTICLES = 10, 100_000
MOST_BANDS = 6


def check_choice(setting: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(f"The {setting} is {value!r}; choose one of {', '.join(map(repr, allowed))}.", setting)


def checked_particles(particles: int | None, method: str) -> int:
    if particles is None:
        return DEFAULT_PARTICLES[method]
    if not (isinstance(particles, Integral) and FEWEST_PARTICLES <= particles <= MOST_PARTICLES):
        allowed = f"a whole number from {FEWEST_PARTICLES} to {MOST_PARTICLES:,}"
        raise InputError(f"The particle count is {particles!r}; give {allowed}.", "particles")
    return int(particles)


def checked_seed(seed: int) -> int:
    if not (isinstance(seed, Integral) and 0 <= seed < 2**63):
        raise InputError(f"The seed is {seed!r}; give a whole number from 0 to 2^63 - 1.", "seed")
    return int(seed)
