"""BrainVision, EEGLAB and FIF, through the optional MNE-Python.

Each can name other files, and MNE would follow any path. Only files in the header's own folder are read.
"""

import re
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath
from typing import Any

from phasetrack.arrays import Floats
from phasetrack.errors import InputError
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.limits import check_channels, check_unpacked
from phasetrack.signals.recording import Channel, Recording, unique_names

# MNE reports a damaged file with errors of every type, the base class among them.
DAMAGE = Exception
LONGEST_HEADER = 2**22
# By FIF's codes for volts, teslas and teslas per metre: the units that the field uses, and their factors.
UNITS = {107: ("uV", 1e6), 112: ("fT", 1e15), 201: ("fT/cm", 1e13)}
JOINS = ("boundary", "New Segment/", "BAD boundary")


def read_recording(path: Path) -> Recording:
    kind, open_raw = {
        ".vhdr": ("BrainVision", _brainvision),
        ".set": ("EEGLAB", _eeglab),
        ".fif": ("FIF", _fif),
    }[path.suffix.lower()]
    if find_spec("mne") is None:
        raise InputError(f"{kind} files need an optional part; run: pip install 'phasetrack[mne]'")
    with damage_reported(kind, DAMAGE):
        raw = open_raw(path)
        check_channels(len(raw.ch_names))
        check_unpacked(raw.n_times * len(raw.ch_names) // 4, Path(raw.filenames[0]))
        raw.get_data([0], raw.n_times - 1, verbose="error")
        channels = tuple(_channel(raw, index, name) for index, name in enumerate(unique_names(raw.ch_names)))
    joins = sum(annotation["description"] in JOINS and annotation["onset"] > 0 for annotation in raw.annotations)
    notes = (f"The file marks {joins} cuts or pauses; the samples on either side of each are adjacent here.",)
    return Recording(path.name, channels, "The rate is stated in the file.", notes=notes if joins else ())


def _channel(raw: Any, index: int, name: str) -> Channel:
    is_trigger = raw.get_channel_types([index]) == ["stim"]
    unit, factor = ("", 1.0) if is_trigger else UNITS.get(raw.info["chs"][index]["unit"], ("", 1.0))
    load = partial(_load, raw, index, factor)
    return Channel(name, unit, float(raw.info["sfreq"]), int(raw.n_times), load, is_trigger)


def _load(raw: Any, index: int, factor: float, start: int, stop: int) -> Floats:
    with damage_reported("EEG", DAMAGE):
        samples: Floats = factor * raw.get_data([index], start, stop, verbose="error")[0]
    return samples


def _beside(header: Path, named: str, suffix: str) -> Path | None:
    """The file of that name in the header's folder or, as sets of files get renamed, the one named like the header."""
    wanted = (PureWindowsPath(named).name.casefold(), header.with_suffix(suffix).name.casefold())
    files = {file.name.casefold(): file for file in header.parent.iterdir() if file.is_file()}
    return next((files[name] for name in wanted if name in files), None)


def _missing(named: str) -> InputError:
    return InputError(f"Its samples are in {PureWindowsPath(named).name}; open the two together, from one folder.")


def _brainvision(path: Path) -> Any:
    from mne.io import read_raw_brainvision

    with path.open(encoding="utf-8", errors="replace") as file:
        named = dict(re.findall(r"(?m)^(DataFile|MarkerFile) *= *(.*\S)", file.read(LONGEST_HEADER)))
    if (data := _beside(path, named["DataFile"], ".eeg")) is None:
        raise _missing(named["DataFile"])
    markers = _beside(path, named.get("MarkerFile", ""), ".vmrk")
    overrides = {"data_fname": data.name, "marker_fname": markers.name if markers else False}
    return read_raw_brainvision(path, overrides=overrides, verbose="error")


def _eeglab(path: Path) -> Any:
    from mne.io import read_raw_eeglab

    from phasetrack.signals.formats.matlab import read_contents

    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            raise InputError("It is an EEGLAB set saved as MAT version 7.3; save it as version 7, or export it as EDF.")
    contents = read_contents(path)
    if max(contents.numbers.get(name, 1) for name in ("trials", "EEG.trials")) > 1:
        raise InputError("It is cut into epochs; save the continuous recording.")
    for named in (*contents.texts.get("data", ()), *contents.texts.get("EEG.data", ())):
        if PureWindowsPath(named).name != named:
            raise InputError("It points to samples in another folder; save the set again with its data beside it.")
        if _beside(path, named, ".fdt") is None:
            raise _missing(named)
    return read_raw_eeglab(path, verbose="error")


def _fif(path: Path) -> Any:
    # MNE has no public way to learn the next part of a split file without opening that part.
    from mne._fiff.open import _get_next_fname, fiff_open
    from mne.io import read_raw_fif

    parts = [path]
    while True:
        file, tree, _ = fiff_open(parts[-1], verbose="error")
        with file:
            following = _get_next_fname(file, parts[-1], tree)
        if following is None:
            return read_raw_fif(path, allow_maxshield="yes", verbose="error")
        if following in parts or following.parent != path.parent or not following.is_file():
            raise _missing(following.name)
        parts.append(following)
