"""Links and settings files of format 1 keep their meaning.

`format_1.json` was written by the release itself. It holds links, each with its settings file and a digest of its
samples, and the defaults of the controls of Explore and Compare.
"""

import hashlib
import html
import json
import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from plotly.io.json import to_json_plotly

from phasetrack.dashboard.application import _open_page
from phasetrack.dashboard.channels.rendering import VIEW as CHANNELS
from phasetrack.dashboard.compare.inputs import comparison_of
from phasetrack.dashboard.compare.rendering import VIEW as COMPARE
from phasetrack.dashboard.explore.presets import OPENING_PRESET, PRESETS
from phasetrack.dashboard.explore.rendering import VIEW as EXPLORE
from phasetrack.errors import InputError
from phasetrack.pipeline.source import open_source
from phasetrack.settings.flat import OPENING, from_flat, from_query, to_flat, to_query
from phasetrack.settings.migration import migrated
from phasetrack.settings.model import Settings

RELEASED = json.loads((Path(__file__).parent / "format_1.json").read_text())
LINKS = pytest.mark.parametrize("link", RELEASED["links"], ids=lambda link: link["query"][:30])
PATHS = {"explore": "/", "compare": "/compare", "channels": "/channels"}
SCRIPTED = r'id="([\w-]+?)(?:-box)?" data-control="(.*?)"'


def parsed(query):
    return dict(parse_qsl(query, keep_blank_values=True))


def opened(view, query):
    """The values of the controls on the page that the server sends for a link."""
    by_id = {}

    def collect(props):
        if "id" in props and "opening" not in props:  # the gate's wiring names the ids too
            by_id[str(props["id"])] = props
        for key, state in re.findall(SCRIPTED, props.get("data-inner", "")):
            by_id[key] = json.loads(html.unescape(state))
        return props

    page = to_json_plotly(_open_page({"path": PATHS[view.name], "query": query})[1])
    assert "was left out" not in page
    json.loads(page, object_hook=collect)
    return view.checked({each.key: by_id[view.id(each.key)].get(each.prop or "value") for each in view.controls})


@LINKS
def test_a_released_link_and_file_give_the_released_settings_and_samples(link):
    saved = Settings.from_json(link["file"])
    assert from_query(parsed(link["query"])) == from_flat(opened(EXPLORE, link["query"])) == saved
    assert from_query(parsed(to_query(saved))) == saved
    # Single precision, since the last bit of a cosine depends on the processor.
    samples = open_source(saved).excerpt(saved).data.astype("<f4")
    assert hashlib.sha256(samples.tobytes()).hexdigest()[:16] == link["samples"]


@LINKS
def test_a_released_link_gives_compare_the_released_signal(link):
    saved = Settings.from_json(link["file"])
    sweep = comparison_of(opened(COMPARE, link["query"])).by_snr
    assert sweep.synthesis == saved.synthesis
    assert not saved.bands or sweep.band == saved.bands[0]


@pytest.mark.parametrize("view", [EXPLORE, COMPARE], ids=lambda view: view.name)
def test_every_control_that_a_released_link_leaves_out_has_its_released_default(view):
    released = json.loads(RELEASED["defaults"][view.name])
    values = opened(view, "v=1")
    assert {key: values[key] for key in released} == released


def test_a_released_link_keeps_its_preset_and_its_pinned_run():
    values = opened(EXPLORE, RELEASED["links"][-1]["query"])
    assert values["preset"] == "tone"
    assert from_query(parsed(values["pinned"])).synthesis == PRESETS["bursts"].settings.synthesis
    assert to_flat(from_query({"v": "1"})) == to_flat(PRESETS["tone"].settings)
    assert opened(EXPLORE, "v=1&example=co2")["preset"] == "co2"
    assert opened(EXPLORE, "preset=chirp")["preset"] == "chirp"


@pytest.mark.parametrize("query", ["", "v=2", "utm_source=mail"])
def test_an_address_without_settings_is_the_opening_page(query):
    values = opened(EXPLORE, query)
    assert values["preset"] == OPENING_PRESET
    assert to_flat(from_flat(values)) == to_flat(from_query(parsed(query))) == to_flat(OPENING)


def test_channels_and_lessons_take_nothing_from_the_released_opening():
    values = opened(CHANNELS, "v=1&low=8&high=12&coupling=0.5")
    assert values == CHANNELS.defaults | {"low1": 8, "high1": 12, "coupling": 0.5, "method": "rbpf"}
    assert migrated({"v": "1", "q": "2"}, "learn") == {"v": "1", "q": "2"}
    assert "was left out" not in to_json_plotly(_open_page({"path": "/learn/phase-lock", "query": "v=1&seed=3"})[1])


@pytest.mark.parametrize("version", ["0", "3", "", "1.0"])
def test_an_unknown_format_is_refused(version):
    with pytest.raises(InputError, match="the latest known is 2"):
        from_query({"v": version, "snr": "3"})
