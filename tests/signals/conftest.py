import pytest

from phasetrack import read


@pytest.fixture
def read_text(tmp_path):
    """Saves text exactly as given, and reads it as a recording."""

    def save_and_read(text, name="table.csv", encoding="utf-8", **corrections):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return read(path, **corrections)

    return save_and_read
