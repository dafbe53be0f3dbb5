"""Tables laid out as instruments and programs export them. Each holds the same signal, at 250 Hz if it says so."""

from datetime import datetime, timedelta

import numpy as np
import pytest

FS = 250
X = np.round(40 * np.sin(np.arange(600) / 7 + 1) + 3 * np.cos(np.arange(600) * 1.3), 3)
FIVES = X.reshape(-1, 5)
START = datetime(2024, 3, 5, 23, 59, 59)


def rows(form):
    lines = []
    for n, x in enumerate(X):
        moment = START + timedelta(seconds=n / FS)
        fields = {"n": n, "n1": n + 1, "x": x, "y": round(x / 2 + 1, 3), "t": n / FS, "ms": 4 * n, "wrap": n % 128}
        fields |= {"unix": 1709683199 + n / FS, "ns": 1709683199 * 10**9 + 4_000_000 * n, "d": moment}
        fields |= {"clock": f"{moment:%H:%M:%S.%f}"[:-3], "us": 52_000 + 4000 * n, "minutes": n / FS / 60}
        fields |= {"overflowing": (4000 * n - 10**6) % 2**32, "frame": n // 10, "subframe": n % 10}
        lines.append(form.format(**fields, milliseconds=moment.microsecond // 1000))
    return "\n".join(lines) + "\n"


def with_margin(settings, text):
    lines = text.splitlines()
    return "\n".join((settings[n] if n < len(settings) else ",,") + line for n, line in enumerate(lines))


TEKTRONIX_SETTINGS = [
    *("Record Length,6.000000e+02,", "Sample Interval,4.000000e-03,", "Trigger Point,1.25e+03,", ",,", ",,", ",,"),
    *("Source,CH1,", "Vertical Units,V,", "Vertical Scale,2.0e+00,", "Horizontal Units,s,", "Pt Fmt,Y,", "Yzero,0.0,"),
]
LABVIEW_SEGMENT = "Channels\t1\t\nSamples\t300\t\nY_Unit_Label\tVolts\t\nDelta_X\t0.004000\t\n***End_of_Header***\t\t\n"
LABVIEW_ROWS = rows("\t{x}").splitlines(keepends=True)
LABVIEW_NAMES = "X_Value\tVoltage\tComment\n"

# The text, then the default channel's name and unit, the rate, and the number of channels.
EXPORTS = {
    "Tektronix, settings beside the data": (with_margin(TEKTRONIX_SETTINGS, rows(",{t:.9f},{x},")), "4", "", FS, 1),
    "Tektronix, settings above": (
        "Model,MSO54\nFirmware Version,1.2\n\nWaveform Type,ANALOG,\nHorizontal Units,s,\nSample Interval,4e-03,4e-03\n"
        "Record Length,600,600\nVertical Units,V,V\nLabel,,\nTIME,CH1,CH2\n" + rows("{t:.4e},{x},{y}"),
        *("CH1", "V", FS, 2),
    ),
    "Keysight": ("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{t:+.6E},{x:+.6E},{y:+.6E}"), "1", "V", FS, 2),
    "Siglent": (
        "Record Length,Analog:600\nSample Interval,CH1:0.004000\nVertical Units,CH1:V,,\nVertical Scale,CH1:1.00,,\n"
        "Model Number,SDS1104X-E\nSource,CH1\nSecond,Value\n" + rows("{t:.8f},{x}"),
        *("Value", "V", FS, 1),
    ),
    "Rigol": ("X,CH1,Start,Increment,\nSequence,Volt,-1.2e+00,4.0e-03,\n" + rows("{n},{x:e},"), "CH1", "V", FS, 1),
    "PicoScope": ("Time,Channel A\n(ms),(mV)\n\n" + rows("{ms:.5f},{x}"), "Channel A", "mV", FS, 1),
    "WaveForms": (
        "#Digilent WaveForms Oscilloscope Acquisition\n#Sample rate: 250Hz\n#Samples: 600\n"
        "#Channel 1: Range: 500 mV/div Offset: 0 V\n\nTime (s),Channel 1 (V)\n" + rows("{t},{x}"),
        *("Channel 1", "V", FS, 1),
    ),
    "phyphox": (
        '"Time (s)";"Acceleration x (m/s^2)";"Acceleration y (m/s^2)"\n'
        + rows("{t:.9E};{x:.9E};{y:.9E}").replace(".", ","),
        *("Acceleration x", "m/s^2", FS, 2),
    ),
    "Sensor Logger": ("time,seconds_elapsed,z,y\n" + rows("{ns},{t},{x},{y}"), "z", "", FS, 2),
    "Audacity": (
        "sample-data.txt   1 channel (mono)\nSample Rate: 250 Hz. Sample values on linear scale.\n"
        "Length processed: 600 samples 2.40000 seconds.\n\n\n" + rows("{x}"),
        *("0", "", FS, 1),
    ),
    "BIOPAC": (
        "run.acq\n4 msec/sample\n2 channels\nECG100C\nmV\nRSP100C\nVolts\nmin\tCH1\tCH2\t\n\t600\t600\t\n"
        + rows("{minutes:.6g}\t{x}\t{y}\t"),
        *("CH1", "", FS, 2),
    ),
    "BIOPAC, no times": ("4 msec/sample\nCH1\tCH2\t\n600\t600\t\n" + rows("{x}\t{y}\t"), "CH1", "", FS, 2),
    "LabChart, no times": ("Interval=\t4 ms\nChannelTitle=\tA\tB\n" + rows("{x}\t{y}"), "A", "", FS, 2),
    "OpenSignals": (
        '# OpenSignals Text File Format\n# {"20:16": {"sensor": ["ECG"], "sampling rate": 250, "bits": [4, 10], '
        '"column": ["nSeq", "I1", "A2"], "time": "9:40:49.3", "sync interval": 2}}\n# EndOfHeader\n'
        + rows("{wrap}\t0\t{x}\t"),
        *("A2", "", FS, 2),
    ),
    "Empatica": ("1709683199.000000\n250.000000\n" + rows("{x}"), "0", "", FS, 1),
    "Empatica, two axes": ("1709683199.0, 1709683199.0\n250.0, 250.0\n" + rows("{x},{y}"), "0", "", FS, 2),
    "Empatica, dated": ("2024-03-05 23:59:59\n250.0\n" + rows("{x}"), "0", "", FS, 1),
    "Emotiv": (
        "title:rest, start timestamp:1709683199.0, headset type:EPOCX, sampling rate:eeg_250;mot_32, samples:600\n"
        "Timestamp,EEG.Counter,EEG.Interpolated,EEG.AF3,EEG.F7,MarkerIndex\n" + rows("{unix:.6f},{wrap},0,{x},{y},"),
        *("EEG.AF3", "", FS, 3),
    ),
    "Mind Monitor": (
        "TimeStamp,RAW_TP9,RAW_AF7,Elements\n"
        + rows("{d:%Y-%m-%d} {clock},{x},{y},").replace(
            "\n2024-03-06 00:00:00.200", "\n2024-03-06 00:00:00.197,,,/muse/elements/blink\n2024-03-06 00:00:00.200"
        ),
        *("RAW_TP9", "", FS, 2),
    ),
    "LabChart": (
        "Interval=\t0.004 s\nExcelDateTime=\t4.5356e+04\t05/03/2024 23:59:59\nTimeFormat=\tStartOfBlock\n"
        "ChannelTitle=\tPulse\tFlow\nRange=\t10.000 V\t2.000 V\nUnitName=\tmV\tL/s\nTopValue=\t10\t2\n"
        + rows("{t}\t{x}\t{y}").replace("\n0.2\t", "\t#* Stimulus 1\n0.2\t"),
        *("Pulse", "mV", FS, 2),
    ),
    "rdsamp, elapsed time": (
        "'Elapsed time','MLII','V5'\n'hh:mm:ss.mmm','mV','mV'\n" + rows("'0:{t:06.3f}',{x},{y}"),
        *("MLII", "mV", FS, 2),
    ),
    "rdsamp, dated": (
        "'Time and date','II'\n'hh:mm:ss.mmm dd/mm/yyyy','mV'\n" + rows("'[{clock} {d:%d/%m/%Y}]',{x}"),
        *("II", "mV", FS, 1),
    ),
    "rdsamp, interval": ("'sample interval','II'\n'0.004 sec','mV'\n" + rows("{n},{x}"), "II", "mV", FS, 1),
    "rdsamp, sample numbers": ("'sample #','MLII','V5'\n" + rows("{n},{x},{y}"), "MLII", "", None, 2),
    "rdsamp, aligned": (
        "   Elapsed time\t   MLII\t     V5\n      (seconds)\t   (mV)\t   (mV)\n" + rows("{t:15.3f}\t{x:7}\t{y:7}"),
        *("MLII", "mV", FS, 2),
    ),
    "Arduino, bare": ("Sensor ready\n" + rows("{x}"), "Sensor ready", "", None, 1),
    "Arduino, cut first line": ("23\n" + rows("{x},{y}"), "0", "", None, 2),
    "Arduino, monitor": ("23:59:58.100 -> Starting\n" + rows("{clock} -> {x},{y}"), "1", "", FS, 2),
    "Arduino, plotter": (rows("ax:{x},ay:{y}"), "ax", "", None, 2),
    "Arduino, labelled": (rows("millis = {ms}, Level = {x} mV"), "Level", "", FS, 1),
    "Arduino, micros": ("micros,A0\n" + rows("{us},{x}"), "A0", "", FS, 1),
    "logger, Unix time last": (rows("{x},{y},{unix:.3f}"), "0", "", FS, 2),
    "Python, lists": (rows("[{t}, {x}, {y}]"), "1", "", FS, 2),
    "Python, logging": (rows("{d:%Y-%m-%d %H:%M:%S},{milliseconds:03} - INFO - v: {x}"), "v", "", FS, 1),
    "Python, one list": (str(X.tolist()), "0", "", None, 1),
    "Mu editor": (rows("({x}, {y})"), "0", "", None, 2),
    "pandas, index": (",time,signal\n" + rows("{n},{t},{x}"), "signal", "", FS, 1),
    "pandas, index twice": (",Unnamed: 0,signal\n" + rows("{n},{n},{x}"), "signal", "", None, 1),
    "pandas, no names": (",0,1\n" + rows("{n},{x},{y}"), "0", "", None, 2),
    "pandas, no names or index": ("0,1\n" + rows("{x},{y}"), "0", "", None, 2),
    "pandas, series": ("0\n" + rows("{x}"), "0", "", None, 1),
    "pandas, zoned dates": (",v\n" + rows("{d}+01:00,{x}"), "v", "", FS, 1),
    "pandas, durations": ("t,v\n" + rows("0 days 00:00:{t:09.6f},{x}"), "v", "", FS, 1),
    "R, write.csv": ('"","t","v"\n' + rows('"{n1}",{t},{x}'), "v", "", FS, 1),
    "R, write.table": ('"t" "v"\n' + rows('"{n1}" {t} {x}'), "v", "", FS, 1),
    "numpy": ("# t x y\n" + rows("{t:.18e} {x:.18e} {y:.18e}"), "x", "", FS, 2),
    "numpy, no header": (rows("{t:.18e} {x:.18e}"), "1", "", FS, 1),
    "Fortran": (
        "  Time (s)   Force (kN)\n  --------   ----------\n" + rows("{t:12.5E}{x:14.6E}").replace("E", "D"),
        "Force",
        "kN",
        FS,
        1,
    ),
    "LabVIEW": (LABVIEW_SEGMENT + LABVIEW_NAMES + "".join(LABVIEW_ROWS), "Voltage", "V", FS, 1),
    "LabVIEW, two segments": (
        "LabVIEW Measurement\t\nSeparator\tTab\n***End_of_Header***\t\n\n"
        + "".join(
            [
                LABVIEW_SEGMENT,
                LABVIEW_NAMES,
                *LABVIEW_ROWS[:300],
                "\n",
                LABVIEW_SEGMENT,
                LABVIEW_NAMES,
                *LABVIEW_ROWS[300:],
            ]
        ),
        *("Voltage", "V", FS, 1),
    ),
    "logger, date and time apart": ("No;Date;Time;Level\n" + rows("{n1};{d:%d.%m.%Y};{clock};{x}"), "Level", "", FS, 1),
    "logger, 12-hour clock": ("When,Level\n" + rows("{d:%m/%d/%Y %I:%M:%S.%f %p},{x}"), "Level", "", FS, 1),
    "logger, units in the cells": ("t,U\n" + rows("{ms}ms,{x} V"), "U", "V", FS, 1),
    "logger, labelled rows": ("subject,trial,t_ms,emg\n" + rows("S 01,3,{ms},{x}"), "emg", "", FS, 2),
    "Markdown": ("| t | v |\n|---|---|\n" + rows("| {t} | {x} |"), "v", "", FS, 1),
    "Octave": (
        "# Created by Octave\n# name: x\n# type: matrix\n# rows: 600\n# columns: 1\n" + rows(" {x}"),
        "0",
        "",
        None,
        1,
    ),
    "ECG watch": (
        "Name,\nRecorded Date,2024-03-05 23:59:59 +0100\nSample Rate,250 hertz\n\nLead,Lead I\nUnit,µV\n\n"
        + rows("{x}"),
        "0",
        "µV",
        FS,
        1,
    ),
    "Campbell, a row of processing below the units": (
        '"TOA5","Mast","CR1000"\n"TIMESTAMP","RECORD","Ux","Uy"\n"TS","RN","m/s","m/s"\n"","","Smp","Smp"\n'
        + rows('"{d:%Y-%m-%d %H:%M:%S.%f}",{n},{x},{y}'),
        *("Ux", "m/s", FS, 2),
    ),
    "strong motion, five values to a line": (
        "ACCELERATION TIME SERIES\nNPTS=  600, DT=  .0040 SEC\n"
        + "\n".join(" ".join(map(str, five)) for five in FIVES),
        *("0", "", FS, 1),
    ),
    "seismometer": ("IU_ANMO, 600 samples, 250 sps\nZ\n" + rows("{x}"), "Z", "", FS, 1),
    "numbered sensors in turn": ("time,sensor,value\n" + rows("{t},1,{x}\n{t},2,{y}"), "1", "", FS, 2),
    "a column for each field of the time": (
        "Year,Month,Day,Hour,Minute,Second,Level\n" + rows("{d:%Y,%m,%d,%H,%M,%S.%f},{x}"),
        *("Level", "", FS, 1),
    ),
    "hours, minutes and seconds": ("hh,mm,ss,v\n" + rows("{d:%H,%M,%S.%f},{x}"), "v", "", FS, 1),
    "a clock that overflows": ("micros,v\n" + rows("{overflowing},{x}"), "v", "", FS, 1),
    "frames and subframes": ("Frame,Sub Frame,Fx\n" + rows("{frame},{subframe},{x}"), "Fx", "", None, 2),
    "weeks, which are not seconds": ("Time (weeks),v\n" + rows("{t},{x}"), "v", "", None, 1),
    "one row": (",".join(map(str, X)), "0", "", None, 1),
    "a row for each channel": (
        "time," + rows("{t}").replace("\n", ",") + "\nCz," + ",".join(map(str, X)),
        "Cz",
        "",
        FS,
        1,
    ),
}


@pytest.mark.parametrize("device", EXPORTS)
def test_an_export_gives_its_signal_and_rate(read_text, device):
    text, name, unit, fs, channels = EXPORTS[device]
    recording = read_text(text)
    channel = recording.default
    assert (channel.name, channel.unit, len(recording), recording.gaps) == (name, unit, channels, ())
    assert channel.fs == (fs and pytest.approx(fs, rel=1e-6))
    np.testing.assert_allclose(channel.data, X, rtol=1e-9)


@pytest.mark.parametrize(
    ("header", "form", "seconds", "fs"),
    [
        ("Year,Month,Day", "%Y,%m,%d", 86_400, 1),
        ("month,day,year", "%m,%d,%Y", 86_400, 1),
        ("TIMESTAMP", "%Y%m%d%H%M", 1800, 1 / 1800),
        ("stamp", "%Y%m%d%H%M%S", 1, 1),
        ("UTC", "%H%M%S.%f", 0.2, 5),
    ],
)
def test_calendar_fields_are_not_plain_numbers(read_text, header, form, seconds, fs):
    moments = (START - timedelta(hours=9) + timedelta(seconds=n * seconds) for n in range(len(X)))
    lines = (f"{moment:{form}},{x}" for moment, x in zip(moments, X, strict=True))
    (channel,) = read_text("\n".join([f"{header},v", *lines]))
    assert channel.fs == pytest.approx(fs)
    np.testing.assert_array_equal(channel.data, X)


def test_the_end_of_summer_time_loses_no_hour(read_text):
    moments = (START + timedelta(minutes=10 * n - 60 * (n >= 200)) for n in range(len(X)))
    recording = read_text("\n".join(["time,v", *(f"{moment},{x}" for moment, x in zip(moments, X, strict=True))]))
    assert (recording[0].fs, recording[0].size, recording.notes) == (pytest.approx(1 / 600), len(X), ())


def test_a_column_that_ticks_once_gives_no_rate(read_text):
    recording = read_text("Year,v\n" + "\n".join(f"{2023 + n // 365},{x}" for n, x in enumerate(X)))
    assert recording[0].fs is None


def test_steps_of_fifty_are_no_packed_times(read_text):
    assert read_text("time,v\n" + "\n".join(f"{50 * n},{x}" for n, x in enumerate(X[:100])))[0].fs is None
