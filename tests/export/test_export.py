import csv
import io
import json
import re
from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import loadmat

import phasetrack as pt
from phasetrack.export import writers
from phasetrack.export.report import html_report
from phasetrack.export.snippet import python_snippet
from phasetrack.export.summary import summarize
from phasetrack.export.tables import Table, mode_table
from phasetrack.export.tracks import track_table
from phasetrack.pipeline import modes
from phasetrack.pipeline.analysis import analyse
from phasetrack.pipeline.source import open_source
from phasetrack.pipeline.whole import Followed
from phasetrack.settings.model import Settings
from phasetrack.signals.recording import Channel, Recording
from phasetrack.tracking.result import SERIES

SHORT = {"duration": 3, "fs": 100}
ALPHA = [(8, 13)]
AWKWARD = "=1+1 <img src=x> '\\"


def analysed(recording=None, **fields):
    chosen = Settings(**fields)
    return analyse(chosen, open_source(chosen, recording))


def written(table, form):
    file = io.BytesIO()
    writers.WRITERS[form](table, file)
    return io.BytesIO(file.getvalue())


@pytest.fixture
def recording(tmp_path):
    """A file without a rate, with a gap and an awkward name for its second channel."""
    x = pt.synthesize(fs=100, duration=6).data
    x[200:220] = np.nan
    pd.DataFrame({"other": np.sin(np.arange(600)), AWKWARD: x}).to_csv(tmp_path / "it's.csv", index=False)
    return pt.read(tmp_path / "it's.csv", fs=100)


def analysed_upload(recording, **fields):
    return analysed(recording, upload="secret", corrections={"fs": 100}, channel="1", bands=ALPHA, **fields)


@pytest.mark.parametrize(("form", "load"), [("csv", pd.read_csv), ("npz", np.load), ("mat", loadmat)])
def test_every_sample_reads_back_exactly(form, load, recording, monkeypatch):
    monkeypatch.setattr(writers, "ROWS_AT_ONCE", 128)
    analysis = analysed_upload(recording, start=1)
    loaded = load(written(track_table(analysis), form))
    np.testing.assert_array_equal(np.ravel(loaded["time"]), np.arange(100, 600) / 100)
    np.testing.assert_array_equal(np.ravel(loaded["signal"]), recording[1].data[100:])
    for name in SERIES[1:]:
        np.testing.assert_array_equal(np.ravel(loaded[name]), getattr(analysis.tracks[0], name))


def test_files_record_the_seed_and_settings_but_not_the_upload_id(recording):
    table = track_table(analysed_upload(recording, seed=7))
    about = json.loads(np.load(written(table, "npz"))["settings"].item())
    assert about.items() >= {"seed": 7, "bands": [[8, 13]], "channel": recording.names[1], "fs": 100}.items()
    assert json.loads(loadmat(written(table, "mat"))["settings"].item()) == about
    name, seeds = list(pd.read_csv(written(table, "csv")).items())[-1]
    assert set(seeds) == {7}
    assert dict(parse_qsl(name.removeprefix("seed (")[:-1]))["channel"] == recording.names[1]
    assert all(b"secret" not in written(table, form).read() for form in writers.WRITERS)


def test_a_csv_file_is_a_plain_table_of_numbers():
    table = track_table(analysed(synthesis=SHORT, bands=[(8, 13), (20, 30)], method="hilbert"))
    assert np.loadtxt(written(table, "csv"), delimiter=",", skiprows=1).shape == (300, 17)
    assert list(table.columns)[-2:] == ["amplitude_sd_2", "presence_2"]


def test_time_counts_from_the_first_sample_unless_it_is_in_calendar_years(tmp_path):
    pd.DataFrame({"time": 500 + np.arange(300) / 100, "x": np.sin(np.arange(300))}).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert track_table(analysed(pt.read(tmp_path / "a.csv"), method="hilbert")).columns["time"][0] == 0
    assert track_table(analysed(example="sunspots", method="hilbert")).columns["time"][0] > 1600


def test_exported_modes_add_up_to_the_signal():
    table = pd.read_csv(
        written(mode_table(Followed.of(analysed(synthesis=SHORT, bands=ALPHA, method="hilbert"))), "csv")
    )
    np.testing.assert_allclose(table.filter(like="imf_").sum(axis=1) + table.residue, table.signal, atol=1e-12)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_infinity=False), min_size=1), st.text("=+-@;,\t\r\n\"' anul[]1", min_size=1))
def test_numbers_survive_and_text_never_becomes_a_formula(numbers, label):
    text = b"".join(writers.csv_rows(Table({"time": np.array(numbers)}, {"seed": 0}), [label])).decode()
    rows = list(csv.reader(io.StringIO(text, newline="")))
    np.testing.assert_array_equal([float(row[1] or "nan") for row in rows], numbers)
    assert rows[0][0].replace("'", "") == label.replace("'", "")
    assert not any(piece.lstrip(' "').startswith(tuple("=+-@")) for piece in re.split("[;\t\r\n]", rows[0][0]))


def test_file_names_hold_nothing_that_a_header_or_a_path_would_act_on():
    assert writers.file_name('../a"b\r\n', "", "Öz..", "tracks.csv") == "a-b_Öz_tracks.csv"


@settings(derandomize=True, deadline=None)
@given(st.text("aé脳", max_size=150), st.text("aé脳", max_size=150))
def test_long_names_stay_apart_and_fit_a_file_system(before, after):
    names = {writers.file_name(f"{before}{run}{after}", "Oz", "tracks.csv") for run in "12"}
    assert len(names) == 2
    assert all(len(name.encode()) < 240 and name.endswith("_Oz_tracks.csv") for name in names)


def test_a_name_that_fits_is_kept_whole():
    stem = "sub-01_ses-baseline_task-restingstate_acq-highdensity_run-02_eeg"
    assert writers.file_name(stem, "Oz", "tracks.csv") == f"{stem}_Oz_tracks.csv"


def assert_snippet_repeats(analysis):
    namespace = {}
    exec(python_snippet(Followed.of(analysis)), namespace)
    for ours, repeated in zip(analysis.tracks, namespace["tracks"], strict=True):
        for name in SERIES:
            np.testing.assert_array_equal(getattr(repeated, name), getattr(ours, name))
    _, _, *imfs, residue = mode_table(Followed.of(analysis)).columns.values()
    np.testing.assert_array_equal(namespace["modes"].imfs, imfs)
    np.testing.assert_array_equal(namespace["modes"].residue, residue)


CASES = {
    "chosen band": {"synthesis": SHORT | {"snr_db": None, "components": [{"fm": "wander", "fm_depth": 1}]}},
    "two bands": {
        "synthesis": SHORT | {"noise": "pink", "seed": 3},
        "bands": [(8, 13), (20, 30)],
        "model": "oscillator",
    },
    "causal": {"synthesis": SHORT, "bands": ALPHA, "causal": True, "particles": 50, "seed": 5},
    "one IMF": {"synthesis": SHORT, "bands": ALPHA, "method": "published", "particles": 100, "observed": "strongest"},
    "decimated": {
        "synthesis": {"fs": 400, "duration": 700},
        "bands": ALPHA,
        "method": "hilbert",
        "observed": "in_band",
    },
    "example": {"example": "sunspots", "start": 20, "stop": 250, "added_snr_db": 3, "decomposition": "masked"},
}


@pytest.mark.parametrize("fields", CASES.values(), ids=CASES)
def test_the_snippet_repeats_the_result_exactly(fields):
    assert_snippet_repeats(analysed(**fields))


@pytest.fixture
def _short_limits(monkeypatch):
    """So that a few seconds are decimated and cropped for sifting, as an hour would be."""
    monkeypatch.setattr(modes, "QUICKLY_SIFTED", 150)
    for method in modes.MOST_SIFTED:
        monkeypatch.setitem(modes.MOST_SIFTED, method, 250)


@pytest.mark.usefixtures("_short_limits")
@pytest.mark.parametrize("decomposition", modes.MOST_SIFTED)
@pytest.mark.parametrize("observed", ["all", "in_band", "strongest", "ticked"])
@pytest.mark.parametrize(("fs", "stop"), [(100, None), (250, 1.9), (250, None), (500, 1.01)])
def test_the_snippet_gives_the_exported_imfs_of_a_long_span(decomposition, observed, fs, stop):
    chosen = {"decomposition": decomposition, "observed": observed, "imfs": [1, 2], "start": 0.1, "stop": stop}
    analysis = analysed(synthesis={"fs": fs, "duration": 3}, bands=ALPHA, method="hilbert", **chosen)
    assert_snippet_repeats(analysis)
    for table in (track_table(analysis), mode_table(Followed.of(analysis))):
        step = 1 / table.about["fs"]
        assert table.columns["time"][-1] == pytest.approx(table.about.get("stop", 3), abs=1.01 * step)


@pytest.mark.usefixtures("_short_limits")
def test_modes_are_blank_where_the_signal_is_missing():
    x = np.r_[np.full(300, np.nan), pt.synthesize(**SHORT).data]
    recording = Recording("late.csv", (Channel.of("x", "", 100, x),), "")
    table = mode_table(Followed.of(analysed(recording, bands=ALPHA, method="hilbert", decomposition="eemd")))
    assert np.isnan(table.columns["residue"][:250]).all()


def test_a_summary_gives_no_figures_for_what_is_absent():
    (track,) = analysed(synthesis=SHORT, bands=ALPHA, method="hilbert").tracks
    never, once, mostly = (summarize(replace(track, presence=1.0 * (np.arange(300) < n))) for n in (0, 1, 299))
    assert np.isnan([never.frequency, never.phase_margin_degrees]).all()
    assert [each.share_present for each in (never, once, mostly)] == ["0%", "under 1%", "over 99%"]


def test_warnings_reach_the_report_and_the_record(recording):
    analysis = analysed_upload(replace(recording, warnings=("It is <cut> short.",)), method="hilbert")
    assert "Warning:</strong> It is &lt;cut&gt; short." in html_report(Followed.of(analysis))
    assert track_table(analysis).about["warnings"] == ["It is <cut> short."]


def test_the_snippet_repeats_the_result_for_an_upload(recording, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_snippet_repeats(analysed_upload(recording, start=0.5, stop=5))


def test_the_report_gives_the_result_and_keeps_names_as_text(recording):
    report = html_report(Followed.of(analysed_upload(recording)))
    assert float(re.search(r"Median frequency</th><td>([\d.]+) Hz", report)[1]) == pytest.approx(10, abs=0.1)
    assert "&lt;img src=x&gt;" in report
    assert not re.search("<img|<script|<link|secret", report)


def test_imfs_of_a_long_span_are_exported_at_full_resolution():
    analysis = analysed(synthesis={"duration": 300, "fs": 1000}, bands=ALPHA, method="hilbert")
    time, signal, *parts = mode_table(Followed.of(analysis)).columns.values()
    assert len(time) == 300_000
    np.testing.assert_array_equal(signal, analysis.excerpt.data)
    np.testing.assert_allclose(sum(parts), signal, atol=1e-9)


@pytest.mark.parametrize(
    "fields",
    [
        {"guide": [(0, 9), (2, 10), (6, 11)], "start": 1, "stop": 5},
        {"guide": [(2, 10)], "causal": True, "particles": 50},
        {"bands": [(8, 13), (20, 30)], "start": 0.5},
        {"guide": [(2, 10)], "observed": "in_band"},
    ],
)
def test_the_script_and_the_record_carry_the_hints(fields, recording, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    analysis = analysed(recording, corrections={"fs": 100}, channel="1", interference=["0"], **fields)
    assert_snippet_repeats(analysis)
    script, about = python_snippet(Followed.of(analysis)), track_table(analysis).about
    assert "interference=interference" in script
    assert ("guide=guide" in script) == ("guide" in fields)
    assert about["interference"] == ["other"]
    assert about.get("guide", []) == [list(point) for point in fields.get("guide", [])]
