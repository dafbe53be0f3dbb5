import plotly.graph_objects as go
import pytest

from phasetrack import InputError
from phasetrack.dashboard.compare import rendering
from phasetrack.dashboard.compare.rendering import VIEW
from phasetrack.dashboard.jobs import Progress

SMALL = {"methods": ["published", "hilbert"], "draws": 2, "spacing": 12, "duration": 2, "most_particles": 100}


def rendered(progress=None, **changes):
    return VIEW.render(VIEW.checked(VIEW.defaults | SMALL | changes), progress or Progress())


@pytest.mark.parametrize(
    ("changes", "bounded"),
    [({}, True), ({"measure": "frequency"}, True), ({"measure": "amplitude"}, False), ({"reset_rate1": 1}, False)],
)
def test_figures_are_valid_and_draw_the_bound_where_there_is_one(changes, bounded):
    outputs = rendered(**changes)
    for plot in ("by-snr", "by-particles"):
        names = {trace.name for trace in go.Figure(outputs[plot]).data}
        assert {"Published particle filter", "Band-pass + Hilbert"} <= names
        assert ("Cramér-Rao bound" in names) == bounded


def test_previews_are_whole_pages_that_end_in_the_result(monkeypatch):
    monkeypatch.setattr(rendering, "_PREVIEW_SECONDS", -1)
    reports = []
    result = rendered(lambda fraction, stage, preview: reports.append((fraction, preview)))
    fractions, previews = zip(*reports, strict=True)
    assert fractions == pytest.approx([(step + 1) / len(reports) for step in range(len(reports))])
    assert previews[0].keys() == result.keys()
    assert previews[0]["by-snr"] != previews[-1]["by-snr"] == result["by-snr"]


@pytest.mark.parametrize(
    ("changes", "setting"),
    [
        ({"methods": []}, "methods"),
        ({"lowest": 20}, "snrs"),
        ({"spacing": 0.1}, "snrs"),
        ({"duration": 1000}, "duration"),
        ({"duration": 100, "most_particles": 100_000}, "most_particles"),
        ({"high1": 200}, "band"),
        ({"amplitude1": 0}, "band"),
        ({"frequency1": 400}, "frequency1"),
    ],
)
def test_a_bad_setting_names_its_control(changes, setting):
    with pytest.raises(InputError) as caught:
        rendered(**changes)
    assert caught.value.setting == setting
