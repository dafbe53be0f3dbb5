"""EDF, EDF+, BDF and BDF+.

edfio interprets the header. The data records are mapped from disk here, because edfio would load a BDF file whole,
at seven times its size, and does not tell when the records of a discontinuous file begin.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import edfio
import numpy as np
from numpy.typing import NDArray

from phasetrack.arrays import Floats, Integers
from phasetrack.errors import InputError
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.limits import check_channels, gaps_fit
from phasetrack.signals.placement import Placement
from phasetrack.signals.recording import Channel, Recording, unique_names

Bytes = NDArray[np.uint8]

PIECE = 2**24
FIXED_HEADER = 256
RECORD_COUNT = slice(236, 244)
SIGNAL_COUNT = slice(252, 256)


@dataclass(frozen=True)
class _Stored:
    """Where a signal lies: at `place` in each record, of data with shape (records, samples, bytes per sample)."""

    path: Path
    offset: int
    shape: tuple[int, int, int]
    place: slice

    @property
    def records(self) -> int:
        return self.shape[0]

    @property
    def per_record(self) -> int:
        return int(self.place.stop - self.place.start)

    def read(self, first: int, last: int) -> Bytes:
        """The signal's part of these records. Each piece is mapped anew, so that little of the file stays resident."""
        step = PIECE // (self.shape[1] * self.shape[2]) + 1
        pieces = [
            np.array(np.memmap(self.path, np.uint8, "r", self.offset, self.shape)[start:last][:step, self.place])
            for start in range(first, last, step)
        ]
        return np.concatenate(pieces)


def _calibrated(stored: _Stored, gain: float, offset: float, start: int, stop: int) -> Floats:
    first, width = start // stored.per_record, stored.shape[2]
    samples = stored.read(first, -(-stop // stored.per_record)).reshape(-1, width)
    samples = samples[start - first * stored.per_record :][: stop - start]
    # Filling the high bytes and shifting down extends the sign of 16-bit and 24-bit samples alike.
    padded = np.zeros((len(samples), 4), np.uint8)
    padded[:, 4 - width :] = samples
    digital: Integers = padded.view("<i4")[:, 0] >> 8 * (4 - width)
    return np.asarray((digital + offset) * gain)


def read_recording(path: Path) -> Recording:
    with damage_reported("EDF", ValueError, IndexError, ArithmeticError, UnboundLocalError):
        header = _read_header(path)
        edf = _interpret(header)
        stored, annotations = _locate_signals(path, header)
        if not stored:
            raise InputError("It holds only annotations; open the file with the signals that they describe.")
        names = unique_names(signal.label for signal in edf.signals)
        channels = tuple(map(_channel, names, edf.signals, stored))
        promised, present = int(header[RECORD_COUNT]), stored[0].records
        cut = [f"The file is cut short: it holds {present:,} of {promised:,} records."] if present < promised else []
        recording = Recording(
            path.name, channels, "The rate is stated in the file.", started=_started(header), warnings=tuple(cut)
        )
        if annotations and edf.reserved.startswith(("EDF+D", "BDF+D")):
            return _with_gaps(recording, _record_onsets(annotations[0]), edf.data_record_duration)
    return recording


def _read_header(path: Path) -> bytes:
    with path.open("rb") as file:
        fixed = file.read(FIXED_HEADER)
        check_channels(count := int(fixed[SIGNAL_COUNT]))
        # Some recorders pad fields with zero bytes where the standard wants spaces.
        return (fixed + file.read(FIXED_HEADER * max(count, 0))).replace(b"\0", b" ")


def _interpret(header: bytes) -> edfio.Edf | edfio.Bdf:
    no_records = header[: RECORD_COUNT.start] + b"0".ljust(8) + header[RECORD_COUNT.stop :]
    read = edfio.read_bdf if header[0] == 0xFF else edfio.read_edf
    return read(no_records, header_encoding="latin-1")


def _locate_signals(path: Path, header: bytes) -> tuple[list[_Stored], list[_Stored]]:
    """The ordinary signals, and those that hold annotations."""
    count, width = int(header[SIGNAL_COUNT]), 3 if header[0] == 0xFF else 2
    labels = np.frombuffer(header, "S16", count, FIXED_HEADER)
    edges = [0, *np.cumsum(np.frombuffer(header, "S8", count, FIXED_HEADER + 216 * count).astype(int)).tolist()]
    records = (path.stat().st_size - len(header)) // (edges[-1] * width)
    if records < 1:
        raise InputError("It is truncated: no data follow its header; export or copy it again.")
    if (promised := int(header[RECORD_COUNT])) > 0:
        records = min(records, promised)
    annotation_label = b"BDF Annotations" if width == 3 else b"EDF Annotations"
    signals: list[_Stored] = []
    annotations: list[_Stored] = []
    for label, place in zip(labels, map(slice, edges, edges[1:]), strict=True):
        stored = _Stored(path, len(header), (records, edges[-1], width), place)
        (annotations if label.strip() == annotation_label else signals).append(stored)
    return signals, annotations


def _channel(name: str, signal: edfio.EdfSignal | edfio.BdfSignal, stored: _Stored) -> Channel:
    if not 0 < signal.sampling_frequency < np.inf:
        raise InputError(f"Its header gives {name} no samples or no duration; export it again.")
    physical, digital = signal.physical_max - signal.physical_min, signal.digital_max - signal.digital_min
    if physical and digital:
        unit, gain = signal.physical_dimension.strip(), physical / digital
        load = partial(_calibrated, stored, gain, signal.physical_max / gain - signal.digital_max)
    else:
        unit, load = "uncalibrated", partial(_calibrated, stored, 1.0, 0.0)
    return Channel(name, unit, signal.sampling_frequency, stored.records * stored.per_record, load)


def _started(header: bytes) -> datetime | None:
    try:
        return datetime.strptime(header[168:184].decode("latin-1"), "%d.%m.%y%H.%M.%S")
    except ValueError:
        return None


def _record_onsets(annotations: _Stored) -> Floats:
    """Seconds from the first record to each; every record's annotations open with its onset."""
    records = annotations.read(0, annotations.records)
    onsets = np.array([float(re.split(rb"[\x14\x15]", record.tobytes(), maxsplit=1)[0]) for record in records])
    return np.asarray(onsets - onsets[0])


def _with_gaps(recording: Recording, onsets: Floats, record_seconds: float) -> Recording:
    placements = {size: _place_records(size, onsets / record_seconds) for size in {c.size for c in recording}}
    channels = tuple(placements[channel.size].apply(channel) for channel in recording)
    return replace(recording, channels=channels, gaps=placements[recording.default.size].gaps)


def _place_records(size: int, onsets: Floats) -> Placement:
    """Where the samples of a channel of this size belong, given each record's onset in record lengths."""
    per_record = size // len(onsets)
    firsts: Integers = np.rint(onsets * per_record).astype(int)
    if np.any(np.diff(firsts) < per_record - 1):
        raise InputError("Its records overlap in time, so it is not a valid EDF+ file; export it again.")
    if not gaps_fit(size, firsts[-1]):
        raise InputError("Its pauses are far longer than its recorded parts; export each part as its own file.")
    rows = np.arange(len(onsets)) * per_record
    return Placement.from_runs(rows, rows + np.maximum.accumulate(firsts - rows), size)
