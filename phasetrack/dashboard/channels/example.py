"""Six synthetic channels whose coupling is known."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from phasetrack.arrays import Complexes, Floats
from phasetrack.pipeline.cache import stage
from phasetrack.signals.recording import Channel, Recording
from phasetrack.signals.synthesis import Component, add_noise, synthesize

FS = 64.0
DURATION = 20.0
BAND = (8.0, 13.0)
FOLLOWER_LAG, JOINER_LAG = np.radians(60), np.radians(-110)
JITTER_SECONDS = 0.25
LEAK = 0.5
NAMES = ("Driver", "Follower", "Joiner", "Loner", "Mix 1", "Mix 2")
DESCRIPTION = (
    "Follower trails Driver by 60°. Joiner locks on at 10 s. Loner is unrelated. "
    "Mix 1 and Mix 2 only share sources, with no lag."
)


@dataclass(frozen=True)
class Example:
    """`clean` holds each channel's analytic signal without noise, and `noisy` what the tracker is given."""

    clean: Complexes
    noisy: Floats

    @property
    def recording(self) -> Recording:
        channels = tuple(Channel.of(name, "", FS, data) for name, data in zip(NAMES, self.noisy, strict=True))
        return Recording("example", channels, "The rate is the example's.")

    def true_plv(self, first: str, second: str, samples: range) -> float:
        a, b = (self.clean[NAMES.index(name), samples.start : samples.stop] for name in (first, second))
        return float(np.abs(np.mean(np.exp(1j * np.angle(a * b.conj())))))


@stage
def coupled_channels(coupling: float, snr_db: float) -> Example:
    """`coupling` is the PLV of Driver and Follower."""
    driver, drifter, loner, left, right = map(_rhythm, range(5))
    follower = driver * np.exp(1j * (_jitter(coupling, len(driver)) - FOLLOWER_LAG))
    joined = np.arange(len(driver)) >= len(driver) // 2
    joiner = np.where(joined, driver * np.exp(-1j * JOINER_LAG), np.abs(driver) * np.exp(1j * np.angle(drifter)))
    clean = np.array([driver, follower, joiner, loner, left + LEAK * right, right + LEAK * left])
    return Example(clean, np.array([add_noise(row.real, snr_db, seed=seed) for seed, row in enumerate(clean)]))


def _jitter(plv: float, length: int) -> Floats:
    """A smooth random phase, at the size that comes closest to this PLV."""
    shape = gaussian_filter1d(np.random.default_rng(0).normal(size=length), JITTER_SECONDS * FS, mode="wrap")
    candidates = np.outer(np.linspace(0, 3, 150), (shape - shape.mean()) / shape.std())
    means = np.exp(1j * candidates).mean(axis=1)
    best = np.argmin(np.abs(np.abs(means) - plv))
    return np.asarray(candidates[best] - np.angle(means[best]))


def _rhythm(number: int) -> Complexes:
    """A wandering 10.5 Hz rhythm that waxes and wanes at a pace of its own."""
    component = Component(frequency=10.5, fm="wander", fm_depth=1.2, am_depth=0.6, am_rate=0.11 + 0.057 * number)
    (truth,) = synthesize(component, fs=FS, duration=DURATION, snr_db=None, seed=number).truths
    return np.asarray(truth.amplitude * np.exp(1j * truth.phase))
