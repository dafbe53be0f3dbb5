"""The main path in Firefox, whose events, number boxes and canvas differ from Chromium's."""

import re
import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from phasetrack.arrays import TAU

# A stock Firefox is driven through WebDriver BiDi, in which it cannot yet emulate these.
UNEMULATED = dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")


@pytest.fixture
def browser_context(playwright):
    """Firefox from PATH, or else the one that `playwright install firefox` fetches."""
    installed = shutil.which("firefox-esr") or shutil.which("firefox")
    browser = playwright.firefox.launch(
        **({"channel": "moz-firefox", "executable_path": installed} if installed else {})
    )
    yield browser.new_context(viewport={"width": 1440, "height": 900}, **UNEMULATED)
    browser.close()


def test_controls_an_upload_the_cloud_and_the_way_back(site, tmp_path):
    verdict = site.page.locator("#verdict")
    site.open()
    assert "Firefox" in site.page.evaluate("() => navigator.userAgent")
    opening = verdict.inner_text()
    site.type("snr", 12.3)
    site.slide("particles", "Home")
    assert re.search(r"snr=12\.3.*particles=10\b", site.page.evaluate("() => location.search"))
    assert verdict.inner_text() != opening

    noise = np.random.default_rng(0).normal(0, 0.1, 4000)
    soundfile.write(tmp_path / "tone.wav", np.cos(TAU * 73 * np.arange(4000) / 1000) / 2 + noise, 1000)
    site.upload(tmp_path / "tone.wav")
    expect(verdict).to_contain_text(re.compile(r"(73|72\.9\d|73\.0\d) Hz"))

    cloud = site.page.locator("#cloud")
    before = cloud.evaluate("canvas => canvas.toDataURL()")
    site.page.get_by_role("button", name="Step forward").click()
    assert cloud.evaluate("canvas => canvas.toDataURL()") != before

    site.page.evaluate("() => history.back()")
    expect(verdict).to_contain_text("RMS error")
    expect(site.field("snr").locator("[type=number]")).to_have_value("12.3")
    site.settle()
