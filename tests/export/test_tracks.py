"""Tables at a rate and of cycles, and of a long span: the same from the library, the command and the script."""

import io
import shlex
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import phasetrack as pt
from phasetrack.arrays import TAU, wrap
from phasetrack.cli import main
from phasetrack.export import writers
from phasetrack.export.report import html_report
from phasetrack.export.snippet import python_snippet
from phasetrack.export.spool import Spool
from phasetrack.export.tables import mode_table
from phasetrack.export.tracks import Layout, sensible_rate, whole_table
from phasetrack.pipeline.source import open_source
from phasetrack.settings.model import Settings
from phasetrack.signals.recording import Channel, Recording
from phasetrack.tracking.result import SERIES

FS, BAND = 100, (8, 13)
SIGNAL = pt.synthesize(
    pt.Component(fm_depth=1, fm_rate=0.2), pt.Component(frequency=27), fs=FS, duration=130, snr_db=15
)
LATE = SIGNAL.time > 95
X = SIGNAL.data + LATE * (0.4 * np.cos(2 * SIGNAL.truths[0].phase) + 0.5 * np.cos(TAU * 14.5 * SIGNAL.time))
STARTED = datetime(2026, 2, 28, 23, 59, 59)


def tabulated(layout, x=X, **fields):
    settings = Settings(**{"bands": [BAND], "particles": 100} | fields)
    recording = Recording("x.npy", (Channel.of("0", "", FS, x),), "", started=STARTED)
    return whole_table(settings, open_source(settings, recording), layout)


def read_back(table, form="csv"):
    writers.WRITERS[form](table, file := io.BytesIO())
    file.seek(0)
    return pd.read_csv(file) if form == "csv" else {"npz": np.load, "mat": loadmat}[form](file)


def steady(time, presence=1.0):
    ones = np.ones(len(time))
    phase, sds = wrap(TAU * 4 * (time - 0.1)), (0.1 * ones, 0.2 * ones, 0.3 * ones)
    return pt.Track(time, phase, 4 * ones, 1 + time, *sds, presence * ones, (3, 5))


@pytest.mark.parametrize("fs", [100, 1.5])
def test_cycles_run_from_peak_to_peak_however_coarse_the_track(fs):
    cycles = steady(np.arange(2 * fs + 1) / fs).cycles()
    np.testing.assert_allclose(cycles.time, 0.1 + np.arange(7) / 4)
    np.testing.assert_allclose(cycles.amplitude, 1 + cycles.time + 1 / 8, atol=1 / fs / 2)
    exact = {"period": 1 / 4, "frequency": 4, "time_sd": 0.1 / TAU / 4, "period_sd": 0.2 / 16, "amplitude_sd": 0.3}
    assert cycles[list(exact)].mean().to_dict() == pytest.approx(exact)


def test_there_are_no_cycles_where_there_is_no_oscillation():
    time = np.arange(200) / 100
    assert steady(time, time < 0.9).cycles().time.tolist() == pytest.approx([0.1, 0.35, 0.6])
    assert read_back(tabulated(Layout(cycles=True), np.random.default_rng(0).standard_normal(500))[0]).empty


def test_a_dataframe_has_rows_at_the_rate_asked_for():
    track = steady(np.arange(201) / 100)
    assert list(track.to_dataframe()) == list(SERIES)
    frame = track.to_dataframe(rate=3)
    np.testing.assert_allclose([frame.time, frame.amplitude - 1], [np.arange(7) / 3] * 2)
    np.testing.assert_allclose(wrap(frame.phase - TAU * 4 * (frame.time - 0.1)), 0, atol=1e-9)
    for rate in (0, -1, np.nan, 101):
        with pytest.raises(pt.InputError, match="sampling rate of 100"):
            track.to_dataframe(rate)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("rows", [{}, {"rate": 7}, {"cycles": True}])
def test_a_table_written_in_pieces_is_the_library_s(rows, causal, small_pieces, monkeypatch):
    monkeypatch.setattr(writers, "ROWS_AT_ONCE", 777)
    table, result = tabulated(Layout(**rows), causal=causal)
    track = pt.track(X, FS, BAND, causal=causal, particles=100)
    expected = track.cycles() if "cycles" in rows else track.to_dataframe(rows.get("rate"))
    assert result.analysis is None
    for form in writers.WRITERS:
        found = read_back(table, form)
        for name in expected:
            np.testing.assert_allclose(np.ravel(found[name]), expected[name], rtol=0, atol=1e-7 * bool(rows))


def test_columns_that_only_some_pieces_have_and_a_second_band(small_pieces):
    bands = [(24, 30), BAND]
    found = read_back(tabulated(Layout(harmonics=True, others=True), bands=bands)[0])
    first, second = pt.track_many(X, FS, bands, particles=100)
    assert list(found)[:10] == ["time", "signal", *SERIES[1:], "phase_2"]
    np.testing.assert_array_equal([found.signal, found.phase, found.phase_2], [X, first.phase, second.phase])
    np.testing.assert_allclose(found.harmonic2_2, second.harmonics[1], atol=1e-9)
    assert found.other1_frequency_2[:4000].isna().all()
    np.testing.assert_allclose(found.other1_frequency_2[LATE], second.others[0].frequency[LATE])


def test_the_script_and_the_report_cover_a_long_span(small_pieces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    table, result = tabulated(Layout(), bands=[], start=5, corrections={"fs": FS})
    exec(python_snippet(result), script := {})
    np.testing.assert_array_equal(script["tracks"][0].phase, table.columns["phase"])
    assert "0:00:05.0–0:02:10.0" in html_report(result)
    with pytest.raises(pt.InputError, match="too long to sift"):
        mode_table(result)


def test_a_unit_and_the_clock_join_every_table_but_the_plain_full_one():
    assert list(tabulated(Layout(), X[:400])[0].columns) == ["time", "signal", *SERIES[1:]]
    found = read_back(tabulated(Layout(rate=2), X[:400], start=0.5, frequency_unit="bpm")[0])
    np.testing.assert_array_equal(found.frequency_bpm, 60 * found.frequency)
    assert found.clock[:2].tolist() == ["2026-02-28T23:59:59.500000", "2026-03-01T00:00:00.000000"]
    cycles = read_back(tabulated(Layout(cycles=True), X[:400], frequency_unit="note", bands=[(24, 30), BAND])[0])
    np.testing.assert_allclose(440 * 2 ** ((cycles.note - 69) / 12), 1 / cycles.period)
    assert cycles.groupby("band").frequency.mean().round().tolist() == [27, 10]


def test_the_command_writes_each_kind_of_row_for_several_files(small_pieces, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("long.npy", X)
    np.save("short.npy", X[:400])
    command = shlex.split("track long.npy short.npy --fs 100 -b 8 13 --method hilbert -q -o out.csv")
    assert main([*command, "--rate", "2", "--unit", "period"]) == 0
    found = pd.read_csv("out.csv")
    assert found.groupby("file").period.count().tolist() == [260, 8]
    assert main([*command, "--cycles"]) == 0
    assert pd.read_csv("out.csv").groupby("file").size().tolist() == pytest.approx([1300, 39], abs=2)
    assert (main([*command, "--rate", "500"]), main([*command, "--rate", "2", "--cycles"])) == (1, 2)
    assert "[--rate]" in capsys.readouterr().err


@pytest.mark.parametrize(("length", "fs", "rate"), [(1_464_660, 44_100, 1000), (1_800_000, 500, 10), (2000, 250, 250)])
def test_a_sensible_rate_is_round(length, fs, rate):
    assert sensible_rate(length, fs) == rate


def test_a_spooled_column_slices_like_an_array():
    whole = np.array([np.nan, np.nan, 2, 3, 4, np.nan, 6, 7, np.nan])
    column = Spool().columns([(2, {"a": whole[2:5]}), (6, {"a": whole[6:8], "b": whole[6:]})])["a"]
    for start in range(10):
        for stop in range(start, 11):
            np.testing.assert_array_equal(column[start:stop], whole[start:stop])
