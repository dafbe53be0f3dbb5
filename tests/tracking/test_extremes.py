"""Whatever the band and the rate, memory follows the samples, or the input is refused."""

import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phasetrack as pt
from phasetrack.tracking.methods import METHODS
from phasetrack.tracking.result import SERIES

X = np.random.default_rng(0).standard_normal(500)
CALLS = {
    **{name: lambda fs, band, name=name: pt.track(X, fs, band, name, particles=50) for name in METHODS},
    "causal": lambda fs, band: pt.track(X, fs, band, causal=True, particles=50),
    "stream": lambda fs, band: pt.Tracker(fs, band, 50).update(X, X[::-1]),
    "joint": lambda fs, band: pt.track_many(X, fs, [band, band], particles=50)[0],
    "automatic": lambda fs, band: pt.track(X, fs, particles=50),
}


def shares(least):
    return st.floats(least, -0.01).map(lambda power: 10**power)


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=12, deadline=None, derandomize=True)
@given(fs=st.floats(-35, 35).map(lambda power: 10**power), top=shares(-5), share=shares(-13), is_narrow=st.booleans())
def test_memory_follows_the_samples(name, fs, top, share, is_narrow):
    CALLS[name](1, (0.1, 0.2))  # the compiler's memory does not count
    tracemalloc.start()
    try:
        with suppress(pt.InputError):
            track = CALLS[name](fs, (fs / 2 * top * (1 - share if is_narrow else share), fs / 2 * top))
            assert all(np.isfinite(getattr(track, series)).all() for series in SERIES)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("fs", "band", "cause"),
    [
        (250, (1e-9, 2e-9), "only 4e-09 of a cycle"),
        (1e9, (8, 13), "of a cycle"),
        (250, (1e-300, 13), "at least 2.5e-10"),
        (250, (10, 10 + 1e-13), "at least 2.5e-10"),
        (1e200, (1e198, 1e199), "sampling rate"),
    ],
)
def test_what_makes_no_sense_is_refused(method, fs, band, cause):
    with pytest.raises(pt.InputError, match=cause):
        pt.track(X, fs, band, method)


@pytest.mark.parametrize(("frequency", "band"), [(50, (49.999, 50.001)), (3, (1e-6, 5)), (0.25, (0.1, 0.4))])
def test_narrow_and_slow_bands_that_users_bring_are_tracked(frequency, band):
    phase = 2 * np.pi * frequency * np.arange(2000) / 200
    track = pt.track(np.cos(phase) + 0.1 * np.resize(X, 2000), 200, band)
    assert np.abs(np.mean(np.exp(1j * (track.phase - phase))) - 1) < 0.15
