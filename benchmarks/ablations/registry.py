"""Every heuristic, as the priors that switch it off and a check that needs it."""

from collections.abc import Callable, Mapping
from typing import Any
from unittest.mock import patch

from benchmarks.ablations import bands, causal, offline
from phasetrack.tracking import priors

ABLATIONS: dict[str, tuple[Mapping[str, Any], Callable[[], bool]]] = {
    f"{part}: {name}": ablation
    for part, module in {"bands": bands, "offline": offline, "causal": causal}.items()
    for name, ablation in module.ABLATIONS.items()
}


def outcomes(name: str) -> tuple[bool, bool]:
    """Whether the check passes with the heuristic, and without it."""
    off, check = ABLATIONS[name]
    with patch.multiple(priors, **off):
        without = check()
    return bool(check()), bool(without)
