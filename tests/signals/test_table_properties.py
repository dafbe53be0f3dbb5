"""The table reader gives the right values or an InputError, and nothing else."""

import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasetrack import InputError
from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.text import parse_text
from phasetrack.signals.tables.assembly import assemble

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)

PIECES = [
    *("0", "1", "2", "10", "-3.5", "1,5", "1,234", "1e9", "1e308", "1e-320", "nan", "inf", "1600000000", "²", "１"),
    *("time", "t", "date", "index", "x", "s", "ms", "Year", "(V)", "fs=", "Units", "Total", "#", "->", "a:", "True"),
    *("12:00:01", "1:2", "2024-01-31", "31/31/2024", "5 V", '"', "'", "", " ", "\t", ";", ",", "|", "\n", "\0"),
]


def opened(text, **corrections):
    chosen = Corrections(**corrections)
    return assemble("t.csv", parse_text(io.StringIO(text, newline=None), chosen, lambda size: None), chosen)


def assert_usable_or_refused(text, **corrections):
    with suppress(InputError):
        recording = opened(text, **corrections)
        assert len(set(recording.names)) == len(recording) > 0
        assert recording.default in recording
        for channel in recording:
            assert channel.fs is None or 0 < channel.fs < np.inf
            assert len(channel.data) == channel.size > 0


@st.composite
def saved_tables(draw):
    """Some text, the values in it, and its rate."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    digits = draw(st.integers(0, 6))
    shape = draw(st.integers(20, 60)), draw(st.integers(1, 4))
    values = np.round(rng.normal(draw(st.sampled_from([0, 500])), draw(st.sampled_from([5, 5000])), shape), digits)
    separator, mark = draw(st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]))
    form = draw(st.sampled_from([f"{{:.{digits}f}}", "{!s}", "{:.12e}", "{:+.12g}"]))
    fs = draw(st.sampled_from([None, 4, 200, 1000]))
    rows = [[form.format(value).replace(".", mark) for value in row] for row in values]
    for row in draw(st.sets(st.integers(1, shape[0] - 2), max_size=3)):
        values[row, -1], rows[row][-1] = np.nan, "NaN" if separator == " " or shape[1] == 1 else ""
    names = [f"ch{column}" for column in range(shape[1])]
    if fs:
        names, rows = ["time", *names], [[f"{n / fs:.4f}".replace(".", mark), *row] for n, row in enumerate(rows)]
    quote = draw(st.sampled_from(["{}", '"{}"']))
    ending = draw(st.sampled_from(["", separator])) + draw(st.sampled_from(["\n", "\r\n"]))
    above = draw(st.sampled_from(["", "# a comment on the 2 runs that follow\n", "Run 12\n\n"]))
    rows = [names, *rows] if draw(st.booleans()) else rows
    return above + "".join(separator.join(map(quote.format, row)) + ending for row in rows), values, fs


@quick
@given(saved_tables())
def test_a_well_formed_table_gives_its_values_unless_its_commas_are_ambiguous(table):
    text, values, fs = table
    refusal = None
    try:
        recording = opened(text)
    except InputError as error:
        refusal = error
    if refusal:
        assert refusal.setting in ("decimal", "separator")
        return
    np.testing.assert_allclose(np.column_stack([channel.data for channel in recording]), values, rtol=1e-10)
    assert recording[0].fs == (fs and pytest.approx(fs))


@quick
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4), max_size=8), st.sampled_from(",;\t "), st.integers(1, 9))
def test_any_jumble_is_read_or_refused(rows, separator, repeats):
    text = "\n".join(separator.join(row) for row in rows[:2] + rows[2:] * repeats)
    assert_usable_or_refused(text)
    assert_usable_or_refused(text, orientation="rows", decimal="comma", time_column="0", time_unit="ms")


@quick
@given(saved_tables(), st.lists(st.tuples(st.floats(0, 1), st.sampled_from(PIECES)), min_size=1, max_size=4))
def test_a_damaged_table_is_read_or_refused(table, insertions):
    text = table[0]
    for share, piece in insertions:
        position = int(share * len(text))
        text = text[:position] + piece + text[position:]
    assert_usable_or_refused(text)


@quick
@given(
    st.lists(st.floats() | st.integers(0, 20), min_size=1, max_size=30), st.booleans(), st.sampled_from(["t", "date"])
)
def test_any_time_column_is_used_or_set_aside(times, in_order, name):
    rows = (f"{time},{np.sin(n)}" for n, time in enumerate(sorted(times) if in_order else times))
    assert_usable_or_refused("\n".join([f"{name},x", *rows]))
