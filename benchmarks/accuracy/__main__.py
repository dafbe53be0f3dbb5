"""Score `phasetrack.track`, on its defaults, against the best existing package for each case.

    python -m benchmarks.accuracy [fixed] [development] [held-out] [--rows]

A ratio is the best peer's error over ours, so above 1 means that we are ahead.
"""

import argparse
import json

import numpy as np

import phasetrack
from benchmarks.accuracy.scenarios import Case, errors, phase_error, scored
from benchmarks.accuracy.suites import PEER_ERRORS, SUITES


def measure(case: Case, causal: bool) -> tuple[float, float, float]:
    """Phase error in degrees, frequency error in Hz, and the share of samples inside the 95% phase interval."""
    track = phasetrack.track(case.x, case.fs, band=case.band, causal=causal)
    inside = np.abs(phase_error(case, track.phase)) <= 1.96 * track.phase_sd
    return *errors(case, track.phase, track.frequency, causal), inside[scored(case, causal)].mean()


def score(suite: str, mode: str, show_rows: bool) -> None:
    peers, rows = json.loads(PEER_ERRORS.read_text()), []
    for name, cases in SUITES[suite]():
        degrees, hertz, coverage = np.mean([measure(case, mode == "causal") for case in cases], axis=0)
        table = peers[name][mode]
        phase_ratio, frequency_ratio = np.fmin.reduce(list(table.values())) / (degrees, hertz)
        rows.append((phase_ratio, frequency_ratio, coverage))
        if show_rows:
            print(
                f"  {name:26} phase {degrees:5.1f} deg {phase_ratio:5.2f}x {min(table, key=table.get):20}"
                f" frequency {frequency_ratio:6.2f}x  coverage {coverage:4.0%}"
            )
    phase, frequency, coverage = np.transpose(rows)
    print(
        f"{suite}, {mode}: phase geometric mean {np.exp(np.log(phase).mean()):.2f}x, worst {phase.min():.2f}x"
        f" ({np.sum(phase < 0.9)} of {len(phase)} under 0.9); frequency median {np.nanmedian(frequency):.2f}x,"
        f" worst {np.nanmin(frequency):.2f}x; coverage mean {coverage.mean():.0%}, worst {coverage.min():.0%}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--rows", action="store_true", help="print every case")
    arguments = parser.parse_args()
    for name in arguments.suites or SUITES:
        for mode in ("offline", "causal"):
            score(name, mode, arguments.rows)
