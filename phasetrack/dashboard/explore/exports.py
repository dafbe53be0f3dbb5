"""The page's Export menu, and the files behind it."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import IO

from dash import Dash, html
from dash.development.base_component import Component

from phasetrack.dashboard.downloads.delivery import offer
from phasetrack.dashboard.downloads.menu import entry, export_menu, figure_entries
from phasetrack.dashboard.explore.rendering import VIEW
from phasetrack.dashboard.explore.running import run
from phasetrack.dashboard.explore.saved_settings import offer_settings, settings_entries
from phasetrack.dashboard.limits import long_span_lock
from phasetrack.dashboard.view import Values
from phasetrack.export.report import html_report
from phasetrack.export.snippet import python_snippet
from phasetrack.export.tables import mode_table, track_table
from phasetrack.export.writers import WRITERS, file_name
from phasetrack.pipeline.analysis import Analysis
from phasetrack.settings.flat import from_flat

FIGURES = {"timeline": "Time panels", "spectrum": "Spectrum", "close-up": "Phase close-up", "cloud": "Particles"}
TABLES = {"tracks": track_table, "imfs": mode_table}
TEXTS: dict[str, Callable[[Analysis], str]] = {"script.py": python_snippet, "report.html": html_report}


def menu() -> Component:
    return export_menu(
        html.H2("Every sample analysed"),
        entry("Tracks, with intervals", {form.upper(): f"tracks.{form}" for form in WRITERS}),
        entry("IMFs", {form.upper(): f"imfs.{form}" for form in WRITERS}),
        html.H2("Figures"),
        *figure_entries(FIGURES),
        html.H2("To keep or repeat"),
        entry("Report", {"HTML": "report.html"}),
        entry("Script", {"Python": "script.py"}),
        *settings_entries(),
    )


def offer_files(app: Dash) -> None:
    for name in [*TEXTS, *(f"{table}.{form}" for table in TABLES for form in WRITERS)]:
        offer(app, VIEW, name, partial(_result_file, name))
    offer_settings(app)


def _result_file(name: str, values: Values, file: IO[bytes]) -> str:
    analysis = run(from_flat(values))
    if name in TEXTS:
        file.write(TEXTS[name](analysis).encode())
    else:
        table, form = name.split(".")
        with long_span_lock(analysis.settings, analysis.source):
            WRITERS[form](TABLES[table](analysis), file)
    source = analysis.source
    channel = source.channel.name if len(source.recording) > 1 else ""
    return file_name(PurePath(source.recording.name).stem, channel, name)
