import json

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import phasetrack as pt


def two_channels(path, locked):
    tones = [pt.Component(fm="wander", fm_depth=1.5)] * 2
    a, b = pt.synthesize(*tones, fs=64, duration=20).truths
    pd.DataFrame(
        {"time": np.arange(1280) / 64, "<b>a</b>": np.cos(a.phase), "b, c": np.cos((a if locked else b).phase - 1)}
    ).to_csv(path, index=False)
    return path


def plv(site, row=0):
    return float(
        site.page.locator(".readout", has=site.page.get_by_text("PLV", exact=True))
        .nth(row)
        .locator("strong")
        .inner_text()
    )


def test_the_example_answers_its_controls_and_its_link(site):
    site.open("/channels?method=hilbert&first=Driver&second=Follower")
    expect(site.page.locator("#channels-conclusion")).to_contain_text("mixing cannot explain")
    before = plv(site)
    site.slide("coupling", "Home")
    assert plv(site) < before - 0.3
    assert len(site.traces("channels-powers")) == 4

    matrix = site.page.locator("#channels-left .nsewdrag").bounding_box()
    site.page.mouse.click(matrix["x"] + matrix["width"] * 5.5 / 6, matrix["y"] + matrix["height"] * 4.5 / 6, delay=50)
    expect(site.page.locator("#channels-conclusion")).to_contain_text("Mix 1 and Mix 2 keep step with no clear lag")
    site.choose("compare", "A span")
    shown = site.traces("channels-time")
    assert [trace["name"] for trace in shown] == ["A", "chance in A", "B", "chance in B"]
    assert site.accessibility_faults() == []

    site.page.reload()
    site.settle()
    np.testing.assert_equal(site.traces("channels-time"), shown)


def test_two_uploaded_recordings_are_compared_and_exported(site, tmp_path):
    site.open("/channels?method=hilbert")
    site.upload(two_channels(tmp_path / "locked.csv", locked=True))
    expect(site.page.locator("#channels-verdict")).to_contain_text("<b>a</b> – b, c")
    site.upload(two_channels(tmp_path / "free.csv", locked=False), "channels-other")
    expect(site.page.locator("#channels-verdict")).to_contain_text("B: free.csv")
    assert plv(site, 0) > 0.95 > 0.5 > plv(site, 1)
    assert list(pd.read_csv(site.export("Every pair as CSV")).plv.round(2)) == [plv(site, 0), plv(site, 1)]

    site.page.get_by_role("button", name="Back to the example").click()
    expect(site.page.locator("#channels-verdict")).to_contain_text("True PLV")


def test_a_link_keeps_its_span_and_band_under_the_keys_that_pages_share(site):
    site.open("/channels?v=1&method=hilbert&low=9&high=12&start=2&length=10")
    expect(site.page.locator("#channels-verdict")).to_contain_text("2–12 s")
    site.type("stop", 15)
    assert "start=2&stop=15&low1=9&high1=12" in site.page.url
    site.page.reload()
    expect(site.page.locator("#channels-verdict")).to_contain_text("2–15 s")
    expect(site.page.locator("#channels-notes")).to_contain_text("9–12 Hz")


def test_a_file_takes_the_place_of_an_example_and_of_its_band(site, tmp_path):
    site.page.goto(site.url + "/channels?example=sunspots&start=50&low1=0.05&high1=0.15&method=hilbert")
    expect(site.page.locator("[data-error-for=channels]")).to_contain_text("has one channel")
    site.upload(two_channels(tmp_path / "locked.csv", locked=True))
    expect(site.page.locator("#channels-verdict")).to_contain_text("0–20 s")
    assert plv(site) > 0.95
    low, high = json.loads(site.page.locator("[data-band]").get_attribute("data-band"))
    assert low < 10 < high
