"""Time columns: the true rate or a request for it, and every sample at its true time."""

import numpy as np
import pandas as pd
import pytest

from phasetrack import InputError

N = np.arange(2000)


def tone(t):
    return np.cos(2 * np.pi * 10 * t)


def table(times, values=None, name="time", form="{}", above=""):
    values = np.sin(np.arange(len(times))) if values is None else values
    return f"{above}{name},x\n" + "".join(f"{form.format(t)},{x:.6f}\n" for t, x in zip(times, values, strict=True))


@pytest.mark.parametrize(
    ("name", "times", "form", "fs"),
    [
        ("time", 1.6e9 + N / 200, "{:.3f}", 200),
        ("time", 1.6e9 + N / 256, "{:.3f}", 256),
        ("time", N / 400, "{:.3f}", 400),
        ("time", N / 800, "{:.3f}", 800),
        ("time", N / 125, "{:.2f}", 125),
        ("time", N / 256, "{:.2f}", 256),
        ("time", 95 + N / 125, "{:.5g}", 125),
        ("time", np.floor(1.6e9 + 0.4 + N / 200), "{:.0f}", 200),
        ("time", np.float32(3000 + N / 1000).astype(float), "{}", 1000),
        ("timestamp", 1.6e12 + 5 * N, "{:.0f}", 200),
        ("timestamp", 1.6e15 + 5000 * N, "{:.0f}", 200),
        ("Time (ms)", 5 * N, "{}", 200),
        ("time_ms", N, "{}", 1000),
        ("TimeUS", 125 * N, "{}", 8000),
        ("t/µs", 0.5 * N, "{}", 2e6),
        ("Zeit [s]", 2 * N, "{}", 0.5),
        ("Time (min)", N / 6000, "{}", 100),
        ("t", -1e-6 + N * 1e-9, "{:.6e}", 1e9),
        ("when", pd.date_range("2024-01-01", periods=2000, freq="5ms"), "{}", 200),
        ("when", pd.date_range("2024-01-01", periods=2000, freq="5ms"), "{:%H:%M:%S}", 200),
        ("when", pd.date_range("2024-02-01 23:50", periods=2000, freq="s"), "{:%d/%m/%Y %H:%M:%S}", 1),
        ("when", pd.date_range("2024-02-01 23:50", periods=2000, freq="s"), "{:%m/%d/%Y %H:%M:%S}", 1),
        ("when", pd.date_range("2024-03-31", periods=2000, freq="10s", tz="Europe/Paris"), "{}", 0.1),
        ("when", pd.date_range("2024-01-01 00:59", periods=2000, freq="500ms"), "{:%M:%S.%f}", 2),
        ("when", pd.date_range("2024-02-01 23:50", periods=2000, freq="s"), "{:%a %b %d %H:%M:%S %Y}", 1),
        ("when", pd.date_range("2024-02-01 23:50", periods=2000, freq="s"), "{:%Y-%m-%d %H:%M:%S} CET", 1),
        ("when", pd.date_range("2024-02-01 23:59", periods=2000, freq="100ms"), "{:%Y%m%dT%H%M%S.%f}", 10),
        ("Time", 45000 + N / 864000, "{:.10f}", 10),
        ("DateTime", 45000 + N / 86400, "{:.10f}", 1),
    ],
)
def test_even_samples_get_their_true_rate_and_are_left_as_they_are(read_text, name, times, form, fs):
    recording = read_text(table(times, name=name, form=form))
    assert (recording.names, recording.time_unit, recording.gaps, recording.notes) == (["x"], "s", (), ())
    assert recording[0].fs == pytest.approx(fs, rel=7e-4)
    np.testing.assert_allclose(recording[0].data, np.sin(N), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "times", "form", "fs", "unit"),
    [
        ("Year", 1700 + N[:300], "{}", 1, "year"),
        ("Year", 1700 + N[:600] // 12, "{}", 12, "year"),
        ("Time (h)", N / 2, "{}", 2, "h"),
        ("date", pd.date_range("2001-01-01", periods=200, freq="MS"), "{:%d/%m/%Y}", 12, "year"),
        ("date", pd.date_range("2001-01-01", periods=200, freq="ME"), "{:%Y-%m-%d}", 12, "year"),
        ("date", pd.date_range("2001-01-01", periods=200, freq="MS"), "{:%b %Y}", 12, "year"),
        ("date", pd.date_range("2001-01-01", periods=200), "{:%m/%d/%y}", 1, "day"),
        ("date", pd.date_range("2001-01-01", periods=200), "{:%d-%b-%Y}", 1, "day"),
        ("date", pd.date_range("2001-01-01", periods=200), '"{:%b %d, %Y}"', 1, "day"),
        ("date", pd.date_range("2001-01-01", periods=200, freq="7D"), "{:%Y%m%d}", 1 / 7, "day"),
    ],
)
def test_slow_recordings_keep_their_unit_of_time(read_text, name, times, form, fs, unit):
    recording = read_text(table(times, name=name, form=form))
    assert (recording.time_unit, recording.frequency_unit, recording[0].size) == (unit, f"1/{unit}", len(times))
    assert recording[0].fs == pytest.approx(fs, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "times", "reason"),
    [
        ("time", N, "only counts"),
        ("sample", N + 1, "only counts"),
        ("time", 4 * N, "250 Hz if it is in milliseconds"),
        ("time", 1_500_000_000 + 4000 * N, "no unit of time"),
        ("Distance (m)", N / 10, "no unit of time"),
        ("time", np.zeros(2000), "never changes"),
        ("time", N % 500 / 100, "goes back from 4.99 to 0 in data row 501"),
        ("time", np.where(N < 1000, 0, 1.6e9) + N / 100, "too far to be a gap"),
    ],
)
def test_a_column_that_gives_no_rate_leads_to_a_request(read_text, name, times, reason):
    text = table(times, name=name)
    recording = read_text(text)
    assert (recording.names, recording[0].fs) == (["x"], None)
    assert reason in recording.rate_source
    assert (read_text(text, fs=50)[0].fs, read_text(text, fs=50)[0].size) == (50, 2000)


@pytest.mark.parametrize(
    "lost",
    [[700], range(800, 900), [3, 1990], N[5:-5:50], np.random.default_rng(1).choice(N[1:-1], 300), range(400, 1600)],
    ids=["one", "a run", "near the ends", "regular", "many", "most"],
)
@pytest.mark.parametrize(("fs", "start"), [(200, 0), (256, 1.6e9), (125, 0)])
def test_dropouts_stay_gaps(read_text, lost, fs, start):
    kept = np.setdiff1d(N, lost)
    channel = read_text(table(start + kept / fs, np.sin(kept), form="{:.3f}"))[0]
    assert channel.fs == pytest.approx(fs, rel=2e-4)
    np.testing.assert_allclose(channel.data, np.where(np.isin(N, kept), np.sin(N), np.nan), atol=1e-6)


def test_gaps_are_listed_and_outlast_a_corrected_rate(read_text):
    kept = np.setdiff1d(N, range(800, 900))
    recording = read_text(table(kept, name="sample"), fs=200)
    assert (recording.gaps, recording[0].size) == (((800, 900),), 2000)
    np.testing.assert_array_equal(recording[0].span(790, 910), recording[0].data[790:910])


def test_one_dropout_in_a_short_file_is_not_rounding(read_text):
    assert read_text(table(np.delete(N[:30], 14) / 100, form="{:.2f}")).gaps == ((14, 15),)


def test_empty_rows_are_gaps_too(read_text):
    assert read_text(table(N / 200, np.where(N // 100 == 3, np.nan, np.sin(N)))).gaps == ((300, 400),)


def test_a_pause_in_coarsely_rounded_times_is_the_only_gap(read_text):
    kept = np.setdiff1d(N, range(800, 900))
    recording = read_text(table(kept / 800, form="{:.3f}"))
    assert len(recording.gaps) == 1
    assert recording[0].fs == pytest.approx(800, rel=1e-3)


@pytest.mark.parametrize(
    "times",
    [
        (N + np.random.default_rng(2).uniform(-0.3, 0.3, 2000)) / 200,
        np.cumsum(np.random.default_rng(3).uniform(0.5, 1.5, 2000)) / 200,
        (N + 30.4 * (N > 1000)) / 200,
        np.cumsum(np.where(N < 1000, 1 / 200, 1 / 180)),
    ],
    ids=["about a grid", "wandering", "a pause off the grid", "a change of rate"],
)
def test_uneven_samples_are_resampled_at_their_true_times(read_text, times):
    recording = read_text(table(times, tone(times), form="{:.6f}"))
    channel = recording[0]
    expected = tone(times[0] + np.arange(channel.size) / channel.fs)
    assert "resampled" in recording.notes[0]
    assert np.nanmax(np.abs(channel.data - expected)) < 0.003
    assert np.isnan(channel.data).sum() == sum(stop - start for start, stop in recording.gaps) <= 31
    np.testing.assert_allclose(channel.span(990, 1100), channel.data[990:1100], atol=1e-12)


def test_zoned_times_may_have_a_decimal_comma_that_whole_seconds_lack(read_text):
    times = pd.date_range("2024-01-01", periods=200, freq="100ms", tz="Europe/Paris")
    (channel,) = read_text(table(times).replace(",", ";").replace(".", ","))
    assert (channel.fs, channel.size) == (pytest.approx(10), 200)


def test_the_largest_numbers_are_resampled_as_any_others(read_text):
    times = (N + np.random.default_rng(2).uniform(-0.3, 0.3, 2000)) / 200
    small, large = (
        read_text(pd.DataFrame({"t": times, "x": scale * tone(times)}).to_csv()).default.data for scale in (1, 1.7e308)
    )
    np.testing.assert_allclose(large / 1.7e308, small, atol=1e-9)


def arrivals(samples, size=12):
    """Stamps of samples at 250 Hz that are sent in packets, each late by up to 20 ms."""
    late = np.random.default_rng(4).uniform(0, 0.02, samples.max() // size + 1)
    return 1.6e9 + (samples // size + 1) * size / 250 + late[samples // size]


def test_packets_are_even_samples_and_not_jitter(read_text):
    recording = read_text(table(arrivals(N), form="{:.4f}"))
    assert recording[0].fs == pytest.approx(250, rel=3e-3)
    np.testing.assert_allclose(recording[0].data, np.sin(N), atol=1e-6)


def test_lost_packets_are_a_gap(read_text):
    kept = np.setdiff1d(np.arange(6000), range(2400, 2640))
    ((start, stop),) = read_text(table(arrivals(kept), form="{:.4f}")).gaps
    assert (start, stop) == (2400, pytest.approx(2640, abs=4))


def test_a_packet_counter_shows_losses_that_the_stamps_hide(read_text):
    kept = np.setdiff1d(N, [500, 501])
    text = "index,x,time\n" + "".join(
        f"{n % 256},{np.sin(n)},{t:.4f}\n" for n, t in zip(kept, arrivals(kept), strict=True)
    )
    assert read_text("% Sample Rate = 250 Hz\n" + text).gaps == ((500, 502),)


@pytest.mark.parametrize("order", [N[::-1], np.random.default_rng(5).permutation(N)], ids=["newest first", "shuffled"])
def test_rows_are_put_in_order_of_time(read_text, order):
    recording = read_text(table(order / 200, np.sin(order)))
    np.testing.assert_allclose(recording[0].data, np.sin(N), atol=1e-6)
    assert (recording[0].fs, len(recording.notes)) == (200, 1)


def test_rows_between_occasional_stamps_are_samples(read_text):
    recording = read_text(table([f"{n / 200}" if n % 10 == 3 else "" for n in N]))
    assert (recording[0].fs, recording[0].size) == (200, 2000)


def test_each_of_several_time_columns_times_the_channels_after_it(read_text):
    slow = [f"{n / 50},{np.cos(n)}" if n < 100 else "," for n in N]
    recording = read_text("X[s],EMG,X[s],ACC\n" + "".join(f"{n / 1000},{np.sin(n)},{slow[n]}\n" for n in N))
    assert [(c.name, c.fs, c.size) for c in recording] == [("EMG", 1000, 2000), ("ACC", 50, 100)]


def test_a_time_column_overrules_a_stated_rate_that_it_contradicts(read_text):
    recording = read_text(table(N / 100, name="Time (s)", above="Sample rate: 1000 Hz\n"))
    assert recording[0].fs == 100
    assert "states 1000 Hz" in recording.notes[0]


@pytest.mark.parametrize(
    ("statement", "fs"),
    [
        ("# fs = 250", 250),
        ("Sampling frequency (Hz),512", 512),
        ("Sampling rate [kHz]: 2.5", 2500),
        ("SampleRate=44.1 kHz", 44100),
        ("# Sample rate: 44,100 Hz", 44100),
        ("Abtastrate: 12,5 Hz", 12.5),
        ("Sample Rate,1.25 MSa/s", 1.25e6),
        ("Sample rate,2,kHz", 2000),
        ("sample_rate_hz: 128", 128),
        ("dt = 2 ms", 500),
        ("Sampling interval (us): 50", 20000),
        ("# sampled at 360 Hz", 360),
        ("# 500 samples per second", 500),
        ('"Samples per sec.",240', 240),
        ("sampRate = 128", 128),
        ("Heart rate: 60", None),
        ("Baud rate: 9600", None),
        ("Filter: 50 Hz notch", None),
        ("Interval: 10", None),
        ("Sample rate: 10 per minute", None),
        ("Sample rate: 0 Hz", None),
        ("ECG sample rate: 250 Hz\nACC sample rate: 50 Hz", None),
    ],
)
def test_a_rate_in_the_header_is_used_only_if_it_is_clear(read_text, statement, fs):
    channel = read_text(f"{statement}\na,b\n" + "1.5,2\n2.5,1\n" * 20)[0]
    assert (channel.name, channel.fs) == ("a", fs)


def test_the_user_can_correct_the_time_column_and_its_unit(read_text):
    text = "a,b,c\n" + "".join(f"{np.sin(n)},{n * 4},{np.cos(n)}\n" for n in N)
    assert read_text(text).names == ["a", "b", "c"]
    corrected = read_text(text, time_column="B", time_unit="ms")
    assert (corrected.names, corrected[0].fs, corrected.choices.time_column) == (["a", "c"], 250, "b")
    assert read_text(table(N / 200), time_column="none").names == ["time", "x"]
    with pytest.raises(InputError, match="no column 'd'; choose from a, b, c") as caught:
        read_text(text, time_column="d")
    assert caught.value.setting == "time_column"


@pytest.mark.parametrize("name", ["Reaction time (ms)", "RR (s)", "T"])
def test_a_measurement_named_like_time_is_a_channel(read_text, name):
    assert len(read_text(f"{name},b\n" + "".join(f"{2 + np.sin(n // 20)},{np.cos(n)}\n" for n in N))) == 2


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: f"{t:%Y-%m-%d %I:%M %p}".removesuffix(" 12:00 AM"),
        lambda t: f"{t:%Y-%m-%d %H:%M}" if t.hour else f"{t - pd.Timedelta(days=1):%Y-%m-%d} 24:00",
        lambda t: f"{t:%d.%m.%Y %H:%M}".removesuffix(" 00:00"),
    ],
    ids=["12 hours", "24:00", "no time"],
)
def test_midnight_may_be_spelled_apart(read_text, spell):
    recording = read_text(table([spell(t) for t in pd.date_range("2024-01-01", periods=97, freq="h")]))
    assert (recording[0].fs, recording[0].size, recording.notes) == (pytest.approx(1 / 3600), 97, ())
