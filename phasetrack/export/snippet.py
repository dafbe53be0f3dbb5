"""A Python script that repeats an analysis with the library, to the last digit."""

from dataclasses import asdict
from typing import Any

from phasetrack.export.tables import exported_modes, has_modes, sifts_every_sample
from phasetrack.pipeline.hints import interference_channels
from phasetrack.pipeline.modes import TRIALS
from phasetrack.pipeline.whole import Followed
from phasetrack.release import __version__
from phasetrack.settings.model import HINTS

# Each name is imported only by a script that uses it.
IMPORTS = {
    "decimated": "phasetrack.pipeline.modes",
    "EXAMPLES": "phasetrack.signals.examples",
    "resampled": "phasetrack.signals.resampling",
    "add_noise": "phasetrack.signals.synthesis",
}
TITLE = f'''"""Repeats an analysis made with phasetrack {__version__}.

Run it with a Python that has phasetrack. After `make run`, that is .venv/bin/python in the project's folder.
"""'''


def python_snippet(result: Followed) -> str:
    """The script leaves the signal in `x`, any exported IMFs in `modes` and one Track for each band in `tracks`."""
    steps = [_source(result), _excerpt(result), _modes(result), _hints(result), _tracking(result)]
    body = "\n\n".join("\n".join(lines) for lines in steps if lines)
    imports = "".join(f"from {module} import {name}\n" for name, module in IMPORTS.items() if _uses(body, name))
    return f"{TITLE}\n\nimport phasetrack as pt\n{imports}\n{body}\n"


def _uses(body: str, name: str) -> bool:
    return f"= {name}" in body or f"    {name}(" in body


def _arguments(*positional: str, **named: Any) -> str:
    """Values go through repr, so that a file's or channel's name can only ever be a string."""
    return ", ".join([*positional, *(f"{name}={value!r}" for name, value in named.items() if value is not None)])


def _source(result: Followed) -> list[str]:
    settings, source = result.settings, result.source
    if source.truths:
        synthesis = settings.synthesis
        components = (part.model_dump(exclude_defaults=True) for part in synthesis.components)
        options = (f"{name}={value!r}" for name, value in synthesis if name != "components")
        return [
            "signal = pt.synthesize(",
            *(f"    pt.Component({_arguments(**component)})," for component in components),
            f"    {_arguments(*options)},",
            ")",
            "x, fs = signal.data, signal.fs",
        ]
    if settings.example and not settings.upload:
        opening = [f"recording = EXAMPLES[{settings.example!r}].read()"]
    else:
        opening = [
            "# Run this in the recording's folder, or give its full path here. Any files that it names lie beside it.",
            f"path = {source.recording.name!r}",
            f"recording = pt.read({_arguments('path', **asdict(settings.corrections))})",
            "for warning in recording.warnings:",
            '    print("Warning:", warning)',
        ]
    return [*opening, f"channel = recording[{source.channel.name!r}]", "x, fs = channel.data, channel.fs"]


def _excerpt(result: Followed) -> list[str]:
    settings, source = result.settings, result.source
    span = source.samples(settings)
    lines = []
    if len(span) < source.channel.size:
        times = f"{result.start:g} to {result.start + result.duration:g} {source.recording.time_unit}"
        lines.append(f"x = x[{span.start}:{span.stop}]  # {times} after the first sample")
    if settings.added_snr_db is not None:
        noise = _arguments(
            "x", snr_db=settings.added_snr_db, noise=settings.synthesis.noise, seed=settings.synthesis.seed
        )
        lines.append(f"x = add_noise({noise})")
    return lines


def _modes(result: Followed) -> list[str]:
    """The modes that are exported, and their sum where that is what the tracker observes."""
    settings = result.settings
    options = _arguments(method=settings.decomposition, trials=TRIALS, seed=settings.seed)
    if not has_modes(result):
        return []
    if sifts_every_sample(result):
        return [f"modes = pt.decompose(x, {options})"]
    modes = exported_modes(result)
    if not len(modes.imfs):
        return []
    sifted, kept = "x", len(modes.excerpt.data) * modes.step
    if kept < len(result.source.samples(settings)):
        sifted = f"x[:{kept}]"
    lines = []
    if modes.step > 1:
        lines.append(f"slow = decimated({sifted}, {modes.step})")
        sifted = "slow"
    lines.append(f"modes = pt.decompose({sifted}, {options})")
    if result.imfs:
        lines.append(f"x = modes.imfs[{[number - 1 for number in result.imfs]}].sum(axis=0)")
        lines += [f"fs /= {modes.step}"] * (modes.step > 1)
    return lines


def _hints(result: Followed) -> list[str]:
    settings, lines = result.settings, []
    if result.guide:
        lines.append(f"guide = {list(result.guide)}  # times count from the start of x")
    if channels := interference_channels(settings, result.source.recording):
        times = _arguments("fs", repr(float(result.start)), "len(x)", causal=settings.causal or None)
        lines += ["interference = [", *(f"    resampled(recording[{each.name!r}], {times})," for each in channels), "]"]
    return lines


def _tracking(result: Followed) -> list[str]:
    settings, bands = result.settings, list(result.bands)
    options = settings.model_dump(include={"model", "causal", "particles", "seed"})
    hints = "".join(f", {hint}={hint}" for hint in HINTS if getattr(settings, hint))
    if settings.joint:
        calls = [f"tracks = pt.track_many({_arguments('x, fs', bands=bands, **options)}{hints})"]
    else:
        each = (_arguments("x, fs", band=band, method=settings.method, **options) for band in bands)
        calls = ["tracks = [", *(f"    pt.track({arguments}{hints})," for arguments in each), "]"]
    return [
        *calls,
        "for track in tracks:",
        '    print(f"Band {track.band}: mean frequency {track.frequency.mean():.6g}", *track.explanation, sep="\\n")',
    ]
