"""Two things that splines cannot cope with, and that are therefore kept out of the sifting."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasetrack.arrays import Booleans, Floats

# A glitch is a sample or two that stand out by this many times the whole range of the others.
_GLITCH_RANGES = 10
# A silence is constant for this share of the record, and for this many times the usual distance between extrema.
_SILENT_SHARE = 0.05
_SILENT_SWINGS = 8


def without_glitches(x: Floats) -> Floats:
    """Splines through a huge glitch, like filters, would ring across the whole record."""
    if _GLITCH_RANGES * np.std(x / np.ptp(x)) > 1:
        return x
    median = np.median(sliding_window_view(np.pad(x, 2, mode="reflect"), 5), axis=1)
    return np.where(np.abs(x - median) > _GLITCH_RANGES * np.ptp(median), median, x) if np.ptp(median) else x


def silences(x: Floats) -> Booleans:
    """The samples that only repeat the one before, for long enough that splines would invent modes across them."""
    changed = np.append(True, x[1:] != x[:-1])
    if np.count_nonzero(changed) > (1 - _SILENT_SHARE) * len(x):
        return np.zeros(len(x), bool)
    starts = np.flatnonzero(changed)
    turns = starts[1:-1][np.diff(np.diff(x[starts]) > 0)]
    swing = np.median(np.diff(turns)) if len(turns) > 1 else len(x)
    lengths = np.diff(starts, append=len(x))
    return np.asarray(np.repeat(lengths > max(_SILENT_SHARE * len(x), _SILENT_SWINGS * swing), lengths) & ~changed)
