from datetime import datetime

import numpy as np
import pytest
import wfdb

from phasetrack import InputError, read

COUNTS = np.random.default_rng(0).integers(-100, 100, (600, 2))


def record(folder, name="a", fmt="16", counts=COUNTS, names=("II", "ABP"), **fields):
    count = len(names)
    calibration = {"fmt": [fmt] * count, "adc_gain": [4.0] * count, "baseline": [10] * count}
    units = ["mV" if each == "II" else "mmHg" for each in names]
    wfdb.wrsamp(name, 125, units, list(names), d_signal=counts, write_dir=str(folder), **calibration, **fields)
    return folder / f"{name}.hea"


@pytest.mark.parametrize("fmt", ["16", "24", "80", "212", "516"])
def test_samples_are_calibrated_in_every_span(tmp_path, fmt):
    recording = read(record(tmp_path, fmt=fmt, base_datetime=datetime(2020, 5, 4, 9, 30)))
    assert [(c.name, c.unit, c.fs) for c in recording] == [("II", "mV", 125), ("ABP", "mmHg", 125)]
    assert (recording.started, recording.notes) == (datetime(2020, 5, 4, 9, 30), ())
    np.testing.assert_array_equal(recording[1].data, (COUNTS[:, 1] - 10) / 4)
    np.testing.assert_array_equal(recording[1].span(33, 78), (COUNTS[33:78, 1] - 10) / 4)


def test_mixed_rates_an_invalid_sample_and_a_header_without_a_length(tmp_path):
    frames = np.column_stack([COUNTS, COUNTS[:, 0]]).astype("<i2")
    frames[5, 2] = -32768
    frames.tofile(tmp_path / "a.dat")
    (tmp_path / "a.hea").write_text("# x\na 2 50\na.dat 16x2 1/uV 16 0 0 0 0 fast\na.dat 16 1/mV 16 0 0 0 0 slow\n")
    fast, slow = read(tmp_path / "a.hea")
    assert (fast.fs, fast.size, slow.fs, slow.size) == (100, 1200, 50, 600)
    np.testing.assert_array_equal(fast.span(7, 20), COUNTS.ravel()[7:20])
    np.testing.assert_array_equal(slow.span(4, 7), [COUNTS[4, 0], np.nan, COUNTS[6, 0]])


def test_a_rate_that_the_header_leaves_out_is_not_assumed_in_silence(tmp_path):
    COUNTS.astype("<i2").tofile(tmp_path / "a.dat")
    (tmp_path / "a.hea").write_text("a 2\na.dat 16\na.dat 16\n")
    recording = read(tmp_path / "a.hea")
    assert (recording[0].fs, recording[0].unit) == (250, "uncalibrated")
    assert "gives no rate" in recording.warnings[0]


def test_segments_keep_their_gaps_and_their_changing_signals(tmp_path):
    record(tmp_path, "a_1")
    record(tmp_path, "a_2", counts=COUNTS[:, :1], names=["ABP"])
    (tmp_path / "a_0.hea").write_text("a_0 2 125 0\n~ 0 4/mV 16 0 0 0 0 II\n~ 0 4/mmHg 16 0 0 0 0 ABP\n")
    (tmp_path / "a.hea").write_text("a/4 2 125 1300\na_0 0\na_1 600\n~ 100\na_2 600\n")
    recording, physical = read(tmp_path / "a.hea"), (COUNTS - 10) / 4
    assert recording.gaps == ((600, 700),)
    np.testing.assert_array_equal(recording["II"].data, [*physical[:, 0], *[np.nan] * 700])
    np.testing.assert_array_equal(recording["ABP"].data, [*physical[:, 1], *[np.nan] * 100, *physical[:, 0]])
    assert np.isnan(recording["II"].span(610, 620)).all()


@pytest.mark.parametrize(("fmt", "frames"), [("16", 250), ("212", 333)])
def test_a_record_cut_short_gives_its_whole_frames_and_says_so(tmp_path, fmt, frames):
    header, data = record(tmp_path, fmt=fmt), tmp_path / "a.dat"
    data.write_bytes(data.read_bytes()[:1001])
    recording = read(header)
    assert recording.warnings == (f"The file is cut short: it holds {frames} of 600 frames.",)
    np.testing.assert_array_equal(recording[1].data, (COUNTS[:frames, 1] - 10) / 4)


@pytest.mark.parametrize("stem", ["A", "copy [1]"])
def test_the_files_may_be_renamed_together(tmp_path, stem):
    header = record(tmp_path).rename(tmp_path / f"{stem}.HEA")
    (tmp_path / "a.dat").rename(tmp_path / f"{stem}.DAT")
    np.testing.assert_array_equal(read(header)[0].data, (COUNTS[:, 0] - 10) / 4)


def test_either_file_alone_asks_for_the_other(tmp_path):
    header, data = record(tmp_path), tmp_path / "a.dat"
    with pytest.raises(InputError, match=r"together with its \.hea"):
        read(data.rename(tmp_path / "b.dat"))
    with pytest.raises(InputError, match=r"samples are in a\.dat"):
        read(header)
    with pytest.raises(InputError, match=r"samples are in a\.dat"):
        read(header.rename(tmp_path / "a.txt"))


@pytest.mark.parametrize("folder", ["..", "{}", "file://{}"])
@pytest.mark.parametrize("text", ["b 2 125 600\nWHERE/a.dat 16\nWHERE/a.dat 16\n", "b/1 2 125 600\nWHERE/a 600\n"])
def test_a_header_cannot_reach_outside_its_folder(tmp_path, text, folder):
    record(tmp_path)
    (tmp_path / "upload").mkdir()
    (tmp_path / "upload" / "b.hea").write_text(text.replace("WHERE", folder.format(tmp_path)))
    with pytest.raises(InputError) as caught:
        read(tmp_path / "upload" / "b.hea")
    assert str(tmp_path) not in str(caught.value)
