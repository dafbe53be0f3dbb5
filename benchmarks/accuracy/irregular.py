"""Oscillations that never repeat exactly.

On one sinusoid in Gaussian noise a tuned rival is close to the limit, so a ratio near 1 is the most there is.
More can be won from harmonics, bursts, resets and neighbours, which the rivals do not model.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal

import phasetrack as pt
from benchmarks.accuracy.scenarios import SCENARIOS, TAU, Case, band_hilbert, build, clock, drift, noise


def am_fm(rng, snr_db):
    t = clock(250, 16)
    return build(rng, t, (7, 13), 10 + 0.9 * drift(rng, t, 0.5), 1 + 0.2 * drift(rng, t, 0.4), snr_db)


def vibrato(rng):
    """Its rate and depth waver, as a singer's do."""
    t = clock(4000, 2)
    swing = np.sin(TAU * np.cumsum(5.5 + 0.5 * drift(rng, t, 2)) * t[1]) * (18 + 4 * drift(rng, t, 2))
    return build(rng, t, (380, 500), 440 + swing + 3 * drift(rng, t, 3), 1 + 0.15 * drift(rng, t, 3), 0)


def neighbour(rng):
    t = clock(250, 20)
    other = build(rng, t, (0, 0), 14 + 0.6 * drift(rng, t, 0.2), 1.5, np.inf).x
    return build(rng, t, (8, 12), 10 + 0.6 * drift(rng, t, 0.25), 1 + 0.15 * drift(rng, t, 0.3), 5, others=other)


def overtones(rng, weights, snr_db):
    """The truth is the fundamental's, and `snr_db` counts the fundamental alone."""
    t = clock(250, 30)
    case = build(rng, t, (3, 6), 4.3 + 0.3 * drift(rng, t, 0.3), 1 + 0.15 * drift(rng, t, 0.2), snr_db)
    rest = sum(w * np.cos(h * case.phase + rng.uniform(0, TAU)) for h, w in enumerate(weights, 2))
    return Case(case.x + case.amplitude * rest, case.fs, case.band, case.phase, case.frequency, case.amplitude)


@cache
def _eeg(folder):
    recording = pt.read(folder / "eeg_eyes_open_S003R01.edf")
    return np.array([channel.data[:9600] for channel in recording])


def in_eeg(rng, folder, kind, snr_db):
    """A known rhythm in 30 s of real EEG; `snr_db` is within the band."""
    t, band = clock(160, 30), (13, 30) if kind == "bursts" else (8, 13)
    if kind == "bursts":
        z, at = np.zeros(len(t), complex), 0
        while (at := at + round(160 * rng.uniform(0.2, 1))) < len(t) - 160:
            n = round(160 * rng.uniform(0.2, 0.6))
            z[at : at + n] = np.hanning(n) * np.exp(1j * TAU * (rng.normal(20, 1.5) * t[:n] + rng.random()))
            at += n
    else:
        hz = 10.5 + (np.sin(TAU * 0.4 * t) if kind == "periodic" else 0.7 * drift(rng, t, 0.5))
        z = np.exp(0.3 * drift(rng, t, 0.5) + 1j * TAU * (np.cumsum(hz) * t[1] + rng.random()))
    eeg = _eeg(folder)[rng.integers(64), rng.integers(4800) :][: len(t)]
    z *= band_hilbert(eeg, 160, band).real.std() / z.real.std() * 10 ** (snr_db / 20)
    return Case((eeg - eeg.mean() + z.real) / eeg.std(), 160, band, np.angle(z), None, np.abs(z) / eeg.std())


def wodeyar(rng, kind):
    """After the simulations of Wodeyar et al. 2021, where the noise is faint at high frequencies."""
    t = clock(1000, 10)
    if kind == "filtered":
        taps = signal.firls(751, [0, 3.4, 4, 8, 9.2, 500], [0, 0, 1, 1, 0, 0], fs=1000)
        z = signal.hilbert(signal.filtfilt(taps, 1, noise(rng, len(t), 1.5)))
        z, rest = z / z.real.std(), 0.4 * noise(rng, len(t), 1.5)
    elif kind == "state_space":
        z = signal.lfilter([10**0.5], [1, -0.99 * np.exp(1j * TAU * 6 / 1000)], rng.normal(size=(len(t), 2)) @ [1, 1j])
        rest = rng.normal(size=len(t))
    elif kind == "resets":
        z = np.exp(1j * (TAU * 6 * t + np.pi / 2 * (np.searchsorted([3.5, 4.75, 6.5, 8.5], t) % 2)))
        rest = 0.25 * noise(rng, len(t), 1.5)
    else:
        z, louder = (
            np.exp(1j * TAU * (np.cumsum(hz + 0.05 * drift(rng, t, 0.3)) * t[1] + rng.random())) for hz in (6, 5)
        )
        rest = 1.5 * louder.real + 0.2 * rng.normal(size=len(t))
    return Case(z.real + rest, 1000, (5.25, 6.75) if kind == "rival" else (4, 8), np.angle(z), None, np.abs(z))


def irregular_scenarios(recordings: Path | None) -> dict[str, Callable[[Generator], Case]]:
    """Those in real EEG are left out without the folder of `recordings`."""
    in_real_eeg = product(("periodic", "wander", "bursts"), (0, 10)) if recordings else ()
    return {
        **{f"am_fm_{db}dB": partial(am_fm, snr_db=db) for db in (7, -5, -10)},
        "vibrato": vibrato,
        "neighbour": neighbour,
        "sawtooth": partial(overtones, weights=(0.5, 0.33, 0.25, 0.2), snr_db=-5),
        "weak_fundamental": partial(overtones, weights=(2.5, 1.5, 0.8), snr_db=-12),
        **{name: SCENARIOS[name] for name in ("wander", "hum", "bursts", "resonator", "chirp", "arch")},
        **{f"eeg_{kind}_{db}dB": partial(in_eeg, folder=recordings, kind=kind, snr_db=db) for kind, db in in_real_eeg},
        **{f"wodeyar_{kind}": partial(wodeyar, kind=kind) for kind in ("filtered", "state_space", "resets", "rival")},
    }
