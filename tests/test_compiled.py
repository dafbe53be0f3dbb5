import pytest

from phasetrack.compiled import kernel


def doubled(x):
    return 2 * x


def zeroed_within(contents):
    """In a data file this hits the machine code, and leaves a valid pickle."""
    start = max(contents.find(b"\x7fELF"), 0) + 64
    return contents[:start] + bytes(256) + contents[start + 256 :]


DAMAGE = {
    "empty": lambda contents: b"",
    "cut short": lambda contents: contents[: len(contents) // 2],
    "all zeros": lambda contents: bytes(len(contents)),
    "zeroed within": zeroed_within,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(pattern, damage, tmp_path, monkeypatch):
    def loaded_from_cache():
        fresh = kernel(doubled)
        assert fresh(21) == 42
        return bool(fresh.stats.cache_hits)

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert not loaded_from_cache()
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert not loaded_from_cache()
    assert loaded_from_cache()
