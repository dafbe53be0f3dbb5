"""Decompositions that repair mode mixing by adding something to the signal while it is sifted: noise, or a tone.

Each takes a signal of a size near 1 and returns up to `most` modes as rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from phasetrack import progress
from phasetrack.arrays import TAU, Floats
from phasetrack.modes.sifting import Sifter

_NOISE_LEVEL = 0.2  # of the signal's standard deviation, as Wu and Huang advise
_BATCH_SAMPLES = 200_000  # EMD-signal keeps the modes of every trial, so it gets this many samples of trials at once

_MASK_PHASES = 4
_MASK_LEVEL = 1.6  # of the mode's amplitude, as Deering and Kaiser advise
_FASTEST_MASK = 0.4  # cycles per sample


def eemd(x: Floats, sifter: Sifter, most: int, trials: int, seed: int) -> Floats:
    """The mean of the modes of noisy copies (Wu and Huang 2009, doi:10.1142/S1793536909000047).

    Each noise is used with both signs, so that none is left in the sum of the modes.
    """
    from PyEMD import EEMD  # slow to import

    pairs, batch = (trials + 1) // 2, max(_BATCH_SAMPLES // len(x), 1)
    total, engine = np.zeros((most, len(x))), _EqualRows(sifter, _shares(2 * pairs))
    for done in range(0, pairs, batch):
        size = min(batch, pairs - done)
        ensemble = EEMD(size, _NOISE_LEVEL * np.std(x) / np.ptp(x), ext_EMD=engine, parallel=False)
        for sign in (1, -1):
            ensemble.noise_seed([seed, done])
            total += sign * size * ensemble.eemd(sign * x, max_imf=most)
    return np.asarray(total[total.any(axis=1)] / (2 * pairs))


def ceemdan(x: Floats, sifter: Sifter, most: int, trials: int, seed: int) -> Floats:
    """One mode at a time, each sifted with the matching mode of the noise added.

    Colominas, Schlotthauer and Torres (2014), doi:10.1016/j.bspc.2014.06.009.
    """
    from PyEMD import CEEMDAN  # slow to import

    # It sifts each noise whole, and then one mode of each trial at a time, which takes about as long again.
    modes = min(most, len(x).bit_length() - 2)
    engine = _ModesAndResidue(sifter, most, _shares(2 * trials), _shares(2 * trials * modes, 0.5))
    ensemble = CEEMDAN(trials, _NOISE_LEVEL, ext_EMD=engine, parallel=False, seed=seed, beta_progress=False)
    return np.asarray(ensemble.ceemdan(x, max_imf=most)[:-1])


def masked(x: Floats, sifter: Sifter, most: int) -> Floats:
    """Sift with a tone added, which keeps slower oscillations out of the mode wherever its own one pauses.

    Deering and Kaiser (2005), doi:10.1109/ICASSP.2005.1416051. The tone cancels in the mean over its phases.
    """
    rest, modes, index = x.copy(), list[Floats](), np.arange(len(x))
    rate = _FASTEST_MASK
    while len(modes) < most and sifter.sift(plain := rest.copy()):
        rate = min(_mask_rate(plain), rate)
        level = _MASK_LEVEL * np.sqrt(2) * np.std(plain)
        trials = rest + level * np.cos(TAU * (rate * index + np.arange(_MASK_PHASES)[:, None] / _MASK_PHASES))
        for trial in trials:
            sifter.sift(trial)
        modes.append(trials.mean(axis=0))
        rest -= modes[-1]
        rate /= 1.5
        progress.report(len(modes) / most)
    return np.reshape(modes, (len(modes), len(x)))


def _mask_rate(mode: Floats) -> float:
    """Cycles per sample, from the ratio of curvature to slope, which leans to the faster part of a mixed mode."""
    slope = np.diff(mode)
    return float(np.arcsin(min(np.std(np.diff(slope)) / (2 * np.std(slope)), 1)) / np.pi)


def _shares(parts: int, start: float = 0.0) -> Iterator[tuple[float, float]]:
    """Where each of the equal `parts` of some work begins and ends, from `start` on."""
    return ((start + done / parts, start + (done + 1) / parts) for done in count())


@dataclass(frozen=True)
class _EqualRows:
    """Our sifter for EMD-signal's EEMD, which averages row by row and so needs each trial to fill the same rows."""

    sifter: Sifter
    trials: Iterator[tuple[float, float]]

    def emd(self, x: Floats, _time: Floats, max_imf: int) -> Floats:
        with progress.part(*next(self.trials)):
            rows = self.sifter.modes(x, max_imf)
        padded = np.zeros((max_imf, len(x)))
        padded[: len(rows) - 1] = rows[:-1]
        return padded


@dataclass(frozen=True)
class _ModesAndResidue:
    """Our sifter for EMD-signal's CEEMDAN. It asks for all modes only of its noises, and keeps those throughout."""

    sifter: Sifter
    most: int
    noises: Iterator[tuple[float, float]]
    trials: Iterator[tuple[float, float]]

    def emd(self, x: Floats, _time: Floats | None, max_imf: int) -> Floats:
        with progress.part(*next(self.trials if max_imf > 0 else self.noises)):
            rows = self.sifter.modes(x, max_imf if max_imf > 0 else self.most)
        return rows if max_imf > 0 else rows.astype(np.float32)
