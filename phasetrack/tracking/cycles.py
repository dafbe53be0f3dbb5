"""A track as a row for each cycle, from one peak of its fundamental to the next."""

from typing import TYPE_CHECKING

import numpy as np

from phasetrack.arrays import TAU, Floats

if TYPE_CHECKING:
    from phasetrack.tracking.result import Track


def cycle_columns(track: "Track") -> tuple[dict[str, Floats], int]:
    """The cycles in which the oscillation is probably there; and the row from which a later part would go on."""
    # A phase that falls back, as at a reset, starts no cycle until it has passed its furthest.
    turns = track.unwrapped_phase / TAU
    furthest = np.maximum.accumulate(turns)
    peaks = np.arange(np.floor(turns[0]) + 1, np.floor(furthest[-1]) + 1)
    after = np.searchsorted(furthest, peaks)
    share = (peaks - turns[after - 1]) / (turns[after] - turns[after - 1])
    time = track.time[after - 1] + share * (track.time[after] - track.time[after - 1])
    period = np.diff(time)

    def mean(series: Floats) -> Floats:
        area = np.append(0, np.cumsum((series[1:] + series[:-1]) / 2 * np.diff(track.time)))
        return np.asarray(np.diff(np.interp(time, track.time, area)) / period)

    frequency_sd, presence = mean(track.frequency_sd), np.clip(mean(track.presence), 0, 1)
    columns = {
        "time": time[:-1],
        "period": period,
        "frequency": 1 / period,
        "amplitude": mean(track.amplitude),
        "time_sd": np.interp(time[:-1], track.time, track.phase_sd) / TAU * period,
        "period_sd": frequency_sd * period**2,
        "frequency_sd": frequency_sd,
        "amplitude_sd": mean(track.amplitude_sd),
        "presence": presence,
    }
    return {name: values[presence >= 0.5] for name, values in columns.items()}, int(after[-1] - 1) if len(after) else 0
