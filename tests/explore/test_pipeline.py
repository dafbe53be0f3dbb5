import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import phasetrack as pt
from phasetrack.arrays import TAU
from phasetrack.dashboard import limits
from phasetrack.pipeline import cache, modes
from phasetrack.pipeline.analysis import analyse
from phasetrack.pipeline.source import open_source
from phasetrack.settings.flat import OPENING
from phasetrack.settings.model import Settings
from phasetrack.signals.recording import Channel, Recording


def run(settings, recording=None):
    return analyse(settings, open_source(settings, recording))


def endless_tone(frequency, fs, size):
    """A recording that is computed as it is read."""

    def load(start, stop):
        return np.cos(TAU * frequency * np.arange(start, stop) / fs)

    return Recording("tone", (Channel("x", "V", fs, size, load),), "")


def test_the_core_imports_neither_dash_nor_plotly():
    script = """
import importlib, pkgutil, sys, phasetrack
for top in pkgutil.iter_modules(phasetrack.__path__, "phasetrack."):
    if top.name not in ("phasetrack.dashboard", "phasetrack.__main__"):
        module = importlib.import_module(top.name)
        for inner in pkgutil.walk_packages(getattr(module, "__path__", []), top.name + "."):
            importlib.import_module(inner.name)
print(sorted({"dash", "plotly", "flask", "phasetrack.tracking.api"} & set(sys.modules)))
"""
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert imported.strip() == "['phasetrack.tracking.api']"


@pytest.mark.parametrize("causal", [False, True])
def test_all_modes_means_the_raw_signal(causal):
    signal = OPENING.synthesis.render()
    (track,) = run(OPENING.replace(causal=causal)).tracks
    np.testing.assert_array_equal(track.phase, pt.track(signal.data, signal.fs, OPENING.bands[0], causal=causal).phase)


def test_ticked_imfs_are_summed_and_counted_from_one():
    imfs = pt.decompose(OPENING.synthesis.render().data).imfs
    analysis = run(OPENING.replace(observed="ticked", imfs=(3, 2, 40)))
    assert analysis.imfs == (2, 3)
    np.testing.assert_allclose(analysis.observed.data, imfs[1] + imfs[2])


def test_a_span_keeps_its_truth_aligned():
    analysis = run(OPENING.replace(synthesis=OPENING.synthesis.replace(snr_db=None), start=0.5, stop=3.5))
    (truth,) = analysis.excerpt.truths
    assert (analysis.excerpt.start, analysis.excerpt.stop) == (0.5, 3.5)
    np.testing.assert_allclose(analysis.excerpt.data, truth.amplitude * np.cos(truth.phase))


def test_a_new_particle_count_does_not_sift_again(monkeypatch):
    settings = OPENING.replace(observed="strongest")
    first = run(settings)
    monkeypatch.setattr(modes, "decompose", None)
    assert run(settings.replace(particles=77)).tracks[0].forward.particles == 77
    assert run(settings).tracks is first.tracks


def test_the_cache_stays_within_its_bytes_and_computes_once():
    calls = []

    @cache.stage
    def block(number):
        calls.append(number)
        return np.empty(cache.CACHE_BYTES // 3, np.uint8)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(block, [0] * 8))
    for number in (1, 2, 2, 0):
        block(number)
    assert calls == [0, 1, 2, 0]


def test_a_long_signal_is_decimated_for_sifting_without_shifting_it():
    settings = Settings(bands=((90, 110),))
    excerpt = open_source(settings, endless_tone(100, 48_000, 400_000)).excerpt(settings)
    sifted = modes.decomposed(excerpt, settings, settings.bands)
    assert (sifted.step, sifted.excerpt.duration) == (4, excerpt.duration)
    np.testing.assert_allclose(sifted.excerpt.data[50:-50], excerpt.data[::4][50:-50], atol=0.01)


@pytest.mark.parametrize(
    ("changes", "most"),
    [({}, limits.FIRST_SAMPLES), ({"stop": 5010}, 240_000_000), ({"stop": 5010, "added_snr_db": 0}, limits.MOST_HELD)],
)
def test_only_a_first_view_or_what_must_be_held_whole_is_shortened(changes, most):
    settings = Settings(bands=((90, 110),), start=10, **changes)
    source = open_source(settings, endless_tone(100, 48_000, 10**12))
    assert source.samples(limits.bounded(settings, source)) == range(480_000, 480_000 + most)


def test_more_particles_shorten_the_span_that_a_request_tracks():
    settings = Settings(bands=((8, 13),), method="published", particles=100_000)
    source = open_source(settings, endless_tone(10, 250, 100_000))
    assert len(source.samples(limits.bounded(settings, source))) * 100_000 <= limits.FIRST_PARTICLE_STEPS


@pytest.mark.parametrize("observed", ["strongest", "in_band"])
def test_a_track_of_imfs_covers_the_span_that_is_claimed(observed, monkeypatch):
    monkeypatch.setitem(modes.MOST_SIFTED, "emd", 1000)
    settings = Settings(bands=((8, 13),), method="hilbert", observed=observed, stop=20)
    source = open_source(settings, endless_tone(10, 500, 10_000))
    for asked, duration in ((settings, 20), (limits.bounded(settings, source), 8)):
        analysis = analyse(asked, source)
        assert analysis.settings.stop == analysis.excerpt.duration == analysis.observed.duration == duration
        assert analysis.tracks[0].time[-1] == pytest.approx(duration, abs=0.01)


@pytest.mark.parametrize(
    ("changes", "setting", "cause"),
    [
        ({"bands": [(13, 8)]}, "band", "0 < low < high < 125"),
        ({"bands": [(8, 125)]}, "band", "0 < low < high < 125"),
        ({"bands": [(1e-9, 2e-9)]}, "band", "of a cycle"),
        ({"start": 50}, "start", "ends at 4 s"),
        ({"observed": "ticked"}, "observed", "click one"),
        ({"upload": "abc"}, "file", "give its file"),
    ],
)
def test_settings_that_do_not_fit_the_signal_are_explained(changes, setting, cause):
    with pytest.raises(pt.InputError, match=cause) as raised:
        run(OPENING.replace(**changes))
    assert raised.value.setting == setting
