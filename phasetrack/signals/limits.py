"""How much a file may hold. Each limit is checked before the memory is taken."""

from pathlib import Path

from phasetrack.errors import InputError

MOST_CHANNELS = 2048
# For formats that are unpacked whole. The others are read from disk a span at a time.
MOST_UNPACKED_BYTES = 2_000_000_000
ALWAYS_UNPACKED_BYTES = 200_000_000
MOST_EXPANSION = 50


def check_channels(count: int) -> None:
    if count > MOST_CHANNELS:
        raise InputError(
            f"It would have {count:,} channels, and the limit is {MOST_CHANNELS:,}; check its orientation.",
            "orientation",
        )


def check_unpacked(size: int, path: Path) -> None:
    """Refuse contents that are too large, or out of all proportion to the file that holds them."""
    limit = min(max(ALWAYS_UNPACKED_BYTES, MOST_EXPANSION * path.stat().st_size), MOST_UNPACKED_BYTES)
    if size > limit:
        raise InputError(
            f"It unpacks to over {limit / 1e6:,.0f} MB, the limit for a file of its size; save a shorter part."
        )


def gaps_fit(recorded: int, with_gaps: float) -> bool:
    """Whether a channel stays in proportion to its recorded samples once its gaps are laid out."""
    return with_gaps <= 10 * recorded + 10_000_000
