"""The public entry points: check the input, then hand it to the chosen method."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

from numpy.typing import ArrayLike

from phasetrack import progress
from phasetrack.arrays import Band, checked_band, checked_rate, checked_signal
from phasetrack.errors import InputError
from phasetrack.tracking.bands import clearest_band
from phasetrack.tracking.methods import (
    DEFAULT_METHOD,
    METHODS,
    Problem,
    check_takes_hint,
    methods_that,
)
from phasetrack.tracking.options import (
    MODELS,
    Interference,
    band_around,
    check_choice,
    checked_guide,
    checked_interference,
    checked_particles,
    checked_seed,
    guide_within,
)
from phasetrack.tracking.result import Track

MOST_JOINT_BANDS = 6


def track(
    x: ArrayLike,
    fs: float | None,
    band: Band | None = None,
    method: str = DEFAULT_METHOD,
    causal: bool = False,
    particles: int | None = None,
    seed: int = 0,
    model: str = "auto",
    *,
    guide: ArrayLike | None = None,
    interference: Interference | None = None,
) -> Track:
    """Track the oscillation whose fundamental lies in `band` (Hz) of the samples `x`, where NaN marks a missing one.

    `band=None` picks the clearest oscillation, or the one that `guide` points to. `causal=True` uses no later sample
    for any output. `particles=None` is the method's default. `model` overrides the family that the default method
    would choose by evidence.

    `guide` is [(time, frequency), ...]: rough points on the wanted ridge, in seconds from the first sample and Hz.
    `interference` is (channels, samples) that record what to ignore, such as an accelerometer, at the rate of `x`.
    """
    problem = _checked(x, fs, method, causal, particles, seed, model, guide, interference)
    reasons = []
    if band is None:
        band, reason = _chosen_band(problem, causal)
        reasons.append(reason)
    band = checked_band(band, problem.fs, len(problem.samples))
    guide = None if problem.guide is None else guide_within(problem.guide, band)
    (found,) = METHODS[method].run(replace(problem, bands=(band,), guide=guide), causal)
    return replace(found, explanation=(*reasons, *found.explanation))


def track_many(
    x: ArrayLike,
    fs: float | None,
    bands: Sequence[Band],
    causal: bool = False,
    particles: int | None = None,
    seed: int = 0,
    model: str = "auto",
    *,
    interference: Interference | None = None,
) -> list[Track]:
    """Track one oscillation in each of `bands`, which may overlap or be the same. Otherwise like `track`.

    Offline, oscillations in neighbouring bands share one filter, so that they keep their identity when they cross.
    """
    problem = _checked(x, fs, DEFAULT_METHOD, causal, particles, seed, model, None, interference)
    if not 1 <= len(bands) <= MOST_JOINT_BANDS:
        raise InputError(f"There are {len(bands)} bands; give from 1 to {MOST_JOINT_BANDS}.", "band")
    checked = [checked_band(band, problem.fs, len(problem.samples)) for band in bands]
    if causal and any(later[0] < earlier[1] for earlier, later in pairwise(sorted(checked))):
        raise InputError("Causal tracking follows each band by itself, so the bands must not overlap.", "band")
    groups = [[k] for k in range(len(checked))] if causal else _neighbours(checked)
    problems = [replace(problem, bands=tuple(checked[k] for k in group)) for group in groups]
    found = progress.each(lambda each: METHODS[DEFAULT_METHOD].run(each, causal), problems)
    tracks = dict(zip(chain(*groups), chain(*found), strict=True))
    return [tracks[k] for k in range(len(checked))]


def _checked(
    x: ArrayLike,
    fs: float | None,
    method: str,
    causal: bool,
    particles: int | None,
    seed: int,
    model: str,
    guide: ArrayLike | None,
    interference: Interference | None,
) -> Problem:
    """The problem, as yet without its bands."""
    check_choice("method", method, METHODS)
    check_choice("model", model, MODELS)
    samples, fs = checked_signal(x), checked_rate(fs)
    if causal:
        _check_causal(method, model)
    points, channels = checked_guide(guide, fs, len(samples) / fs), checked_interference(interference, len(samples))
    for setting, hint in (("guide", points), ("interference", channels)):
        if hint is not None:
            check_takes_hint(method, setting)
    default = METHODS[method].particles
    count, seed = (checked_particles(particles, default), checked_seed(seed)) if default else (0, 0)
    return Problem(samples, fs, (), count, seed, model, points, channels)


def _check_causal(method: str, model: str) -> None:
    if not METHODS[method].causal:
        able = " or ".join(map(repr, methods_that(lambda each: each.causal)))
        raise InputError(f"The method {method!r} uses later samples; for causal tracking choose {able}.", "causal")
    if model != "auto":
        raise InputError(
            f"The model is {model!r}, but causal tracking chooses its own as it goes; use 'auto'.", "model"
        )


def _chosen_band(problem: Problem, causal: bool) -> tuple[Band, str]:
    if problem.guide is not None:
        return band_around(problem.guide, problem.fs)
    if causal:
        raise InputError("Choosing a band looks at the whole signal; give a band for causal tracking.", "band")
    return clearest_band(problem.samples, problem.fs)


def _neighbours(bands: Sequence[Band]) -> list[list[int]]:
    """Indices of bands that overlap or nearly touch. Distant oscillations are orthogonal, so groups stand alone."""
    groups: list[list[int]] = []
    reach = 0.0
    for k in sorted(range(len(bands)), key=bands.__getitem__):
        low, high = bands[k]
        if not groups or low - (high - low) / 2 > reach:
            groups.append([])
        groups[-1].append(k)
        reach = max(reach, high + (high - low) / 2)
    return groups
