"""The sets of cases with a known phase. The tracker is developed on the first three; the last is only ever scored."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.accuracy.family import wide_case
from benchmarks.accuracy.irregular import irregular_scenarios
from benchmarks.accuracy.scenarios import SCENARIOS, SEEDS, Case

Suite = Iterator[tuple[str, list[Case]]]
PEER_ERRORS = Path(__file__).with_name("peer_errors.json")
RIVAL_ERRORS = Path(__file__).with_name("rival_errors.json")


def _drawn(scenarios: dict[str, Callable[[Generator], Case]]) -> Suite:
    for name, scenario in scenarios.items():
        yield name, [scenario(np.random.default_rng(seed)) for seed in SEEDS]


def _family(seeds: Iterable[int]) -> Suite:
    for name, case in map(wide_case, seeds):
        yield name, [case]


def case_named(name: str, draw: int) -> Case:
    """One draw of a scenario, or of the random "family"."""
    if name == "family":
        return wide_case(draw)[1]
    return (SCENARIOS | irregular_scenarios(None))[name](np.random.default_rng(draw))


# Each may be given the folder of real recordings.
SUITES: dict[str, Callable[..., Suite]] = {
    "fixed": lambda recordings=None: _drawn(SCENARIOS),
    "irregular": lambda recordings=None: _drawn(irregular_scenarios(recordings)),
    "development": lambda recordings=None: _family(range(90)),
    "held-out": lambda recordings=None: _family(range(90, 150)),
}
