import numpy as np
import pytest

import phasetrack as pt
from benchmarks.accuracy.scenarios import noise

FS = 250
T = np.arange(30 * FS) / FS


def tone(frequency):
    return np.cos(2 * np.pi * frequency * T)


def background(exponent, seed=0):
    return noise(np.random.default_rng(seed), len(T), exponent)


def test_a_faint_rhythm_comes_before_loud_hum_and_drift():
    x = 0.3 * tone(11.3) + 30 * tone(60) + 20 * T + background(1)
    first, hum = pt.suggest_bands(x, FS)
    assert (first.frequency, first.is_mains) == (pytest.approx(11.3, abs=0.1), False)
    assert (hum.frequency, hum.is_mains) == (pytest.approx(60, abs=0.1), True)
    assert np.median(pt.track(x, FS).frequency) == pytest.approx(11.3, abs=0.02)


def test_hum_is_chosen_and_named_when_nothing_else_is_there():
    track = pt.track(tone(50.02) + background(0), FS)
    assert "mains hum" in track.explanation[0]
    assert np.median(track.frequency) == pytest.approx(50.02, abs=0.01)


def test_the_fundamental_comes_before_a_louder_overtone():
    found = pt.suggest_bands(0.6 * tone(7) + tone(14) + 0.1 * background(0), FS)
    assert [round(suggestion.frequency) for suggestion in found] == [7, 14]


@pytest.mark.parametrize("exponent", [0, 1, 2])
def test_noise_of_any_colour_suggests_nothing(exponent):
    assert sum(bool(pt.suggest_bands(background(exponent, seed), FS)) for seed in range(20)) <= 1


@pytest.mark.parametrize(("shape", "depth"), [("sine", 3), ("chirp", 8)])
def test_the_band_holds_all_of_a_sweep(shape, depth):
    signal = pt.synthesize(pt.Component(frequency=20, fm=shape, fm_depth=depth), snr_db=5)
    low, high = pt.suggest_bands(signal.data, signal.fs)[0].band
    assert low < 20 - depth < 20 + depth < high


def test_causal_tracking_needs_a_band():
    with pytest.raises(pt.InputError, match="give a band"):
        pt.track(tone(10), FS, causal=True)
