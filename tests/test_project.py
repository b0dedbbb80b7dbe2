"""What holds for the package as a whole."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import run_mt

import mt

ROOT = Path(__file__).parents[1]


def test_help_loads_nothing_heavy():
    script = "import sys, mt.cli; print(*{'torch', 'numpy', 'pydantic', 'sacrebleu', 'lxml'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_help_and_version():
    assert run_mt("--version").stdout == f"mt {mt.__version__}\n"
    for command in ("train", "translate", "evaluate", "data", "export", "plot", "serve", "demo"):
        assert "Example" in run_mt(command, "--help").stdout


def test_a_wheel_holds_every_module_the_presets_and_the_sample(tmp_path):
    for name in ("mt", "configs", "data"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, capture_output=True, check=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).namelist())
    assert {path.relative_to(ROOT).as_posix() for path in (ROOT / "mt").rglob("*.py")} <= packed
    assert {"mt/evaluation/report.html", "mt/presets/demo.yaml", "mt/sample/train.en", "mt/sample/test.de"} <= packed
    assert {path.relative_to(ROOT).as_posix() for path in (ROOT / "mt/server/page").glob("*.*")} <= packed
