"""An analysis as one HTML page that needs no other file, script or connection."""

from importlib.resources import files

from jinja2 import Template

from phasetrack.export.snippet import python_snippet
from phasetrack.export.summary import summarize
from phasetrack.export.tables import provenance
from phasetrack.pipeline.whole import Followed


def html_report(result: Followed) -> str:
    """The report's text. The browser, which alone has drawn the figures, adds them to its element "figures"."""
    template: Template = Template(
        files(__package__).joinpath("report.html").read_text(encoding="utf-8"), autoescape=True
    )
    source, truths = result.source, result.analysis.observed.truths if result.analysis else ()
    return template.render(
        title="A synthetic signal" if source.truths else f"{source.recording.name}, {source.channel.name}",
        source=source,
        origin=source.recording.origin,
        span=result,
        summaries=[summarize(track, truths) for track in result.tracks],
        about=provenance(result.settings, source, result.fs),
        script=python_snippet(result),
    )
