"""The main path in Firefox, whose events, number boxes and canvas differ from Chromium's.

Playwright drives only its own build of Firefox, so this speaks Marionette, which the installed one understands.
"""

import json
import re
import shutil
import socket
import subprocess
import time

import numpy as np
import pytest
import soundfile

from phasetrack.arrays import TAU

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PATIENCE_SECONDS = 120
TAB, HOME = "\ue004", "\ue011"  # WebDriver's codes for keys
# The page makes a file input for each click, and opens the system's dialog, which a test cannot answer.
KEEP_FILE_INPUT = "HTMLInputElement.prototype.click = function () { this.id = 'picked'; document.body.append(this); }"


def until(attempt):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := attempt()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Marionette:
    """Each message is JSON, after its length and a colon."""

    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.ask("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters])
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        _, _, error, result = self._receive()
        assert error is None
        return result.get("value")

    def run(self, script):
        return self.ask("ExecuteScript", script=script, args=[])

    def use(self, command, selector, **parameters):
        (element,) = self.ask("FindElement", using="css selector", value=selector).values()
        return self.ask(command, id=element, **parameters)


@pytest.fixture
def firefox(tmp_path):
    (tmp_path / "user.js").write_text('user_pref("marionette.port", 0);')
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announcement = tmp_path / "MarionetteActivePort"
            port = int(until(lambda: announcement.exists() and announcement.read_text()))
            with (
                socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as line,
                line.makefile("rwb") as stream,
            ):
                yield Marionette(stream)
        finally:
            process.terminate()


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
def test_controls_an_upload_the_particles_and_the_way_back(firefox, server_url, tmp_path):
    def verdict_reads(pattern):
        shown = "return document.querySelector('[data-state=current] #verdict')?.textContent ?? ''"
        until(lambda: re.search(pattern, firefox.run(shown)))

    firefox.ask("Navigate", url=server_url)
    verdict_reads("RMS error.*1,000 particles")
    firefox.use("ElementClear", "#snr [type=number]")
    firefox.use("ElementSendKeys", "#snr [type=number]", text=f"12.3{TAB}")
    firefox.use("ElementSendKeys", "#particles [type=range]", text=HOME)
    verdict_reads("10 particles")
    assert re.search(r"snr=12\.3&.*particles=10\b", firefox.ask("GetCurrentURL"))

    noise = np.random.default_rng(0).normal(0, 0.1, 4000)
    soundfile.write(tmp_path / "tone.wav", np.cos(TAU * 73 * np.arange(4000) / 1000) / 2 + noise, 1000)
    firefox.run(KEEP_FILE_INPUT)
    firefox.use("ElementClick", ".drop-zone")
    firefox.use("ElementSendKeys", "#picked", text=str(tmp_path / "tone.wav"))
    verdict_reads(r"(73|72\.9\d|73\.0\d) Hz")

    particles = "return document.getElementById('particle-layer').toDataURL()"
    before = firefox.run(particles)
    firefox.use("ElementClick", ".transport .forward")
    assert firefox.run(particles) != before
    until(
        lambda: firefox.run("return document.querySelector('#timeline .subplot.xy3 .js-line')?.getBBox().width > 300")
    )

    firefox.run("history.back()")
    verdict_reads("RMS error")
    assert firefox.use("GetElementProperty", "#snr [type=number]", name="value") == "12.3"
