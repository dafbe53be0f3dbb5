"""Rows of the table."""

from collections.abc import Mapping
from dataclasses import dataclass

HEADING = "| What | Ours | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    target: str
    met: bool
    peer: str = ""
    ratio: str = ""

    def __str__(self) -> str:
        cells = (self.what, self.ours, self.peer, self.ratio, self.target, "yes" if self.met else "**no**")
        return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    scale, unit = next((pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= pair[0]), (1e-9, "ns"))
    return f"{seconds / scale:.3g} {unit}"


def faster(what: str, ours: float, peers: Mapping[str, float], times: float) -> Row:
    """Ours against the fastest of the peers; the ratio is its time over ours."""
    ranked = sorted(peers, key=peers.__getitem__)
    ratio = peers[ranked[0]] / ours
    listed = ", ".join(f"{name} {duration(peers[name])}" for name in ranked)
    return Row(what, duration(ours), f"≥ {times:.2g}×", ratio >= times, listed, f"{ratio:.3g}×")


def within(what: str, seconds: float, limit: float) -> Row:
    return Row(what, duration(seconds), f"≤ {duration(limit)}", seconds <= limit)
