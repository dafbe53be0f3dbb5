"""What the baselines and the published filter must all do, whatever the signal and the band."""

from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import phasetrack as pt
from phasetrack.arrays import wrap
from phasetrack.tracking.api import track as track_with
from phasetrack.tracking.baselines import plain_hilbert, track_hilbert
from phasetrack.tracking.published import track_published
from phasetrack.tracking.result import SERIES

track_pll = partial(track_with, method="pll")
SHAPES = {
    "noise": lambda index, generator: generator.standard_normal(len(index)),
    "ramp": lambda index, generator: index,
    "step": lambda index, generator: 1.0 * (index > 8),
    "alternating": lambda index, generator: (-1.0) ** index,
    "spiky": lambda index, generator: generator.standard_cauchy(len(index)) ** 3,
}


@pytest.mark.parametrize(
    "method", [track_hilbert, plain_hilbert, track_pll, partial(track_published, particles=30, seed=0)]
)
@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    shape=st.sampled_from(list(SHAPES)),
    length=st.integers(16, 600),
    edges=st.lists(st.floats(1e-7, 0.4999999), min_size=2, max_size=2, unique=True).map(sorted),
    fs=st.sampled_from([1e-3, 1.0, 48e3, 1e9]),
    scale=st.sampled_from([1e-30, 1.0, 1e30]),
    missing=st.sampled_from([0, 0.1, 0.9]),
)
def test_output_is_finite_and_within_its_ranges(method, shape, length, edges, fs, scale, missing):
    band = (edges[0] * fs, edges[1] * fs)
    assume(band[0] < band[1])
    generator = np.random.default_rng(length)
    x = scale * SHAPES[shape](np.arange(float(length)), generator)
    x[16:][generator.random(length - 16) < missing] = np.nan
    track = method(x, fs, band)
    assert all(np.isfinite(getattr(track, name)).all() and len(getattr(track, name)) == length for name in SERIES)
    assert np.abs(track.phase).max() <= np.pi
    assert min(track.amplitude.min(), track.phase_sd.min(), track.presence.min(), 1 - track.presence.max()) >= 0


@pytest.mark.parametrize(
    "method", [track_hilbert, plain_hilbert, track_pll, partial(track_published, particles=3000, seed=0)]
)
def test_a_huge_spike_disturbs_nothing_a_second_away(method):
    time = np.arange(2000) / 200
    x = np.cos(2 * np.pi * 10 * time)
    x[1000] = 1e6
    track, away = method(x, 200, (8, 13)), (np.abs(time - 5) > 1) & (np.abs(time - 5) < 3.5)
    assert np.abs(wrap(track.phase - 2 * np.pi * 10 * time))[away].max() < 0.3
    np.testing.assert_allclose(track.amplitude[away], 1, atol=0.1)
    assert track.presence[away].min() > 0.9


@pytest.mark.parametrize(("fs", "band", "particles"), [(1000, (8, 13), 3000), (250, (9.5, 10.5), 10_000)])
def test_published_intervals_cover_the_truth_when_steps_are_small(fs, band, particles):
    signal = pt.synthesize(pt.Component(fm="wander", fm_depth=0.2, am_depth=0.3), fs=fs, duration=8)
    track = track_published(signal.data, fs, band, particles, 0)
    assert np.mean(np.abs(wrap(track.phase - signal.truths[0].phase)) < 1.96 * track.phase_sd) > 0.88
