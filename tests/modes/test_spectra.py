import numpy as np
import pytest

from phasetrack import InputError
from phasetrack.modes.spectra import energy_shares, hilbert_spectrum, mode_frequencies, modes_in_band, strongest_in_band

FS = 200
TIME = np.arange(2000) / FS
IMFS = np.array([[1], [2], [1]]) * np.cos(2 * np.pi * np.array([[40.5], [12.5], [9.5]]) * TIME)


def test_modes_are_described_whatever_their_unit_and_gaps():
    imfs = np.where(abs(TIME - 5) < 1, np.nan, 1e-200 * IMFS)
    assert mode_frequencies(imfs, FS) == pytest.approx([40.5, 12.5, 9.5], abs=0.02)
    assert energy_shares(imfs) == pytest.approx(np.array([1, 4, 1]) / 6, abs=1e-3)


def test_modes_are_chosen_by_their_power_in_the_band():
    assert strongest_in_band(IMFS, FS, (8, 13)) == 1
    assert strongest_in_band(IMFS, FS, (9.501, 9.502)) == 2
    assert modes_in_band(IMFS, FS, (8, 13)) == (1, 2)


def test_a_signal_without_modes_has_none_to_choose():
    assert modes_in_band(IMFS[:0], FS, (8, 13)) == ()
    assert mode_frequencies(IMFS[:0], FS).size == energy_shares(IMFS[:0]).size == 0
    with pytest.raises(InputError, match="too few peaks"):
        strongest_in_band(IMFS[:0], FS, (8, 13))


def test_the_hilbert_spectrum_holds_each_mode_s_power_at_its_frequency():
    expected = np.zeros((20, 1))
    expected[[9, 12], 0] = 0.5, 2
    assert np.allclose(hilbert_spectrum(IMFS, FS, 20, (20, 50))[:, 5:-5], expected, atol=0.01)
