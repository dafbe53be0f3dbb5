"""Read a stranger's file in a process of its own first.

One wrong byte in a MAT file can crash scipy's reader outright, and a workbook or a long table holds the interpreter
for seconds. The child leaves its parsed table in the cache, so a large file is still parsed only once.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import detect_format
from phasetrack.signals.reading import read_corrected

TRIED_ALWAYS = {"matlab", "hdf5", "spreadsheet", "neuro"}
LONG_TEXT_BYTES = 30_000_000
MOST_SECONDS = 120
# An ordinary error is left for the caller's own reading to raise.
SURVIVED = (0, 1)


def try_apart(path: Path, cache: Path) -> None:
    """Raises InputError if reading the file crashes or takes too long."""
    try:
        family = detect_format(path)
    except InputError:
        return
    if family not in TRIED_ALWAYS and not (family == "text" and path.stat().st_size > LONG_TEXT_BYTES):
        return
    try:
        child = subprocess.run([sys.executable, "-m", __name__, path, cache], capture_output=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise InputError(
            f"{path.name}: It takes over {MOST_SECONDS} s to read; save a shorter part.", "file"
        ) from error
    if child.returncode not in SURVIVED:
        raise InputError(f"{path.name}: It is damaged, or too large to read; export or copy it again.", "file")


if __name__ == "__main__":
    with suppress(InputError):
        read_corrected(Path(sys.argv[1]), Corrections(), cache=Path(sys.argv[2]))
