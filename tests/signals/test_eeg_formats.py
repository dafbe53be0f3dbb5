"""BrainVision, EEGLAB and FIF."""

from datetime import datetime

import mne
import numpy as np
import pytest
from scipy.io import savemat

from phasetrack import InputError, read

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


def brainvision(folder, data_file, old="", new="", encoding="utf-8"):
    text = HEADER.format(data_file).replace(old, new)
    (folder / "a.vhdr").write_text(text if encoding == "utf-8" else text.replace("UTF-8", "ANSI"), encoding=encoding)
    return folder / "a.vhdr"


def eeglab(folder, data, **changes):
    labels = np.rec.fromarrays([np.array(["Cz", "Oz"], object)], names="labels")
    fields = {"nbchan": 2.0, "pnts": 500.0, "trials": 1.0, "srate": 250.0, "xmin": 0.0, "chanlocs": labels, "event": []}
    savemat(folder / "a.set", {"EEG": {**fields, "data": data, **changes}}, appendmat=False)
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


def markers(folder, *lines):
    numbered = "".join(f"Mk{number}={line}\r\n" for number, line in enumerate(lines, 1))
    (folder / "a.vmrk").write_text(f"Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\n{numbered}")


def fif(path, samples, types="eeg", annotations=None, first_samp=0, date=None):
    info = mne.create_info(len(samples), 100, types)
    raw = mne.io.RawArray(samples, info, first_samp, verbose="error").set_meas_date(date)
    raw.set_annotations(annotations).save(path, verbose="error")
    return path


@pytest.mark.parametrize(("header", "suffix"), [(brainvision, ".eeg"), (eeglab, ".fdt")])
def test_names_may_be_in_any_letter_case(tmp_path, header, suffix):
    path = header(tmp_path, samples_in(tmp_path / f"a{suffix}"))
    for file in list(tmp_path.iterdir()):
        file.rename(file.with_name(file.name.upper()))
    assert_holds_the_samples(read(path.with_name(path.name.upper())))


def test_a_fif_file_may_have_any_name(tmp_path):
    path = fif(tmp_path / "a_raw.fif", 1e-6 * MICROVOLTS)
    for name in ("A.FIF", "a.bin"):
        np.testing.assert_allclose(read(path := path.rename(tmp_path / name))[1].data, MICROVOLTS[1], rtol=1e-6)


@pytest.mark.parametrize("name", ["a.vhdr", "a.txt"])
def test_a_header_alone_asks_for_its_samples(tmp_path, name):
    with pytest.raises(InputError, match=r"samples are in a\.eeg"):
        read(brainvision(tmp_path, "a.eeg").rename(tmp_path / name))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    ("line", "name", "unit", "factor"),
    [
        ("GSR,,0.5,µS", "GSR", "µS", 0.5),
        ("ECG,,2,mV", "ECG", "uV", 2000),
        ("Cz,,", "Cz (2)", "uV", 1),
        (r"T\1 skin,,1,°C", "T, skin", "°C", 1),
    ],
)
def test_a_brainvision_channel_is_in_its_stated_unit(tmp_path, line, name, unit, factor, encoding):
    channel = read(brainvision(tmp_path, samples_in(tmp_path / "a.eeg"), "Oz,,1,µV", line, encoding))[1]
    assert (channel.name, channel.unit) == (name, unit)
    np.testing.assert_allclose(channel.data, factor * MICROVOLTS[1], rtol=1e-6)


def test_a_channel_without_coordinates_is_still_in_microvolts(tmp_path):
    places = "Oz,,1,µV\n[Coordinates]\nCh1=1,0,0\nCh2=0,0,0"
    assert_holds_the_samples(read(brainvision(tmp_path, samples_in(tmp_path / "a.eeg"), "Oz,,1,µV", places)))


def test_brainvision_with_one_channel_after_another_must_be_whole(tmp_path):
    MICROVOLTS.tofile(tmp_path / "a.eeg")
    assert_holds_the_samples(read(brainvision(tmp_path, "a.eeg", "MULTIPLEXED", "VECTORIZED")))
    with pytest.raises(InputError, match="truncated"):
        read(brainvision(tmp_path, "a.eeg", "MULTIPLEXED", "VECTORIZED\nDataPoints=600"))


@pytest.mark.parametrize("setting", ["UseBigEndianOrder=YES", "DataType=FREQUENCYDOMAIN", "DataOffset=64"])
def test_a_brainvision_setting_that_would_be_misread_is_refused(tmp_path, setting):
    with pytest.raises(InputError, match=setting):
        read(brainvision(tmp_path, samples_in(tmp_path / "a.eeg"), "[Channel", f"{setting}\n[Channel"))


def test_brainvision_pauses_are_gaps_if_they_are_dated(tmp_path):
    path = brainvision(tmp_path, samples_in(tmp_path / "a.eeg"))
    markers(tmp_path, "New Segment,,1,1,0,20200504093000000000", "New Segment,,251,1,0,20200504093003000000")
    recording = read(path)
    assert (recording.gaps, recording.started, recording.warnings) == (((250, 750),), datetime(2020, 5, 4, 9, 30), ())
    np.testing.assert_allclose(recording[0].data[749:], [np.nan, *MICROVOLTS[0, 250:]], rtol=1e-6)
    markers(tmp_path, "New Segment,,1,1,0", "New Segment,,251,1,0")
    assert "one cut or pause" in read(path).warnings[0]


def test_brainvision_markers_past_the_end_show_that_it_is_cut_short(tmp_path):
    markers(tmp_path, "Stimulus,S  1,900,1,0")
    assert "cut short" in read(brainvision(tmp_path, samples_in(tmp_path / "a.eeg"))).warnings[0]


def test_eeglab_gives_the_values_of_mne_however_many_its_events(tmp_path):
    kinds = np.array(["boundary", "boundary", *["go"] * 2100], object)
    latencies = np.array([0.5, 100.5, *[200.0] * 2100], object)
    events = np.rec.fromarrays([kinds, *[latencies] * 11], names=["type", "latency", *"abcdefghij"])
    path = eeglab(tmp_path, samples_in(tmp_path / "a.fdt"), event=events)
    recording, reference = read(path), mne.io.read_raw_eeglab(path, verbose="error")
    np.testing.assert_allclose([channel.data for channel in recording], 1e6 * reference.get_data())
    assert "one cut or pause" in recording.warnings[0]


def test_eeglab_with_too_few_or_too_many_samples(tmp_path):
    recording = read(eeglab(tmp_path, samples_in(tmp_path / "a.fdt"), pnts=800.0))
    assert recording.warnings == ("The file is cut short: it holds 500 of 800 samples.",)
    with pytest.raises(InputError, match="another set"):
        read(eeglab(tmp_path, "a.fdt", pnts=400.0))


@pytest.mark.parametrize(("first_samp", "date"), [(0, None), (1234, None), (1234, 1e9)])
def test_skipped_acquisition_in_fif_is_a_gap(tmp_path, first_samp, date):
    skip = mne.Annotations([1], [2], ["BAD_ACQ_SKIP"])
    recording = read(fif(tmp_path / "a_raw.fif", 1e-6 * MICROVOLTS, "eeg", skip, first_samp, date))
    assert recording.gaps == ((100, 300),)
    expected = [*MICROVOLTS[0, 50:100], *[np.nan] * 200, *MICROVOLTS[0, 300:350]]
    np.testing.assert_allclose(recording[0].span(50, 350), expected, rtol=1e-6)


def test_fif_channels_have_the_units_of_their_kinds(tmp_path):
    recording = read(fif(tmp_path / "a_raw.fif", np.full((3, 9), 2e-6), ["gsr", "temperature", "misc"]))
    assert [channel.unit for channel in recording] == ["µS", "°C", ""]
    np.testing.assert_allclose([channel.data[0] for channel in recording], [2, 2e-6, 2e-6], rtol=1e-6)


def test_a_fif_file_cut_short_gives_its_whole_buffers_and_says_so(tmp_path):
    path = fif(tmp_path / "a_raw.fif", 1e-6 * MICROVOLTS)
    path.write_bytes(path.read_bytes()[:-1200])
    recording = read(path)
    assert "cut short" in recording.warnings[0]
    np.testing.assert_allclose(recording[0].data, MICROVOLTS[0, :300], rtol=1e-6)


def test_a_fif_file_of_averages_is_refused_as_such(tmp_path):
    mne.EvokedArray(MICROVOLTS, mne.create_info(2, 100, "eeg")).save(tmp_path / "a-ave.fif", verbose="error")
    with pytest.raises(InputError, match="no continuous recording"):
        read(tmp_path / "a-ave.fif")


@pytest.mark.parametrize(("declared", "used"), [("UTF-8", "cp1252"), ("ANSI", "utf-8")])
def test_microvolts_are_recognised_in_the_wrong_code_page(tmp_path, declared, used):
    (tmp_path / "a.vhdr").write_text(HEADER.format(samples_in(tmp_path / "a.eeg")).replace("UTF-8", declared), used)
    assert_holds_the_samples(read(tmp_path / "a.vhdr"))
