import numpy as np
import pytest

import phasetrack as pt
from phasetrack.analysis.accuracy import errors
from phasetrack.analysis.sweep import CONTENDERS, FORWARD, Condition, Sweep, crossing
from phasetrack.signals.synthesis import Synthesis

BAND = (8, 13)
SIGNAL = Synthesis(duration=3, seed=5)


def finished(sweep, draws):
    for draw in range(draws):
        assert len(list(sweep.run(draw))) == len(sweep)
    return sweep


def test_a_point_summarises_the_same_runs_that_the_library_makes():
    curve = finished(Sweep(SIGNAL, BAND, ["published"], {7: Condition(0, {"published": 200})}), 4).curves("phase")
    signals = [pt.synthesize(duration=3, snr_db=0, seed=seed) for seed in range(5, 9)]
    runs = [errors(pt.track(s.data, s.fs, BAND, "published", particles=200), s.truths[0]).phase for s in signals]
    point = curve["published"]
    assert point.error == pytest.approx(np.sqrt(np.mean(np.square(runs))))
    assert [*point.low, *point.high] == pytest.approx(np.quantile(runs, [0.1, 0.9]))


def test_every_contender_gains_from_less_noise():
    sweep = finished(Sweep(SIGNAL, BAND, CONTENDERS, {snr: Condition(snr) for snr in (-10, 20)}), 1)
    curves = sweep.curves("phase")
    assert list(curves) == list(CONTENDERS)
    assert all(curve.error[0] > curve.error[1] for curve in curves.values())
    assert len({curve.error[0] for curve in curves.values()}) == len(CONTENDERS)
    assert sweep.curves("amplitude").keys() == CONTENDERS.keys() - {FORWARD}


def test_curves_grow_as_the_sweep_runs():
    sweep = Sweep(SIGNAL, BAND, ["hilbert"], {snr: Condition(snr) for snr in (0, 5, 10)})
    assert sweep.curves("phase") == {}
    assert [len(sweep.curves("phase")["hilbert"].x) for _ in sweep.run(0)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("error", "expected"), [([100, 1, 0.1], 5), ([1, 100, 1], 15), ([5, 2, 1], -np.inf), ([5, 5, 20], np.inf)]
)
def test_the_crossing_is_the_last_one(error, expected):
    assert crossing(np.array([0, 10, 20]), np.array(error), 10) == pytest.approx(expected)


def test_an_empty_band_is_refused():
    with pytest.raises(pt.InputError, match="No component lies between 20 and 30 Hz"):
        finished(Sweep(SIGNAL, (20, 30), ["hilbert"], {0: Condition(0)}), 1)
