from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest
import xlwt

from phasetrack import InputError, read
from phasetrack.signals.formats import spreadsheet

X = np.round(np.sin(np.arange(100)), 6).tolist()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "time",
    [
        lambda n: n / 4,
        lambda n: f"{n / 4}".replace(".", ","),
        lambda n: datetime(2024, 1, 1, 23, 59, 50) + timedelta(seconds=n / 4),
        lambda n: (datetime(2024, 1, 1, 9) + timedelta(seconds=n / 4)).time(),
        lambda n: timedelta(seconds=n / 4),
    ],
    ids=["numbers", "text", "dates", "times", "durations"],
)
def test_the_longest_sheet_is_read_as_a_table(tmp_path, time):
    rows = [["Run 3"], [], [None, "Time", 'Force "x" (N)'], *([None, time(n), x] for n, x in enumerate(X))]
    recording = read(workbook(tmp_path / "a.xlsx", notes=[["gain", 2]], data=[*rows, [None, "Total", 5]]))
    assert [(c.name, c.unit, c.fs) for c in recording] == [('Force "x"', "N", 4)]
    np.testing.assert_array_equal(recording[0].data, X)


def test_another_sheet_can_be_chosen_and_an_empty_cell_is_missing(tmp_path):
    path = workbook(tmp_path / "a.xlsx", long=[[x] for x in X], short=[["b"], [1.5], [None], [2.5], [3]])
    np.testing.assert_array_equal(read(path, variable="Short")["b"].data, [1.5, np.nan, 2.5, 3])
    with pytest.raises(InputError, match="no sheet 'other'; choose from Sheet, long, short"):
        read(path, variable="other")


def test_the_old_excel_format(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([("t", "x"), *((n / 50, x) for n, x in enumerate(X))]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    (channel,) = read(tmp_path / "a.xls")
    assert (channel.name, channel.fs, channel.data.tolist()) == ("x", 50, X)


def test_two_cells_far_apart_are_refused_before_they_fill_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("piece", [spreadsheet.PIECE, 300, 307])
def test_a_formatted_cell_far_away_takes_no_memory(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(spreadsheet, "PIECE", piece)
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=[[x] for x in X]))
    for row in range(1_048_500, 1_048_577):
        book["data"][f"XFD{row}"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[0].data.tolist() == X


@pytest.mark.parametrize("decimal", [None, "comma"])
def test_a_cell_that_holds_a_number_has_no_doubtful_mark(tmp_path, decimal):
    values = [1.234, 987, 2.345] * 10
    assert read(workbook(tmp_path / "a.xlsx", data=[[x] for x in values]), decimal=decimal)[0].data.tolist() == values


def test_rows_to_skip_count_from_the_top_of_the_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[[], [], [7], *([x] for x in X)])
    assert (read(path).choices.skip_rows, read(path).choices.separator) == (2, None)
    assert read(path, skip_rows=3)[0].data.tolist() == X
