"""A correction reaches the reader from every place where it can be given."""

from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

from phasetrack import InputError
from phasetrack.cli import main
from phasetrack.export.snippet import python_snippet
from phasetrack.pipeline.analysis import analyse
from phasetrack.pipeline.source import open_source
from phasetrack.pipeline.whole import Followed
from phasetrack.settings.flat import from_query, to_query
from phasetrack.settings.model import Settings
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.reading import read_corrected

X = np.round(100 * np.cos(0.6 * np.arange(300))) + 600
SETTINGS = Settings(
    upload="abc", corrections={"fs": 100, "separator": "comma", "skip_rows": 2}, bands=[(8, 13)], method="hilbert"
)


@pytest.fixture
def path(tmp_path, monkeypatch):
    """A file that needs both its separator and its rows to skip."""
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text("Ready\n7,7\n" + "".join(f"{x:.0f},5\n" for x in X))
    return Path("log.csv")


def test_settings_files_and_links_carry_them():
    assert Settings.from_json(SETTINGS.to_json()).corrections == SETTINGS.corrections
    assert from_query(dict(parse_qsl(to_query(SETTINGS).lstrip("?")))).corrections == SETTINGS.corrections


def test_the_exported_script_carries_them(path):
    analysis = analyse(SETTINGS, open_source(SETTINGS, read_corrected(path, SETTINGS.corrections)))
    namespace = {}
    exec(python_snippet(Followed.of(analysis)), namespace)
    assert len(analysis.tracks[0].phase) == len(X)
    np.testing.assert_array_equal(namespace["tracks"][0].phase, analysis.tracks[0].phase)


def test_the_command_takes_them(path):
    options = "--fs 100 --separator comma --skip-rows 2 --band 8 13 --method hilbert -q -o out.csv"
    assert main(["track", str(path), *options.split()]) == 0
    np.testing.assert_array_equal(pd.read_csv("out.csv")["signal"], X)


@pytest.mark.parametrize("correction", [{"separator": "colon"}, {"skip_rows": -1}, {"skip_rows": 1.5}])
def test_a_bad_value_names_its_setting(correction):
    with pytest.raises(InputError) as refusal:
        Corrections(**correction)
    assert refusal.value.setting in correction
