"""EMD and its ensembles on one core, with every package set to the same sifts and modes."""

import warnings
from collections.abc import Iterator
from functools import partial

import emd
import modewise
import PyEMD

import phasetrack as pt
from benchmarks.speed.table import Row, faster
from benchmarks.speed.timing import FS, Work, best_time, one_core, signal
from phasetrack.arrays import Floats

SIFTS, MODES = 10, 7
EMD_OPTIONS = {"max_imfs": MODES, "imf_opts": {"stop_method": "fixed", "max_iters": SIFTS}}
MODEWISE_OPTIONS = {"stop": "fixed", "siftings": SIFTS, "max_imfs": MODES}

Calls = dict[str, Work]


def plain(x: Floats) -> Calls:
    return {
        "EMD-signal": partial(PyEMD.EMD(FIXE=SIFTS), x, max_imf=MODES),
        "emd": partial(emd.sift.sift, x, **EMD_OPTIONS),
        "modewise": partial(modewise.emd, x[None], FS, **MODEWISE_OPTIONS),
    }


def eemd(x: Floats, trials: int) -> Calls:
    return {
        "EMD-signal": partial(PyEMD.EEMD(trials, parallel=False, FIXE=SIFTS), x, max_imf=MODES),
        "emd": partial(emd.sift.ensemble_sift, x, trials, **EMD_OPTIONS),
        "modewise": partial(modewise.eemd, x[None], FS, trials=trials, **MODEWISE_OPTIONS),
    }


def ceemdan(x: Floats, trials: int) -> Calls:
    return {
        "EMD-signal": partial(PyEMD.CEEMDAN(trials, 0.2, parallel=False, FIXE=SIFTS), x, max_imf=MODES),
        "emd": partial(emd.sift.complete_ensemble_sift, x, trials, **EMD_OPTIONS),
        "modewise": partial(modewise.ceemdan, x[None], FS, trials=trials, **MODEWISE_OPTIONS),
    }


@one_core()
def _times(x: Floats, peers: Calls, quick: bool, **options: object) -> tuple[float, dict[str, float]]:
    ours = best_time(partial(pt.decompose, x, max_imfs=MODES, sifts=SIFTS, **options), quick)
    with warnings.catch_warnings(action="ignore"):
        return ours, {name: best_time(call, quick) for name, call in peers.items()}


def measure(quick: bool) -> Iterator[Row]:
    for samples in (2_000, 2_500, 20_000) if quick else (2_000, 2_500, 20_000, 200_000):
        x, what = signal(samples), f"EMD, {SIFTS} sifts × {MODES} modes, {samples:,} samples"
        ours, peers = _times(x, plain(x), quick)
        yield (
            faster(what, ours, {"EMD-signal": peers["EMD-signal"]}, 25)
            if samples == 2_500
            else faster(what, ours, peers, 6)
        )
    x, trials = signal(2_000), 10 if quick else 100
    for ensemble in (eemd, ceemdan):
        times = _times(x, ensemble(x, trials), quick, method=ensemble.__name__, trials=trials)
        yield faster(f"{ensemble.__name__.upper()}, {trials} trials, {len(x):,} samples", *times, 5)
