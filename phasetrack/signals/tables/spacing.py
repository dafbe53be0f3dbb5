"""Work out how samples are spaced from their time stamps.

Stamps are often rounded, and a wireless device's tell when a packet arrived. In both cases the samples are evenly
spaced, so the step comes from the whole span and only real pauses become gaps. Any other unevenness is taken as true.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.signals.placement import Placement, Resampling

# An error in time of this many steps shifts a rhythm at a tenth of the rate by under two degrees.
NEGLIGIBLE = 0.05
LONG_STEP = 1.5
LONG_UNEVEN_STEP = 2.5
RARE = 0.02
SHORTEST_SPAN = 1e-20
PIECE = 2**15
LATENCY_WINDOW = 256


@dataclass(frozen=True)
class Spacing:
    """`step` is in the stamps' unit, and `placement` lays the samples out at that step."""

    step: float
    placement: Placement | Resampling
    kind: Literal["even", "packets", "uneven"]


def exact_spacing(stamps: Floats) -> Spacing | None:
    """The commonest case, found in one cheap pass: every stamp lies on the line from the first to the last."""
    step = float(stamps[-1] - stamps[0]) / max(len(stamps) - 1, 1)
    if not step > SHORTEST_SPAN:
        return None
    ramp = stamps[0] + step * np.arange(min(PIECE, len(stamps)))
    for start in range(0, len(stamps), PIECE):
        piece = stamps[start : start + PIECE]
        if not np.abs(piece - ramp[: len(piece)] - step * start).max() <= NEGLIGIBLE * step:
            return None
    return Spacing(step, Placement.from_runs(np.array([0]), np.array([0]), len(stamps)), "even")


def find_spacing(stamps: Floats) -> Spacing:
    """`stamps` never decrease, and the last is later than the first."""
    if even := even_spacing(stamps):
        return even
    steps = np.diff(stamps)
    if np.mean(steps == 0) > RARE or np.mean(steps < 0.2 * _average_step(stamps)) > 0.4:
        return packet_spacing(stamps)
    # Between pauses of any length the samples may be even, and the grid then keeps their step.
    usual = float(np.median(steps))
    if np.mean(ordinary := np.abs(steps / usual - 1) < NEGLIGIBLE) > 0.8:
        longest = LONG_STEP * usual
    else:
        ordinary = steps <= (longest := max(LONG_UNEVEN_STEP * usual, 2 * float(np.quantile(steps, 0.9))))
    step = float(np.mean(steps[ordinary]))
    return Spacing(step, Resampling((stamps - stamps[0]) / step, longest / step), "uneven")


def even_spacing(stamps: Floats) -> Spacing | None:
    """The spacing of samples that lie on one grid, to within the rounding of their stamps."""
    steps = np.diff(stamps)
    resolution, usual = _resolution(stamps), float(np.median(steps[:: len(steps) // 100_000 + 1]))
    long = steps > (LONG_STEP + 1e-6) * usual
    beyond_rounding = long & (steps > usual + LONG_STEP * resolution)
    # When stamps are rounded to about one step, a double step is a dropout if it is rare and rounding if it is not.
    rare = np.count_nonzero(long) <= max(RARE * len(steps), 2)
    guesses = [beyond_rounding] if not usual else [long] if rare else [beyond_rounding, long]
    for is_gap in guesses:
        if is_gap.all() or not (ordinary := steps[~is_gap].mean()):
            continue
        slots = np.cumulative_sum(np.where(is_gap, np.maximum(np.rint(steps / ordinary), 1), 1), include_initial=True)
        spacing, centred = _on_slots(stamps, slots, "even"), slots - slots.mean()
        # What is left about the line that fits the stamps best must be no more than rounding.
        errors = stamps - stamps[0] - spacing.step * slots
        scatter = np.ptp(errors - centred * (centred @ errors) / (centred @ centred))
        mostly_gaps = slots[-1] > 2 * len(slots) and is_gap.mean() > 2 * RARE
        if scatter <= 1.25 * resolution + 2 * NEGLIGIBLE * spacing.step and not mostly_gaps:
            return spacing
    return None


def packet_spacing(stamps: Floats) -> Spacing:
    """Even samples whose stamps come late by varying amounts. A gap is a delay that is never made up."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    steps, average = np.diff(stamps), _average_step(stamps)
    delay = stamps - average * np.arange(len(stamps))
    window = min(LATENCY_WINDOW, len(stamps))
    # How far the least and the greatest delay rise, from the window before each step to the window after it.
    rises = (
        extreme(delay, window, origin=-(window // 2), mode="nearest")[1:]
        - extreme(delay, window, origin=(window - 1) // 2, mode="nearest")[:-1]
        for extreme in (minimum_filter1d, maximum_filter1d)
    )
    lasting = np.minimum(*rises)
    packet = max(float(np.median(steps[steps > average / 2])), 2 * average)
    is_gap = (lasting > 0.75 * packet) & (steps > LONG_STEP * packet)
    # Too near the end, a stall cannot be told from a loss.
    is_gap[-window // 8 :] &= steps[-window // 8 :] > window * average
    slots = np.cumulative_sum(np.where(is_gap, 1 + np.rint(lasting / average), 1), include_initial=True)
    return _on_slots(stamps, slots, "packets")


def _resolution(stamps: Floats) -> float:
    """The coarsest rounding at either end, as a fixed number of digits rounds large stamps more."""
    noise = 4 * float(np.spacing(np.abs(stamps[[0, -1]]).max()))
    # The stamps may once have been stored in single precision.
    single = (last := stamps[-100:]).astype(np.float32)
    found = float(np.spacing(np.abs(single).max()))
    kept_apart = np.ptp(single) and np.array_equal(np.diff(single) > 0, np.diff(last) > 0)
    found = found if kept_apart and np.abs(single - last).max() < found / 4 else noise
    for end in (stamps[:100], stamps[-100:]):
        grid = 10.0 ** np.ceil(np.log10(stamps[-1] - stamps[0]))
        while grid > 10 * noise and np.abs(end - grid * np.rint(end / grid)).max() > noise:
            grid /= 10
        found = max(found, grid)
    return found


def _average_step(stamps: Floats) -> float:
    """The usual step over stretches long enough to even out packets."""
    lag = max(min(2 * LATENCY_WINDOW, len(stamps) // 4), 1)
    averages = (stamps[lag:] - stamps[:-lag]) / lag
    typical = averages[averages <= 1.25 * np.median(averages)].mean()
    return float(typical or (stamps[-1] - stamps[0]) / (len(stamps) - 1))


def _on_slots(stamps: Floats, slots: Floats, kind: Literal["even", "packets"]) -> Spacing:
    """`slots` are the samples' places on the grid. Stamps that repeat are exact only where they tick over."""
    ticks = np.flatnonzero(stamps[1:] > stamps[:-1]) + 1
    first, last = ticks[[0, -1]] if 1 < len(ticks) < len(stamps) / 2 else (0, -1)
    runs = np.flatnonzero(np.diff(slots, prepend=-2) != 1)
    placement = Placement.from_runs(runs, np.minimum(slots[runs], 2.0**62).astype(int), len(slots))
    return Spacing(float((stamps[last] - stamps[first]) / (slots[last] - slots[first])), placement, kind)
