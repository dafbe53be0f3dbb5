"""Say what was understood of a file."""

from dash import html
from dash.development.base_component import Component

from phasetrack.signals.recording import Recording, listed
from phasetrack.signals.tables.units import UNIT_NAMES

MOST_GAPS_SHOWN = 3


def headline(recording: Recording) -> list[Component]:
    """The file's name, its size in one line, and whatever the user should know without asking."""
    channel = recording.default
    facts = [_count(len(recording), "channel")]
    if channel.fs is None:
        facts.append(_count(channel.size, "sample"))
    else:
        facts += [_duration(channel.size / channel.fs, recording.time_unit), _rate(channel.fs, recording)]
    if recording.gaps:
        facts.append(_count(len(recording.gaps), "gap"))
    remarks = (recording.rate_source, *recording.notes) if channel.fs else recording.notes
    return [
        html.Strong(recording.name),
        html.P(" · ".join(facts)),
        *(html.P(note, className="help") for note in remarks),
    ]


def details(recording: Recording) -> list[Component]:
    rates = sorted({channel.fs for channel in recording if channel.fs}, reverse=True)
    labels = [f"{channel.name} ({channel.unit})" if channel.unit else channel.name for channel in recording]
    facts = {
        "Rates": listed([_rate(fs, recording) for fs in rates]) if len(rates) > 1 else "",
        "Names": listed(labels, most=5),
        "Samples": f"{recording.default.size:,}",
        "Start": _start(recording),
        "Gaps": _gaps(recording),
    }
    return [part for label, fact in facts.items() if fact for part in (html.Dt(label), html.Dd(fact))]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _rate(fs: float, recording: Recording) -> str:
    if recording.time_unit != "s":
        return f"{fs:.6g} per {recording.time_unit}"
    factor, unit = (1e6, "MHz") if fs >= 1e6 else (1e3, "kHz") if fs >= 1e4 else (1, "Hz")
    return f"{fs / factor:.6g} {unit}"


def _duration(length: float, unit: str) -> str:
    if unit != "s":
        return f"{length:,.4g} {UNIT_NAMES[unit]}"
    scales = ((7200, 3600, "h"), (120, 60, "min"), (1, 1, "s"), (1e-3, 1e-3, "ms"), (0, 1e-6, "µs"))
    scale, name = next((scale, name) for least, scale, name in scales if length >= least)
    return f"{length / scale:.3g} {name}"


def _start(recording: Recording) -> str:
    if recording.started:
        return recording.started.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if recording.time_unit == "year":
        return f"{recording.start:.6g}"
    return f"{recording.start:.6g} {recording.time_unit}" if recording.start else ""


def _gaps(recording: Recording) -> str:
    fs = recording.default.fs
    spans = [
        f"{_duration((stop - start) / fs, recording.time_unit)} at {start / fs:.6g} {recording.time_unit}"
        if fs
        else f"{_count(stop - start, 'sample')} at sample {start:,}"
        for start, stop in recording.gaps
    ]
    return listed(spans, most=MOST_GAPS_SHOWN)
