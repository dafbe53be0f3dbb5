"""The routes behind the Export menu."""

import pytest

from phasetrack.dashboard.application import create_app
from phasetrack.dashboard.explore import exports
from phasetrack.dashboard.explore.rendering import VIEW

SHOWN = VIEW.defaults | {"method": "hilbert", "duration": 4}


@pytest.fixture(scope="module")
def client():
    return create_app().server.test_client()


@pytest.mark.parametrize(("rate", "cause"), [("fast", "type a number"), ("0", "above 0"), ("1e9", "sampling rate")])
def test_a_rate_that_cannot_be_used_is_explained(client, rate, cause):
    reply = client.post(f"/export/rows.csv?rate={rate}", json=SHOWN)
    assert (reply.status_code, cause in reply.text) == (400, True)
    assert "at most 250" in exports.table_sizes(SHOWN, rate)[1]


def test_a_table_too_large_for_a_browser_is_refused_and_a_smaller_one_is_not(client, monkeypatch):
    monkeypatch.setattr(exports, "MOST_ROWS", 999)
    assert "That is 1,000 rows" in client.post("/export/tracks.csv", json=SHOWN).text
    with client.post("/export/rows.csv?rate=10", json=SHOWN) as reply:
        assert len(reply.text.splitlines()) == 41


def test_an_export_stops_when_its_browser_hangs_up(client):
    minutes_of_work = VIEW.defaults | {"duration": 1900, "causal": True, "particles": 100_000}
    gone = {"waitress.client_disconnected": lambda: True}
    assert client.post("/export/cycles.csv", json=minutes_of_work, environ_base=gone).status_code == 204
