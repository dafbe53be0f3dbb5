"""Read a file in a process of its own first: one wrong byte in a MAT file can crash scipy's reader outright."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from phasetrack.errors import InputError
from phasetrack.signals.formats.detection import detect_format
from phasetrack.signals.reading import read
from phasetrack.subprocesses import inherited_imports, module_command

CAN_CRASH = {"matlab", "hdf5", "netcdf", "brainvision", "eeglab", "fif", "physionet", "xdf", "tdms"}
# An ordinary error is left for the caller's own reading to raise.
SURVIVED = (0, 1)


def check_survivable(path: Path) -> None:
    """Raises InputError if reading the file would crash this process."""
    if family_of(path) in CAN_CRASH:
        read_in_subprocess(__name__, path)


def family_of(path: Path) -> str | None:
    with suppress(InputError, OSError):
        return detect_format(path)
    return None


def read_in_subprocess(module: str, path: Path, *arguments: Path, timeout: float | None = None) -> None:
    """Run a module that reads the file. Raises InputError if it crashes, or outlasts `timeout` seconds."""
    command: list[str | Path] = [*module_command(module), path, *arguments]
    try:
        child = subprocess.run(command, env=inherited_imports(), capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"{path.name}: It takes over {timeout:g} s to read; save a shorter part.", "file") from error
    if child.returncode not in SURVIVED:
        raise InputError(f"{path.name}: It is damaged, or too large to read; export or copy it again.", "file")


if __name__ == "__main__":
    with suppress(InputError):
        read(sys.argv[1])
