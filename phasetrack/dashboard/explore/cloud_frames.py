"""What `assets/frames.js` needs to play the particle cloud and the phase close-up without asking the server."""

from typing import Any

import numpy as np

from phasetrack.arrays import TAU, Band, Floats, Integers, wrap
from phasetrack.dashboard.explore.scoring import Scored
from phasetrack.dashboard.explore.view_model import PRESENT, ViewModel, reach
from phasetrack.dashboard.figures import packed
from phasetrack.tracking.result import CLOUD_FRAMES, Cloud, Track

CLOSE_UP_CYCLES = 2.5
POINTS_PER_CYCLE = 16
MARKER_ROOM = 0.04
PHASE_LIMITS = (15, 30, 60, 90, 180)
# Phases travel as 16-bit whole numbers, in hundredths of a degree.
STEPS_PER_RADIAN = 18_000 / np.pi


def frames(view: ViewModel) -> dict[str, Any]:
    score, fs = view.focused, view.analysis.observed.fs
    track, truth = score.track, score.truth
    cloud = track.forward.cloud if track.forward else None
    time = cloud.time if cloud else np.linspace(0, track.time[-1], min(CLOUD_FRAMES, len(track.time)))
    nearest = np.clip(np.rint(time * fs).astype(int), 0, len(track.time) - 1)
    period = fs / np.mean(track.band)
    near = _samples_near(nearest, period, len(track.time))
    phases = ({"truth": truth.phase} if truth else {}) | {"baseline": score.baseline.phase, "estimate": track.phase}
    # A filter step may fall between two samples.
    estimate = track.phase[nearest] + TAU * track.frequency[nearest] * (time - track.time[nearest])
    limits = _frequency_limits(score, cloud)
    return {
        "start": view.span[0],
        "stop": view.span[1],
        "units": {"time": view.time_unit, "frequency": view.frequency_unit},
        "range": limits,
        "time": packed(time, "f8"),
        "frequency": packed(track.frequency[nearest], "f8"),
        "truth": truth
        and {
            "phase": _phases(truth.phase[nearest] - track.phase[nearest]),
            "frequency": packed(truth.frequency[nearest], "f8"),
        },
        "cloud": cloud and _cloud(cloud, track, estimate, track.presence[nearest], limits),
        "closeUp": {
            "width": CLOSE_UP_CYCLES * period / fs,
            "fs": fs,
            "samples": packed(near, "u4"),
            "phases": {name: _phases(phase[near]) for name, phase in phases.items()},
        },
    }


def _frequency_limits(score: Scored, cloud: Cloud | None) -> Band:
    """With room for a marker at either end."""
    low, high = reach(score, cloud.frequency.ravel()) if cloud else reach(score)
    return low - MARKER_ROOM * (high - low), high + MARKER_ROOM * (high - low)


def _samples_near(centres: Integers, period: float, length: int) -> Integers:
    """Enough samples to draw a few cycles around each centre."""
    step = max(int(period / POINTS_PER_CYCLE), 1)
    half = int(CLOSE_UP_CYCLES * period / step / 2) + 2
    near = np.unique(step * (centres[:, None] // step + np.arange(-half, half + 1)))
    return near[(near >= 0) & (near < length)]


def _cloud(cloud: Cloud, track: Track, estimate: Floats, presence: Floats, limits: Band) -> dict[str, Any]:
    """Phase is drawn relative to the estimate, or the cloud would leap round the circle from one frame to the next."""
    ahead = wrap(cloud.phase - estimate[:, None])
    spreads = np.degrees(np.sum(cloud.weight * np.abs(ahead), axis=1))
    spread = np.quantile(spreads[presence >= min(PRESENT, presence.max())], 0.75)
    low, high = limits
    return {
        "particles": track.forward and track.forward.particles,
        "shown": cloud.phase.shape[1],
        "limit": next((limit for limit in PHASE_LIMITS if limit > 3 * spread), 180),
        "phase": _phases(ahead),
        "place": packed(np.clip(10_000 * (cloud.frequency - low) / (high - low), -32_000, 32_000), "i2"),
        "size": packed(np.rint(255 * np.sqrt(cloud.weight)), "u1"),
    }


def _phases(radians: Floats) -> dict[str, str]:
    return packed(np.rint(STEPS_PER_RADIAN * wrap(radians)), "i2")
