import os
import stat
from pathlib import Path

import pytest

from phasetrack.export.atomic import atomic_output


def write(path, contents=b"new"):
    with atomic_output(path) as file:
        file.write(contents)


def test_the_earlier_file_stands_until_the_new_one_is_whole(tmp_path):
    write(path := tmp_path / "out.csv", b"earlier")
    with atomic_output(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"earlier"
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_an_interrupted_first_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_output(tmp_path / "out.csv"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_new_file_gets_the_usual_permissions_and_an_old_one_keeps_its_own(tmp_path):
    (usual := tmp_path / "usual").touch()
    write(path := tmp_path / "out.csv")
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o640)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_protected_file_is_not_replaced(tmp_path):
    (path := tmp_path / "out.csv").touch(0o444)
    with pytest.raises(PermissionError, match=r"out\.csv"):
        write(path)


def test_a_symbolic_link_stays_one(tmp_path):
    (link := tmp_path / "latest.csv").symlink_to("real.csv")
    for contents in (b"first", b"second"):
        write(link, contents)
        assert link.is_symlink()
        assert (tmp_path / "real.csv").read_bytes() == contents


def test_a_pipe_is_written_directly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"


def test_a_stream_that_leads_to_a_file_is_written_directly(tmp_path):
    with (tmp_path / "redirected").open("w+b") as stream:
        write(Path(f"/dev/fd/{stream.fileno()}"))
        assert stream.read() == b"new"
