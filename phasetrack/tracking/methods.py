"""The public entry points: check the input, then hand it to the chosen estimator."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from numpy.typing import ArrayLike

from phasetrack.arrays import Band, checked_band, checked_rate, checked_signal
from phasetrack.errors import InputError
from phasetrack.tracking.bands import clearest_band
from phasetrack.tracking.baselines import track_hilbert, track_pll
from phasetrack.tracking.causal.tracker import track_causally
from phasetrack.tracking.offline.tracker import track_offline
from phasetrack.tracking.options import METHODS, MODELS, MOST_BANDS, check_choice, checked_particles, checked_seed
from phasetrack.tracking.published import track_published
from phasetrack.tracking.result import Track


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
    check_choice("method", method, METHODS)
    check_choice("model", model, MODELS)
    samples, fs = checked_signal(x), checked_rate(fs)
    _check_causal(causal, method, model)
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
    count, seed = checked_particles(particles, method), checked_seed(seed)
    if method == "published":
        return track_published(samples, fs, band, count, seed)
    if causal:
        return track_causally(samples, fs, band, count, seed)
    return track_offline(samples, fs, [band], count, seed, model)[0]


def track_many(
    x: ArrayLike,
    fs: float | None,
    bands: Sequence[Band],
    causal: bool = False,
    particles: int | None = None,
    seed: int = 0,
    model: str = "auto",
) -> list[Track]:
    """Track one oscillation in each of `bands`, which may overlap or be the same. Otherwise like `track`.

    Offline, oscillations in neighbouring bands share one filter, so that they keep their identity when they cross.
    """
    check_choice("model", model, MODELS)
    samples, fs = checked_signal(x), checked_rate(fs)
    if not 1 <= len(bands) <= MOST_BANDS:
        raise InputError(f"There are {len(bands)} bands; give from 1 to {MOST_BANDS}.", "band")
    checked = [checked_band(band, fs) for band in bands]
    if causal and any(later[0] < earlier[1] for earlier, later in pairwise(sorted(checked))):
        raise InputError("Causal tracking follows each band by itself, so the bands must not overlap.", "band")
    if causal:
        return [track(samples, fs, band, causal=True, particles=particles, seed=seed, model=model) for band in checked]
    count, seed = checked_particles(particles, "rbpf"), checked_seed(seed)
    tracks: dict[int, Track] = {}
    for group in _neighbours(checked):
        tracks.update(
            zip(group, track_offline(samples, fs, [checked[k] for k in group], count, seed, model), strict=True)
        )
    return [tracks[k] for k in range(len(checked))]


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


def _check_causal(causal: bool, method: str, model: str) -> None:
    if causal and method not in ("rbpf", "pll"):
        raise InputError(
            f"The method {method!r} uses later samples; for causal tracking choose 'rbpf' or 'pll'.", "causal"
        )
    if causal and model != "auto":
        raise InputError(
            f"The model is {model!r}, but causal tracking chooses its own as it goes; use 'auto'.", "model"
        )
