"""The public entry points: check the input, then hand it to the chosen method."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

from numpy.typing import ArrayLike

from phasetrack import progress
from phasetrack.arrays import Band, Floats, checked_band, checked_rate, checked_signal
from phasetrack.errors import InputError
from phasetrack.tracking.bands import clearest_band, survey_bands
from phasetrack.tracking.lazy import LazySignal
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
from phasetrack.tracking.pieces import track_whole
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
    signal, channels = _checked(x, fs, interference)
    reasons = []
    if band is None:
        band, reason = _chosen_band(signal, checked_guide(guide, signal.fs, signal.length / signal.fs), causal)
        reasons.append(reason)
    (problem,) = problems_for(signal, [band], method, causal, particles, seed, model, guide, channels).values()
    (found,) = track_whole(problem)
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
    signal, channels = _checked(x, fs, interference)
    problems = problems_for(signal, bands, DEFAULT_METHOD, causal, particles, seed, model, None, channels)
    tracks = dict(zip(chain(*problems), chain(*progress.each(track_whole, list(problems.values()))), strict=True))
    return [tracks[k] for k in range(len(bands))]


def _checked(x: ArrayLike, fs: float | None, interference: Interference | None) -> tuple[LazySignal, LazySignal | None]:
    signal = LazySignal.of(checked_signal(x), checked_rate(fs))
    channels = checked_interference(interference, signal.length)
    return signal, None if channels is None else LazySignal.of(channels, signal.fs)


def problems_for(
    signal: LazySignal,
    bands: Sequence[Band],
    method: str,
    causal: bool,
    particles: int | None,
    seed: int,
    model: str,
    guide: ArrayLike | None,
    interference: LazySignal | None,
) -> dict[tuple[int, ...], Problem]:
    """Check the options, and give the problem of each group of bands that share a run, by their places in `bands`."""
    check_choice("method", method, METHODS)
    check_choice("model", model, MODELS)
    if causal:
        _check_causal(method, model)
    points = checked_guide(guide, signal.fs, signal.length / signal.fs)
    for setting, hint in (("guide", points), ("interference", interference)):
        if hint is not None:
            check_takes_hint(method, setting)
    default, joint = METHODS[method].particles, METHODS[method].joint
    count, seed = (checked_particles(particles, default), checked_seed(seed)) if default else (0, 0)
    if not 1 <= len(bands) <= MOST_JOINT_BANDS:
        raise InputError(f"There are {len(bands)} bands; give from 1 to {MOST_JOINT_BANDS}.", "band")
    checked = [checked_band(band, signal.fs, signal.length) for band in bands]
    if joint and causal and any(later[0] < earlier[1] for earlier, later in pairwise(sorted(checked))):
        raise InputError("Causal tracking follows each band by itself, so the bands must not overlap.", "band")
    points = None if points is None else guide_within(points, checked[0])
    problem = Problem(signal, (), method, causal, count, seed, model, points, interference)
    groups = _neighbours(checked) if joint and not causal else [[k] for k in range(len(checked))]
    return {tuple(group): replace(problem, bands=tuple(checked[k] for k in group)) for group in groups}


def _check_causal(method: str, model: str) -> None:
    if not METHODS[method].causal:
        able = " or ".join(map(repr, methods_that(lambda each: each.causal)))
        raise InputError(f"The method {method!r} uses later samples; for causal tracking choose {able}.", "causal")
    if model != "auto":
        raise InputError(
            f"The model is {model!r}, but causal tracking chooses its own as it goes; use 'auto'.", "model"
        )


def _chosen_band(signal: LazySignal, guide: Floats | None, causal: bool) -> tuple[Band, str]:
    if guide is not None:
        return band_around(guide, signal.fs)
    if causal:
        raise InputError("Choosing a band looks at the whole signal; give a band for causal tracking.", "band")
    return clearest_band(*survey_bands(signal))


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
