"""The locking filter against an exact Kalman filter, which it becomes when the frequencies are known."""

import numpy as np
import pytest

import phasetrack as pt
from phasetrack.arrays import wrap
from phasetrack.tracking.offline.paths import empty_record, workspace
from phasetrack.tracking.offline.rbpf import IMAGINARY, REAL, FilterSettings, run_filter


@pytest.mark.parametrize("frequencies", [[0.4], [0.4, 0.7, -1.1]])
def test_with_known_frequencies_it_is_the_vector_kalman_filter(frequencies):
    rng, count, steps, noise, drift = np.random.default_rng(0), len(frequencies), 12, 0.3, 0.05
    y = (rng.standard_normal((steps, 2)) @ [1, 1j]).astype(np.complex64)
    seen = (np.arange(steps) != 5).astype(float)
    record, bands = empty_record(count, 1, steps), np.column_stack([frequencies, frequencies])
    # With this seed the one particle is dealt no restart.
    run_filter(y, seen, bands, FilterSettings(noise, drift, 0.0, 0.5), 1, workspace(count, 1), record)

    turn, mean, covariance = np.diag(np.exp(1j * np.array(frequencies))), np.zeros(count, complex), np.eye(count)
    for step in range(steps):
        mean, covariance = turn @ mean, turn @ covariance @ turn.conj().T + drift * np.eye(count)
        gain = seen[step] * covariance.sum(axis=1) / (covariance.sum().real + noise)
        mean, covariance = mean + gain * (y[step] - mean.sum()), covariance - np.outer(gain, covariance.sum(axis=0))
        np.testing.assert_allclose(record.means[step, :, REAL] + 1j * record.means[step, :, IMAGINARY], mean, atol=1e-5)


def test_more_particles_filter_better_and_the_cloud_surrounds_the_truth():
    signal = pt.synthesize(pt.Component(fm_depth=1.5, fm_rate=0.4), snr_db=0, duration=20)
    truth = signal.truths[0]

    def frequency_error(forward):
        return np.std(forward.frequency - np.interp(forward.time, signal.time, truth.frequency))

    few, many = (pt.track(signal.data, signal.fs, (7, 13), particles=count).forward for count in (10, 3000))
    assert frequency_error(many) < 0.85 * frequency_error(few)
    true_phase = np.interp(many.cloud.time, signal.time, np.unwrap(truth.phase))
    assert np.median((many.cloud.weight * np.abs(wrap(many.cloud.phase - true_phase[:, None]))).sum(axis=1)) < 0.3
