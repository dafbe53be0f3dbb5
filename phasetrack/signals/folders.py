"""Find the recordings among the files and folders that a user names."""

from collections.abc import Iterable
from pathlib import Path

from phasetrack.signals.formats.companions import without_companions
from phasetrack.signals.formats.detection import SUFFIXES


def recordings_among(paths: Iterable[Path]) -> list[Path]:
    """One path for each recording. A folder stands for the files directly in it that are named like recordings."""
    return without_companions([file for path in paths for file in _files_in(path) or [path]])


def _files_in(folder: Path) -> list[Path]:
    known = " ".join(SUFFIXES.values()).split()
    files = folder.expanduser().glob("[!.]*")
    return sorted(file for file in files if file.suffix.lower() in known and file.is_file())
