"""Empirical mode decomposition: split a signal into oscillations, fastest first."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from phasetrack.arrays import Floats, bridged, checked_signal
from phasetrack.errors import InputError
from phasetrack.modes import assisted
from phasetrack.modes.preparation import silences, without_glitches
from phasetrack.modes.sifting import MOST_SIFTS, Sifter
from phasetrack.settings.validated import Validated

Method = Literal["emd", "eemd", "ceemdan", "masked"]

METHODS: dict[Method, str] = {"emd": "EMD", "eemd": "Ensemble EMD", "ceemdan": "CEEMDAN", "masked": "Masked EMD"}
MOST_SAMPLES = 5_000_000
MOST_TRIAL_SAMPLES = 20_000_000
ENSEMBLES = ("eemd", "ceemdan")


@dataclass(frozen=True)
class Modes:
    """`imfs` has shape (modes, samples). With `residue` they add up to the signal, and are NaN where it is missing."""

    imfs: Floats
    residue: Floats


class _Options(Validated):
    method: Method = Field(title="decomposition method")
    max_imfs: int | None = Field(ge=1, title="largest number of modes")
    sifts: int | None = Field(ge=1, le=1000, title="number of sifts")
    trials: int = Field(ge=1, le=10_000, title="number of trials")
    seed: int = Field(ge=0, lt=2**32)


def decompose(
    x: ArrayLike,
    method: Method = "emd",
    max_imfs: int | None = None,
    sifts: int | None = None,
    trials: int = 100,
    seed: int = 0,
) -> Modes:
    """The intrinsic mode functions of `x`, whatever its unit and offset.

    `sifts` fixes the number of sifts per mode. Without it, each mode is sifted 10 times, or by "emd" until it
    settles, if that is sooner. `trials` and `seed` set the noise of "eemd" and "ceemdan".
    """
    options = _Options(method=method, max_imfs=max_imfs, sifts=sifts, trials=trials, seed=seed)
    samples = checked_signal(x)
    if len(samples) > (limit := sample_limit(method, options.trials)):
        cure = "crop or decimate it" + (", or use fewer trials" if method in ENSEMBLES else "")
        raise InputError(f"{METHODS[method]} takes {limit:,} samples and this has {len(samples):,}; {cure}.", "signal")
    whole = bridged(samples)
    calm = without_glitches(whole)
    size = np.ptp(calm) / 2
    imfs = _modes_around_silences((calm - calm.min()) / size - 1, options)
    imfs *= size
    imfs[:1] += whole - calm  # glitches belong to the fastest mode
    imfs[:, np.isnan(samples)] = np.nan
    return Modes(imfs, samples - imfs.sum(axis=0))


def sample_limit(method: Method, trials: int = 100) -> int:
    """The most samples that `decompose` accepts."""
    return min(MOST_SAMPLES, MOST_TRIAL_SAMPLES // trials) if method in ENSEMBLES else MOST_SAMPLES


def _modes_around_silences(x: Floats, options: _Options) -> Floats:
    silent = silences(x)
    if not silent.any():
        return _modes(x, options)
    sounding = _modes(x[~silent], options)
    imfs = np.zeros((len(sounding), len(x)))
    imfs[:, ~silent] = sounding
    return imfs


def _modes(x: Floats, options: _Options) -> Floats:
    # Each mode is about half as fast as the one before, so no signal needs many more than log2(samples).
    most = min(options.max_imfs or len(x), len(x).bit_length() + 2)
    if options.method == "emd":
        return Sifter(len(x), options.sifts).modes(x, most)[:-1]
    # A fixed number of sifts keeps the same frequencies in the same mode from one trial to the next.
    sifter = Sifter(len(x), options.sifts or MOST_SIFTS)
    if options.method == "masked":
        return assisted.masked(x, sifter, most)
    ensemble = assisted.eemd if options.method == "eemd" else assisted.ceemdan
    return ensemble(x, sifter, most, options.trials, options.seed)
