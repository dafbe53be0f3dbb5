from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

from phasetrack.analysis.synchrony import synchrony, synchrony_matrix
from phasetrack.arrays import TAU, wrap
from phasetrack.errors import InputError
from phasetrack.tracking.api import track
from phasetrack.tracking.result import Track

FS = 100
TIME = np.arange(2001) / FS


def known(phase, phase_sd=0.0, fs=FS):
    ones = np.ones(len(phase))
    time = np.arange(len(phase)) / fs
    return Track(time, wrap(phase), 10 * ones, ones, phase_sd * ones, 0 * ones, 0 * ones, ones, (8, 13))


def walk(rng, step=0.1):
    return TAU * 10 * TIME + rng.uniform(0, TAU) + np.cumsum(rng.normal(0, step, len(TIME)))


def narrow_band(rng, width=2.0):
    sections = signal.butter(2, (10 - width / 2, 10 + width / 2), "bandpass", fs=FS, output="sos")
    return signal.hilbert(signal.sosfilt(sections, rng.normal(size=3 * len(TIME))))[len(TIME) : 2 * len(TIME)]


@pytest.mark.parametrize("lag", [0.0, 0.7, -2.0, 3.1])
def test_a_constant_lag_is_perfect_locking(lag):
    phase = walk(np.random.default_rng(0))
    result = synchrony(known(phase), known(phase - lag))
    assert (result.plv, result.lag, result.imaginary_plv) == pytest.approx((1, lag, abs(np.sin(lag))))
    assert result.plv_over_time == pytest.approx(1)
    assert result.plv > result.chance
    fullest = result.histogram.argmax()
    assert result.histogram_edges[fullest] - 1e-9 <= lag <= result.histogram_edges[fullest + 1] + 1e-9


def test_detuned_tones_follow_the_dirichlet_kernel():
    result = synchrony(known(TAU * 10 * TIME), known(TAU * 10.03 * TIME), window=5)
    for samples, plv in (len(TIME), result.plv), (5 * FS, result.plv_over_time):
        half_step = np.pi * 0.03 / FS
        assert plv == pytest.approx(abs(np.sin(samples * half_step) / (samples * np.sin(half_step))))
    assert result.time[0] == pytest.approx(2.5, abs=1 / FS)


def test_the_matrix_agrees_with_scipy_circular_statistics():
    rng = np.random.default_rng(1)
    common = walk(rng)
    phases = [common + rng.vonmises(lag, 2, len(TIME)) for lag in (0, 0.5, 2)] + [walk(rng)]
    result = synchrony_matrix([known(phase) for phase in phases])
    for a, b in np.ndindex(4, 4):
        difference = phases[a] - phases[b]
        assert result.plv[a, b] == pytest.approx(1 - stats.circvar(difference))
        assert result.lag[a, b] == pytest.approx(stats.circmean(difference, np.pi, -np.pi), abs=1e-9)
        assert result.imaginary_plv[a, b] == pytest.approx(abs(np.sin(difference).mean()), abs=1e-9)


def test_the_chance_level_agrees_with_surrogates_made_one_by_one():
    rng = np.random.default_rng(2)
    a, b = walk(rng), walk(rng)
    rolled = (np.cumulative_sum(np.roll(np.diff(b), -shift), include_initial=True) for shift in range(10, 2000, 10))
    surrogates = [1 - stats.circvar((a - phase)[:-1]) for phase in rolled]
    assert synchrony(known(a), known(b)).chance == pytest.approx(np.quantile(surrogates, 0.95, method="higher"))


UNRELATED = {
    "band-passed noise": lambda rng: np.angle(narrow_band(rng)),
    "very narrow noise": lambda rng: np.angle(narrow_band(rng, 0.2)),
    "almost steady tones": lambda rng: walk(rng, 0.01),
}


@pytest.mark.parametrize("phase", UNRELATED.values(), ids=UNRELATED)
def test_one_unrelated_pair_in_twenty_exceeds_the_chance_level(phase):
    rng = np.random.default_rng(3)
    result = synchrony_matrix([known(phase(rng)) for _ in range(80)])
    pairs = np.triu_indices(80, 1)
    assert 0.03 < np.mean((result.plv > result.chance)[pairs]) < 0.07
    assert 0.03 < np.mean((result.imaginary_plv > result.imaginary_chance)[pairs]) < 0.07


def test_one_window_in_twenty_exceeds_its_chance_level():
    rng = np.random.default_rng(4)
    results = [synchrony(known(walk(rng)), known(walk(rng))) for _ in range(100)]
    assert 0.03 < np.mean([result.plv_over_time > result.window_chance for result in results]) < 0.07


def test_zero_lag_mixing_raises_the_plv_but_not_its_imaginary_part():
    rng = np.random.default_rng(5)
    sources = [(narrow_band(rng), narrow_band(rng)) for _ in range(40)]
    results = [synchrony(known(np.angle(a + b / 2)), known(np.angle(b + a / 2))) for a, b in sources]
    assert all(result.plv > result.chance for result in results)
    assert sum(result.imaginary_plv > result.imaginary_chance for result in results) <= 2


def test_stretches_without_a_known_phase_do_not_count():
    rng = np.random.default_rng(6)
    phase, late = walk(rng), TIME > 10
    partial = known(np.where(late, walk(rng), phase - 1), phase_sd=np.where(late, 1.8, 0.5))
    result = synchrony(known(phase), partial, window=2)
    assert (result.plv, result.lag, result.overlap) == pytest.approx((1, 1, 0.5), abs=1e-3)
    assert np.isnan(result.plv_over_time[result.time > 11]).all()
    assert result.plv_over_time[result.time < 9] == pytest.approx(1)


@pytest.mark.parametrize("seconds", [0, 0.2, 1.9])
def test_a_pair_whose_phases_are_seldom_known_is_not_measured(seconds):
    steady, glimpsed = known(TAU * 10 * TIME), known(TAU * 10 * TIME, phase_sd=np.where(seconds > TIME, 0.1, 1.8))
    result = vars(synchrony(steady, glimpsed))
    assert result["overlap"] == pytest.approx(seconds / 20, abs=1e-3)
    for name in ("plv", "imaginary_plv", "lag", "chance", "imaginary_chance", "window_chance", "histogram"):
        assert np.isnan(result[name]).all(), name
    np.testing.assert_allclose(synchrony_matrix([steady, glimpsed, steady]).plv[0], [1, np.nan, 1])


def test_hilbert_tracks_give_the_textbook_plv():
    rng = np.random.default_rng(8)
    pair = rng.normal(size=6000) + 0.5 * rng.normal(size=(2, 6000))
    a, b = np.angle(
        signal.hilbert(signal.sosfiltfilt(signal.butter(4, (8, 13), "bandpass", fs=FS, output="sos"), pair))
    )
    result = synchrony(*(track(x, FS, (8, 13), "hilbert") for x in pair))
    assert (result.plv, result.overlap) == pytest.approx((1 - stats.circvar(a - b), 1), abs=0.005)


@pytest.mark.parametrize("seed", [4, 5, 7])
def test_tracked_signals_lock_through_noise_and_a_shared_gap(seed):
    rng = np.random.default_rng(seed)
    phase, gap = walk(rng, 0.05), np.where(abs(TIME - 10) < 4, np.nan, 0)
    a, b = (track(np.cos(phase - lag) + rng.normal(0, 0.3, len(TIME)) + gap, FS, (8, 13)) for lag in (0, 1))
    result = synchrony(a, b, window=1)
    assert (result.plv, result.lag) == pytest.approx((1, 1), abs=0.05)
    assert result.overlap == pytest.approx(0.6, abs=0.01)
    assert np.isnan(result.plv_over_time[abs(result.time - 10) < 3.5]).all()


def test_signals_that_were_sampled_in_turn_are_compared():
    phase, turn = walk(np.random.default_rng(0), 0.02), np.arange(len(TIME)) % 2
    a, b = (track(np.where(turn == k, np.cos(phase - k), np.nan), FS, (8, 13)) for k in (0, 1))
    result = synchrony(a, b)
    assert (result.plv, result.lag, result.overlap) == pytest.approx((1, 1, 1), abs=0.05)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 1000), st.integers(16, 700), st.floats(-3, 3))
def test_values_are_bounded_and_ignore_order_and_a_common_turn(seed, samples, turn):
    rng = np.random.default_rng(seed)
    a, b = (known(walk(rng)[:samples], rng.uniform(0, 2, samples)) for _ in range(2))
    result = synchrony(a, b)
    swapped = synchrony(replace(b, phase=wrap(b.phase + turn)), replace(a, phase=wrap(a.phase + turn)))
    assert 0 <= result.imaginary_plv <= result.plv <= 1
    assert 0 <= result.imaginary_chance <= result.chance <= 1
    assert (swapped.plv, -swapped.lag, swapped.histogram.sum()) == pytest.approx((result.plv, result.lag, 1))


def test_tracks_that_cannot_be_compared_are_refused():
    one = known(TIME)
    with pytest.raises(InputError, match="different times"):
        synchrony(one, known(TIME[:-1]))
    with pytest.raises(InputError, match="same sampling rate"):
        synchrony(one, known(TIME, fs=200))
    with pytest.raises(InputError, match="two tracks or more"):
        synchrony_matrix([one])
    with pytest.raises(InputError, match="window is 100 s"):
        synchrony(one, one, window=100)
