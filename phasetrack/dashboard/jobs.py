"""Work that may outlast a request.

A request waits briefly for its job, and otherwise answers with the job's progress, so the browser asks again. A job
that nobody asks about any more stops at its next report of progress. Cancelling, moving a control and closing the tab
therefore need no message of their own, and no state is shared between server processes.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Lock, Semaphore
from typing import Any

from cachetools import TTLCache

from phasetrack.dashboard.priority import give_way, presumed_quick

PATIENCE_SECONDS = 0.5
GLANCE_SECONDS = 0.05
LEASE_SECONDS = 3.0
# Two, so that a visitor need not wait for a stage just abandoned, yet cannot fill the server with them.
JOBS_PER_VISITOR = 2

Outputs = dict[str, Any]


class AbandonedError(Exception):
    """Nobody is waiting for this job any more."""


@dataclass
class Progress:
    """Call it between stages with the share done, what comes next and, optionally, outputs to show meanwhile."""

    fraction: float = 0.0
    stage: str = "Working"
    preview: Outputs | None = None
    wanted_until: float = float("inf")

    def __call__(self, fraction: float, stage: str, preview: Outputs | None = None) -> None:
        give_way()
        if time.monotonic() > self.wanted_until:
            raise AbandonedError
        self.fraction, self.stage, self.preview = fraction, stage, preview or self.preview


@dataclass(frozen=True)
class Job:
    question: object
    progress: Progress
    future: Future[Outputs]

    @property
    def abandoned(self) -> bool:
        return self.future.done() and isinstance(self.future.exception(), AbandonedError)


@dataclass
class _Visitor:
    job: Job | None = None
    turns: Semaphore = field(default_factory=lambda: Semaphore(JOBS_PER_VISITOR))


_visitors: TTLCache[str, _Visitor] = TTLCache(maxsize=1000, ttl=60)
_lock = Lock()
_threads = ThreadPoolExecutor(max_workers=64, thread_name_prefix="job")


def ask(visitor_id: str, question: object, work: Callable[[Progress], Outputs], eager: bool = False) -> Job:
    """The visitor's job for this question, started if need be, once it is done or has had a moment to run.

    If `eager`, a new job's moment ends early once it has a preview.
    """
    with _lock:
        visitor = _visitors[visitor_id] = _visitors.get(visitor_id) or _Visitor()
        job = visitor.job
        started = False
        if job is None or job.question != question or job.abandoned:
            if job:
                job.progress.wanted_until = 0.0
            progress, started = Progress(), True
            job = visitor.job = Job(question, progress, _threads.submit(_run, work, progress, visitor.turns))
        job.progress.wanted_until = time.monotonic() + LEASE_SECONDS
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (left := deadline - time.monotonic()) > 0 and not job.future.done():
        wait([job.future], min(left, GLANCE_SECONDS))
        if eager and started and job.progress.preview:
            break
    return job


def forget(visitor_id: str, job: Job) -> None:
    """Let go of a job whose result has been sent."""
    with _lock:
        if (visitor := _visitors.get(visitor_id)) and visitor.job is job:
            visitor.job = None


def _run(work: Callable[[Progress], Outputs], progress: Progress, turns: Semaphore) -> Outputs:
    with turns, presumed_quick():
        progress(0.0, "Working")
        return work(progress)
