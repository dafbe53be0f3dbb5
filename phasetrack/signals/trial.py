"""Read a stranger's file in a process of its own first.

One wrong byte in a MAT file can crash scipy's reader outright, and a workbook or a long table holds the interpreter
for seconds. The child leaves its parsed table in the cache, so a large file is still parsed only once.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from phasetrack.children import inherited_imports, module_command
from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import detect_format
from phasetrack.signals.reading import read_corrected

CAN_CRASH = {"matlab", "hdf5", "neuro"}
SLOW = {"spreadsheet"}
LONG_TEXT_BYTES = 30_000_000
MOST_SECONDS = 120
# An ordinary error is left for the caller's own reading to raise.
SURVIVED = (0, 1)


def try_apart(path: Path, cache: Path) -> None:
    """For a server: raises InputError if reading the file crashes or takes too long."""
    family = _family(path)
    if family in CAN_CRASH | SLOW or (family == "text" and path.stat().st_size > LONG_TEXT_BYTES):
        _read_in_child([path, cache], MOST_SECONDS)


def check_survivable(path: Path) -> None:
    """Raises InputError if reading the file would crash this process."""
    if _family(path) in CAN_CRASH:
        _read_in_child([path], None)


def _family(path: Path) -> str | None:
    with suppress(InputError, OSError):
        return detect_format(path)
    return None


def _read_in_child(paths: list[Path], timeout: float | None) -> None:
    path = paths[0]
    try:
        child = subprocess.run(
            [*module_command(__name__), *paths], env=inherited_imports(), capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(
            f"{path.name}: It takes over {MOST_SECONDS} s to read; save a shorter part.", "file"
        ) from error
    if child.returncode not in SURVIVED:
        raise InputError(f"{path.name}: It is damaged, or too large to read; export or copy it again.", "file")


if __name__ == "__main__":
    with suppress(InputError):
        read_corrected(Path(sys.argv[1]), Corrections(), *map(Path, sys.argv[2:]))
