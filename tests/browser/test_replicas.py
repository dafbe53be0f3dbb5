"""One visitor, two server processes under a path prefix, and a restart."""

from itertools import cycle

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import phasetrack as pt


def test_replicas_take_turns_and_the_page_outlives_a_restart(site, start_server, tmp_path):
    shared = {"PHASETRACK_UPLOAD_DIR": str(tmp_path / "uploads"), "PHASETRACK_PREFIX": "/lab/phase"}
    first, second = start_server(**shared), start_server(**shared)
    signal = pt.synthesize(pt.Component(frequency=11), fs=100, duration=4)
    pd.DataFrame({"time": signal.time, "Oz": signal.data}).to_csv(tmp_path / "eeg.csv", index=False)
    turns, answered = cycle([first, second]), []

    def balance(route):
        answered.append(server := next(turns))
        route.fulfill(response=route.fetch(url=route.request.url.replace(first.url, server.url)))

    site.url = f"{first.url}/lab/phase"
    for pattern in ("**/_dash-update-component", "**/export/*"):
        site.page.route(pattern, balance)
    site.open("/?preset=own&method=hilbert")
    site.upload(tmp_path / "eeg.csv")
    expect(site.page.locator("#notes")).to_contain_text("at 100 Hz")
    tables = [site.export("Tracks, every sample as NPZ") for _ in range(2)]
    assert set(answered[-2:]) == {first, second}
    assert tables[0].read_bytes() == tables[1].read_bytes()
    assert abs(np.median(np.load(tables[0])["frequency"]) - 11) < 0.2
    assert site.problems == []

    site.page.unroute_all()
    first.stop()
    for key, edge in {"low1": "9", "high1": "14"}.items():
        site.field(key).locator("input").fill(edge)
        site.page.keyboard.press("Enter")
    expect(site.page.locator(".status")).to_contain_text("not answering")
    first.start()
    site.settle()
    assert site.page.locator(".view").get_attribute("data-state") == "current"
    assert "low1=9&high1=14" in site.page.url
    site.problems.clear()
