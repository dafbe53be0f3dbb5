"""What `guide` and `interference` may be, and what reaches the trackers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phasetrack as pt
from phasetrack.signals.recording import Channel, Recording
from phasetrack.tracking.methods import Problem
from phasetrack.tracking.options import band_around, checked_guide, checked_interference, guide_within

FS, BAND = 100, (8, 13)
X = pt.synthesize(fs=FS, duration=4).data
MOTION = np.random.default_rng(0).normal(size=(3, len(X)))


@pytest.fixture
def problems(monkeypatch):
    """What the default method is handed, offline or causally."""
    seen = []

    def record(problem):
        seen.append(problem)
        return [pt.track(problem.samples, problem.fs, band, "hilbert") for band in problem.bands]

    solve = Problem.solve
    monkeypatch.setattr(Problem, "solve", lambda problem: (record if problem.method == "rbpf" else solve)(problem))
    return seen


@pytest.mark.parametrize("causal", [False, True])
def test_a_guide_is_sorted_and_stands_in_for_the_band(problems, causal):
    track = pt.track(X, FS, causal=causal, guide=[(4, 12), (0, 9)], interference=MOTION[0])
    assert problems[0].guide.tolist() == [[0, 9], [4, 12]]
    np.testing.assert_array_equal(problems[0].interference_samples, MOTION[:1])
    assert track.band[0] < 9 / 1.25 < 12 * 1.25 < track.band[1]
    assert "guide" in track.explanation[0]


@pytest.mark.parametrize("causal", [False, True])
def test_every_band_of_many_gets_the_interference(problems, causal):
    pt.track_many(X, FS, [BAND, (30, 35)], causal, interference=MOTION)
    assert [problem.interference_samples.tolist() for problem in problems] == [MOTION.tolist()] * 2


def test_a_rough_point_just_outside_the_band_moves_to_its_edge(problems):
    pt.track(X, FS, BAND, guide=(2, 13.9))
    assert problems[0].guide.tolist() == [[2, 13]]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 4), st.floats(1e-6, 49.999)), min_size=1))
def test_the_band_made_from_any_guide_is_allowed_and_holds_it(points):
    guide = checked_guide(points, FS, 4)
    (low, high), _ = band_around(guide, FS)
    assert 0 < low < guide[:, 1].min() <= guide[:, 1].max() < high < FS / 2
    np.testing.assert_array_equal(guide_within(guide, (low, high)), guide)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"guide": [(1, 20)]}, "outside the band"),
        ({"guide": [(1, 10), (4.5, 10)]}, "outside the record"),
        ({"guide": [(-1, 10)]}, "outside the record"),
        ({"guide": [(1, 50)]}, "half the sampling rate"),
        ({"guide": [(1, np.nan)]}, "frequency nan"),
        ({"guide": [9, 10, 11]}, "shape"),
        ({"guide": [(1, 10), (2,)]}, r"\(time, frequency\)"),
        ({"guide": "alpha"}, r"\(time, frequency\)"),
        ({"guide": [(1, 10)], "method": "hilbert"}, "'hilbert' cannot use the guide"),
        ({"interference": MOTION.T}, "transpose"),
        ({"interference": pd.DataFrame(MOTION.T)}, "transpose"),
        ({"interference": MOTION[:, 1:]}, "400 samples"),
        ({"interference": [MOTION[0], MOTION[1, ::2]]}, "differ"),
        ({"interference": MOTION[None]}, "shape"),
        ({"interference": ["acc_x"]}, "real numbers"),
        ({"interference": 1j * MOTION}, "complex"),
        ({"interference": MOTION, "method": "pll"}, "'pll' cannot use the interference"),
    ],
)
def test_a_bad_hint_is_explained(options, cause):
    with pytest.raises(pt.InputError, match=cause) as raised:
        pt.track(X, FS, BAND, **options)
    assert raised.value.setting == next(iter(options))


def test_interference_comes_in_many_forms():
    channels = tuple(Channel.of(name, "", FS, row) for name, row in zip("xyz", MOTION, strict=True))
    for form in (MOTION, MOTION.tolist(), list(MOTION), channels, Recording("motion", channels, "")):
        np.testing.assert_array_equal(checked_interference(form, len(X)), MOTION)
    for form in (MOTION[0], MOTION[0].tolist(), MOTION[:1].T, pd.Series(MOTION[0]), channels[0]):
        np.testing.assert_array_equal(checked_interference(form, len(X)), MOTION[:1])
    gappy = [np.ma.array([1, 2, 3], mask=[0, 1, 0]), [np.inf, 5, None]]
    np.testing.assert_array_equal(checked_interference(gappy, 3), [[1, np.nan, 3], [np.nan, 5, np.nan]])


def test_hints_that_say_nothing_change_nothing():
    plain = pt.track(X, FS, BAND)
    for hints in ({"guide": [], "interference": []}, {"interference": [np.full(len(X), np.nan), np.ones(len(X))]}):
        np.testing.assert_array_equal(pt.track(X, FS, BAND, **hints).phase, plain.phase)
