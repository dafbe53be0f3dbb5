"""The folder of uploads: where it is, and how it is kept within its budget.

Server processes share nothing but this folder. Each upload is a sub-folder, whose time of change says when it was last
used.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

# An upload used this recently is never removed to make room, so that one visitor cannot push out the others.
IN_USE_SECONDS = 15 * 60
# What even an empty upload counts for, which bounds how many there can be.
LEAST_BYTES = 1_000_000
UNFINISHED, LOCK = "unfinished", "lock"


def root() -> Path:
    return Path(os.environ.get("PHASETRACK_UPLOAD_DIR") or user_cache_path("phasetrack") / "uploads")


def place_of(upload_id: str) -> Path:
    """Named by a digest, so that no id can point elsewhere and a listing of the folder gives no id away."""
    return root() / f"{sha256(upload_id.encode(errors='replace')).hexdigest()[:32]}.upload"


def lifetime_hours() -> float:
    return float(os.environ.get("PHASETRACK_UPLOAD_HOURS") or 24)


def budget_bytes() -> float:
    return float(os.environ.get("PHASETRACK_UPLOAD_BUDGET_MB") or 5000) * 1e6


def idle_seconds(upload: Path) -> float:
    """Infinite for an upload that is gone."""
    try:
        return time.time() - upload.stat().st_mtime
    except FileNotFoundError:
        return float("inf")


def has_expired(upload: Path) -> bool:
    return idle_seconds(upload) > lifetime_hours() * 3600


def remove(upload: Path) -> None:
    shutil.rmtree(upload, ignore_errors=True)


@contextmanager
def arriving(upload: Path) -> Iterator[None]:
    """Make an upload's folder, which stays only if the block ends without an error.

    Meanwhile it is marked as unfinished, under a lock that the system lets go of if this process is killed.
    """
    for private in (root(), upload):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(upload / LOCK):
            (upload / UNFINISHED).touch()
            yield
            (upload / UNFINISHED).unlink()
    except BaseException:
        remove(upload)
        raise
    with suppress(OSError):
        (upload / LOCK).unlink()


def _is_abandoned(upload: Path) -> bool:
    # A lock that is held raises Timeout, which is an OSError.
    with suppress(OSError):
        if (upload / UNFINISHED).exists():
            with FileLock(upload / LOCK, blocking=False):
                # It may have been finished since the first look.
                return (upload / UNFINISHED).exists()
    return False


def remove_expired() -> list[Path]:
    """Also removes those that will never be finished, and returns the rest, longest idle first.

    Whatever else the folder holds is left alone.
    """
    remaining = []
    for upload in root().glob("*.upload"):
        if has_expired(upload) or _is_abandoned(upload):
            remove(upload)
        else:
            remaining.append(upload)
    return sorted(remaining, key=idle_seconds, reverse=True)


def make_room() -> bool:
    """Remove idle uploads until the rest fit the budget. If that would not be enough, remove none and say so."""
    sizes = {upload: _size(upload) for upload in remove_expired()}
    excess = sum(sizes.values()) - budget_bytes()
    idle = [upload for upload in sizes if idle_seconds(upload) > IN_USE_SECONDS]
    if excess > sum(sizes[upload] for upload in idle):
        return False
    for upload in idle:
        if excess > 0:
            remove(upload)
            excess -= sizes[upload]
    return True


def _size(upload: Path) -> int:
    size = 0
    # Another process may be removing it.
    with suppress(FileNotFoundError):
        size = sum(file.stat().st_size for file in upload.rglob("*"))
    return max(size, LEAST_BYTES)
