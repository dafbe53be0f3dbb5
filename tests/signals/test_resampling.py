import numpy as np
import pytest

from phasetrack.arrays import TAU
from phasetrack.signals.recording import Channel
from phasetrack.signals.resampling import resampled


def channel(fs, *frequencies):
    time = np.arange(round(10 * fs)) / fs
    return Channel.of("x", "", fs, 5 + sum(np.cos(TAU * frequency * time) for frequency in frequencies))


def test_the_same_rate_gives_the_samples_themselves():
    given = channel(160, 3)
    np.testing.assert_array_equal(resampled(given, 160, 113 / 160, 200), given.data[113:313])


@pytest.mark.parametrize(("fs", "frequencies"), [(25, [3]), (128, [3]), (1000, [3, 90])])
def test_a_tone_keeps_its_times_and_nothing_aliases(fs, frequencies):
    expected = 5 + np.cos(TAU * 3 * (2.01 + np.arange(500) / 100))
    np.testing.assert_allclose(resampled(channel(fs, *frequencies), 100, 2.01, 500), expected, atol=0.005)


@pytest.mark.parametrize("fs", [25, 100, 400])
def test_gaps_and_times_beyond_the_end_are_missing(fs):
    samples = channel(fs, 3).data
    samples[2 * fs : 3 * fs] = np.nan
    missing = np.isnan(resampled(Channel.of("x", "", fs, samples), 100, 0, 1100))
    assert np.flatnonzero(missing).tolist() == [*range(200, 300), *range(1000, 1100)]


@pytest.mark.parametrize("fs", [25, 400])
def test_causal_resampling_uses_no_later_sample(fs):
    whole = channel(fs, 3)
    opening = Channel.of("x", "", fs, whole.data[: 5 * fs])
    np.testing.assert_array_equal(resampled(opening, 100, 0, 500, True), resampled(whole, 100, 0, 1000, True)[:500])
