"""The three sets of cases. The tracker was developed on the first two; the third is only ever scored."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy.family import family_case
from benchmarks.accuracy.scenarios import SCENARIOS, SEEDS, Case

Suite = Iterator[tuple[str, list[Case]]]
PEER_ERRORS = Path(__file__).with_name("peer_errors.json")


def _fixed() -> Suite:
    for name, scenario in SCENARIOS.items():
        yield name, [scenario(np.random.default_rng(seed)) for seed in SEEDS]


def _family(seeds: Iterable[int]) -> Suite:
    for name, case in map(family_case, seeds):
        yield name, [case]


SUITES: dict[str, Callable[[], Suite]] = {
    "fixed": _fixed,
    "development": lambda: _family([*range(60), *range(1020, 1080)]),
    "held-out": lambda: _family(range(2040, 2100)),
}
