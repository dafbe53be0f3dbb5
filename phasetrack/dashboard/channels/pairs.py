"""The synchrony of every pair, as a CSV file. What was not measured is empty."""

from dataclasses import fields
from itertools import combinations
from pathlib import PurePath
from typing import IO

from phasetrack.analysis.synchrony import SynchronyMatrix
from phasetrack.dashboard.channels.rendering import scope_of, studies_of
from phasetrack.dashboard.channels.study import band_rms
from phasetrack.dashboard.jobs import Progress
from phasetrack.dashboard.view import Values
from phasetrack.export.writers import csv_line, file_name

MEASURES = [field.name for field in fields(SynchronyMatrix)]
COLUMNS = ["file", "start", "stop", "low", "high", "method", "first", "second", *MEASURES, "first_rms", "second_rms"]


def write_pairs(values: Values, file: IO[bytes]) -> str:
    scope = scope_of(values, Progress())
    file.write(csv_line(COLUMNS))
    for study in studies_of(scope, values, Progress()):
        span, levels = study.span, band_rms(study.span, scope.band)
        shared = (span.recording.name, span.start, span.start + span.duration, *scope.band, scope.method)
        for (row, first), (column, second) in combinations(enumerate(span.names), 2):
            measured = (getattr(study.matrix, name)[row, column] for name in MEASURES)
            file.write(csv_line([*shared, first, second, *measured, levels[row], levels[column]]))
    stems = dict.fromkeys(PurePath(span.recording.name).stem for span in scope.spans)
    return file_name(*stems, "synchrony.csv")
