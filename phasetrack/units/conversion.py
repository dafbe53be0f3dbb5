"""The units in which a user may read a frequency, and the conversion to them."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from phasetrack.arrays import Band, Floats

FrequencyUnit = Literal["auto", "hz", "bpm", "rpm", "period", "note"]

# Below this, in Hz, people speak of how long a cycle lasts.
SLOWEST_RATE = 0.02
LOWEST_PITCH = 16.35  # Hz: C0, below which there is none to hear
CONCERT_PITCH, CONCERT_NOTE = 440.0, 69  # A4, in Hz and as a MIDI number


def resolved(unit: FrequencyUnit, band: Band, time_unit: str) -> FrequencyUnit:
    """The unit to use. "hz" stands for cycles per `time_unit`, minutes need that to be seconds, and notes a pitch."""
    in_seconds = time_unit == "s"
    suits = {"auto": False, "bpm": in_seconds, "rpm": in_seconds, "note": in_seconds and band[1] >= LOWEST_PITCH}
    if suits.get(unit, True):
        return unit
    return "hz" if in_seconds and band[1] >= SLOWEST_RATE else "period"


def converted(frequency: ArrayLike, unit: FrequencyUnit) -> Floats:
    """A period is in the recording's unit of time, and a note is its MIDI number. Neither exists at zero."""
    values = np.asarray(frequency, dtype=float)
    positive = np.where(values > 0, values, np.nan)
    if unit == "period":
        return np.asarray(1 / positive)
    if unit == "note":
        return np.asarray(CONCERT_NOTE + 12 * np.log2(positive / CONCERT_PITCH))
    return np.asarray(60 * values if unit in ("bpm", "rpm") else values)
