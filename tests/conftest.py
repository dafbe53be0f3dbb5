import pytest

from phasetrack.tracking import bands, pieces


@pytest.fixture
def small_pieces(monkeypatch):
    """A record of over 8,000 samples is long, and is cut into pieces of about 5,000."""
    monkeypatch.setattr(pieces, "MOST_SAMPLES", 8_000)
    monkeypatch.setattr(pieces, "PIECE_SAMPLES", 5_000)
    monkeypatch.setattr(pieces, "PIECE_CYCLES", 100)
    monkeypatch.setattr(pieces, "FEWEST_STREAMED", 1_000)
    monkeypatch.setattr(bands, "MOST_SURVEYED", 8_000)
    monkeypatch.setattr(bands, "STRETCH", 5_000)
