"""An analysis as columns of numbers, one row for each sample analysed, with a record of how it was made."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.modes.decomposition import ENSEMBLES
from phasetrack.pipeline.analysis import Analysis
from phasetrack.pipeline.hints import interference_channels
from phasetrack.pipeline.modes import Decomposition, decomposed, fully_decomposed
from phasetrack.pipeline.source import Excerpt
from phasetrack.release import __version__
from phasetrack.settings.links import FORMAT_VERSION
from phasetrack.settings.model import Settings
from phasetrack.tracking.methods import METHODS
from phasetrack.tracking.result import SERIES, Track


@dataclass(frozen=True)
class Table:
    """`columns` are equally long and have names that MATLAB accepts. `about` holds plain values that JSON can carry."""

    columns: dict[str, Floats]
    about: dict[str, Any]


def track_table(analysis: Analysis, harmonics: bool = False, others: bool = False) -> Table:
    """Time, the signal observed, and each series of each track. Those of a second band end in _2, and so on.

    If asked for, the amplitude of each order (harmonic1, ...) and the other oscillations (other1_phase, ...) follow.
    """
    columns = _signal_columns(analysis, analysis.observed)
    for number, track in enumerate(analysis.tracks, 1):
        series = _series(track)
        for order, amplitude in enumerate(track.harmonics if harmonics else (), 1):
            series[f"harmonic{order}"] = amplitude
        for rank, other in enumerate(track.others if others else (), 1):
            series |= {f"other{rank}_{name}": values for name, values in _series(other).items()}
        ending = f"_{number}" if number > 1 else ""
        columns |= {name + ending: values for name, values in series.items()}
    ordered = {name: columns[name] for name in in_table_order(columns)}
    return Table(ordered, provenance(analysis, analysis.observed))


def in_table_order(names: Iterable[str]) -> list[str]:
    """The columns that every table has, then the harmonics by order, then the other oscillations by rank."""

    def place(name: str) -> tuple[str, int]:
        extra = re.match(r"(harmonic|other)(\d+)", name)
        return (extra[1], int(extra[2])) if extra else ("", 0)

    return sorted(names, key=place)


def _series(track: Track) -> dict[str, Floats]:
    return {name: getattr(track, name) for name in SERIES if name != "time"}


def mode_table(analysis: Analysis) -> Table:
    """Time, the signal sifted, its IMFs from the fastest, and the residue."""
    modes = exported_modes(analysis)
    imfs = {f"imf_{number}": imf for number, imf in enumerate(modes.imfs, 1)}
    residue = np.where(np.isnan(modes.excerpt.data), np.nan, modes.residue)
    columns = _signal_columns(analysis, modes.excerpt) | imfs | {"residue": residue}
    return Table(columns, provenance(analysis, modes.excerpt) | {"decomposition": analysis.settings.decomposition})


def sifts_every_sample(analysis: Analysis) -> bool:
    """Exports do, unless the tracker observed some of the page's modes or an ensemble would take minutes."""
    return not analysis.imfs and analysis.settings.decomposition not in ENSEMBLES


def exported_modes(analysis: Analysis) -> Decomposition:
    if sifts_every_sample(analysis):
        return fully_decomposed(analysis.excerpt, analysis.settings)
    return decomposed(analysis.excerpt, analysis.settings, analysis.bands)


def provenance(analysis: Analysis, excerpt: Excerpt) -> dict[str, Any]:
    """What was analysed, in which units, and with which settings. The span is the one that `excerpt` covers."""
    source = analysis.source
    ignored = [channel.name for channel in interference_channels(analysis.settings, source.recording)]
    settings = analysis.settings.replace(bands=analysis.bands, channel=source.channel.name, interference=ignored)
    if excerpt.stop < source.samples(settings).stop / source.fs - 0.5 / source.fs:
        settings = settings.replace(stop=excerpt.stop)
    facts = {"file": source.recording.name, "unit": source.channel.unit, "time_unit": source.recording.time_unit}
    record = settings_record(settings) | facts | {"fs": excerpt.fs}
    if source.recording.warnings:
        record["warnings"] = list(source.recording.warnings)
    if source.truths:
        record["synthesis"] = settings.synthesis.model_dump(mode="json")
    elif settings.added_snr_db is not None:
        record["added_noise"] = settings.synthesis.model_dump(include={"noise", "seed"})
    return record


def settings_record(settings: Settings) -> dict[str, Any]:
    """The method, its particles, the seed and every setting that is not at its default.

    An upload's id stays out: it would let whoever is sent the file open the recording.
    """
    chosen = settings.model_dump(mode="json", exclude={"upload", "synthesis"}, exclude_defaults=True)
    versions = {"version": FORMAT_VERSION, "release": __version__}
    particles = {"particles": count} if (count := METHODS[settings.method].particles) else {}
    return versions | {"method": settings.method} | particles | {"seed": settings.seed} | chosen


def _signal_columns(analysis: Analysis, excerpt: Excerpt) -> dict[str, Floats]:
    # Counting in samples first keeps times such as 0.3 free of the rounding that a sum would leave.
    first = (analysis.source.recording.origin + excerpt.start) * excerpt.fs
    return {"time": (first + np.arange(len(excerpt.data))) / excerpt.fs, "signal": excerpt.data}
