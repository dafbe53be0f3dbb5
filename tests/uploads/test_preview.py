from dataclasses import replace

import numpy as np

from phasetrack.dashboard.uploads.preview import headline
from phasetrack.signals.recording import Channel, Recording


def test_a_warning_is_among_the_notes_once_and_is_shown_once_as_an_alert():
    channel = Channel.of("x", "", 100.0, np.sin(np.arange(500.0)))
    recording = replace(Recording("a.edf", (channel,), "Stated.", notes=("Resampled.",), warnings=("Cut.",)), start=1.0)
    assert recording.notes == ("Cut.", "Resampled.")
    shown = [(line.children, line.className, getattr(line, "role", None)) for line in headline(recording)[2:]]
    assert shown == [("Cut.", "warning", "alert"), ("Stated.", "help", None), ("Resampled.", "help", None)]
