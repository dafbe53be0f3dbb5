"""Switch off each heuristic in turn. With --suite, also score the development cases without it, which is slow."""

import argparse
from unittest.mock import patch

import numpy as np

from benchmarks.ablations.registry import ABLATIONS, outcomes
from benchmarks.accuracy.__main__ import measure
from benchmarks.accuracy.suites import SUITES
from phasetrack.tracking import priors


def _errors(causal: bool) -> np.ndarray:
    return np.array([measure(case, causal)[0] for _, (case,) in SUITES["development"]()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="keep the heuristics whose name holds this text")
    parser.add_argument("--suite", action="store_true")
    arguments = parser.parse_args()
    usual = {mode: _errors(mode == "causal") for mode in ("offline", "causal") if arguments.suite}
    for name in (name for name in ABLATIONS if arguments.only in name):
        verdict = {(True, False): "needed", (True, True): "NOT NEEDED"}.get(outcomes(name), "FAILS")
        if (mode := name.split(":")[0]) in usual:
            with patch.multiple(priors, **ABLATIONS[name][0]):
                ratios = _errors(mode == "causal") / usual[mode]
            verdict += f"; phase error without it {np.exp(np.log(ratios).mean()):.2f}x, at worst {ratios.max():.1f}x"
        print(f"{name:76}{verdict}", flush=True)


if __name__ == "__main__":
    main()
