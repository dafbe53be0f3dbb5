"""The synchrony of every pair, as a CSV file."""

from dataclasses import fields
from itertools import combinations
from pathlib import PurePath
from typing import IO

from phasetrack.analysis.synchrony import SynchronyMatrix
from phasetrack.dashboard.channels.rendering import scope_of, studies_of
from phasetrack.dashboard.jobs import Progress
from phasetrack.dashboard.view import Values
from phasetrack.export.writers import csv_line, file_name

MEASURES = [field.name for field in fields(SynchronyMatrix)]


def write_pairs(values: Values, file: IO[bytes]) -> str:
    scope = scope_of(values, Progress())
    file.write(csv_line(["file", "start", "stop", "low", "high", "method", "first", "second", *MEASURES]))
    for study in studies_of(scope, values, Progress()):
        span = study.span
        shared = (span.recording.name, span.start, span.start + span.duration, *scope.band, values["method"])
        for (row, first), (column, second) in combinations(enumerate(span.names), 2):
            measured = (getattr(study.matrix, name)[row, column] for name in MEASURES)
            file.write(csv_line([*shared, first, second, *measured]))
    return file_name(PurePath(scope.spans[0].recording.name).stem, "synchrony.csv")
