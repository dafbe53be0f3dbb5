import numpy as np
import pandas as pd
from playwright.sync_api import expect

import phasetrack as pt
from phasetrack.cli import main


def load_settings(site, path):
    site.page.locator(".export").evaluate("menu => menu.open = true")
    with site.page.expect_file_chooser() as chooser:
        site.page.get_by_label("Load settings").click()
    chooser.value.set_files(path)


def test_the_table_is_the_command_lines_and_the_script_repeats_it(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signal = pt.synthesize(fs=100, duration=4)
    pd.DataFrame({"time": signal.time, "Öz": signal.data}).to_csv("eeg.csv", index=False)
    site.open("/?preset=own")
    site.upload("eeg.csv")
    expect(site.page.locator("#notes")).to_contain_text("at 100 Hz")
    main(["track", "eeg.csv", "-q", "-o", "out.csv"])
    assert site.export("Tracks, every sample as CSV").read_bytes() == (tmp_path / "out.csv").read_bytes()

    script = {}
    exec(site.export("Script as Python").read_text(encoding="utf-8"), script)
    np.testing.assert_array_equal(
        script["tracks"][0].phase, np.load(site.export("Tracks, every sample as NPZ"))["phase"]
    )
    np.testing.assert_array_equal(script["modes"].imfs[0], np.load(site.export("IMFs as NPZ"))["imf_1"])


def test_the_first_table_has_a_sensible_size_and_says_so(site):
    site.open("/?fs=1000&duration=60&method=hilbert")
    site.page.locator(".export summary").click()
    expect(site.page.locator("#export-rows-size")).to_have_text("Hz: 30,000 rows")
    expect(site.page.locator("#export-tracks-size")).to_have_text("60,000 rows")
    assert len(pd.read_csv(site.export("Tracks at a rate as CSV"))) == 30_000
    site.page.get_by_label("Rate of the rows").fill("2.5")
    assert np.load(site.export("Tracks at a rate as NPZ"))["time"][:2].tolist() == [0, 0.4]
    expect(site.page.locator("#export-rows-size")).to_have_text("Hz: 150 rows")
    assert 0.08 < pd.read_csv(site.export("Each cycle as CSV")).period.median() < 0.12


def test_figures_report_and_settings(site, tmp_path):
    site.open("/?snr=-2&seed=4")
    site.page.get_by_role("button", name="Spectrum", exact=True).click()
    site.settle()
    shown = site.traces("timeline")
    assert site.export("Spectrum as PNG").read_bytes().startswith(b"\x89PNG")
    assert site.export("Particles as SVG").read_text(encoding="utf-8").count('class="point"') > 100
    timeline = site.export("Time panels as SVG").read_text(encoding="utf-8")
    assert ("Time (s)" in timeline, timeline.count("<image")) == (True, 2)
    report, saved = site.export("Report as HTML").read_text(encoding="utf-8"), site.export("Settings as JSON")
    assert report.count('src="data:image/') == report.count("src=") == 4
    assert site.accessibility_faults() == []

    site.slide("snr")
    load_settings(site, saved)
    site.page.wait_for_url("**snr=-2*")
    expect(site.field("snr").get_by_role("slider")).to_have_attribute("aria-valuenow", "-2")
    site.settle()
    np.testing.assert_equal(site.traces("timeline"), shown)

    (tmp_path / "later.json").write_text('{"version": 3}')
    load_settings(site, tmp_path / "later.json")
    expect(site.page.locator(".export .outcome")).to_contain_text("format 3")
    site.problems.remove(next(problem for problem in site.problems if "400" in problem))
