"""The folder of uploads: where it is, and how it is kept within its budget.

Server processes share nothing but this folder. Each upload is a sub-folder, whose time of change says when it was last
used.
"""

import os
import shutil
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

# An upload used this recently is never removed to make room, so that one visitor cannot push out the others.
IN_USE_SECONDS = 15 * 60
# What even an empty upload counts for, which bounds how many there can be.
LEAST_BYTES = 1_000_000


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


def remove_expired() -> list[Path]:
    """Returns the uploads that remain, longest idle first. Whatever else the folder holds is left alone."""
    remaining = []
    for upload in root().glob("*.upload"):
        if has_expired(upload):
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
