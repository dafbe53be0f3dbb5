"""FIF, through MNE-Python."""

from collections import Counter
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

# MNE has no public way to learn the next part of a split file without opening that part, wherever it lies.
from mne._fiff.open import _get_next_fname, fiff_open
from mne.io import read_raw_fif
from mne.io.constants import FIFF

from phasetrack.arrays import Floats
from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.companions import missing
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.limits import check_channels, check_unpacked
from phasetrack.signals.recording import STATED, Channel, Recording, cut_short, spliced, unique_names
from phasetrack.signals.source_files import SourceFiles

# The units that the field uses, and how many of each make FIF's.
UNITS = {
    FIFF.FIFF_UNIT_V: ("uV", 1e6),
    FIFF.FIFF_UNIT_T: ("fT", 1e15),
    FIFF.FIFF_UNIT_T_M: ("fT/cm", 1e13),
    FIFF.FIFF_UNIT_S: ("µS", 1e6),
    FIFF.FIFF_UNIT_CEL: ("°C", 1.0),
    FIFF.FIFF_UNIT_MOL: ("µM", 1e6),
    FIFF.FIFF_UNIT_V_M2: ("V/m²", 1.0),
    FIFF.FIFF_UNIT_M: ("m", 1.0),
    FIFF.FIFF_UNIT_SEC: ("s", 1.0),
    FIFF.FIFF_UNIT_RAD: ("rad", 1.0),
    FIFF.FIFF_UNIT_PX: ("px", 1.0),
}
TAG_HEADER = 16

Gaps = tuple[tuple[int, int], ...]


@damage_reported("FIF")
def read_recording(path: Path, corrections: Corrections) -> Recording:
    files = SourceFiles(path.name)
    is_closed, ends_in_buffer = _follow_parts(path := files.add(path), files)
    raw = read_raw_fif(path, allow_maxshield="yes", verbose="error")
    fs = float(raw.info["sfreq"])
    size = int(raw.n_times) - (round(raw.buffer_size_sec * fs) if ends_in_buffer else 0)
    if size <= 0:
        raise InputError("It is truncated: no data follow its header; export or copy it again.")
    check_channels(len(raw.ch_names))
    check_unpacked(size * len(raw.ch_names) // 4, path)
    raw.get_data([0], size - 1, size, verbose="error")
    gaps = _skips(raw, size)
    channels = tuple(
        _channel(raw, files, index, name, size, gaps) for index, name in enumerate(unique_names(raw.ch_names))
    )
    warnings = [] if is_closed else [cut_short("its end is missing")]
    if joins := list(raw.annotations.description).count("BAD boundary"):
        warnings.append(spliced(joins))
    date = raw.info["meas_date"]
    started = date and date.replace(tzinfo=None) + timedelta(seconds=raw.first_time)
    return Recording(path.name, channels, STATED, started=started, gaps=gaps, warnings=tuple(warnings))


def _follow_parts(part: Path, files: SourceFiles) -> tuple[bool, bool]:
    """Whether the last part closes all its blocks, and whether it breaks off within a buffer of samples."""
    while True:
        file, tree, tags = fiff_open(part, verbose="error")
        with file:
            following = _get_next_fname(file, part, tree)
        counts = Counter(tag.kind for tag in tags)
        is_closed = counts[FIFF.FIFF_BLOCK_START] == counts[FIFF.FIFF_BLOCK_END]
        if is_closed and not counts[FIFF.FIFF_DATA_BUFFER]:
            raise InputError("It holds no continuous recording, but perhaps epochs or averages; save the raw data.")
        if following is None:
            last = tags[-1]
            overruns = last.pos + TAG_HEADER + last.size > part.stat().st_size
            return is_closed, overruns and last.kind == FIFF.FIFF_DATA_BUFFER
        if following in files.versions or following.parent != part.parent or not following.is_file():
            raise missing(following.name)
        part = files.add(following)


def _skips(raw: Any, size: int) -> Gaps:
    """Where acquisition was paused. MNE gives zeros there."""
    skips = raw.annotations[np.array([text.upper() == "BAD_ACQ_SKIP" for text in raw.annotations.description], bool)]
    times = np.column_stack([skips.onset, skips.onset + skips.duration]) - raw.first_time
    gaps: list[tuple[int, int]] = []
    for start, stop in sorted(np.clip(np.rint(times * raw.info["sfreq"]), 0, size).astype(int).tolist()):
        if gaps and start <= gaps[-1][1]:
            gaps[-1] = gaps[-1][0], max(stop, gaps[-1][1])
        elif start < stop:
            gaps.append((start, stop))
    return tuple(gaps)


def _channel(raw: Any, files: SourceFiles, index: int, name: str, size: int, gaps: Gaps) -> Channel:
    about = raw.info["chs"][index]
    is_trigger = about["kind"] == FIFF.FIFFV_STIM_CH
    unit, factor = "", 1.0
    if about["unit"] in UNITS and not is_trigger:
        unit, factor = UNITS[about["unit"]]
        factor *= 10.0 ** about["unit_mul"]
    load = files.guarded(partial(scaled_samples, raw, index, factor, gaps=gaps))
    return Channel(name, unit, float(raw.info["sfreq"]), size, load, is_trigger)


def scaled_samples(raw: Any, index: int, factor: float, start: int, stop: int, gaps: Gaps = ()) -> Floats:
    samples: Floats = factor * raw.get_data([index], start, stop, verbose="error")[0].real
    for first, last in gaps:
        samples[max(first - start, 0) : max(last - start, 0)] = np.nan
    return samples
