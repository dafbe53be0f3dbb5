"""The arrangement of the page."""

from dash import html
from dash.development.base_component import Component

from phasetrack.dashboard.compare.rendering import VIEW
from phasetrack.dashboard.downloads.menu import export_menu, figure_entries
from phasetrack.dashboard.elements import card, error_line, fold, group, headline, help_line, row
from phasetrack.dashboard.figures import graph
from phasetrack.dashboard.setting_controls import signal_designer
from phasetrack.settings.flat import PARTICLE_KEYS

FIGURES = {"compare-by-snr": "Error against SNR", "compare-by-particles": "Error against particles"}


def layout(path: str, query: dict[str, str]) -> Component:
    fields = VIEW.fields(query)
    controls = [
        group("Compare", fields["methods"], fields["measure"], fields["draws"]),
        group(
            "Against SNR",
            row(fields["lowest"], fields["highest"], fields["spacing"]),
            error_line("snrs"),
            fields["limit"],
            fold("Particles", *(fields[key] for key in PARTICLE_KEYS.values())),
        ),
        group("Against particle count", fields["snr"], fields["most_particles"]),
        group(
            "Signal",
            help_line("Errors need a known truth, so this page takes a synthetic signal and never a recording."),
            row(fields["low1"], fields["high1"]),
            error_line("band"),
            row(fields["noise"], fields["noise_seed"]),
            signal_designer(fields),
        ),
    ]
    by_snr = card("Error against SNR", graph("compare-by-snr"), class_name="filling")
    title = html.H2(["Error against particles", html.Span(id="compare-particles-snr")])
    by_particles = card("", title, graph("compare-by-particles"), class_name="filling")
    thresholds = [html.H2("Fails below this SNR"), html.Div(id="compare-thresholds", className="readouts")]
    results = [
        headline(thresholds, export_menu(html.H2("Figures"), *figure_entries(FIGURES)), class_name="filling"),
        html.Div([by_snr, by_particles], id="compare-plots"),
        html.P(id="compare-note", className="help"),
    ]
    return VIEW.page("Compare", controls, results)
