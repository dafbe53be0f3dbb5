"""What the Channels page computes, without a browser."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import signal

import phasetrack as pt
from phasetrack.dashboard.channels import rendering, words
from phasetrack.dashboard.channels.example import coupled_channels
from phasetrack.dashboard.channels.inputs import in_control_keys
from phasetrack.dashboard.channels.pairs import write_pairs
from phasetrack.dashboard.channels.rendering import MATRICES, VIEW, render, scope_of
from phasetrack.dashboard.jobs import AbandonedError, Progress
from phasetrack.signals.recording import Channel, Recording

QUICK = {"method": "hilbert", "low1": 8.0, "high1": 13.0}


def pairs(**values):
    file = io.BytesIO()
    write_pairs(VIEW.defaults | values, file)
    return pd.read_csv(io.BytesIO(file.getvalue())).set_index(["first", "second"]).sort_index(kind="stable")


def tone(name, fs=100.0, duration=10):
    return Channel.of(name, "", fs, pt.synthesize(fs=fs, duration=duration, seed=len(name)).data)


@pytest.fixture
def opened(monkeypatch):
    """Values for a page on which these channels have been uploaded."""

    def opened(*channels, **values):
        recording = Recording("test.edf", channels, "")
        monkeypatch.setattr(rendering, "open_chosen", lambda _: recording)
        return VIEW.defaults | QUICK | {"file": {"upload": "any"}} | values

    return opened


def test_the_example_shows_its_built_in_coupling():
    table = pairs()
    coupled, mixed = table.loc["Driver", "Follower"], table.loc["Mix 1", "Mix 2"]
    assert coupled.plv == pytest.approx(0.8, abs=0.06)
    assert np.degrees(coupled.lag) == pytest.approx(60, abs=8)
    assert coupled.imaginary_plv > coupled.imaginary_chance
    assert mixed.plv > mixed.chance
    assert mixed.imaginary_plv < mixed.imaginary_chance
    assert table.xs("Loner", level="second").plv.max() < 0.3


@pytest.mark.parametrize("coupling", [0.3, 0.8, 1.0])
def test_the_coupling_is_the_true_plv(coupling):
    assert coupled_channels(coupling, 6.0).true_plv("Driver", "Follower", range(2560)) == pytest.approx(
        coupling, abs=0.01
    )


def test_comparing_halves_shows_the_channel_that_joins():
    joiner = pairs(compare="span", **QUICK).loc["Driver", "Joiner"]
    assert joiner[["start", "stop"]].to_numpy().tolist() == [[0, 10], [10, 20]]
    assert list(joiner.plv > 0.7) == [False, True]


@pytest.mark.parametrize("compare", ["none", "span"])
def test_figures_are_valid_and_names_stay_text(opened, compare):
    outputs = render(opened(tone("<b>a</b>"), tone("b,c"), compare=compare), Progress())
    for name in (*MATRICES, "time", "histogram", "powers", "weights"):
        go.Figure(outputs[name])
    assert outputs["left"]["data"][0]["x"] == ["&lt;b&gt;a&lt;/b&gt;", "b,c"]


def test_the_best_of_many_unrelated_pairs_is_not_called_coupled(opened):
    rhythms = (pt.synthesize(pt.Component(fm="wander", fm_depth=2), fs=64, duration=30, seed=n) for n in range(12))
    channels = [Channel.of(str(number), "", 64.0, rhythm.data) for number, rhythm in enumerate(rhythms)]
    assert "a little beyond chance" in render(opened(*channels), Progress())["conclusion"]


def test_dead_channels_and_other_rates_are_left_out(opened):
    dying = Channel.of("dying", "", 100.0, np.append(tone("d").data[:200], np.full(800, np.nan)))
    scope = scope_of(opened(tone("a"), tone("slow", 50.0), dying, tone("bb"), start=3.0), Progress())
    assert (scope.spans[0].names, scope.left_out) == (("a", "bb"), ["dying"])


def test_the_band_is_chosen_when_none_is_given(opened):
    low, high = scope_of(opened(tone("a"), tone("bb"), low1=None, high1=None), Progress()).band
    assert low < 10 < high


def test_work_is_bounded(opened):
    many = [Channel.of(str(number), "", 100.0, np.sin(np.arange(100_000))) for number in range(70)]
    (span,) = scope_of(opened(*many), Progress()).spans
    assert len(span.names) == 64
    assert span.duration < 100
    spans = scope_of(opened(*many, stop=1000.0), Progress()).spans
    assert "ends at 625 s, not 1000: the page takes no more" in str(words.warnings(spans, 1000.0))


def test_work_stops_when_nobody_waits_for_it():
    scope = scope_of(VIEW.defaults | QUICK, Progress())
    with pytest.raises(AbandonedError):
        rendering.studies_of(scope, VIEW.defaults | QUICK, Progress(wanted_until=0))


@pytest.mark.parametrize(
    ("values", "setting"),
    [
        ({"channels": ["a"]}, "channels"),
        ({"channels": ["a", "slow"]}, "channels"),
        ({"high1": None}, "band"),
        ({"high1": 60.0}, "band"),
        ({"start": 11.0}, "start"),
        ({"stop": 0.01}, "stop"),
        ({"start": 3.0, "stop": 2.0}, "stop"),
        ({"file": None, "example": "sunspots"}, "channels"),
        ({"window": 50.0}, "window"),
        ({"compare": "span", "other_start": 11.0}, "other_start"),
        ({"compare": "recording"}, "other"),
    ],
)
def test_a_bad_value_names_its_control(opened, values, setting):
    with pytest.raises(pt.InputError) as caught:
        render(opened(tone("a"), tone("bb"), tone("slow", 50.0), **values), Progress())
    assert caught.value.setting == setting


def test_a_pair_without_a_rhythm_is_blank_rather_than_unlocked(opened):
    noise = Channel.of("noise", "", 100.0, np.random.default_rng(0).normal(size=1000))
    outputs = render(opened(tone("a"), noise, method="rbpf"), Progress())
    assert "Blank pairs" in outputs["notes"]
    assert "0.00" not in str(outputs["verdict"])
    assert "none measured" in str(outputs["verdict"])


def test_only_measured_pairs_are_counted_and_exported(opened):
    noise = Channel.of("noise", "", 100.0, np.random.default_rng(0).normal(size=1000))
    values = opened(tone("a"), tone("bb"), noise, method="rbpf")
    assert "of 1 measured" in str(render(values, Progress())["verdict"])
    write_pairs(values, file := io.BytesIO())
    table = pd.read_csv(io.BytesIO(file.getvalue()), keep_default_na=False)
    assert (table.loc[:, "plv":"imaginary_chance"] == "").sum(axis=1).tolist() == [0, 5, 5]


def background(seed, channels=4, rhythm=0.0):
    """Like EEG: white noise, much of it shared between channels, with or without a rhythm that all pick up."""
    rng = np.random.default_rng(seed)
    (truth,) = pt.synthesize(pt.Component(fm="wander", fm_depth=1), fs=100, duration=60, seed=seed).truths
    data = rng.normal(size=6000) + 0.5 * rng.normal(size=(channels, 6000))
    data += rhythm * np.cos(truth.phase - np.arange(channels)[:, None])
    return Recording(f"{seed}.edf", tuple(Channel.of(f"E{n}", "µV", 100.0, row) for n, row in enumerate(data)), "")


def textbook(recording):
    """The PLV of each pair and the RMS of each channel in 8 to 13 Hz, by SciPy."""
    passed = signal.sosfiltfilt(signal.butter(4, (8, 13), "bandpass", fs=100, output="sos"), np.array(recording))
    phasors = np.exp(1j * np.angle(signal.hilbert(passed)))
    return (np.abs(phasors @ phasors.conj().T) / 6000)[np.triu_indices(len(recording), 1)], passed.std(axis=1)


def test_the_hilbert_plv_is_the_textbook_one_even_where_the_band_is_weak(opened):
    table = pairs(**opened(*background(0)))
    np.testing.assert_allclose(table.plv, textbook(background(0))[0], atol=0.015)
    assert (table.overlap == 1).all()


def test_hilbert_leaves_out_only_missing_samples(opened):
    broken = Channel.of("broken", "", 100.0, np.where(np.arange(1000) < 250, np.nan, tone("bb").data))
    assert pairs(**opened(tone("a"), broken)).overlap.item() == pytest.approx(0.75, abs=0.01)


@pytest.fixture
def compared(monkeypatch):
    """Values for a page that compares two recordings, with all else on defaults."""

    def compared(*recordings):
        monkeypatch.setattr(rendering, "open_chosen", lambda chosen: recordings[chosen["upload"]])
        return VIEW.defaults | {"file": {"upload": 0}, "other": {"upload": 1}, "compare": "recording"}

    return compared


def test_recordings_with_and_without_a_rhythm_are_compared_pair_by_pair(compared):
    closed, opened = background(1, rhythm=2), background(2)
    assert scope_of(compared(closed, closed), Progress()).method == "rbpf"
    scope = scope_of(compared(opened, closed), Progress())
    assert (scope.method, scope.rhythmless) == ("hilbert", ["A"])
    values = compared(closed, opened) | {"low1": 8.0, "high1": 13.0}
    table, (plv_a, rms_a), (plv_b, rms_b) = pairs(**values), textbook(closed), textbook(opened)
    np.testing.assert_allclose(table.plv, np.column_stack([plv_a, plv_b]).ravel(), atol=0.015)
    np.testing.assert_allclose(table.first_rms[:2], [rms_a[0], rms_b[0]], rtol=0.01)
    overall = render(values, Progress())["overall"]
    assert f"is {np.median((rms_a / rms_b) ** 2):.0f} times as high in A" in overall
    assert "Over 6 pairs" in overall


def test_power_is_not_compared_between_units(compared):
    in_volts = replace(background(2), channels=tuple(replace(channel, unit="V") for channel in background(2)))
    assert "units differ" in render(compared(background(1), in_volts) | QUICK, Progress())["overall"]


def test_a_comparison_opens_on_the_pair_that_changes_most():
    outputs = render(VIEW.defaults | QUICK | {"compare": "span"}, Progress())
    assert "Driver and Joiner" in outputs["conclusion"]


def test_each_recordings_warnings_are_shown(compared):
    cut = replace(background(2), warnings=("The file is cut short.",))
    (warning,) = render(compared(background(1), cut) | QUICK, Progress())["warnings"]
    assert warning.children == "2.edf: The file is cut short."


@pytest.mark.parametrize(("stop", "end", "warned"), [(7.5, 7.5, False), (10.0, 10, False), (99.0, 10, True)])
def test_the_span_runs_from_start_to_stop(opened, stop, end, warned):
    values = opened(tone("a"), tone("bb"), start=2.0, stop=stop)
    assert pairs(**values)[["start", "stop"]].to_numpy().tolist() == [[2, end]]
    assert ("the recording ends there" in str(render(values, Progress())["warnings"])) == warned


def test_a_link_with_low_high_and_length_keeps_its_meaning():
    query = in_control_keys({"low": "8", "high": "13", "start": "2", "length": "5.5"})
    assert query.items() >= {"low1": "8", "high1": "13", "start": "2", "stop": "7.5"}.items()
