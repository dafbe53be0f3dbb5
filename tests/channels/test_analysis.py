"""What the Channels page computes, without a browser."""

import io

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import phasetrack as pt
from phasetrack.dashboard.channels import rendering
from phasetrack.dashboard.channels.example import coupled_channels
from phasetrack.dashboard.channels.pairs import write_pairs
from phasetrack.dashboard.channels.rendering import MATRICES, VIEW, render, scope_of
from phasetrack.dashboard.jobs import AbandonedError, Progress
from phasetrack.signals.recording import Channel, Recording

QUICK = {"method": "hilbert", "low": 8.0, "high": 13.0}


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
    low, high = scope_of(opened(tone("a"), tone("bb"), low=None, high=None), Progress()).band
    assert low < 10 < high


def test_work_is_bounded(opened):
    many = [Channel.of(str(number), "", 100.0, np.sin(np.arange(100_000))) for number in range(70)]
    (span,) = scope_of(opened(*many), Progress()).spans
    assert len(span.names) == 64
    assert span.duration < 100
    with pytest.raises(pt.InputError, match="shorten the span"):
        scope_of(opened(*many, length=1000.0), Progress())


def test_work_stops_when_nobody_waits_for_it():
    scope = scope_of(VIEW.defaults | QUICK, Progress())
    with pytest.raises(AbandonedError):
        rendering.studies_of(scope, VIEW.defaults | QUICK, Progress(wanted_until=0))


@pytest.mark.parametrize(
    ("values", "setting"),
    [
        ({"channels": ["a"]}, "channels"),
        ({"channels": ["a", "slow"]}, "channels"),
        ({"high": None}, "band"),
        ({"high": 60.0}, "band"),
        ({"start": 11.0}, "start"),
        ({"length": 0.01}, "length"),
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
