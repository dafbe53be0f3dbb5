"""Tell a file's format from its first bytes, since extensions are often wrong or missing."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from phasetrack.errors import InputError

READABLE = "save it as CSV, Excel, WAV, FLAC, OGG, MP3, EDF, BDF, MAT, HDF5, NPY or NPZ"

NEURO_SUFFIXES = (".vhdr", ".set", ".fif")
COMPANION_OF = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}

SIGNATURES = {
    "audio": rb"(RIFF|RIFX|RF64)....WAVE|riff\x2e\x91|FORM....AIF|fLaC|OggS|ID3[\x02-\x04]|caff\0|\.snd\0"
    rb"|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    "edf": rb"0 {7}[^\n]{160}\d\d\D\d\d\D.{10} *\d+ |\xffBIOSEMI",
    "hdf5": rb"(.{512})?\x89HDF\r\n",
    "matlab": rb"MATLAB 5\.0 MAT",
    "numpy_files": rb"\x93NUMPY",
    "spreadsheet": rb"\xd0\xcf\x11\xe0",
}
UNREADABLE = {
    f"It is a PDF document, not a recording; {READABLE}.": rb"%PDF",
    f"It is a picture, not a recording; {READABLE}.": rb"\x89PNG|\xff\xd8\xff|GIF8",
    "It is MP4, M4A or WebM media, which cannot be decoded here; convert it to WAV, FLAC, OGG or MP3.": (
        rb"....ftyp|\x1a\x45\xdf\xa3"
    ),
    "It is a compressed archive; unpack it first.": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!",
    f"It is JSON, XML or a web page, not a table; {READABLE}.": rb'\s*(\[?\s*\{\s*"|<\?xml|<!(?i:doctype)|<(?i:html))',
}


def detect_format(path: Path) -> str:
    """The name of the module in this package that reads the file."""
    if path.is_fifo():
        raise InputError("It is a pipe, which can be read only once; save its contents as a file.")
    with path.open("rb") as file:
        head = file.read(1024)
    suffix = path.suffix.lower()
    if not head:
        raise InputError("It is empty (0 bytes); export or copy it again.")
    if suffix in NEURO_SUFFIXES:
        return "neuro"
    for family, signature in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return family
    for message, signature in UNREADABLE.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(message)
    if suffix in COMPANION_OF:
        raise InputError(f"It is only part of a recording; open it together with its {COMPANION_OF[suffix]} file.")
    if head.startswith(b"PK\x03\x04"):
        return _zipped_format(path)
    # Version 4 MAT files have no signature, but unlike the text that `save -ascii` writes they hold zero bytes.
    return "matlab" if suffix == ".mat" and b"\0" in head else "text"


def main_file(paths: Sequence[Path]) -> Path:
    """The one to open, of files that were given together."""
    headers = sorted((path for path in paths if path.suffix.lower() in NEURO_SUFFIXES), key=lambda path: len(path.name))
    # The later parts of a split FIF file are named like the first, with a number added.
    if len(paths) == 1 or len(headers) == 1 or {path.suffix.lower() for path in headers} == {".fif"}:
        return (headers or paths)[0]
    raise InputError(
        "Give one recording at a time: a single file, or a .vhdr, .set or .fif file with the files that it names.",
        "file",
    )


def _zipped_format(path: Path) -> str:
    with damage_reported("zip", zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(path) as archive:
        members = archive.namelist()
    if "xl/workbook.xml" in members:
        return "spreadsheet"
    if any(member.endswith(".npy") for member in members):
        return "numpy_files"
    raise InputError(f"It is a zip archive or an office document; unpack it, or {READABLE}.")


@contextmanager
def damage_reported(kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's errors into an InputError. Their own text is left out, as it can hold a server's paths."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"It is a damaged or incomplete {kind} file; export or copy it again.") from error
