"""Write a table as CSV, NPZ or MAT. The same table always gives the same bytes, and every number reads back exactly."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import IO, Any
from urllib.parse import urlencode

import numpy as np
import orjson

from phasetrack.export.tables import Table
from phasetrack.settings.links import as_text

ROWS_AT_ONCE = 20_000
# File systems allow 255. The rest is for a number and an ending, ours or a browser's.
LONGEST_NAME_BYTES = 230
MAT_DESCRIPTION = b"MATLAB 5.0 MAT-file, written by phasetrack".ljust(116)
# Where a spreadsheet would see a formula begin, whether it splits cells at commas, semicolons or tabs.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


def csv_line(cells: Iterable[str | float]) -> bytes:
    """One line of CSV, in which a spreadsheet shows every string as text, whatever it holds. NaN is left empty."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue().removesuffix("\r\n").encode(errors="replace") + b"\n"


def _cell(value: str | float) -> str | float:
    if isinstance(value, str):
        return FORMULA_START.sub(r"\1'", value)
    return "" if np.isnan(value) else value


def csv_header(names: Iterable[str], about: Mapping[str, Any]) -> bytes:
    """The names, and a last column for the seed whose heading carries the settings.

    Comment lines would trip `pandas.read_csv` and spreadsheets; like this, the file stays a plain table of numbers.
    """
    query = urlencode({key: as_text(value) for key, value in about.items()}, safe=":", errors="replace")
    return csv_line([*names, f"seed ({query})"])


def csv_rows(table: Table, labels: Iterable[str] = ()) -> Iterator[bytes]:
    """The rows in blocks, each row starting with `labels`. A missing value is an empty cell."""
    start = b"".join(csv_line([label]).removesuffix(b"\n") + b"," for label in labels)
    end = b",%d\n" % table.about["seed"]
    for first in range(0, len(table.columns["time"]), ROWS_AT_ONCE):
        block = np.column_stack([column[first : first + ROWS_AT_ONCE] for column in table.columns.values()])
        # A JSON matrix is nearly CSV, and orjson prints numbers many times faster than Python does.
        matrix = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)
        yield start + matrix[2:-2].replace(b"null", b"").replace(b"],[", end + start) + end


def write_csv(table: Table, file: IO[bytes]) -> None:
    file.write(csv_header(table.columns, table.about))
    file.writelines(csv_rows(table))


def write_npz(table: Table, file: IO[bytes]) -> None:
    np.savez(file, allow_pickle=False, **_variables(table))


def write_mat(table: Table, file: IO[bytes]) -> None:
    from scipy.io import savemat  # slow to import, and only this format needs it

    savemat(file, _variables(table), oned_as="column")
    # scipy's own description holds the time of writing.
    file.seek(0)
    file.write(MAT_DESCRIPTION)


WRITERS: dict[str, Callable[[Table, IO[bytes]], None]] = {"csv": write_csv, "npz": write_npz, "mat": write_mat}


def file_name(*parts: str) -> str:
    """The parts joined by underscores, with nothing in them that a file system or an HTTP header would trip over.

    A name that is too long has a digest in place of its middle, so that names which differed still do.
    """
    words = (re.sub(r"[^\w.-]+", "-", part).strip("-.") for part in parts)
    name = "_".join(filter(None, words)).encode()
    if len(name) > LONGEST_NAME_BYTES:
        digest = f"-{hashlib.sha256(name).hexdigest()[:12]}-".encode()
        kept = (LONGEST_NAME_BYTES - len(digest)) // 2
        name = name[:kept] + digest + name[-kept:]
    return name.decode(errors="ignore")


def _variables(table: Table) -> dict[str, Any]:
    return {**table.columns, "fs": table.about["fs"], "seed": table.about["seed"], "settings": json.dumps(table.about)}
