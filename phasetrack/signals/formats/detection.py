"""Tell a file's format from its first bytes, since extensions are often wrong or missing."""

import codecs
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phasetrack.errors import InputError
from phasetrack.signals.formats.companions import COMPANION_OF, HEADERS, beside

# What opens, and the endings by which such files are picked out of a folder.
SUFFIXES = {
    "CSV or other text": ".csv .tsv .txt .lvm .dat .asc",
    "Excel": ".xlsx .xlsm .xls",
    "WAV": ".wav .w64 .rf64",
    "FLAC": ".flac",
    "OGG": ".ogg .oga .opus",
    "MP3": ".mp3",
    "AIFF": ".aif .aiff .aifc",
    "EDF": ".edf .rec",
    "BDF": ".bdf",
    "MAT": ".mat",
    "HDF5": ".h5 .hdf5",
    "NWB": ".nwb",
    "netCDF": ".nc .nc4",
    "NPY": ".npy",
    "NPZ": ".npz",
    "BrainVision": ".vhdr",
    "EEGLAB": ".set",
    "FIF": ".fif",
    "XDF": ".xdf",
    "WFDB": ".hea",
    "TDMS": ".tdms",
}
FORMATS = " or ".join(", ".join(SUFFIXES).rsplit(", ", 1))
READABLE = f"save it as {FORMATS}"

SIGNATURES = {
    "audio": rb"(RIFF|RIFX|RF64)....WAVE|riff\x2e\x91|FORM....AIF|fLaC|OggS|ID3[\x02-\x04]|caff\0|\.snd\0",
    # Unlike a row of numbers that starts with 0, the header has no line ends, and holds words or long blanks.
    "edf": rb"0 {7}(?![^\n]{0,159}\n).{0,144}([ \0]{16}|(?i:[b-dg-hj-mo-z]))|\xffBIOSEMI",
    "hdf5": rb"(.{512})?\x89HDF\r\n",
    "netcdf": rb"CDF[\x01\x02]",
    "matlab": rb"MATLAB 5\.0 MAT",
    "numpy_files": rb"\x93NUMPY",
    "spreadsheet": rb"\xd0\xcf\x11\xe0",
    "brainvision": rb".{0,3}Brain ?Vision[^\n]* Header File",
    "fif": rb"\0\0\0d\0\0\0\x1f",
    "xdf": rb"XDF:[\x01\x04\x08]",
    "tdms": rb"TDSm.\0\0\0",
    "physionet": rb"(#[^\n]*\n)*[-\w]+( \d+( [^\n]*)?\r?\n[-\w]+\.(dat|mat)|/\d+( [\d.]+){3}[^\n]*\n[-\w]+) \d",
}
# The first bytes of an MP3 frame, which bare samples can hold by chance.
MP3_SYNC = rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"
UNREADABLE = {
    f"It is a PDF document, not a recording; {READABLE}.": rb"%PDF",
    f"It is a picture, not a recording; {READABLE}.": rb"\x89PNG|\xff\xd8\xff|GIF8",
    "It is MP4, M4A or WebM media, which cannot be decoded here; convert it to WAV, FLAC, OGG or MP3.": (
        rb"....ftyp|\x1a\x45\xdf\xa3"
    ),
    "It is a compressed archive; unpack it first.": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!",
    f"It is JSON, XML or a web page, not a table; {READABLE}.": rb'\s*(\[?\s*\{\s*"|<\?xml|<!(?i:doctype)|<(?i:html))',
    # A delimiter and the number of a data set, six wide, and soon after a line that is more than one number.
    f"It is a Universal File (UFF), which cannot be read here; {READABLE}.": (
        rb"\s* {4}-1 *\r?\n {2}[ \d]{2}\d\d(b| *\r?\n([^\n]*\n){0,6}(?! *([-+.\deE]+|(?i:nan))? *(\r?\n|\Z)))"
    ),
    "It is a netCDF file of type CDF-5, which cannot be read here; save it as netCDF-4.": rb"CDF\x05",
    "It holds only the markers of a recording; open its .vhdr file.": rb".{0,3}Brain ?Vision[^\n]* Marker File",
    "It is only the index of a recording; open its .tdms file.": rb"TDSh.\0\0\0",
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
    if suffix in HEADERS:
        return HEADERS[suffix]
    for family, signature in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return family
    for message, signature in UNREADABLE.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(message)
    if suffix in COMPANION_OF and (suffix != ".dat" or _is_binary(head) or beside(path, "", ".hea")):
        raise InputError(f"It is only part of a recording; open it together with its {COMPANION_OF[suffix]} file.")
    if re.match(MP3_SYNC, head):
        return "audio"
    if head.startswith(b"PK\x03\x04"):
        return _zipped_format(path)
    # Version 4 MAT files have no signature, but unlike the text that `save -ascii` writes they hold zero bytes.
    return "matlab" if suffix == ".mat" and b"\0" in head else "text"


def _is_binary(head: bytes) -> bool:
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not is_utf16 and len(re.findall(rb"[\0-\x08]", head)) > len(head) / 100


def _zipped_format(path: Path) -> str:
    with damage_reported("zip"), zipfile.ZipFile(path) as archive:
        members = archive.namelist()
    if "xl/workbook.xml" in members:
        return "spreadsheet"
    if any(member.endswith(".npy") for member in members):
        return "numpy_files"
    raise InputError(f"It is a zip archive or an office document; unpack it, or {READABLE}.")


@contextmanager
def damage_reported(kind: str, *also: type[BaseException]) -> Iterator[None]:
    """Turn a library's errors, which damage brings about in every type, into an InputError.

    Their own text is left out, as it can hold a server's paths.
    """
    damage: tuple[type[BaseException], ...] = (Exception, *also)
    try:
        yield
    except (InputError, PermissionError):
        raise
    except MemoryError as error:
        raise InputError("It is damaged, or too large for the memory; export a shorter part.") from error
    except damage as error:
        raise InputError(f"It is a damaged or incomplete {kind} file; export or copy it again.") from error
