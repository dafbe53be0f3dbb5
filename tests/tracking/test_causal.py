import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phasetrack as pt
from phasetrack.tracking.result import SERIES

FS, BAND = 200, (4, 22)
CHIRP = pt.synthesize(pt.Component(frequency=12, fm="chirp", fm_depth=6), fs=FS, snr_db=3).data.copy()
CHIRP[:7] = CHIRP[700:760] = np.nan


def assert_same(first, second, count=None):
    for name in SERIES:
        np.testing.assert_array_equal(first(name)[:count], second(name)[:count], err_msg=name)


def test_later_samples_change_nothing_however_large():
    louder_later = np.append(CHIRP[:1000], 1e4 * CHIRP[1000:] + 50)
    half, whole = (pt.track(x, FS, BAND, causal=True) for x in (CHIRP[:1000], louder_later))
    assert_same(vars(half).get, vars(whole).get, 1000)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, len(CHIRP)), max_size=40), st.sampled_from([BAND, (11, 13)]))
def test_chunk_sizes_change_nothing(cuts, band):
    live = pt.Tracker(FS, band, particles=100)
    pieces = [live.update(chunk) for chunk in np.split(CHIRP, sorted(cuts))]
    whole = pt.track(CHIRP, FS, band, causal=True, particles=100)
    assert_same(lambda name: np.concatenate([getattr(piece, name) for piece in pieces]), vars(whole).get)


def test_a_single_number_is_a_chunk_and_a_bad_chunk_loses_nothing():
    live = pt.Tracker(FS, BAND)
    live.update(0.5)
    with pytest.raises(pt.InputError, match="one channel"):
        live.update(np.zeros((2, 5)))
    assert live.update([0.2]).time == pytest.approx([1 / FS])


def test_memory_is_constant():
    live, held = pt.Tracker(FS, BAND, particles=32), []
    live.update(CHIRP)
    tracemalloc.start()
    for _ in range(30):
        live.update(CHIRP)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[9] < CHIRP.nbytes


def test_it_locks_again_after_a_long_silence_and_at_a_new_level():
    t = np.arange(2000) / FS
    noise = np.random.default_rng(0).normal(0, 0.3, (2, len(t)))
    x = np.concatenate([np.cos(60 * t) + noise[0], np.zeros(20_000), 1e3 * (np.cos(100 * t) + noise[1])])
    track = pt.track(x, FS, BAND, causal=True, particles=200)
    assert track.presence[3000:22_000].max() < 0.2
    assert np.abs(np.angle(np.exp(1j * (track.phase[-1000:] - 100 * t[1000:])))).mean() < 0.1
    assert np.median(track.amplitude[-1000:]) == pytest.approx(1e3, rel=0.1)


def test_a_band_too_narrow_to_remember_is_refused():
    with pytest.raises(pt.InputError, match="too narrow"):
        pt.Tracker(1e6, (50, 51))
