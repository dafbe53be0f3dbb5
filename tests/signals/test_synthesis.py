import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.signal import hilbert, welch

from phasetrack import Component, InputError, synthesize
from phasetrack.arrays import TAU, wrap
from phasetrack.signals.synthesis import PUBLISHED_EXPERIMENT, Synthesis, add_noise


def test_the_published_experiment_follows_its_formula():
    signal = PUBLISHED_EXPERIMENT.render()
    t = signal.time
    tones = [np.cos(TAU * f * t + (0.1 * f / 0.7) * np.sin(TAU * 0.7 * t)) for f in (3, 10, 25, 60)]
    assert signal.clean == pytest.approx((1 + 0.3 * np.sin(TAU * 0.5 * t)) * sum(tones), abs=1e-3)


@pytest.mark.parametrize("fm", ["sine", "chirp", "wander", "meander"])
def test_the_truth_agrees_with_the_analytic_signal(fm):
    signal = synthesize(Component(frequency=30, am_depth=0.4, fm=fm, fm_depth=3), snr_db=None)
    (truth,) = signal.truths
    analytic, inner = hilbert(signal.data), slice(250, -250)
    assert np.abs(wrap(np.angle(analytic) - truth.phase))[inner].max() < 0.02
    assert np.abs(analytic)[inner] == pytest.approx(truth.amplitude[inner], abs=0.02)
    assert np.gradient(np.unwrap(truth.phase), signal.time)[inner] / TAU == pytest.approx(
        truth.frequency[inner], abs=0.02
    )


def test_wander_has_half_its_depth_as_spread_from_the_first_sample():
    recipe = Synthesis(components=[Component(fm="wander", fm_depth=2)], fs=50, duration=2)
    frequencies = np.array([recipe.replace(seed=seed).render().truths[0].frequency for seed in range(600)])
    assert frequencies.std(axis=0) == pytest.approx(1, abs=0.1)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(-30, 60), st.sampled_from(["white", "pink", "brown"]), st.floats(1e-9, 1e9))
def test_the_snr_is_exact(snr_db, noise, amplitude):
    signal = synthesize(Component(amplitude=amplitude), snr_db=snr_db, noise=noise)
    measured = np.var(signal.clean) / np.mean((signal.data - signal.clean) ** 2)
    assert 10 * np.log10(measured) == pytest.approx(snr_db, abs=1e-6)


@pytest.mark.parametrize(("noise", "slope"), [("white", 0), ("pink", -1), ("brown", -2)])
def test_noise_has_its_colour(noise, slope):
    frequency, power = welch(synthesize(Component(amplitude=0), noise=noise, duration=200).data, nperseg=1024)
    assert np.polyfit(np.log(frequency[5:-1]), np.log(power[5:-1]), 1)[0] == pytest.approx(slope, abs=0.05)


def test_only_the_seed_redraws_the_noise():
    def draw(*components, **fields):
        signal = synthesize(*components, **fields)
        return (signal.data - signal.clean) / np.std(signal.data - signal.clean)

    busy = Component(frequency=31, fm="wander", fm_depth=2, burst_duty=0.5, reset_rate=1)
    assert draw(busy, Component(), snr_db=-5) == pytest.approx(draw())
    assert abs(np.corrcoef(draw(seed=1), draw())[0, 1]) < 0.1


def test_bursts_and_resets_come_at_their_rates():
    (truth,) = synthesize(Component(burst_duty=0.3, burst_rate=2, reset_rate=3), duration=200).truths
    assert np.mean(truth.amplitude > 0) == pytest.approx(0.3, abs=0.01)
    assert np.sum(np.diff(1 * (truth.amplitude > 0.5)) == 1) == 400
    jumps = np.abs(wrap(np.diff(truth.phase) - TAU * 10 / 250)) > 1e-6
    assert jumps.sum() == pytest.approx(600, rel=0.15)


def test_added_noise_keeps_gaps_and_ignores_an_offset():
    x = 1000 + np.cos(np.arange(5000.0))
    x[100:200] = np.nan
    noisy = add_noise(x, snr_db=0)
    assert np.array_equal(np.isnan(noisy), np.isnan(x))
    assert np.nanvar(noisy - x) == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize(
    ("fields", "setting", "words"),
    [
        ({"fs": -1}, "fs", "sampling rate is -1; it should be greater than 0"),
        ({"snr_db": float("nan")}, "snr_db", "SNR is nan"),
        ({"noise": "green"}, "noise", "'white', 'pink' or 'brown'"),
        ({"duration": 1e9}, "duration", "10,000,000"),
        ({"duration": None}, "duration", "duration is empty"),
        ({"colour": "pink"}, "colour", "no setting called 'colour'"),
        ({"components": [{}] * 5}, "components", "at most 4"),
        ({"components": [{}, {"am_depth": 2}]}, "components.1.am_depth", "AM depth is 2"),
        ({"components": [{"fm_depth": 10}]}, "components.0.fm_depth", "under the carrier"),
        ({"components": [{"frequency": 120, "fm_depth": 5}]}, "components.0.frequency", "under 125 Hz"),
        ({"components": [{"burst_duty": 0.5, "burst_rate": 1e12}]}, "components.0.burst_rate", "under 125 Hz"),
    ],
)
def test_bad_settings_name_their_cause(fields, setting, words):
    with pytest.raises(InputError, match=words) as caught:
        synthesize(**fields)
    assert caught.value.setting == setting


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 2**32), st.floats(0.01, 8))
def test_a_meander_spans_its_depth_and_holds_nothing_faster_than_its_rate(seed, rate):
    component = Component(fm="meander", fm_depth=2, fm_rate=rate, am="meander", am_depth=0.5, am_rate=rate)
    (truth,) = synthesize(component, seed=seed).truths
    for curve, limits in ((truth.frequency, (8, 12)), (truth.amplitude, (0.5, 1.5))):
        assert (curve.min(), curve.max()) == pytest.approx(limits)
        assert dct(curve)[int(2 * 10 * rate) + 2 :] == pytest.approx(0, abs=1e-8)


def test_a_meander_at_no_rate_is_level():
    assert (synthesize(Component(am="meander", am_depth=0.5, am_rate=0)).truths[0].amplitude == 1).all()


def test_a_fade_has_its_depth_place_and_length():
    signal = synthesize(Component(amplitude=2, fade_depth=0.75, fade_at=0.3, fade_length=0.2))
    amplitude = np.interp([0, 2, 2.25, 2.5, 3, 3.5, 3.75, 4, 9], signal.time, signal.truths[0].amplitude)
    assert amplitude == pytest.approx([2, 2, 1.25, 0.5, 0.5, 0.5, 1.25, 2, 2])


def test_overtones_keep_step_and_count_in_the_snr():
    signal = synthesize(Component(second_harmonic=2, third_harmonic=0.5), snr_db=0)
    assert signal.clean == pytest.approx([1, 2, 0.5] @ np.cos(TAU * np.outer([10, 20, 30], signal.time)))
    assert np.mean((signal.data - signal.clean) ** 2) == pytest.approx((1 + 4 + 0.25) / 2)


def test_an_overtone_never_aliases():
    signal = synthesize(Component(frequency=40, fm="chirp", fm_depth=10, third_harmonic=1))
    (truth,) = signal.truths
    overtone = signal.clean - np.cos(truth.phase)
    assert overtone[truth.frequency < 40] == pytest.approx(np.cos(3 * truth.phase[truth.frequency < 40]))
    assert not overtone[truth.frequency > 125 / 3].any()
    with pytest.raises(InputError, match="third harmonic of component 1 reaches 150 Hz") as raised:
        synthesize(Component(frequency=50, second_harmonic=1, third_harmonic=1))
    assert raised.value.setting == "components.0.third_harmonic"


def test_a_component_with_its_own_seed_stays_when_the_noise_is_redrawn():
    component = Component(fm="meander", fm_depth=1, am="meander", am_depth=0.5, burst_duty=0.5, reset_rate=1)
    first, second = (synthesize(component.replace(seed=7), seed=seed) for seed in (0, 1))
    assert (first.clean == second.clean).all()
    assert (first.clean == synthesize(component, seed=7).clean).all()
    assert (first.data != second.data).all()
