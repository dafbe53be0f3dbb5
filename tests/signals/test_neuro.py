"""BrainVision, EEGLAB and FIF."""

import mne
import numpy as np
import pytest
from scipy.io import savemat

from phasetrack import InputError, read
from phasetrack.signals.formats import neuro

MICROVOLTS = np.random.default_rng(0).normal(0, 20, (2, 500)).astype("f4")
HEADER = """Brain Vision Data Exchange Header File Version 1.0
[Common Infos]
Codepage=UTF-8
DataFile={}
MarkerFile=absent.vmrk
DataFormat=BINARY
DataOrientation=MULTIPLEXED
NumberOfChannels=2
SamplingInterval=4000
[Binary Infos]
BinaryFormat=IEEE_FLOAT_32
[Channel Infos]
Ch1=Cz,,1,µV
Ch2=Oz,,1,µV
"""


def brainvision(folder, data_file):
    (folder / "a.vhdr").write_text(HEADER.format(data_file), encoding="utf-8")
    return folder / "a.vhdr"


def eeglab(folder, data):
    labels = np.rec.fromarrays([np.array(["Cz", "Oz"], object)], names="labels")
    fields = {"nbchan": 2.0, "pnts": 500.0, "trials": 1.0, "srate": 250.0, "xmin": 0.0, "chanlocs": labels, "event": []}
    savemat(folder / "a.set", {"EEG": {**fields, "data": data}}, appendmat=False)
    return folder / "a.set"


def samples_in(path):
    MICROVOLTS.T.tofile(path)
    return path.name


def assert_holds_the_samples(recording):
    assert [(c.name, c.unit, c.fs) for c in recording[-2:]] == [("Cz", "uV", 250), ("Oz", "uV", 250)]
    np.testing.assert_allclose(recording["Oz"].span(100, 300), MICROVOLTS[1, 100:300], rtol=1e-5)


@pytest.mark.parametrize("named", ["a.eeg", "before renaming.eeg", r"C:\Vision\Raw\A.EEG"])
def test_brainvision(tmp_path, named):
    samples_in(tmp_path / "a.eeg")
    assert_holds_the_samples(read(brainvision(tmp_path, named)))


def test_eeglab_with_its_samples_inside_or_beside_it(tmp_path):
    assert_holds_the_samples(read(eeglab(tmp_path, MICROVOLTS)))
    assert_holds_the_samples(read(eeglab(tmp_path, samples_in(tmp_path / "a.fdt"))))


def test_fif_whose_first_channel_is_a_trigger(tmp_path):
    info = mne.create_info(["codes", "Cz", "Oz"], 250, ["stim", "eeg", "eeg"])
    samples = np.vstack([np.arange(500) ** 2 % 97, 1e-6 * MICROVOLTS])
    mne.io.RawArray(samples, info, verbose="error").save(tmp_path / "a_raw.fif", verbose="error")
    recording = read(tmp_path / "a_raw.fif")
    assert_holds_the_samples(recording)
    assert recording.default.name == "Cz"


def test_a_split_fif_needs_all_its_parts(tmp_path):
    raw = mne.io.RawArray(np.ones((1, 400_000)), mne.create_info(1, 1000, "eeg"), verbose="error")
    first, second = raw.save(tmp_path / "a_raw.fif", split_size="2MB", verbose="error")
    assert read(first)[0].size == 400_000
    second.unlink()
    with pytest.raises(InputError, match=f"samples are in {second.name}"):
        read(first)


@pytest.mark.parametrize(("header", "suffix"), [(brainvision, ".eeg"), (eeglab, ".fdt")])
@pytest.mark.parametrize("folder", ["..", "{}", "."])
def test_a_header_cannot_reach_outside_its_folder(tmp_path, header, suffix, folder):
    name = samples_in(tmp_path / f"private{suffix}")
    (tmp_path / "upload").mkdir()
    with pytest.raises(InputError, match=r"open the two together|another folder") as caught:
        read(header(tmp_path / "upload", f"{folder.format(tmp_path)}/{name}"))
    assert str(tmp_path) not in str(caught.value)


def test_without_mne_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(neuro, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"phasetrack\[mne\]"):
        read(brainvision(tmp_path, "a.eeg"))
