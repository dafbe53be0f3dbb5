"""Long jobs give way to quick ones, so that one visitor's sweep does not stall the others' sliders."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident

# A job is quick until it has used this much processor time.
QUICK_SECONDS = 0.5
# Bounded, so that a stream of quick jobs cannot starve a long one.
LONGEST_WAIT_SECONDS = 0.5

# For each thread that runs a quick job, its processor time at which the job stops being one.
_quick_until: dict[int, float] = {}
_changed = Condition()


@contextmanager
def presumed_quick() -> Iterator[None]:
    """Run a job in this thread, ahead of long ones until it proves to be one."""
    _quick_until[get_ident()] = time.thread_time() + QUICK_SECONDS
    try:
        yield
    finally:
        _leave_quick_jobs()


def give_way() -> None:
    """If this thread's job has proved long, wait a moment for the quick ones to finish."""
    if time.thread_time() > _quick_until.get(get_ident(), 0.0):
        _leave_quick_jobs()
        with _changed:
            _changed.wait_for(lambda: not _quick_until, LONGEST_WAIT_SECONDS)


def _leave_quick_jobs() -> None:
    with _changed:
        _quick_until.pop(get_ident(), None)
        _changed.notify_all()
