"""One record for each tracking method.

The library, the command line and the pages read these records, so a new method needs only its own file and one more.
"""

from collections.abc import Callable
from dataclasses import dataclass

from phasetrack.arrays import Band, Floats
from phasetrack.errors import InputError
from phasetrack.tracking.baselines import track_hilbert, track_pll
from phasetrack.tracking.causal.tracker import CausalRun
from phasetrack.tracking.offline.tracker import track_offline
from phasetrack.tracking.options import DEFAULT_PARTICLES, informative
from phasetrack.tracking.published import track_published
from phasetrack.tracking.result import Track

DEFAULT_METHOD = "rbpf"


@dataclass(frozen=True)
class Problem:
    """The checked arguments of one run. There are several `bands` only for a `joint` method, offline."""

    samples: Floats
    fs: float
    bands: tuple[Band, ...]
    particles: int
    seed: int
    model: str
    guide: Floats | None
    interference: Floats | None


Estimator = Callable[[Problem], list[Track]]


@dataclass(frozen=True)
class Method:
    """How a method runs, and what it takes. One without an `offline` estimator is always causal."""

    title: str
    offline: Estimator | None = None
    causal: Estimator | None = None
    particles: int | None = None  # the default count, if it has any
    full_rate: bool = False  # it moves its particles at every sample, however narrow the band
    joint: bool = False  # it is the method of `track_many`
    smooths: bool = False  # offline, a smoother of one of `MODELS` follows its particle filter
    takes_hints: bool = False  # it uses a guide and interference channels

    @property
    def has_both_modes(self) -> bool:
        return bool(self.offline and self.causal)

    def is_causal(self, asked: bool) -> bool:
        return asked or not self.offline

    def run(self, problem: Problem, causal: bool) -> list[Track]:
        estimator = self.causal if self.is_causal(causal) else self.offline
        assert estimator, "the caller checks that the method can be causal"
        return estimator(problem)


def _rbpf_offline(p: Problem) -> list[Track]:
    interference = informative(p.interference)
    return track_offline(p.samples, p.fs, p.bands, p.particles, p.seed, p.model, p.guide, interference)


def _rbpf_causal(p: Problem) -> list[Track]:
    return [CausalRun(p.fs, p.bands[0], p.particles, p.seed, p.guide, len(p.samples)).update(p.samples, p.interference)]


METHODS = {
    DEFAULT_METHOD: Method(
        "Self-tuning particle filter",
        offline=_rbpf_offline,
        causal=_rbpf_causal,
        particles=DEFAULT_PARTICLES,
        joint=True,
        smooths=True,
        takes_hints=True,
    ),
    "published": Method(
        "Published particle filter",
        offline=lambda p: [track_published(p.samples, p.fs, p.bands[0], p.particles, p.seed)],
        particles=10_000,
        full_rate=True,
    ),
    "hilbert": Method("Band-pass + Hilbert", offline=lambda p: [track_hilbert(p.samples, p.fs, p.bands[0])]),
    "pll": Method("Phase-locked loop", causal=lambda p: [track_pll(p.samples, p.fs, p.bands[0])]),
}


def methods_that(qualifies: Callable[[Method], object]) -> list[str]:
    return [name for name, method in METHODS.items() if qualifies(method)]


def check_takes_hint(method: str, setting: str) -> None:
    """Refuse a "guide" or "interference" that the method would ignore."""
    if not METHODS[method].takes_hints:
        able = " or ".join(map(repr, methods_that(lambda each: each.takes_hints)))
        raise InputError(f"The method {method!r} cannot use the {setting}; leave that out, or choose {able}.", setting)
