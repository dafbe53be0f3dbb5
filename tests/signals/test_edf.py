from datetime import date, datetime, time

import edfio
import mne
import numpy as np
import pytest

from phasetrack import InputError, read

FAST, SLOW = 80 * np.sin(np.arange(1000) / 3), np.cos(np.arange(250) / 7)


def written(path, annotations=None):
    kind, signal = (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    signals = [
        signal(np.arange(1000.0) // 300, 100, label="Status"),
        signal(FAST, 100, label="EEG", physical_dimension="uV"),
        signal(SLOW, 25, label="EEG", physical_range=(-3, 7)),
    ]
    recording = edfio.Recording(startdate=date(2020, 5, 4))
    kind(signals, recording=recording, starttime=time(9, 30), annotations=annotations).write(path)
    return path


def with_onsets(path, changes):
    """The file made discontinuous, with some records' onsets changed."""
    content = written(path, [edfio.EdfAnnotation(0.5, None, "x" * 30)]).read_bytes().replace(b"DF+C", b"DF+D")
    for old, new in changes.items():
        onset = f"+{new}\x14\x14".encode()
        content = content.replace(f"+{old}\x14\x14".encode().ljust(len(onset), b"\0"), onset)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(("name", "reference"), [("a.edf", edfio.read_edf), ("a.bdf", edfio.read_bdf)])
def test_each_channel_has_its_own_rate_a_unique_name_and_the_values_of_edfio(tmp_path, name, reference):
    path = written(tmp_path / name, [edfio.EdfAnnotation(1, None, "blink")])
    recording = read(path)
    assert [(c.name, c.unit, c.fs) for c in recording] == [("Status", "", 100), ("EEG", "uV", 100), ("EEG (2)", "", 25)]
    assert (recording.default.name, recording.started) == ("EEG", datetime(2020, 5, 4, 9, 30))
    for channel, signal in zip(recording, reference(path.read_bytes()).signals, strict=True):
        np.testing.assert_allclose(channel.data, signal.data, atol=1e-12)
        np.testing.assert_array_equal(channel.span(37, 212), channel.data[37:212])


def test_a_corrected_rate_keeps_the_ratio_between_channels(tmp_path):
    assert [channel.fs for channel in read(written(tmp_path / "a.edf"), fs=200)] == [200, 200, 50]


@pytest.mark.parametrize("name", ["a.edf", "a.bdf"])
def test_a_discontinuous_file_keeps_its_gaps(tmp_path, name):
    recording = read(with_onsets(tmp_path / name, {8: 20, 9: 21}))
    assert recording.gaps == ((800, 2000),)
    np.testing.assert_allclose(recording[1].data, [*FAST[:800], *[np.nan] * 1200, *FAST[800:]], atol=0.01)
    np.testing.assert_allclose(recording[2].data, [*SLOW[:200], *[np.nan] * 300, *SLOW[200:]], atol=0.01)


@pytest.mark.parametrize(("onset", "cause"), [(3, "overlap"), (10**9, "pauses are far longer")])
def test_impossible_onsets_are_refused(tmp_path, onset, cause):
    with pytest.raises(InputError, match=cause):
        read(with_onsets(tmp_path / "a.edf", {9: onset}))


def test_a_file_cut_short_gives_its_whole_records_and_says_so(tmp_path):
    path = written(tmp_path / "a.edf")
    path.write_bytes(path.read_bytes()[:-500])
    recording = read(path)
    assert (recording.default.size, *recording.warnings) == (800, "The file is cut short: it holds 8 of 10 records.")


def test_a_file_of_annotations_is_refused(tmp_path):
    edfio.Edf([], annotations=[edfio.EdfAnnotation(0, 30, "Sleep stage W")]).write(tmp_path / "a.edf")
    with pytest.raises(InputError, match="only annotations"):
        read(tmp_path / "a.edf")


def patched(path, place, field):
    edfio.Edf([edfio.EdfSignal(FAST, 100, physical_dimension="uV", physical_range=(-200, 200.5))]).write(path)
    content = path.read_bytes()
    path.write_bytes(content[:place] + field + content[place + len(field) :])
    return path


@pytest.mark.parametrize(
    ("place", "field", "warnings"),
    [
        (236, b"1       ", ("The header counts 1 of the file's 10 records; all of them are read.",)),
        (236, b"-1      ", ()),
        (368, b"200,5   ", ()),
        (168, b" " * 16, ()),
        (168, b"00.00.00", ()),
    ],
)
def test_a_careless_header_gives_the_samples_that_mne_gives(tmp_path, place, field, warnings):
    path = patched(tmp_path / "a.edf", place, field)
    reference = 1e6 * mne.io.read_raw_edf(path, verbose="error").get_data()[0]
    recording = read(path.rename(tmp_path / "a"))
    assert (recording[0].duration, recording.warnings, recording.started) == (10, warnings, None)
    np.testing.assert_allclose(recording[0].data, reference, atol=1e-9)


def test_a_decimal_comma_in_the_duration_of_a_record(tmp_path):
    assert read(patched(tmp_path / "a.edf", 244, b"0,5"))[0].fs == 200


@pytest.mark.parametrize(("digits", "year"), [(b"84", 2084), (b"86", 1986), (b"03", 2003)])
def test_years_turn_over_in_1985(tmp_path, digits, year):
    assert read(patched(tmp_path / "a.edf", 174, digits)).started.year == year


@pytest.mark.parametrize("kept", [20, 100, 255, 300])
def test_a_file_cut_within_its_header_is_no_table(tmp_path, kept):
    (tmp_path / "a").write_bytes(written(tmp_path / "a.edf").read_bytes()[:kept])
    with pytest.raises(InputError, match="truncated within its header"):
        read(tmp_path / "a")


def test_a_table_that_starts_like_an_edf_is_a_table(read_text):
    assert read_text("".join(f"{n / 10:<8g}{n * n % 7}\n" for n in range(50)))[0].fs == 10
