"""Settle a table's rate, and the place of each of its rows in time."""

import math
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from phasetrack.arrays import Booleans, Floats, Integers
from phasetrack.signals.limits import gaps_fit
from phasetrack.signals.placement import Placement, Resampling
from phasetrack.signals.tables import spacing as spaced
from phasetrack.signals.tables.spacing import LATENCY_WINDOW, RARE, SHORTEST_SPAN, Spacing
from phasetrack.signals.tables.table import StatedRate
from phasetrack.signals.tables.time_axis import TimeAxis
from phasetrack.signals.tables.units import SECONDS_IN, UNIT_NAMES

# Two clocks that time the same samples agree to within this.
CLOCK_TOLERANCE = 0.005
# This many rows without a time, at the end, may be totals and averages.
MOST_TOTALS = 5
# A clock falls back by these when summer time ends, at midnight, and when its register overflows.
CLOCK_PERIODS = (3600, 86_400, 86_400_000, 2**16, 2**24, 2**32)
SPACING_NOTES = {
    "even": (),
    "uneven": ("The times are uneven, so the samples were resampled to an even rate by cubic interpolation.",),
    "packets": ("The time stamps repeat or come in bunches, so the samples are taken as evenly spaced.",),
}


@dataclass(frozen=True)
class Timing:
    """`rows` are the rows to use, in order, or None for all; `placement` then lays them out. See `Recording`."""

    fs: float | None
    source: str
    time_unit: str = "s"
    start: float = 0.0
    started: datetime | None = None
    rows: Integers | None = None
    placement: Placement | Resampling | None = None
    in_packets: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class _UnusableError(Exception):
    """Why a column cannot time the samples, as the end of a sentence."""


def untimed(stated: StatedRate | None, reason: str = "The file holds no sampling rate and no time column.") -> Timing:
    if stated is None:
        return Timing(None, reason)
    return Timing(stated.fs, f"The rate is stated in the file: “{stated.words}”.")


def timed(axis: TimeAxis, has_data: Booleans, stated: StatedRate | None) -> Timing:
    """`has_data` tells the rows in which any channel has a value."""
    if exact := spaced.exact_spacing(axis.stamps):
        return _rate(axis, exact, stated, float(axis.stamps[0]))
    try:
        rows, stamps = _stamped_rows(axis.stamps, has_data)
        with np.errstate(all="raise", under="ignore"):
            rows, stamps, spacing, notes = _in_order(rows, stamps)
        if not gaps_fit(len(rows), spacing.placement.size):
            jump = np.argmax(np.diff(stamps))
            raise _UnusableError(f"leaps from {stamps[jump]:.12g} to {stamps[jump + 1]:.12g}, too far to be a gap")
    except (_UnusableError, FloatingPointError) as error:
        fault = error if isinstance(error, _UnusableError) else "has steps of wildly different sizes"
        reason = f"The time column “{axis.name}” {fault}."
        return replace(untimed(stated, reason), warnings=(f"{reason} The rows are taken as evenly spaced.",))
    timing = _rate(axis, spacing, stated, float(stamps[0]))
    if (unstamped := np.count_nonzero(has_data[rows.max() + 1 :])) > MOST_TOTALS:
        timing = replace(timing, warnings=(f"Its last {unstamped:,} rows have no time, and are left out.",))
    every_row = np.array_equal(rows, np.arange(len(has_data)))
    return replace(timing, rows=None if every_row else rows, notes=notes + timing.notes)


def _stamped_rows(stamps: Floats, has_data: Booleans) -> tuple[Integers, Floats]:
    """Leaves out events and remarks between the samples, and rows without a time below them, such as totals."""
    stamped = np.isfinite(stamps)
    samples = np.flatnonzero(stamped & has_data)
    if len(samples) < 2:
        raise _UnusableError("has fewer than two times")
    kept = has_data.copy()
    kept[: samples[0]] |= stamps[: samples[0]] < stamps[samples[0]]
    kept[samples[-1] + 1 :] = stamps[samples[-1] + 1 :] > stamps[samples[-1]]
    # Where only some rows are stamped, the unstamped ones at the end are samples too.
    if len(samples) < has_data.sum() / 2:
        kept |= has_data
    rows = np.flatnonzero(kept & (stamped | has_data))
    known = np.flatnonzero(stamped[rows])
    position, times = np.arange(len(rows)), stamps[rows[known]]
    beyond = (position - np.clip(position, known[0], known[-1])) * (times[-1] - times[0]) / (known[-1] - known[0])
    return rows, np.interp(position, known, times) + beyond


def _in_order(rows: Integers, stamps: Floats) -> tuple[Integers, Floats, Spacing, tuple[str, ...]]:
    if np.ptp(stamps) < SHORTEST_SPAN:
        raise _UnusableError("never changes")
    stamps = _counted_on(stamps)
    steps = np.diff(stamps)
    if np.count_nonzero(steps) == 1 < len(steps):
        raise _UnusableError("changes only once")
    if steps.min() >= 0:
        return rows, stamps, spaced.find_spacing(stamps), ()
    if steps.max() <= 0:
        return (
            rows[::-1],
            stamps[::-1],
            spaced.find_spacing(stamps[::-1]),
            ("The rows run backwards, and were reversed.",),
        )
    order = np.argsort(stamps)
    if np.diff(stamps[order]).min() > 0 and (spacing := spaced.even_spacing(stamps[order])):
        return rows[order], stamps[order], spacing, ("The rows were out of order, and were sorted by time.",)
    latest = np.maximum.accumulate(stamps)
    mean_step = (stamps[-1] - stamps[0]) / len(steps)
    if np.max(latest - stamps) < min(LATENCY_WINDOW, len(steps) / 20) * mean_step:
        return rows, latest, spaced.packet_spacing(latest), ()
    fall = np.argmin(steps)
    raise _UnusableError(
        f"goes back from {stamps[fall]:.12g} to {stamps[fall + 1]:.12g} in data row {rows[fall + 1] + 1}"
    )


def _counted_on(stamps: Floats) -> Floats:
    """Stamps that go on rising where their clock started again."""
    steps = np.diff(stamps)
    falls = np.flatnonzero(steps < 0)
    if not 0 < len(falls) < RARE * len(steps) + 1 or not steps.max() > 0:
        return stamps
    usual = np.median(steps[steps > 0])
    for period in CLOCK_PERIODS:
        if period >= 4 * usual and np.all(np.abs(steps[falls] + period - usual) < usual):
            return np.asarray(stamps + period * np.cumsum(np.append(False, steps < 0)))
    return stamps


def _rate(axis: TimeAxis, spacing: Spacing, stated: StatedRate | None, first_stamp: float) -> Timing:
    """A stated rate is preferred where the stamps agree with it, or are the weaker evidence."""
    in_packets, notes = spacing.kind == "packets", SPACING_NOTES[spacing.kind]
    timing = untimed(stated, _no_unit(axis, spacing.step))
    timing = replace(timing, placement=spacing.placement, in_packets=in_packets, notes=notes)
    if axis.unit is None:
        return timing
    seconds = spacing.step * SECONDS_IN[axis.unit]
    unit = axis.unit if SECONDS_IN[axis.unit] > 1 and seconds >= 1 and not stated else "s"
    scale = SECONDS_IN[axis.unit] / SECONDS_IN[unit]
    fs = 1 / (spacing.step * scale)
    # The last digits of 4095.9999998 are only those of the stamps.
    fs = rounded if math.isclose(fs, rounded := float(f"{fs:.5g}"), rel_tol=1e-7) else fs
    if not stated or not (in_packets or axis.assumed or math.isclose(fs, stated.fs, rel_tol=CLOCK_TOLERANCE)):
        timing = replace(timing, fs=fs, source=f"The rate comes from the time column “{axis.name}” ({axis.how}).")
    if stated and not math.isclose(fs, stated.fs, rel_tol=CLOCK_TOLERANCE * (10 if in_packets else 1)):
        notes = (f"The file states {stated.fs:.7g} Hz, but its time column gives {fs:.7g} Hz.", *notes)
    start = first_stamp * scale if axis.started is None or unit == "year" else 0.0
    return replace(timing, time_unit=unit, start=start, started=axis.started, notes=notes)


def _no_unit(axis: TimeAxis, step: float) -> str:
    if math.isclose(step, 1):
        return f"The column “{axis.name}” only counts the samples."
    finer, coarser = ("ns", "us") if step >= 1e6 else ("us", "ms") if step >= 1e3 else ("ms", "s")
    rates = (f"{1 / step / SECONDS_IN[unit]:.6g} Hz if it is in {UNIT_NAMES[unit]}" for unit in (finer, coarser))
    return f"The column “{axis.name}” has steps of {step:.6g} but no unit of time: the rate is {', or '.join(rates)}."
