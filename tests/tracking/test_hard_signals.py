"""Signals that break trackers like this one. Unless stated they last 10 s at 200 Hz."""

import numpy as np
import pytest

import phasetrack as pt
from benchmarks.accuracy.scenarios import noise
from phasetrack.arrays import TAU, wrap
from phasetrack.tracking.result import SERIES

FS = 200
T = np.arange(10 * FS) / FS
both_modes = pytest.mark.parametrize("causal", [False, True], ids=["offline", "causal"])


def tone(frequency, t=T):
    return np.cos(TAU * frequency * t)


def hiss(sd, seed=0):
    return np.random.default_rng(seed).normal(0, sd, len(T))


def degrees_off(track, frequency, start=2.0, stop=10.0):
    span = (track.time >= start) & (track.time < stop)
    return np.degrees(np.abs(wrap(track.phase - TAU * frequency * track.time))[span].max())


@both_modes
@pytest.mark.parametrize("scale", [2.0**-70, 1e-21, 1e-6, 1e9])
def test_only_the_amplitude_depends_on_the_unit(scale, causal):
    x = tone(3) + tone(20) + hiss(0.1)
    plain, scaled = (pt.track(x * factor, FS, (15, 25), causal=causal) for factor in (1, scale))
    np.testing.assert_allclose(wrap(scaled.phase - plain.phase), 0, atol=1e-3)
    np.testing.assert_allclose(scaled.frequency, plain.frequency, atol=1e-3)
    np.testing.assert_allclose(scaled.amplitude / scale, plain.amplitude, atol=1e-3)


@both_modes
def test_integers_and_an_offset_change_nothing_and_the_input_is_untouched(causal):
    x = (10_000 * (tone(3) + tone(20)) + 9_000).astype(np.int16)
    before = x.copy()
    track = pt.track(x, FS, (15, 25), causal=causal)
    assert degrees_off(track, 20) < 1
    np.testing.assert_allclose(track.amplitude[2 * FS :], 10_000, rtol=0.02)
    np.testing.assert_array_equal(x, before)


@both_modes
def test_presence_is_low_where_the_signal_is_held_flat(causal):
    track = pt.track(np.where(T < 5, tone(5), 1), FS, (3, 8), causal=causal)
    assert track.presence[(T > 1) & (T < 4.5)].min() > 0.9
    assert track.presence[T > 6].max() < 0.5
    assert track.presence[T > 6].mean() < 0.1


@both_modes
@pytest.mark.parametrize("wave", [np.sign(tone(5.3)), np.clip(tone(5.3), -0.4, 0.6)], ids=["square", "clipped"])
def test_a_wave_that_is_no_sine_gives_its_fundamental(wave, causal):
    track = pt.track(wave, FS, (3, 8), causal=causal)
    assert np.degrees(np.quantile(np.abs(wrap(track.phase - TAU * 5.3 * T)[3 * FS :]), 0.9)) < 6
    assert np.median(track.frequency) == pytest.approx(5.3, abs=0.05)


@pytest.mark.parametrize(
    ("x", "cause"), [(np.zeros(500), "constant"), (np.full(500, np.nan), "missing"), (np.arange(5), "too short")]
)
def test_an_unusable_signal_is_refused_with_its_cause(x, cause):
    with pytest.raises(pt.InputError, match=cause):
        pt.track(x, FS, (8, 13))


@pytest.mark.parametrize("band", [(13, 8), (90, 100), (120, 130), (0, 5)])
def test_an_impossible_band_is_refused_with_the_allowed_range(band):
    with pytest.raises(pt.InputError, match="0 < low < high < 100"):
        pt.track(tone(10), FS, band)


@both_modes
@pytest.mark.parametrize("exponent", [0, 1], ids=["white", "pink"])
def test_noise_alone_is_no_oscillation(exponent, causal):
    tracks = [
        pt.track(noise(np.random.default_rng(seed), len(T), exponent), FS, (8, 13), causal=causal) for seed in range(8)
    ]
    assert np.mean([track.presence > 0.5 for track in tracks]) < 0.05


@both_modes
@pytest.mark.parametrize("fs", [100, 200, 1000, 16_000])
def test_frequency_does_not_depend_on_the_rate(fs, causal):
    track = pt.track(tone(19.735, np.arange(10 * fs) / fs), fs, (15, 25), causal=causal)
    np.testing.assert_allclose(track.frequency[2 * fs if causal else 0 :], 19.735, atol=0.02)
    assert degrees_off(track, 19.735) < 1


def test_a_trend_leaves_the_amplitude_and_the_ends_alone():
    track = pt.track(tone(2.35) + 0.3 * T, FS, (1.5, 3.5))
    np.testing.assert_allclose(track.amplitude, 1, atol=0.05)
    assert degrees_off(track, 2.35, 0) < 3
    assert min(track.phase_sd[0], track.phase_sd[-1]) > 1.3 * track.phase_sd[len(T) // 2]


@both_modes
def test_one_huge_sample_disturbs_nothing_a_second_away(causal):
    x = tone(10)
    x[5 * FS] = 1e6
    track = pt.track(x, FS, (8, 13), causal=causal)
    assert all(np.isfinite(getattr(track, name)).all() for name in SERIES)
    assert max(degrees_off(track, 10, 2, 4), degrees_off(track, 10, 6)) < 1
    np.testing.assert_allclose(track.amplitude[6 * FS :], 1, atol=0.02)


@both_modes
@pytest.mark.parametrize("sd", [0, 0.2])
def test_intervals_widen_in_gaps_and_the_phase_is_right_afterwards(sd, causal):
    x = tone(10) + hiss(sd)
    x[(T < 0.2) | ((T >= 4) & (T < 4.5))] = np.nan
    track = pt.track(x, FS, (8, 13), causal=causal)
    assert degrees_off(track, 10, 5) < 1 + 30 * sd
    assert track.phase_sd[round(4.3 * FS)] > 1.2 * track.phase_sd[round(3.8 * FS)]
    assert track.phase_sd[0] > track.phase_sd[FS]


@both_modes
def test_the_phase_passes_through_pi_with_a_narrow_interval(causal):
    track = pt.track(tone(1) + hiss(0.3), FS, (0.5, 2), causal=causal)
    troughs = (np.abs(T % 1 - 0.5) < 0.02) & (T > 3)
    assert np.abs(track.phase[troughs]).min() > 2.8
    assert track.phase_sd[troughs].max() < 0.25


@both_modes
def test_a_band_may_reach_almost_to_half_the_rate(causal):
    assert degrees_off(pt.track(tone(97.3) + hiss(0.3), FS, (92, 99.9), causal=causal), 97.3, 3) < 8


def test_a_far_louder_neighbour_is_ignored():
    x = tone(10) + 300 * tone(50.2) + 10 * tone(15.5) + hiss(0.3)
    assert degrees_off(pt.track(x, FS, (8, 13)), 10) < 8


@pytest.mark.parametrize("hum", [50, 300])
def test_beside_far_louder_neighbours_the_causal_phase_stays_within_its_interval(hum):
    track = pt.track(tone(10) + hum * tone(50.2) + 10 * tone(15.5) + hiss(0.3), FS, (8, 13), causal=True)
    assert np.mean(np.abs(wrap(track.phase - TAU * 10 * T)) < 2 * track.phase_sd) > 0.9
    assert np.median(np.abs(wrap(track.phase - TAU * 10 * T))[T > 6]) < 0.2


def test_a_train_of_single_pulses_is_a_signal_and_not_spikes():
    track = pt.track((np.arange(len(T)) % 125 == 0) + hiss(0.02), FS, (1, 2.4))
    assert np.median(track.frequency) == pytest.approx(1.6, abs=0.01)
    assert track.presence.min() > 0.9


def test_one_short_burst_in_a_long_silence_is_found():
    x = np.zeros(200_000)
    x[70_000:70_050] = tone(20)[:50]
    track = pt.track(x, FS, (12, 30))
    assert track.presence[70_015:70_035].min() > 0.9
    assert np.mean(track.presence > 0.5) < 0.002
    np.testing.assert_allclose(track.amplitude[70_015:70_035], 1, atol=0.25)


@pytest.mark.parametrize("frequency", [15, 15.2, 16, 24.5, 25])
@pytest.mark.parametrize("sd", [0, 0.01])
def test_a_clean_tone_near_an_edge_of_the_band_is_exact_to_its_ends(frequency, sd):
    track = pt.track(tone(frequency, T + 0.01) + hiss(sd), FS, (15, 25))
    np.testing.assert_allclose(track.amplitude, 1, atol=0.01)
    assert track.presence.min() > 0.99


@pytest.mark.parametrize(("frequency", "side"), [(7.8, "below"), (13.3, "above")])
def test_a_tone_just_outside_the_band_is_absent_and_pointed_to(frequency, side):
    track = pt.track(tone(frequency) + hiss(0.3), FS, (8, 13))
    assert track.presence.max() < 0.5
    assert f"just {side}" in track.explanation[0]


def test_a_coarse_track_turns_between_its_values():
    (other,) = pt.track(tone(9) + 0.5 * tone(12) + hiss(0.05), FS, (8, 13)).coarse_others
    assert np.diff(other.time).min() > 1 / 12
    np.testing.assert_allclose(wrap(other.at(T).phase - TAU * 12 * T)[200:-200], 0, atol=0.1)
