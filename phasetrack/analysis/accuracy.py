"""How far a track is from the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasetrack.arrays import Band, Booleans, Floats, rms, wrap
from phasetrack.signals.synthesis import Truth
from phasetrack.tracking.result import Track

# Every method needs a moment to lock, so errors leave out this share of the record at each end.
END_SHARE = 1 / 16
# Under this share of its peak amplitude a component counts as off, and has no phase or frequency to get right.
OFF_LEVEL = 0.05


@dataclass(frozen=True)
class Errors:
    """Root-mean-square errors: phase in radians, frequency in Hz and amplitude in the signal's unit."""

    phase: float
    frequency: float
    amplitude: float


def truth_in_band(truths: Sequence[Truth], band: Band) -> Truth | None:
    """The component with the most energy inside the band, if any has some."""
    low, high = band
    energies = [
        np.sum(truth.amplitude**2, where=(low <= truth.frequency) & (truth.frequency <= high)) for truth in truths
    ]
    return truths[int(np.argmax(energies))] if any(energies) else None


def phase_error(phase: Floats, truth: Truth) -> Floats:
    """Estimate minus truth in radians, within [-pi, pi]; NaN where the component is off."""
    return np.where(_is_on(truth), wrap(phase - truth.phase), np.nan)


def errors(track: Track, truth: Truth) -> Errors:
    return Errors(
        phase=scored_rms(wrap(track.phase - truth.phase), truth),
        frequency=scored_rms(track.frequency - truth.frequency, truth),
        amplitude=rms((track.amplitude - truth.amplitude)[_is_inner(truth)]),
    )


def forward_errors(track: Track, truth: Truth) -> Errors | None:
    """The errors of the particle filter's own pass, which reports no amplitude; None for a method without one."""
    if (forward := track.forward) is None:
        return None
    phase = np.interp(track.time, forward.time, forward.phase)
    frequency = np.interp(track.time, forward.time, forward.frequency)
    return Errors(scored_rms(wrap(phase - truth.phase), truth), scored_rms(frequency - truth.frequency, truth), np.nan)


def scored_rms(deviation: Floats, truth: Truth) -> float:
    """The root mean square over the samples that count: away from the ends, while the component is on."""
    return rms(deviation[_is_inner(truth) & _is_on(truth)])


def _is_on(truth: Truth) -> Booleans:
    return np.asarray(truth.amplitude > OFF_LEVEL * truth.amplitude.max())


def _is_inner(truth: Truth) -> Booleans:
    index = np.arange(len(truth.phase))
    return np.asarray(np.minimum(index, index[::-1]) >= round(END_SHARE * len(index)))
