from functools import partial

import numpy as np
import pytest
from scipy import signal

from phasetrack import Component, synthesize
from phasetrack.analysis.accuracy import errors, phase_error
from phasetrack.arrays import wrap
from phasetrack.tracking.api import track as track_with
from phasetrack.tracking.baselines import plain_hilbert, track_hilbert
from phasetrack.tracking.result import SERIES

track_pll = partial(track_with, method="pll")
FS, BAND = 250.0, (8.0, 13.0)
INNER = slice(500, -500)
NOISY = synthesize(Component(am_depth=0.3, fm_depth=1), snr_db=7)
every_baseline = pytest.mark.parametrize("method", [track_hilbert, plain_hilbert, track_pll])


def test_band_pass_and_hilbert_match_scipy():
    filtered = signal.sosfiltfilt(signal.butter(4, BAND, "band", fs=FS, output="sos"), NOISY.data)
    track = track_hilbert(NOISY.data, FS, BAND)
    assert (track.amplitude * np.exp(1j * track.phase))[INNER] == pytest.approx(
        signal.hilbert(filtered)[INNER], abs=0.01
    )


def test_plain_hilbert_matches_scipy():
    track = plain_hilbert(NOISY.data, FS, BAND)
    assert (track.amplitude * np.exp(1j * track.phase))[INNER] == pytest.approx(
        signal.hilbert(NOISY.data)[INNER], abs=0.04
    )


@every_baseline
@pytest.mark.parametrize(("fs", "band"), [(100, (15, 25)), (1000, (18, 24)), (44, (18, 21.5))])
def test_a_clean_tone_off_centre_is_tracked_without_bias(method, fs, band):
    clean = synthesize(Component(frequency=19.735, amplitude=3), fs=fs, snr_db=None)
    track, later = method(50 + clean.data, fs, band), slice(5 * fs, 8 * fs)
    assert np.abs(phase_error(track.phase, clean.truths[0])[later]).max() < 0.02
    assert track.frequency[later].mean() == pytest.approx(19.735, abs=0.005)
    assert track.amplitude[later] == pytest.approx(3, rel=0.02)
    assert track.presence[later].min() > 0.9


@every_baseline
@pytest.mark.parametrize("noise", ["white", "pink"])
def test_intervals_cover_the_truth(method, noise):
    noisy = synthesize(Component(am_depth=0.3, fm="wander", fm_depth=1), snr_db=3, noise=noise, duration=60)
    track = method(noisy.data, FS, BAND)
    assert 0.87 < np.mean(np.abs(phase_error(track.phase, noisy.truths[0])) < 1.96 * track.phase_sd) < 0.98


@every_baseline
@pytest.mark.parametrize("noise", ["white", "pink", "brown"])
def test_noise_alone_is_not_an_oscillation(method, noise):
    data = synthesize(Component(amplitude=0), noise=noise, duration=100).data
    assert np.mean(method(data, FS, BAND).presence > 0.5) < 0.05


@every_baseline
def test_presence_is_low_where_the_signal_is_held(method):
    presence = method(np.where(NOISY.time < 5, NOISY.clean, 1), FS, BAND).presence
    assert presence[250:1000].min() > 0.5 > presence[1600:2300].max()


@every_baseline
def test_gaps_widen_the_interval_and_leave_the_rest_alone(method):
    missing = (NOISY.time < 0.2) | (abs(NOISY.time - 4.25) < 0.25)
    whole, holed = method(NOISY.data, FS, BAND), method(np.where(missing, np.nan, NOISY.data), FS, BAND)
    assert all(np.isfinite(getattr(holed, name)).all() for name in SERIES)
    assert holed.phase_sd[1080] > 3 * whole.phase_sd[1080]
    assert np.median(np.abs(wrap(holed.phase - whole.phase))[1500:]) < 0.02


@every_baseline
@pytest.mark.parametrize("scale", [1e-21, 1e9])
def test_the_unit_changes_only_the_amplitude(method, scale):
    plain, scaled = method(NOISY.data, FS, BAND), method(scale * NOISY.data, FS, BAND)
    assert scaled.reconstruction / scale == pytest.approx(plain.reconstruction, abs=1e-6)
    assert scaled.phase_sd == pytest.approx(plain.phase_sd, abs=1e-6)
    assert scaled.presence == pytest.approx(plain.presence, abs=1e-6)


def test_the_loop_uses_no_later_sample():
    half, whole = track_pll(NOISY.data[:1250], FS, BAND), track_pll(NOISY.data, FS, BAND)
    assert all(np.array_equal(getattr(half, name), getattr(whole, name)[:1250]) for name in SERIES)


def test_the_loop_follows_a_chirp():
    chirp = synthesize(Component(frequency=10.5, fm="chirp", fm_depth=2), snr_db=20)
    assert errors(track_pll(chirp.data, FS, BAND), chirp.truths[0]).phase < 0.06


def test_band_pass_and_hilbert_stay_linear_on_a_signal_with_ordinary_spikes():
    spikes = np.random.default_rng(0).standard_t(3, len(NOISY.data))
    both, tone, noise = (track_hilbert(x, FS, BAND).reconstruction for x in (NOISY.data + spikes, NOISY.data, spikes))
    assert both == pytest.approx(tone + noise, abs=1e-9)
