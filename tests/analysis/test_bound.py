import numpy as np
import pytest
from scipy import linalg, optimize

from phasetrack import Component
from phasetrack.analysis.accuracy import END_SHARE, scored_rms
from phasetrack.analysis.bound import bound_or_reason, error_bound
from phasetrack.arrays import TAU
from phasetrack.signals.synthesis import Synthesis, wander_memory

BAND = (8, 13)


def test_a_steady_tone_has_the_textbook_bound():
    """For a real sinusoid, var(radians per sample) = 12 / (SNR N (N^2 - 1)), and var(central phase) = 1 / (SNR N)."""
    count, snr = 2500, 10
    bound = error_bound(Synthesis(snr_db=10), BAND)
    assert bound.frequency == pytest.approx(np.sqrt(12 / (snr * count * (count**2 - 1))) * 250 / TAU, rel=1e-6)
    assert bound.phase == pytest.approx(np.sqrt((1 + (1 - 2 * END_SHARE) ** 2) / (snr * count)), rel=1e-3)


def sine_phase(t, start, carrier, index, rate, timing):
    return start + TAU * carrier * t + index * np.sin(TAU * rate * t + timing)


def chirp_phase(t, start, lowest, sweep):
    return start + TAU * (lowest * t + sweep * t**2 / 2)


@pytest.mark.parametrize("noise", ["white", "pink"])
@pytest.mark.parametrize(
    ("fm", "curve", "guess"), [("sine", sine_phase, (0, 10, 1 / 0.7, 0.7, 0)), ("chirp", chirp_phase, (0, 9, 0.5))]
)
def test_a_maximum_likelihood_fit_attains_the_bound(fm, curve, guess, noise):
    recipe = Synthesis(components=[Component(fm=fm, fm_depth=1, am_depth=0.5)], duration=4, snr_db=15, noise=noise)

    def squared_error(seed):
        signal = recipe.replace(seed=seed).render()
        (truth,) = signal.truths
        fit = optimize.leastsq(lambda p: truth.amplitude * np.cos(curve(signal.time, *p)) - signal.data, guess)[0]
        return scored_rms(curve(signal.time, *fit) - np.unwrap(truth.phase), truth) ** 2

    attained = np.sqrt(np.mean([squared_error(seed) for seed in range(150)]))
    assert attained == pytest.approx(error_bound(recipe, BAND).phase, rel=0.1)


@pytest.mark.parametrize("second", [0, 1.5])
def test_a_fit_of_a_fading_meander_attains_the_bound(second):
    component = Component(fm="meander", fm_depth=1, fade_depth=0.7, second_harmonic=second, seed=1)
    recipe = Synthesis(components=[component], duration=4, snr_db=15)
    signal = recipe.render()
    (truth,), t = signal.truths, signal.time
    basis = np.column_stack([t**0, t, *(np.sin(np.pi * k * (t + 0.002) / 4) for k in range(1, 7))])
    exact = np.linalg.lstsq(basis, np.unwrap(truth.phase))[0]
    assert basis @ exact == pytest.approx(np.unwrap(truth.phase), abs=1e-6)

    def squared_error(seed):
        data = recipe.replace(seed=seed).render().data
        fit = optimize.leastsq(
            lambda p: truth.amplitude * (np.cos(basis @ p) + second * np.cos(2 * basis @ p)) - data, exact
        )[0]
        return scored_rms(basis @ (fit - exact), truth) ** 2

    attained = np.sqrt(np.mean([squared_error(seed) for seed in range(100)]))
    assert attained == pytest.approx(error_bound(recipe, BAND).phase, rel=0.1)


def test_the_wander_bound_is_the_exact_posterior_spread_in_mid_record():
    component, fs, count = Component(fm="wander", fm_depth=1), 50, 500
    pole, gain = wander_memory(component, fs)
    lags = np.arange(count)
    frequency = linalg.toeplitz(gain * (lags + 1) * pole**lags, np.zeros(count))
    phase = TAU / fs * (np.cumsum(frequency, axis=0) - frequency / 2)
    posterior = np.linalg.inv(np.eye(count) + phase.T @ phase)  # an SNR of 0 dB is one unit of information a sample
    exact = [np.sqrt(row @ posterior @ row) for row in (phase[count // 2], frequency[count // 2])]
    bound = error_bound(Synthesis(components=[component], fs=fs, snr_db=0), BAND)
    assert [bound.phase, bound.frequency] == pytest.approx(exact, rel=0.005)


def test_some_signals_have_no_bound():
    assert error_bound(Synthesis(components=[Component(reset_rate=1)]), BAND) is None
    assert error_bound(Synthesis(snr_db=None), BAND) is None
    assert error_bound(Synthesis(), (20, 30)) is None
    assert "too many turns" in bound_or_reason(
        Synthesis(components=[Component(fm="meander", fm_depth=1, fm_rate=6)]), BAND
    )
