"""The public entry points: check the input, then hand it to the chosen estimator."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Integral

from numpy.typing import ArrayLike

from phasetrack.arrays import Band, checked_band, checked_rate, checked_signal
from phasetrack.errors import InputError
from phasetrack.tracking.baselines import track_hilbert, track_pll
from phasetrack.tracking.offline import track_offline
from phasetrack.tracking.published import track_published
from phasetrack.tracking.result import Track
from phasetrack.tracking.suggestions import clearest_band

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


def track(
    x: ArrayLike,
    fs: float | None,
    band: Band | None = None,
    method: str = "rbpf",
    causal: bool = False,
    particles: int | None = None,
    seed: int = 0,
    model: str = "auto",
) -> Track:
    """Track the oscillation in `band` (Hz) of the samples `x`, where NaN marks a missing one.

    `band=None` picks the clearest oscillation. `causal=True` uses no later sample for any output. `particles=None` is
    the method's default. `model` overrides the family that the default method would choose by evidence.
    """
    _check_choice("method", method, METHODS)
    _check_choice("model", model, MODELS)
    samples, fs = checked_signal(x), checked_rate(fs)
    if causal and method != "rbpf":
        raise InputError(f"Only the method 'rbpf' has a causal mode, and the method is {method!r}.", "causal")
    if band is None:
        if causal:
            raise InputError("Choosing a band looks at the whole signal; give a band for causal tracking.", "band")
        band, reason = clearest_band(samples, fs)
        found = track(samples, fs, band, method, causal, particles, seed, model)
        return replace(found, explanation=(reason, *found.explanation))
    band = checked_band(band, fs)
    if method == "hilbert":
        return track_hilbert(samples, fs, band)
    if method == "pll":
        return track_pll(samples, fs, band)
    count = checked_particles(particles, method)
    if method == "published":
        return track_published(samples, fs, band, count, checked_seed(seed))
    if causal:
        from phasetrack.tracking.live import Tracker

        return Tracker(fs, band, count, seed).update(samples)
    return track_offline(samples, fs, [band], count, checked_seed(seed), model)[0]


def track_many(
    x: ArrayLike,
    fs: float | None,
    bands: Sequence[Band],
    causal: bool = False,
    particles: int | None = None,
    seed: int = 0,
) -> list[Track]:
    return [track(x, fs, band, causal=causal, particles=particles, seed=seed) for band in bands]


def _check_choice(setting: str, value: str, allowed: Collection[str]) -> None:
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
