"""Long jobs give way to quick ones, so that one visitor's sweep does not stall the others' sliders."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident, local

# A job is quick until it has used this much processor time, or has lasted so long, as by waiting for another.
QUICK_SECONDS, QUICK_LIFE_SECONDS = 0.5, 2.0
# A long job waits for no longer than this, and then runs for the second time, so that quick jobs cannot starve it.
LONGEST_WAIT_SECONDS, SHORTEST_RUN_SECONDS = 0.5, 0.15

# For each thread that runs a quick job, its processor time and the clock time at which the job stops being one.
_quick_until: dict[int, tuple[float, float]] = {}
_changed = Condition()
_thread = local()


@contextmanager
def presumed_quick() -> Iterator[None]:
    """Run a job in this thread, ahead of long ones until it proves to be one."""
    _quick_until[get_ident()] = time.thread_time() + QUICK_SECONDS, time.monotonic() + QUICK_LIFE_SECONDS
    _thread.runs_until = 0.0
    try:
        yield
    finally:
        _leave_quick_jobs()


def give_way() -> None:
    """If this thread's job has proved long, wait a moment for the quick ones to finish."""
    processor, clock = _quick_until.get(get_ident(), (0.0, 0.0))
    if time.thread_time() < processor and time.monotonic() < clock:
        return
    _leave_quick_jobs()
    if _others_are_quick() and time.monotonic() > getattr(_thread, "runs_until", 0.0):
        with _changed:
            _changed.wait_for(lambda: not _others_are_quick(), LONGEST_WAIT_SECONDS)
        _thread.runs_until = time.monotonic() + SHORTEST_RUN_SECONDS


def _others_are_quick() -> bool:
    return any(time.monotonic() < clock for _, clock in list(_quick_until.values()))


def _leave_quick_jobs() -> None:
    with _changed:
        _quick_until.pop(get_ident(), None)
        _changed.notify_all()
