"""What holds for every format: clear refusals, corrections, and parsing a table only once."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import detrend

from phasetrack import InputError, read
from phasetrack.arrays import bridged
from phasetrack.dashboard.table_cache import read_cached
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.examples import EXAMPLES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", b"", "empty"),
        ("paper.csv", b"%PDF-1.7\n1 0 obj\n2 0 obj\n", "PDF"),
        ("memo.m4a", b"\0\0\0\x18ftypM4A ", "convert it"),
        ("table.csv.gz", gzip.compress(b"1,2\n"), "unpack it"),
        ("data.json", b'{"x": [1, 2, 3]}', "JSON"),
        ("noise.bin", np.random.default_rng(0).bytes(5000), "not in a format"),
        ("run.eeg", bytes(100), "together with its .vhdr"),
        ("cut.xlsx", b"PK\x03\x04" + bytes(100), "damaged"),
        ("cut.npy", b"\x93NUMPY\x01\x00\x10\x00{'de", "damaged"),
        ("cut.h5", b"\x89HDF\r\n\x1a\n" + bytes(100), "damaged"),
        ("cut.mat", b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM\x0f\0\0\0\x40\0\0\0abc", "damaged"),
        ("cut.bdf", b"\xffBIOSEMI" + bytes(100), "damaged"),
        ("cut.fif", bytes(100), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"^{name}: .*{cause}") as caught:
        read(tmp_path / name)
    assert caught.value.setting == "file"
    assert str(tmp_path) not in str(caught.value)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.wav", tmp_path):
        with pytest.raises(InputError, match="cannot be opened"):
            read(path)


@pytest.mark.parametrize("correction", [{"fs": 0}, {"fs": np.nan}, {"orientation": "up"}, {"time_unit": "weeks"}])
def test_a_bad_correction_names_its_setting(correction):
    with pytest.raises(InputError) as caught:
        Corrections(**correction)
    assert caught.value.setting in correction


def test_the_contents_tell_the_format_and_a_given_rate_wins(tmp_path):
    soundfile.write(tmp_path / "sound.csv", np.sin(np.arange(100)), 8000, format="WAV")
    recording = read(str(tmp_path / "sound.csv"), fs=400)
    assert (recording[0].fs, recording[0].duration) == (400, 0.25)
    assert "in place of the file's 8000 Hz" in recording.rate_source


def test_a_large_table_is_parsed_once(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("fs = 50\na (V),b\n" + "1.5,2\n2.5,x\n" + "1.5,2\n2.5,3\n" * 40_000)
    first = read_cached(path, Corrections(), tmp_path)
    path.write_text("1\n2\n3\n")
    again = read_cached(path, Corrections(time_column="none"), tmp_path)
    assert [(c.name, c.unit, c.fs) for c in again] == [("a", "V", 50), ("b", "", 50)]
    assert (again.notes, again.choices) == (first.notes, first.choices)
    np.testing.assert_array_equal(again["b"].data, [2, np.nan, *[2, 3] * 40_000])
    assert read_cached(path, Corrections(decimal="comma"), tmp_path)[0].size == 3


def test_a_format_loads_only_its_own_library(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(20.0))
    script = "import sys, phasetrack; phasetrack.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "x.npy"], text=True).split()
    assert not {"pandas", "scipy", "h5py", "soundfile", "edfio", "mne"} & set(loaded)


@pytest.mark.parametrize(("key", "frequency"), [("pulse", 0.98), ("sunspots", 1 / 11), ("co2", 1.0)])
def test_each_example_has_its_known_rhythm_in_its_band(key, frequency):
    channel, (low, high) = EXAMPLES[key].read().default, EXAMPLES[key].band
    changes = detrend(bridged(channel.data))
    frequencies = np.fft.rfftfreq(len(changes), 1 / channel.fs)
    power = np.abs(np.fft.rfft(changes)) * ((low < frequencies) & (frequencies < high))
    assert frequencies[power.argmax()] == pytest.approx(frequency, rel=0.1)


def test_a_separator_goes_by_name_or_character_and_rows_can_be_skipped(read_text):
    text = "7;7\n8;8\n" + "1.5;2\n2.5;1\n" * 10
    for separator in ("semicolon", ";"):
        recording = read_text(text, separator=separator, skip_rows=2)
        assert recording[0].data.tolist() == [1.5, 2.5] * 10
        assert (recording.choices.separator, recording.choices.skip_rows) == ("semicolon", 2)
