import numpy as np
import pytest

from phasetrack import InputError
from phasetrack.signals import recording as module
from phasetrack.signals.recording import Channel, Recording, unique_names

NOISE = np.random.default_rng(0).normal(size=1000)


def recording_of(**series):
    return Recording("a.edf", tuple(Channel.of(name, "uV", 100.0, values) for name, values in series.items()), "")


@pytest.mark.parametrize(
    ("key", "name"),
    [("Oz", "Oz.."), ("oz", "Oz.."), ("f1", "EEG F1-Ref"), ("a", "a"), ("A", "A"), ("1", "1"), ("2", "a"), (-1, "1")],
)
def test_lookup_forgives_case_and_padding(key, name):
    recording = recording_of(**dict.fromkeys(["Oz..", "EEG F1-Ref", "a", "A", "1"], NOISE))
    assert recording[key].name == name


def test_lookup_takes_a_name_with_its_unit():
    assert recording_of(Cz=NOISE)["Cz [uV]"].name == "Cz"


def test_an_unknown_channel_lists_the_known_ones():
    with pytest.raises(InputError, match=r"a.edf has no channel 'Q'; choose from Cz, Pz") as caught:
        recording_of(Cz=NOISE, Pz=NOISE)["Q"]
    assert caught.value.setting == "channel"


def test_the_default_is_never_a_trigger_counter_or_constant():
    n = np.arange(1000.0)
    recording = recording_of(
        flat=0 * n, empty=np.nan * n, packet=n % 256, Status=NOISE, pulses=5.0 * (n % 100 < 3), codes=n // 200, Cz=NOISE
    )
    assert [channel.kind for channel in recording] == [*["constant"] * 2, "counter", *["trigger"] * 3, "signal"]
    assert recording.default.name == "Cz"


def test_names_become_unique():
    assert unique_names(["a", "a", "a (2)", "", " b  c "]) == ["a", "a (2)", "a (2) (2)", "3", "b c"]


def test_data_is_a_copy_with_nan_for_infinity(monkeypatch):
    monkeypatch.setattr(module, "CHUNK", 2)
    values = np.array([1, np.inf, 3, 4, 5])
    channel = Channel.of("x", "", None, values)
    channel.data[0] = 9
    np.testing.assert_array_equal(channel.data, [1, np.nan, 3, 4, 5])
    assert (channel.span(2, 99).tolist(), channel.span(4, 2).tolist(), values[1]) == ([3, 4, 5], [], np.inf)


@pytest.mark.parametrize("bins", [100, 1000])
def test_an_overview_keeps_a_short_burst_and_shows_gaps(bins):
    values = np.zeros(200_000)
    values[123_400:123_450], values[:20_000] = NOISE[:50], np.nan
    channel = Channel.of("x", "", 1.0, values)
    overview = channel.overview(bins)
    assert len(overview.start) == bins
    assert (np.nanmin(overview.low), np.nanmax(overview.high)) == (NOISE[:50].min(), NOISE[:50].max())
    assert abs(overview.start[np.nanargmax(overview.high)] - 123_400) <= len(values) / bins + module.BLOCK
    assert np.isnan(overview.low[: bins // 11]).all()
    np.testing.assert_array_equal(channel.overview(bins, 123_400, 123_450).low, NOISE[:50])


def test_a_long_signal_is_known_from_its_start():
    stops = []

    def load(start, stop):
        stops.append(stop)
        return np.sin(np.arange(start, stop))

    assert Channel("Cz", "", None, 10**7, load).kind == "signal"
    assert max(stops) < 10**5
