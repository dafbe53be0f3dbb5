"""`phasetrack track`: many files and channels on all cores, written in the order given."""

import os
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from multiprocessing.pool import AsyncResult, ThreadPool
from pathlib import Path
from typing import Never, TypeVar

from tqdm import tqdm

from phasetrack.cli.outputs import Sink, open_sink
from phasetrack.errors import InputError
from phasetrack.export.summary import overtone_shares, summarize, typical_frequency
from phasetrack.export.tables import Table, settings_record
from phasetrack.export.tracks import Layout, whole_table
from phasetrack.pipeline.hints import interference_channels
from phasetrack.pipeline.source import open_source
from phasetrack.pipeline.whole import Followed
from phasetrack.settings.model import HINTS, Settings
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.folders import recordings_among
from phasetrack.signals.isolated_read import check_survivable
from phasetrack.signals.reading import read_corrected
from phasetrack.signals.recording import Recording, listed
from phasetrack.tracking.pieces import MOST_THREADS, cores
from phasetrack.tracking.result import Track
from phasetrack.warming import when_compiling

Item = TypeVar("Item")
Result = TypeVar("Result")

TRACKING_OPTIONS = (
    "start",
    "stop",
    "bands",
    "method",
    "model",
    "causal",
    "particles",
    "seed",
    "frequency_unit",
    *HINTS,
)
# What `InputError.setting` may name and an option of the same name can put right.
CURES = ("band", "channel", "start", "stop", "rate", *HINTS, *(field.name for field in fields(Corrections)))


@dataclass(frozen=True)
class Task:
    path: Path
    recording: Recording
    channel: str


def track_files(arguments: Namespace) -> bool:
    """Whether every channel asked for was tracked. Those that fail are reported, and the rest go on."""
    settings = _settings(arguments)
    arguments.files = recordings_among(path for given in arguments.files for path in _matches(given))
    layout = Layout(arguments.rate, arguments.cycles, arguments.harmonics, arguments.others)
    jobs = cores() if arguments.jobs is None else arguments.jobs
    if not 1 <= jobs <= 1024:
        raise InputError(f"--jobs is {jobs}; give a number from 1 to 1024.")
    several = len(arguments.files) > 1 or arguments.all_channels or len(arguments.channel or ()) > 1
    inputs = [*arguments.files, *filter(None, [arguments.settings])]
    shared = settings_record(settings) | layout.record if several else None
    ragged = layout != Layout() or settings.frequency_unit != "auto"
    with (
        open_sink(arguments.output, arguments.format, inputs, shared, ragged) as sink,
        # Kernels release the GIL, so threads fill the cores; unlike an executor's, these do not hold up Ctrl-C.
        ThreadPool(jobs) as pool,
        tqdm(total=len(arguments.files), unit="channel", disable=arguments.quiet or None, leave=False) as bar,
    ):
        batch = Batch(arguments, settings, layout, pool, jobs, 1 if several else min(jobs, MOST_THREADS), bar)
        with when_compiling(batch.say):
            batch.run(sink)
    return not batch.failures


def _matches(path: Path) -> list[Path]:
    """The shells of Windows leave a pattern such as *.edf to the program."""
    if os.path.lexists(path):
        return [path]
    return sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor)).replace("**", "*"))) or [path]


def _settings(arguments: Namespace) -> Settings:
    saved = Settings.from_json(arguments.settings.read_bytes()) if arguments.settings else Settings()

    def given(names: Iterable[str]) -> dict[str, object]:
        return {name: value for name in names if (value := getattr(arguments, name)) is not None}

    corrections = asdict(saved.corrections)
    settings = saved.replace(
        **given(TRACKING_OPTIONS), corrections=corrections | given(corrections), upload=None, example=None
    )
    if settings.causal and not (settings.bands or settings.guide):
        raise InputError("--causal needs --band or --guide: choosing a band would look at later samples.")
    return settings


@dataclass
class Batch:
    arguments: Namespace
    settings: Settings
    layout: Layout
    pool: ThreadPool
    jobs: int
    threads: int  # for the pieces of each long channel
    bar: "tqdm[Never]"
    failures: int = 0

    def run(self, sink: Sink) -> None:
        for task, outcome in self._ahead(self._track, self._tasks()):
            if isinstance(outcome, BaseException):
                self._fail(task.path, outcome, task.channel)
            else:
                table, summary = outcome
                sink(task.path, table)
                self.say(f"{task.path}, channel {table.about['channel']!r}: {summary}")
            self.bar.update()

    def say(self, message: str) -> None:
        if not self.arguments.quiet:
            tqdm.write(message, file=sys.stderr)

    def _fail(self, path: Path, error: BaseException, channel: str | None = None) -> None:
        self.failures += 1
        subject = f"{path}, channel {channel!r}" if channel else path
        tqdm.write(f"phasetrack: {subject}: {_explained(error).removeprefix(f'{path.name}: ')}", file=sys.stderr)

    def _tasks(self) -> Iterator[Task]:
        for path, outcome in self._ahead(self._read, self.arguments.files):
            if isinstance(outcome, BaseException):
                self._fail(path, outcome)
                self.bar.update()
                continue
            recording, channels = outcome
            for note in recording.notes:
                if note in recording.warnings:
                    tqdm.write(f"phasetrack: warning: {path}: {note}", file=sys.stderr)
                else:
                    self.say(f"{path}: {note}")
            self.bar.total = (self.bar.total or 0) + len(channels) - 1
            yield from (Task(path, recording, channel) for channel in channels)

    def _read(self, path: Path) -> tuple[Recording, list[str]]:
        check_survivable(path.expanduser())
        recording = read_corrected(path, self.settings.corrections)
        return recording, self._channels(recording)

    def _channels(self, recording: Recording) -> list[str]:
        ignored = interference_channels(self.settings, recording)
        signals = (channel.name for channel in recording if channel not in ignored and channel.kind == "signal")
        if self.arguments.all_channels:
            return list(signals) or [recording.default.name]
        return self.arguments.channel or [self.settings.channel or next(signals, None) or recording.default.name]

    def _track(self, task: Task) -> tuple[Table, str]:
        settings = self.settings.replace(channel=task.channel)
        source = open_source(settings, task.recording)
        table, result = whole_table(settings, source, self.layout, self.threads)
        return table, _summary(result)

    def _ahead(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result | BaseException]]:
        """Each item with its result or failure, keeping the pool busy yet holding few finished results in memory."""

        def attempt(item: Item) -> tuple[Item, Result | BaseException]:
            try:
                return item, work(item)
            # Ctrl-C reaches only the main thread, and a panic in a reader written in Rust is no Exception.
            except BaseException as error:
                return item, error

        pending: deque[AsyncResult[tuple[Item, Result | BaseException]]] = deque()
        for item in items:
            pending.append(self.pool.apply_async(attempt, (item,)))
            if len(pending) > self.jobs:
                yield pending.popleft().get()
        while pending:
            yield pending.popleft().get()


def _explained(error: BaseException) -> str:
    if isinstance(error, InputError):
        return f"{error} [--{error.setting.replace('_', '-')}]" if error.setting in CURES else str(error)
    if isinstance(error, MemoryError):
        return "It does not fit in memory; lower --jobs, or track a part with --start and --stop."
    return f"It could not be analysed ({error!r})."


def _summary(result: Followed) -> str:
    unit = result.source.recording.frequency_unit.replace("1/", "per ")
    parts = [f"{round(result.duration * result.fs):,} samples at {result.fs:.6g} {unit}"]
    if result.guide:
        parts[0] += ", along the guide"
    if ignored := interference_channels(result.settings, result.source.recording):
        parts[0] += f", ignoring what is in {listed([channel.name for channel in ignored])}"
    return "; ".join([*parts, *(_findings(track, unit) for track in result.tracks)])


def _enumerated(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _findings(track: Track, unit: str) -> str:
    summary = summarize(track)
    found = ["no oscillation"]
    if summary.present:
        found = [f"median {summary.frequency:.5g} {unit}, present {summary.share_present} of the time"]
        if orders := [f"{order} ({share:.0%})" for order, share in overtone_shares(track).items() if share >= 0.01]:
            found.append(f"overtones of order {_enumerated(orders)}")
    if others := [f"{typical_frequency(other):.4g}" for other in track.coarse_others]:
        found.append(f"{'other oscillations' if others[1:] else 'another oscillation'} at {_enumerated(others)} {unit}")
    low, high = summary.band
    return f"band {low:.4g} to {high:.4g}: {', '.join(found)}"
