"""Samples that are read a stretch at a time, so that a record need not fit in memory."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from phasetrack.arrays import Floats, bridged
from phasetrack.tracking.preprocess import despiked, lower_rate, observed_at_lower_rate

READ_AT_ONCE = 2**20
FILTER_REACH = 12  # samples of the lower rate, either side, that the filter against aliasing needs


@dataclass(frozen=True)
class LazySignal:
    """`read(start, stop)` gives those of `length` samples along its last axis, with NaN for a missing one.

    Signals with the same `identity` have the same samples.
    """

    length: int
    fs: float
    read: Callable[[int, int], Floats]
    identity: Hashable = None

    @classmethod
    def of(cls, samples: Floats, fs: float) -> "LazySignal":
        return cls(samples.shape[-1], fs, lambda start, stop: samples[..., start:stop])

    def whole(self) -> Floats:
        return self.read(0, self.length)

    def part(self, first: int, last: int) -> "LazySignal":
        return LazySignal(last - first, self.fs, lambda start, stop: self.read(first + start, first + stop))

    def decimated(self, stride: int, spike_span: int) -> "LazySignal":
        """Every `stride`th sample after a low-pass filter. Spikes go first, as judged over `spike_span` samples."""
        if stride == 1:
            return self
        return LazySignal(-(-self.length // stride), self.fs / stride, partial(self._slowly, stride, spike_span))

    def _slowly(self, stride: int, spike_span: int, start: int, stop: int) -> Floats:
        parts, at_once = [], max(READ_AT_ONCE // stride, 1)
        for first in range(start, stop, at_once):
            last, lead = min(first + at_once, stop), min(FILTER_REACH, first)
            samples = self.read((first - lead) * stride, min((last + FILTER_REACH) * stride, self.length))
            slow = np.apply_along_axis(_decimated_row, -1, samples, stride, spike_span)
            parts.append(slow[..., lead : lead + last - first])
        return np.concatenate(parts, axis=-1)


def _decimated_row(samples: Floats, stride: int, spike_span: int) -> Floats:
    observed = observed_at_lower_rate(samples, stride)
    if not observed.any():
        return np.full(len(observed), np.nan)
    calm = despiked(bridged(samples), spike_span)
    # About one of its values, so that a constant stays exactly constant.
    return np.where(observed, calm[0] + lower_rate(calm - calm[0], stride), np.nan)
