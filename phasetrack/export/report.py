"""An analysis as one HTML page that needs no other file, script or connection."""

from importlib.resources import files

from jinja2 import Template

from phasetrack.export.snippet import python_snippet
from phasetrack.export.summary import summarize
from phasetrack.export.tables import provenance
from phasetrack.pipeline.analysis import Analysis


def html_report(analysis: Analysis) -> str:
    """The report's text. The browser, which alone has drawn the figures, adds them to its element "figures"."""
    template: Template = Template(
        files(__package__).joinpath("report.html").read_text(encoding="utf-8"), autoescape=True
    )
    source = analysis.source
    return template.render(
        title="A synthetic signal" if source.truths else f"{source.recording.name}, {source.channel.name}",
        source=source,
        origin=source.recording.origin,
        span=analysis.observed,
        summaries=[summarize(track, analysis.observed.truths) for track in analysis.tracks],
        about=provenance(analysis, analysis.observed),
        script=python_snippet(analysis),
    )
