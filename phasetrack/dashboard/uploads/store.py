"""Save uploads under ids that cannot be guessed, and open them again from any server process."""

import json
import os
import re
import secrets
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from cachetools import TTLCache, cached

from phasetrack.dashboard.table_cache import read_cached, read_in_isolation
from phasetrack.dashboard.uploads import folder
from phasetrack.errors import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.companions import check_one_recording, main_file
from phasetrack.signals.recording import Recording

MOST_FILES = 64
LONGEST_NAME = 200
# Holds the user's name for each file that is stored under another, since an exported script opens the file by name.
GIVEN_NAMES = "names.json"
PIECE = 2**20
AS_READ = Corrections()


class Announced(NamedTuple):
    """A file that the browser is about to send."""

    name: str
    size: int


def save_upload(files: Sequence[Announced], stream: IO[bytes]) -> str:
    """Copy the files, which follow one another in the stream, to disk. Returns the id of a readable recording.

    A file that only lacks an answer from the user, such as its decimal mark, counts as readable.
    """
    given, files = files, _checked(files)
    upload_id = secrets.token_hex(16)
    upload = folder.place_of(upload_id)
    try:
        with folder.arriving(upload):
            _receive(upload, files, stream)
            _keep_given_names(upload, given)
            read_in_isolation(_main_file(upload), upload)
            _check_readable(upload_id)
            # Reading may have left a parsed copy, which counts too.
            _make_room(files[0].name)
    except OSError as error:
        raise InputError(f"{files[0].name}: The server could not store it ({error.strerror}).", "file") from error
    return upload_id


def open_upload(upload_id: str, corrections: Corrections = AS_READ) -> Recording:
    """The recording behind an id. Each call counts as a use, which puts off its expiry."""
    upload = folder.place_of(upload_id)
    try:
        if not folder.has_expired(upload):
            os.utime(upload)
            return _read(upload, corrections)
    except FileNotFoundError:
        pass
    raise InputError(
        f"This upload has expired: files are kept for up to {folder.lifetime_hours():g} hours after their last use. "
        "Upload the file again; your settings are kept.",
        "file",
    )


# The condition makes requests for a file that is being read wait for that reading.
@cached(TTLCache(maxsize=64, ttl=folder.IN_USE_SECONDS), condition=threading.Condition())
def _read(upload: Path, corrections: Corrections) -> Recording:
    recording = read_cached(_main_file(upload), corrections, upload)
    given = json.loads((upload / GIVEN_NAMES).read_bytes()) if (upload / GIVEN_NAMES).exists() else {}
    return replace(recording, name=given[recording.name]) if recording.name in given else recording


def _keep_given_names(upload: Path, files: Sequence[Announced]) -> None:
    names = {_plain_name(file.name): _without_folder(file.name)[-255:] for file in files}
    if changed := {stored: given for stored, given in names.items() if given.strip(". ") and given != stored}:
        (upload / GIVEN_NAMES).write_text(json.dumps(changed), encoding="ascii")


def _main_file(upload: Path) -> Path:
    return main_file(list((upload / "files").iterdir()))


def _checked(files: Sequence[Announced]) -> list[Announced]:
    if not 0 < len(files) <= MOST_FILES:
        raise InputError("Upload one recording at a time.", "file")
    files = [Announced(_plain_name(file.name), file.size) for file in files]
    if len({file.name.casefold() for file in files}) < len(files):
        raise InputError("Two of the files have the same name; upload one recording at a time.", "file")
    check_one_recording([file.name for file in files])
    return files


def _without_folder(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def _plain_name(name: str) -> str:
    """The name without any folder, and without what a file system would refuse or act on."""
    plain = re.sub(r'[\x00-\x1f<>:"|?*]', "_", _without_folder(name)).rstrip(". ")
    plain = plain.encode(errors="replace")[-LONGEST_NAME:].decode(errors="ignore")
    return f"_{plain}" if not plain or (os.name == "nt" and PureWindowsPath(plain).is_reserved()) else plain


def _receive(upload: Path, files: Sequence[Announced], stream: IO[bytes]) -> None:
    (upload / "files").mkdir(mode=0o700)
    # Files take their full size at once, so that other processes count them while they arrive.
    for file in files:
        with (upload / "files" / file.name).open("xb") as target:
            target.truncate(file.size)
    _make_room(files[0].name)
    for file in files:
        with (upload / "files" / file.name).open("r+b") as target:
            while remaining := file.size - target.tell():
                if not target.write(stream.read(min(PIECE, remaining))):
                    raise InputError(f"{file.name}: The upload was interrupted; try again.", "file")
                os.utime(upload)


def _make_room(name: str) -> None:
    if not folder.make_room():
        raise InputError(f"{name}: The server has no room for it just now; try a smaller file, or later.", "file")


def _check_readable(upload_id: str) -> None:
    try:
        open_upload(upload_id)
    except InputError as error:
        if error.setting == "file":
            raise
