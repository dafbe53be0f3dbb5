from pathlib import Path
from zipfile import ZipFile

from hatchling.build import build_wheel

from phasetrack.release import __version__

ROOT = Path(__file__).parents[2]


def files_under(folder):
    paths = (path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(ROOT).as_posix() for path in paths}


def test_the_wheel_holds_the_package_its_examples_and_the_assets(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert Path(wheel.filename).name.startswith(f"phasetrack-{__version__}-")
    assert packed == files_under("phasetrack") | {f"phasetrack/dashboard/{name}" for name in files_under("assets")}
