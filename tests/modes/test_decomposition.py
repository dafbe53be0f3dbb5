import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PyEMD import EMD
from scipy.interpolate import CubicSpline

from phasetrack import InputError, decompose
from phasetrack.modes.decomposition import METHODS
from phasetrack.modes.sifting import envelopes

TIME = np.arange(2000) / 200
INNER = slice(200, -200)
every_method = pytest.mark.parametrize("method", METHODS)


def tone(frequency):
    return np.cos(2 * np.pi * frequency * TIME)


def noise(seed=0):
    return np.random.default_rng(seed).standard_normal(len(TIME))


def best_correlation(imfs, component):
    return max(np.corrcoef(imf[INNER], component[INNER])[0, 1] for imf in imfs)


@pytest.mark.parametrize("seed", range(3))
def test_modes_match_emd_signal_at_equal_sifts(seed):
    x = tone(3) + tone(20) + 0.3 * noise(seed)
    ours, theirs = decompose(x, sifts=10, max_imfs=4).imfs, EMD(FIXE=10).emd(x, max_imf=4)[:4]
    assert ours[0, INNER] == pytest.approx(theirs[0, INNER], abs=1e-6)
    assert np.corrcoef(ours, theirs).diagonal(4).min() > 0.95


def test_envelopes_are_cubic_splines_through_the_extrema():
    x = 1e-15 * (tone(7.3) + 0.5 * tone(1.1))
    found = envelopes(x)
    for places, curve in ((found.maxima, found.upper), (found.minima, found.lower)):
        spline = CubicSpline(places, x[places.astype(int)])(np.arange(len(x)))
        assert curve[400:-400] == pytest.approx(spline[400:-400], abs=1e-21)
    assert (found.upper > found.lower).all()
    assert envelopes(TIME**2) is None


@every_method
def test_modes_add_up_to_the_untouched_input(method):
    x = 50 + tone(3) + tone(20)
    x.flags.writeable = False
    modes = decompose(x, method, trials=10)
    assert modes.imfs.sum(axis=0) + modes.residue == pytest.approx(x, abs=1e-9)
    assert modes.residue[INNER] == pytest.approx(50, abs=0.1)


@every_method
@pytest.mark.parametrize("scale", [1e-21, 1e-6, 1e9])
def test_the_unit_changes_only_the_size(method, scale):
    x = tone(3) + tone(20)
    assert np.allclose(
        decompose(scale * x, method, trials=4).imfs / scale, decompose(x, method, trials=4).imfs, atol=1e-6
    )


def test_integers_do_not_overflow():
    counts = np.round(16000 * (tone(3) + tone(20)))
    assert np.array_equal(decompose(counts.astype(np.int16)).imfs, decompose(counts).imfs)


def test_reversing_time_or_sign_does_the_same_to_the_modes():
    x = np.round(4 * (tone(3) + noise()))  # rounding makes level tops
    imfs = decompose(x).imfs
    assert np.allclose(decompose(x[::-1]).imfs[:, ::-1], imfs, atol=1e-8)
    assert np.allclose(decompose(-x).imfs, -imfs, atol=1e-8)


@every_method
def test_two_tones_come_apart(method):
    imfs = decompose(tone(40) + tone(5), method, trials=40).imfs
    assert min(best_correlation(imfs, tone(40)), best_correlation(imfs, tone(5))) > 0.99


@pytest.mark.parametrize("method", ["eemd", "ceemdan", "masked"])
def test_mode_mixing_is_repaired(method):
    bursts = 0.3 * tone(30) * (tone(0.3) > 0.5)
    assert best_correlation(decompose(bursts + tone(4)).imfs, bursts) < 0.5
    assert best_correlation(decompose(bursts + tone(4), method).imfs, bursts) > 0.97


@pytest.mark.parametrize("method", ["eemd", "ceemdan"])
def test_the_seed_sets_the_ensemble(method):
    first, again, other = (decompose(tone(5) + noise(), method, trials=4, seed=seed).imfs[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("start", np.linspace(0, 6, 7))
def test_a_tone_on_a_trend_is_right_up_to_the_ends(start):
    wave = np.cos(2 * np.pi * 2.35 * TIME + start)
    miss = np.abs(decompose(wave + 0.3 * TIME).imfs[0] - wave)
    assert miss.max() < 0.2
    assert miss[INNER].max() < 0.01


@every_method
@pytest.mark.parametrize(
    "x",
    [
        np.where(TIME < 5, tone(5), 1),
        np.sign(tone(3.1)),
        np.clip(tone(3), -0.5, 0.5),
        np.where(abs(TIME - 4) < 0.12, noise(), 0),
        TIME,
    ],
    ids=["held", "square", "clipped", "one burst", "ramp"],
)
def test_flat_stretches_do_not_make_modes_swing(method, x):
    assert np.abs(decompose(x, method, trials=4).imfs).max(initial=0) < 2 * np.ptp(x)


def test_no_mode_is_invented_where_the_signal_is_held():
    modes = decompose(np.where(TIME < 5, tone(5), 1))
    assert modes.imfs[0, :1000] == pytest.approx(tone(5)[:1000], abs=1e-6)
    assert not modes.imfs[:, 1001:].any()


def test_a_huge_spike_leaves_the_fast_mode_alone_a_second_away():
    x = tone(10)
    x[1000] = 1e6
    far = abs(TIME - 5) > 1
    assert decompose(x).imfs[0, far] == pytest.approx(tone(10)[far], abs=0.05)


@every_method
def test_gaps_stay_gaps(method):
    missing = (TIME < 0.2) | (abs(TIME - 4.25) < 0.25)
    modes = decompose(np.where(missing, np.nan, tone(40) + tone(5)), method, trials=20)
    assert (np.isnan(modes.imfs) == missing).all()
    assert np.array_equal(np.isnan(modes.residue), missing)
    assert best_correlation(modes.imfs[:, 900:], tone(5)[900:]) > 0.95


@settings(derandomize=True, max_examples=150, deadline=None)
@given(arrays(float, st.integers(16, 120), elements=st.integers(-5, 5)).filter(np.ptp), st.sampled_from(list(METHODS)))
def test_any_short_signal_gives_bounded_modes(x, method):
    assert np.abs(decompose(x, method, trials=2).imfs).max(initial=0) < 5 * np.ptp(x)


@pytest.mark.parametrize(
    ("x", "options", "words"),
    [
        (np.zeros(100), {}, "constant"),
        (np.arange(5), {}, "too short"),
        (tone(3), {"method": "vmd"}, "'emd', 'eemd', 'ceemdan' or 'masked'"),
        (tone(3), {"sifts": 0}, "number of sifts is 0"),
        (np.arange(3000), {"method": "eemd", "trials": 10_000}, "takes 2,000 samples.*fewer trials"),
    ],
)
def test_bad_input_names_its_cause(x, options, words):
    with pytest.raises(InputError, match=words):
        decompose(x, **options)
