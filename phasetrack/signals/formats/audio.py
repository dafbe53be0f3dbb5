"""WAV, FLAC, OGG, MP3 and the other formats of libsndfile."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from phasetrack.arrays import Floats
from phasetrack.errors import InputError
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.limits import check_unpacked
from phasetrack.signals.recording import Channel, Recording

# Recorders that stream to disk leave this much or more as the length, since they do not know it yet.
UNKNOWN_LENGTH = 0x7FFF0000
# An MP3 frame borrows bits from those before it, so decoding starts this many samples early.
RUN_UP = 16384
VALUES_PER_READ = 2**21


def read_recording(path: Path) -> Recording:
    with damage_reported("audio", soundfile.SoundFileError), soundfile.SoundFile(path) as sound:
        _check_complete(sound)
        # Counted at a byte for two samples: speech codecs pack that densely, and only silence packs much tighter.
        check_unpacked(sound.frames * sound.channels // 2, path)
        channels = tuple(
            Channel(str(index), "full scale", float(sound.samplerate), sound.frames, partial(_decode, path, index))
            for index in range(sound.channels)
        )
    return Recording(path.name, channels, "The rate is stated in the file.")


def _check_complete(sound: soundfile.SoundFile) -> None:
    # libsndfile shortens a cut-off file without complaint, and says so only in its log.
    if lengths := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info):
        promised, present = map(int, lengths.groups())
        if present + 1 < promised < UNKNOWN_LENGTH:
            raise InputError(
                f"It is truncated: it holds {present:,} of the {promised:,} bytes of sound that its header promises; "
                "export or copy it again."
            )
    if not sound.frames:
        raise InputError("It holds no sound, or was truncated; export or copy it again.")
    if sound.format == "FLAC":
        sound.seek(sound.frames - 1)


def _decode(path: Path, index: int, start: int, stop: int) -> Floats:
    """Opens the file afresh, so that threads share no position in it."""
    try:
        with soundfile.SoundFile(path) as sound:
            first = max(start - RUN_UP, 0) if sound.seekable() else 0
            if first:
                sound.seek(first)
            # The length of an MP3 can be an estimate, and what lies past its real end is missing.
            samples = np.full(stop - first, np.nan)
            step = VALUES_PER_READ // sound.channels
            for position in range(0, len(samples), step):
                block = sound.read(min(step, len(samples) - position), always_2d=True)
                samples[position : position + len(block)] = block[:, index]
    except soundfile.SoundFileError as error:
        raise InputError(f"{path.name}: Part of its sound cannot be read; export or copy it again.", "file") from error
    return samples[start - first :]
