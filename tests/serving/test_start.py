"""The two ways to start the dashboard, as real processes."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from urllib.request import ProxyHandler, build_opener

import numba
import pytest

from phasetrack.cli import main
from phasetrack.dashboard import serving
from phasetrack.warming import NOTICE, when_compiling

ROOT = Path(__file__).parents[2]
IDLE_KERNELS = """
import gc, pkgutil, numba, phasetrack.warming
for module in pkgutil.walk_packages(phasetrack.__path__, "phasetrack."):
    if not module.name.startswith(("phasetrack.dashboard", "phasetrack.signals", "phasetrack.__main__")):
        __import__(module.name)
phasetrack.warming.warm_up()
kernels = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
ours = [each for each in kernels if each.__module__.startswith("phasetrack")]
inner = {name for each in ours for name in each.py_func.__code__.co_names}
print([each.__name__ for each in ours if each.stats.cache_path and not each.signatures and each.__name__ not in inner])
"""


@contextmanager
def address_after(words, arguments, **environment):
    """Run `python -m` with these arguments, and give the address that it prints after these words."""
    options = {"cwd": ROOT, "env": os.environ | environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", *arguments.split()], **options) as server:
        (deadline := Timer(180, server.terminate)).start()
        try:
            yield next(found[1] for line in server.stdout if (found := re.search(rf"{words} (\S+)", line)))
        finally:
            deadline.cancel()
            server.terminate()


@pytest.fixture(autouse=True)
def _own_upload_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PHASETRACK_UPLOAD_DIR", str(tmp_path))


def fetch(url):
    with build_opener(ProxyHandler({})).open(url) as reply:
        return reply.read()


def test_the_command_serves_this_computer_only_and_opens_the_browser():
    with address_after("opened", "phasetrack --port 0", BROWSER="echo opened %s") as url:
        assert url.startswith("http://127.0.0.1:")
        assert fetch(f"{url}healthz") == b"OK"


@pytest.mark.skipif(os.name == "nt", reason="gunicorn does not run on Windows")
def test_gunicorn_prints_an_address_that_answers():
    with address_after("running at", "gunicorn app:server", PORT="0", PHASETRACK_PREFIX="lab") as url:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/lab/", url)
        assert fetch(f"{url}healthz") == b"OK"


def test_a_busy_port_is_replaced_unless_it_was_asked_for(monkeypatch, capsys):
    monkeypatch.delenv("PORT", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as occupant:
        busy = occupant.getsockname()[1]
        monkeypatch.setattr(serving, "USUAL_PORT", busy)
        with serving.listen("127.0.0.1", None) as listener:
            assert listener.getsockname()[1] != busy
        assert main(["--port", str(busy)]) == 2
    assert "another --port" in capsys.readouterr().err


def test_warming_up_reaches_every_kernel():
    done = subprocess.run([sys.executable, "-c", IDLE_KERNELS], stdout=subprocess.PIPE, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


def test_compiling_is_announced_once():
    notices = []
    with when_compiling(notices.append):
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert notices == [NOTICE]
