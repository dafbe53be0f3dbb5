import numpy as np
import pytest
from scipy.signal import lfilter

from phasetrack import InputError
from phasetrack.arrays import rms
from phasetrack.filters import speech
from phasetrack.filters.autoregressive import (
    Autoregression,
    NoisyAutoregression,
    denoised_yule_walker,
    modified_yule_walker,
)
from phasetrack.filters.models import means
from phasetrack.filters.particle import particle_filter
from phasetrack.signals.synthesis import add_noise

CLEAN = lfilter([1], [1, -1.6, 0.9], np.random.default_rng(5).standard_normal(20_000))
NOISY = add_noise(CLEAN, 5)


def test_modified_yule_walker_sees_through_the_noise():
    fit, noise_variance = modified_yule_walker(NOISY, 2)
    np.testing.assert_allclose(fit.coefficients, [1.6, -0.9], atol=0.02)
    assert noise_variance == pytest.approx(np.var(NOISY - CLEAN), rel=0.05)
    assert fit.process_variance == pytest.approx(1, rel=0.2)


def test_denoised_fit_of_a_clean_signal_is_ordinary_yule_walker():
    fit = denoised_yule_walker(CLEAN, 2, noise_variance=0)
    assert (*fit.coefficients, fit.process_variance) == pytest.approx((1.6, -0.9, 1), rel=0.04)


@pytest.mark.parametrize("seed", range(10))
def test_a_fit_to_pure_noise_is_stable(seed):
    fit, noise_variance = modified_yule_walker(np.random.default_rng(seed).standard_normal(256), 10)
    assert np.abs(np.roots(np.append(1, -fit.coefficients))).max() <= 1
    assert min(fit.process_variance, noise_variance) > 0


def test_kalman_is_best_and_particles_approach_it():
    fit, noise_variance = modified_yule_walker(NOISY, 2)
    model, noisy, rng = NoisyAutoregression([fit], 3000, noise_variance, 20), NOISY[:3000], np.random.default_rng(0)
    kalman = means(step.filtered for step in model.kalman(noisy))[:, 0]
    few, many = (means(particle_filter(model, noisy, count, rng))[:, 0] for count in (5, 500))
    errors = [rms(estimate - CLEAN[:3000]) for estimate in (kalman, many, few, model.linear_prediction(noisy))]
    assert errors == sorted(errors)
    assert errors[1] < 1.02 * errors[0]


def test_each_frame_predicts_with_its_own_coefficients():
    frames = [Autoregression(np.array(a), 1) for a in ([1.0, 0], [0, 10.0])]
    predicted = NoisyAutoregression(frames, 3, 1, 1).linear_prediction(np.arange(1.0, 6))
    np.testing.assert_array_equal(predicted, [0, 1, 2, 20, 30])


def test_delayed_reading_restores_the_order_of_the_samples():
    states = [np.array([t, t - 1, t - 2]) for t in range(6)]
    np.testing.assert_array_equal(speech.delayed(states), range(6))


def gain(clean, snr_db, refit=True):
    noisy = add_noise(clean, snr_db)
    enhanced = speech.delayed(step.filtered.mean for step in speech.fit_speech(noisy, refit).kalman(noisy))
    return speech.snr_gain_db(clean, noisy, enhanced)


@pytest.mark.parametrize(("snr_db", "least"), [(-5, 6), (5, 4.5), (15, 2.5)])
def test_a_vowel_gains(snr_db, least):
    assert gain(speech.vowel(), snr_db) > least


def test_a_clip_with_digital_silence_and_a_ragged_end_is_enhanced():
    clip = np.concatenate([np.zeros(600), speech.vowel(4), np.zeros(333)])
    assert gain(clip, 5) > 3
    assert np.isfinite(speech.fit_speech(clip).linear_prediction(clip)).all()


def test_a_clip_keeps_its_pitch_at_the_speech_rate():
    clip = speech.at_speech_rate(1e-6 * np.sin(2 * np.pi * 440 * np.arange(44_100) / 44_100), 44_100)
    assert len(clip) == speech.RATE
    assert np.abs(np.fft.rfft(clip)).argmax() == 440


def test_a_clip_under_two_frames_is_refused():
    with pytest.raises(InputError, match="too short"):
        speech.at_speech_rate(CLEAN[:500], 8000)
