"""Small real recordings that ship with the package. Their sources and licences are in data/CREDITS.txt."""

from dataclasses import dataclass
from pathlib import Path

from phasetrack.arrays import Band
from phasetrack.signals.reading import read
from phasetrack.signals.recording import Recording

FOLDER = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Example:
    """`band` holds the oscillation to watch, in the recording's own unit of frequency."""

    title: str
    description: str
    credit: str
    band: Band
    path: Path

    def read(self) -> Recording:
        return read(self.path)


EXAMPLES = {
    "pulse": Example(
        "Pulse",
        "An optical pulse sensor: the wave is far from a sinusoid, yet the phase should turn once a heartbeat.",
        "Paul van Gent, HeartPy (MIT licence)",
        (0.6, 1.5),
        FOLDER / "pulse.csv",
    ),
    "sunspots": Example(
        "Sunspots",
        "Monthly sunspot numbers since 1749: the cycle averages 11 years, and slows and fades soon after 1800.",
        "NOAA National Geophysical Data Center (public domain)",
        (0.05, 0.15),
        FOLDER / "sunspots.csv",
    ),
    "co2": Example(
        "Carbon dioxide",
        "Weekly CO₂ at Mauna Loa: a yearly cycle of about 3 ppm rides on a far larger rise, with gaps early on.",
        "C. D. Keeling and T. P. Whorf, Scripps Institution of Oceanography (public domain)",
        (0.6, 1.4),
        FOLDER / "co2.csv",
    ),
}
