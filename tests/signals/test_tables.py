"""Tables as people, Windows and spreadsheets save them."""

import numpy as np
import pandas as pd
import pytest

from phasetrack import InputError
from phasetrack.signals.tables import body

A = np.round(3000 * np.sin(np.arange(200) / 3 + 1), 2)
B = np.round(np.cos(np.arange(200) / 5), 4)
ROWS = [f"{n / 100},{a},{b}" for n, (a, b) in enumerate(zip(A, B, strict=True))]
CLEAN = "\n".join(["Time (s),Höhe (µV),b", *ROWS]) + "\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_cells(form, separator=","):
    lines = (separator.join(form(float(cell)) for cell in row.split(",")) for row in ROWS)
    return "\n".join([separator.join(["Time (s)", "Höhe (µV)", "b"]), *lines])


def with_row(position, row):
    return "\n".join(["Time (s),Höhe (µV),b", *ROWS[:position], row, *ROWS[position + 1 :]])


SAVED_AS = {
    "clean": CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": with_cells("{:12.4f}".format, "  "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",,\n") + ",,,,\n,,,,\n",
    "semicolons at line ends": CLEAN.replace("\n", ";\n"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": with_cells(lambda x: f"{x}".replace(".", ","), "  "),
    "decimal commas in quotes": with_cells(lambda x: f'"{x}"'.replace(".", ",")),
    "thousands": with_cells('"{:,.4f}"'.format),
    "European thousands": with_cells(lambda x: f"{x:,.4f}".translate(str.maketrans(",.", ".,")), ";"),
    "French thousands": with_cells(lambda x: f"{x:,.4f}".translate(str.maketrans(",.", "\u202f,")), ";"),
    "typographic minus": CLEAN.replace("-", "−"),
    "a line for Excel": "sep=;\n" + EUROPEAN,
    "a title": "Run 7, 12 March\n\nOperator,A\nGain,20,30\n,,\n" + CLEAN,
    "a table of gains above": "input,gain,offset\n" + "1,2.0,0.5\n" * 10 + "\n" + CLEAN,
    "units in words": CLEAN.replace("Time (s),Höhe (µV)", "Time / s,Höhe in µV"),
    "a row of units": CLEAN.replace("Time (s),Höhe (µV),b", "Time,Höhe,b\ns,µV,-"),
    "names on two lines": CLEAN.replace("Time (s),Höhe (µV)", '"Time\n(s)","Höhe\n(µV)"'),
    "a row of groups": ",Inputs,\n" + CLEAN,
    "a commented header": "# made today\n# " + CLEAN,
    "comments between rows": CLEAN.replace("\n0.02,", "\n# touched, twice\n0.02,").replace("\n1.5,", "\n#\n\n1.5,"),
    "the header again": CLEAN.replace("\n1.0,", "\nTime (s),Höhe (µV),b\n1.0,"),
    "a footer": CLEAN + "\nTotal,12.5,3\nEnd of data\n",
    "totals without a label": CLEAN + ",12.5,3\n",
    "a cut-off last line": CLEAN + "1.",
    "padding from a logger": CLEAN + "\0" * 500,
    "a stray quote": CLEAN.replace("\n0.5,", '\n"oops\n0.5,'),
    "full-width characters": CLEAN.replace("(s)", "（s）").replace("\n0.0,", "\n０．０,"),
    "a missing first time": CLEAN.replace("\n0.0,", "\n,"),
    "no final line end": CLEAN.strip(),
}


def assert_as_clean(recording):
    assert [(c.name, c.unit, c.fs) for c in recording] == [("Höhe", "µV", 100), ("b", "", 100)]
    np.testing.assert_allclose([channel.data for channel in recording], [A, B], rtol=1e-12)


@pytest.mark.parametrize("way", SAVED_AS)
def test_each_way_of_saving_reads_as_the_clean_table(read_text, way):
    assert_as_clean(read_text(SAVED_AS[way]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_of_windows(read_text, encoding):
    assert_as_clean(read_text(CLEAN, encoding=encoding))
    np.testing.assert_array_equal(read_text("\n".join(map(str, A)), encoding=encoding)[0].data, A)


def test_blocks_join_up(read_text, monkeypatch):
    monkeypatch.setattr(body, "BLOCK_CHARACTERS", 500)
    assert_as_clean(read_text(SAVED_AS["European thousands"] + "\nSumme;1;2\n"))
    text = "a,b\n" + "1.5,2\n" * 20 + ",\n" * 900 + "2.5,1\n" + ",\n" * 900
    assert read_text(text, empty_rows="missing").gaps == ((20, 920),)


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#DIV/0!", "inf", "-", '""'])
@pytest.mark.parametrize("position", [0, 50, 199])
def test_a_missing_cell_is_a_missing_sample(read_text, cell, position):
    recording = read_text(with_row(position, f"{position / 100},{cell},{B[position]}"))
    np.testing.assert_array_equal(recording[0].data, np.where(np.arange(200) == position, np.nan, A))
    assert recording.notes == ()


@pytest.mark.parametrize("position", [0, 50])
def test_a_spoiled_cell_is_missing_and_reported(read_text, position):
    recording = read_text(with_row(position, f"{position / 100},about 7,{B[position]}"))
    assert np.flatnonzero(np.isnan(recording[0].data)).tolist() == [position]
    assert f"'about 7', not a number, in data row {position + 1}" in recording.notes[0]


def test_a_row_with_too_many_numbers_is_not_read_into_the_wrong_columns(read_text):
    recording = read_text(with_row(50, "0.5,1,234.5,0.25"))
    assert recording.gaps == ((50, 51),)
    assert "more numbers" in recording.notes[0]


def test_many_spoiled_cells_are_refused(read_text):
    with pytest.raises(InputError, match=r"table.csv: Column b holds 'high', not a number, in data row 151"):
        read_text("a,b\n" + "1.5,2\n" * 150 + "1.5,high\n" * 50)


@pytest.mark.parametrize("cell", ["nan", '""'])
def test_one_column_keeps_its_missing_samples_in_place(read_text, cell):
    values = [cell if n in (1, 100, 101) else str(a) for n, a in enumerate(A)]
    data = read_text("x\n" + "\n".join(values) + "\n\n")[0].data
    np.testing.assert_array_equal(data, np.where(np.isin(np.arange(200), (1, 100, 101)), np.nan, A))


def test_one_column_with_a_blank_line_after_every_sample_has_none_missing(read_text):
    np.testing.assert_array_equal(read_text("\r\r\n".join(map(str, A)))[0].data, A)


@pytest.mark.parametrize("header", ["", "x\n"])
def test_one_column_of_decimal_commas_is_not_two_columns(read_text, header):
    (channel,) = read_text(header + "\n".join(str(b).replace(".", ",") for b in B))
    np.testing.assert_array_equal(channel.data, B)


def test_two_columns_of_whole_numbers_are_not_decimals(read_text):
    assert len(read_text("\n".join(f"{500 + n**2 % 7},{300 + n**2 % 11}" for n in range(100)))) == 2


@pytest.mark.parametrize(
    ("text", "as_comma", "as_point"),
    [
        ("a\tb\n" + "1,234\t5\n2,345\t7\n" * 20, 1.234, 1234),
        ("12,5\n17,3\n" * 20, 12.5, 12),
        ("1.234\n987\n" * 20, 1234, 1.234),
    ],
)
def test_an_ambiguous_comma_is_asked_about(read_text, text, as_comma, as_point):
    with pytest.raises(InputError, match="set the decimal mark") as caught:
        read_text(text)
    assert caught.value.setting == "decimal"
    assert read_text(text, decimal="comma")[0].data[0] == as_comma
    assert read_text(text, decimal="point")[0].data[0] == as_point


def test_decimal_commas_between_commas_are_refused(read_text):
    with pytest.raises(InputError, match="decimal commas"):
        read_text(CLEAN.replace(".", ","))


def test_a_table_without_times_gains_no_samples_from_its_units_or_empty_last_rows(read_text):
    assert read_text("a,b\n-,-\n" + "1.5,2\n2.5,1\n" * 10 + ",\n,\n")[0].data.tolist() == [1.5, 2.5] * 10


def test_names_stay_text_and_become_unique(read_text):
    recording = read_text("=1+1,<img src=x>,a,a,NA\n" + "1.5,2,3,4,5\n2.5,1,2,3,4\n" * 10)
    assert recording.names == ["=1+1", "<img src=x>", "a", "a (2)", "NA"]


def test_a_column_of_words_is_left_out_and_reported(read_text):
    recording = read_text("x,state\n" + "".join(f'{a},"eyes, closed"\n' for a in A))
    assert (recording.names, recording.notes) == (["x"], ("Left out as text: state.",))


def test_a_column_that_starts_late_is_kept(read_text):
    recording = read_text("a,b\n" + "1.5,\n2.5,\n" * 1000 + "1.5,7\n")
    assert recording["b"].data[-1] == 7


def test_rows_that_take_turns_between_channels_become_columns(read_text):
    rows = (f"{n / 100},{name},{x[n]}\n" for n in range(200) for name, x in (("Cz", A), ("Pz", B)))
    recording = read_text("time,channel,value\n" + "".join(rows))
    assert (recording.names, recording[0].fs) == (["Cz", "Pz"], 100)
    np.testing.assert_array_equal([channel.data for channel in recording], [A, B])


def test_a_log_with_a_line_for_each_channel_becomes_columns(read_text):
    recording = read_text("".join(f"X: {a}\nY: {b}\n" for a, b in zip(A, B, strict=True)) + "X: 1\n")
    assert recording.names == ["X", "Y"]
    np.testing.assert_array_equal(recording["Y"].data, [*B, np.nan])


def test_orientation_can_be_corrected(read_text):
    text = "1,5,2,7\n4,3,9,8\n"
    assert len(read_text(text)) == 4
    assert read_text(text, orientation="rows")[1].data.tolist() == [4, 3, 9, 8]


@pytest.mark.parametrize("text", ["time,x\n", "Dear reader,\nthere is nothing here.\n", " \n\n"])
def test_text_without_numbers_is_refused(read_text, text):
    with pytest.raises(InputError, match=r"^table.csv: (No table of numbers|It is empty)"):
        read_text(text)


@pytest.mark.parametrize(("row", "empty"), [("{}", ""), ("{},1.5", ","), ("{}\t1.5", "\t")])
def test_empty_rows_without_times_are_asked_about(read_text, row, empty):
    lines = [empty if n in (50, 51, 120) else row.format(a) for n, a in enumerate(A)]
    with pytest.raises(InputError, match=r"empty rows among its numbers \(3 in all\)") as refusal:
        read_text("\n".join(lines))
    assert refusal.value.setting == "empty_rows"
    np.testing.assert_array_equal(read_text("\n".join(lines), empty_rows="skip")[0].data, np.delete(A, [50, 51, 120]))
    assert read_text("\n".join(lines), empty_rows="missing").gaps == ((50, 52), (120, 121))


@pytest.mark.parametrize("line", ["gain{n},{n}", "# setting {n} = 3", "Key{n}: {n}", "some words"])
def test_a_header_of_thousands_of_lines_is_not_data(read_text, line):
    header = "".join(line.format(n=n) + "\n" for n in range(2500))
    assert_as_clean(read_text(header + CLEAN))
    assert read_text("Sample rate: 40 Hz\n" + header + "x\n" + "\n".join(map(str, A)))[0].fs == 40


def test_rows_in_another_unit_are_not_dropped_as_a_footer(read_text):
    times = [f"{10 * n}ms" if n < 100 else f"{n / 100}s" for n in range(200)]
    with pytest.raises(InputError, match=r"holds '1\.0s', not a number, in data row 101"):
        read_text("Time,a\n" + "\n".join(f"{time},{a}" for time, a in zip(times, A, strict=True)))


def test_times_beside_words_are_no_signal(read_text):
    with pytest.raises(InputError, match="only times"):
        read_text("time,state\n" + "".join(f"{n / 100},on\n" for n in range(100)))


def test_a_declared_code_for_missing_values_is_missing(read_text):
    recording = read_text("# missing_value = -9999\n" + with_row(50, "0.5,-9999,-9999.0"))
    assert recording.gaps == ((50, 51),)


def test_a_line_of_spaces_in_one_column_is_no_sample(read_text):
    lines = [*map(str, A[:50]), "   ", *map(str, A[50:])]
    np.testing.assert_array_equal(read_text("\n".join(lines))[0].data, A)


@pytest.mark.parametrize(("early", "late"), [("NaN,{}", "1.5,{}"), (",{}", "1.5,{}"), ("rest,{}", "2-back,{}")])
def test_many_rows_that_start_without_a_number_are_no_header(read_text, early, late):
    values = np.tile(A, 4)
    lines = [(early if n < 600 else late).format(value) for n, value in enumerate(values)]
    np.testing.assert_array_equal(read_text("\n".join(["a,b", *lines]))["b"].data, values)


def test_a_packet_id_that_wraps_does_not_label_channels(read_text):
    (channel,) = read_text("id,v\n" + "".join(f"{n % 16},{a}\n" for n, a in enumerate(A)))
    np.testing.assert_array_equal(channel.data, A)


def lines_of(form, *columns):
    return "".join(form.format(*row) + "\n" for row in zip(*columns, strict=True))


@pytest.mark.parametrize("greeting", ["Ready", "x", "Sensor started!"])
def test_a_greeting_does_not_make_two_numbers_one(read_text, greeting):
    left, right = np.random.default_rng(0).integers(0, 1024, (2, 200))
    recording = read_text(f"{greeting}\n" + lines_of("{},{}", 1000 + left, right))
    np.testing.assert_array_equal([channel.data for channel in recording], [1000 + left, right])
    either = f"{greeting}\n" + lines_of("{},{}", 1000 + left, 500 + right % 50)
    with pytest.raises(InputError, match="one number with a decimal comma, or two") as question:
        read_text(either)
    assert question.value.setting == "decimal"
    assert [len(read_text(either, **c)) for c in ({"decimal": "comma"}, {"decimal": "point"})] == [1, 2]
    assert len(read_text(either, separator="comma")) == 2


def test_a_space_before_three_digits_is_not_simply_taken_for_thousands(read_text):
    assert read_text("496,728 498,29 505,5\n502,66 497,393 497,4\n" * 10)[1].data[0] == 498.29
    text = "1 234,5\n2 345,7\n" * 10
    with pytest.raises(InputError, match="set the separator") as question:
        read_text(text)
    assert question.value.setting == "separator"
    assert [read_text(text, separator=s)[-1].data[0] for s in ("space", "comma", "tab")] == [234.5, 5, 1234.5]


def test_a_name_with_a_unit_is_one_column(read_text):
    assert read_text("Air (°C)\n" + "21,5\n22,3\n" * 20)["Air"].data.tolist() == [21.5, 22.3] * 20


@pytest.mark.parametrize(("header", "name"), [("Time (s),x\n", "x"), ("Time,x\ns,V\n", "x"), ("", "1")])
def test_a_first_row_of_0_and_1_is_a_sample(read_text, header, name):
    (channel,) = read_text(header + lines_of("{:g},{:g}", np.arange(200) / 100, B))
    assert (channel.name, channel.fs, channel.data.tolist()) == (name, 100, B.tolist())


@pytest.mark.parametrize("step", [0.01, 0.3, 2])
def test_a_tone_that_starts_at_0_keeps_it_and_gains_none_from_pandas(read_text, step):
    tone = np.round(np.sin(step * np.arange(200)), 5)
    for text in (lines_of("{:g}", tone), pd.Series(tone).to_csv(index=False)):
        np.testing.assert_array_equal(read_text(text)[0].data, tone)


def test_a_first_row_that_may_number_the_columns_is_reported_and_can_be_kept(read_text):
    text = "0\n" + lines_of("{}", A)
    assert "numbers the columns" in read_text(text).notes[0]
    assert read_text(text, skip_rows=0)[0].data.tolist() == read_text("x\n" + text)[0].data.tolist() == [0, *A]


WIDE = pd.DataFrame(np.random.default_rng(1).normal(size=(26, 37)).round(2), columns=[f"Site {n}" for n in range(37)])


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020-01-01", periods=26, name="date"),
        pd.date_range("2020-01-01", periods=26, freq="h"),
        pd.Index(np.arange(26) / 4, name="Time (s)"),
        pd.Index(1990 + np.arange(26), name="Year"),
    ],
    ids=["dates", "hours", "seconds", "years"],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_a_wide_table_with_a_time_column_keeps_its_channels_in_columns(read_text, index, separator):
    recording = read_text(WIDE.set_index(index).to_csv(sep=separator))
    assert (recording.names, recording[0].fs is None) == (list(WIDE), False)
    np.testing.assert_array_equal([channel.data for channel in recording], WIDE.T)


def test_a_wide_table_with_names_and_no_times_is_asked_about(read_text):
    with pytest.raises(InputError, match="37 columns, but only 26 rows") as question:
        read_text(WIDE.to_csv(index=False))
    assert question.value.setting == "orientation"
    assert len(read_text(WIDE.to_csv(index=False), orientation="columns")) == 37
    assert len(read_text(WIDE.to_csv(index=False), orientation="rows")) == 26
    assert len(read_text(WIDE[:4].to_csv(index=False))) == 4


def test_a_table_is_not_wide_for_having_few_rows_in_its_head(read_text, monkeypatch):
    monkeypatch.setattr(body, "BLOCK_CHARACTERS", 5000)
    assert len(read_text(WIDE.to_csv(index=False, header=False) * 3)) == 37


NO_TABLES = {
    "numbered records, then six values to a line": "-1\n58\nRun 1\n1 0 0 0 NONE 1 3\n2 198 1 0.0 0.004 0.0\n"
    "17 0 0 0 Time s\n" + lines_of("{} {} {} {} {} {}", *np.random.default_rng(2).permutation(A[:198]).reshape(6, -1)),
    "a list of two signals": "r1 2 360 9000\nr1.dat 16 200 11 0 95 -131 0 II\nr1.dat 16 200 11 0 11 252 0 V5\n",
    "a list of many signals": "r1 64 360 9000\n" + lines_of("r1.dat 16 200 11 0 {} 0 E{}", A[:64], range(64)),
    "a list of signals under a title": "Signals:\n" + lines_of("r1.dat 16 200 11 0 {} 0 E{}", A[:64], range(64)),
    "a list of segments": "r1/40 2 125 4000\n" + lines_of("r1_{:04} {}", range(40), 100 + np.arange(40) ** 2 % 7),
    "a list of channels": "[Channels]\n" + lines_of("Ch{0}=E{0},,0.1,µV", range(64)),
    "a padded header": "0       X M 01-JAN-2000 X".ljust(88) + "Startdate 12",
    "settings": "gain,20\noffset,3\nrate,100\nmode,7\n",
    "prose": "We met on day 1.\nIt rained.\nThen 2 of us left.\nThe rest stayed.\nAll 5 came back.\n",
}


@pytest.mark.parametrize("text", NO_TABLES)
def test_text_that_merely_has_numbers_in_it_is_refused(read_text, text):
    with pytest.raises(InputError, match=r"No table of numbers|samples are in r1|within its header"):
        read_text(NO_TABLES[text])


def test_rows_of_numbers_above_a_table_without_names_are_asked_about(read_text):
    text = "1.0\n2.0\n3.0\n" + lines_of("{} {}", A, B)
    with pytest.raises(InputError, match="set the rows to skip to 3") as question:
        read_text(text)
    assert question.value.setting == "skip_rows"
    np.testing.assert_array_equal(read_text(text, skip_rows=3)[0].data, A)


def test_a_short_table_with_a_serial_number_on_each_row_opens(read_text):
    np.testing.assert_array_equal(read_text(lines_of("s{},{}", range(200), A))[0].data, A)


def test_a_series_printed_five_to_a_line_is_not_five_channels(read_text):
    text = lines_of("{} {} {} {} {}", *B.reshape(-1, 5).T)
    with pytest.raises(InputError, match="like one series") as question:
        read_text(text)
    assert len(read_text(text, **{question.value.setting: "columns"})) == 5
    cut_short = read_text("NPTS= 300\n" + text)
    np.testing.assert_array_equal(cut_short[0].data, B)
    assert "states 300 samples, but it holds 200" in cut_short.warnings[0]


@pytest.mark.parametrize(
    ("header", "fs"),
    [
        ("", None),
        ("Interval=\t0.01 s\nChannelTitle=\tPulse\n", 100),
        ("\nTrial {}\nt\tx\n", None),
        ("x\ty\n", None),
        ("run\ty\n", None),
    ],
)
@pytest.mark.parametrize("step", [0.01, 1])
def test_blocks_whose_time_starts_again_are_joined_with_a_warning(read_text, header, fs, step):
    blocks = (lines_of("{:.2f}\t{}", np.arange(len(part)) * step, part) for part in (A[:80], A[80:]))
    recording = read_text("".join(header.format(n) + block for n, block in enumerate(blocks)))
    assert (len(recording), recording[0].fs, recording[0].data.tolist()) == (1, fs, A.tolist())
    assert "goes back" in recording.warnings[0]


@pytest.mark.parametrize(
    ("text", "size", "warning"),
    [
        (CLEAN + "2.0,17", 200, "cut short in the middle of its last row"),
        (CLEAN + "2.0,17" + "\0" * 300, 200, "cut short in the middle of its last row"),
        (with_cells("{:.4f}".format)[:-2], 199, "cut short in the middle of its last row"),
        (CLEAN + "2.0e", 200, "cut short in the middle of its last row"),
        ("# Samples: 250\n" + CLEAN, 200, "states 250 samples, but it holds 200"),
        (CLEAN + "overload\n" * 50, 200, "last 50 lines, from 'overload', are left out"),
        (CLEAN + ",1.5,2\n" * 20, 200, "last 20 rows have no time"),
    ],
    ids=["cells", "padded", "digits", "value", "count", "words", "times"],
)
def test_what_is_missing_from_the_end_is_a_warning(read_text, text, size, warning):
    recording = read_text(text)
    np.testing.assert_array_equal(recording[0].data, A[:size])
    assert warning in recording.warnings[0]


@pytest.mark.parametrize("way", sorted(SAVED_AS.keys() - {"a cut-off last line", "a stray quote"}))
def test_a_whole_table_has_no_warning_and_its_reported_choices_read_it_alike(read_text, way):
    recording = read_text(SAVED_AS[way])
    assert recording.warnings == ()
    choices = recording.choices
    assert_as_clean(read_text(SAVED_AS[way], separator=choices.separator, skip_rows=choices.skip_rows))


def test_skipped_rows_give_no_names_but_may_give_the_rate(read_text):
    (channel,) = read_text("fs = 40\nReady\n" + lines_of("{}", A), skip_rows=2)
    assert (channel.name, channel.fs) == ("0", 40)
    for correction in ({"skip_rows": 10**30}, {"separator": "pipe"}):
        with pytest.raises(InputError) as refusal:
            read_text(CLEAN, **correction)
        assert refusal.value.setting in correction


@pytest.mark.parametrize("row", [0, 50])
def test_a_quoted_remark_may_take_several_lines(read_text, row):
    remarks = ['"moved,\nthen still"' if n == row else "" for n in range(200)]
    np.testing.assert_array_equal(read_text("x,remark\n" + lines_of("{},{}", A, remarks))["x"].data, A)


@pytest.mark.parametrize("index", [False, True])
def test_a_melted_data_frame_gives_its_columns_back(read_text, index):
    recording = read_text(pd.DataFrame({"time": np.arange(200) / 100, "a": A, "b": B}).melt("time").to_csv(index=index))
    assert (recording.default.name, recording.default.fs, recording.notes) == ("a", 100, ())
    np.testing.assert_array_equal([recording["a"].data, recording["b"].data], [A, B])


def test_conditions_that_follow_one_another_are_not_channels(read_text):
    states = ["open"] * 100 + ["closed"] * 100
    recording = read_text("subject,time,state,x\n" + lines_of("7,{},{},{}", np.arange(200) / 100, states, A))
    np.testing.assert_array_equal(recording["x"].data, A)


def test_occasional_markers_that_take_turns_are_not_channels(read_text):
    markers = (["on"] + [""] * 9 + ["off"] + [""] * 9) * 10
    np.testing.assert_array_equal(read_text("marker,x\n" + lines_of("{},{}", markers, A))["x"].data, A)


def test_a_lost_row_of_long_format_is_missing_from_its_own_channel(read_text):
    rows = [f"{n / 100},{name},{x[n]}\n" for n in range(200) for name, x in (("Cz", A), ("Pz", B))]
    recording = read_text("time,channel,value\n" + "".join(rows[:21] + rows[22:]) + "1.99,battery,3.7\n")
    assert recording.warnings == ("Rows with a rare label are left out: battery.",)
    np.testing.assert_array_equal([c.data for c in recording], [A, np.where(np.arange(200) == 10, np.nan, B)])


def test_a_wide_table_may_have_row_numbers_before_its_dates(read_text):
    dated = WIDE.set_index(pd.date_range("2020-01-01", periods=26, name="date"))
    assert read_text(dated.reset_index().to_csv()).names == list(WIDE)


def test_a_log_with_some_lines_cut_short_is_not_one_column_of_decimals(read_text):
    lines = (f"{600 + n}" if n % 20 == 10 else f"{600 + n * n % 7},{50 + n % 11}" for n in range(200))
    assert len(read_text("Ready\n" + "\n".join(lines))) == 2
