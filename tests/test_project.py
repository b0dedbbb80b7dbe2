"""What holds for the package as a whole."""

import ast
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import run_mt

import mt
from mt.settings import load_settings

ROOT = Path(__file__).parents[1]
# A module may import only from itself and from what comes before it.
ORDER = [
    "errors", "console", "files", "languages", "config", "hub", "cache", "devices", "corpus", "settings", "tokenizer",
    "marian_tokenizer", "model", "decoding", "interop", "translation", "evaluation", "training", "plots", "cli",
    "__main__",
]  # fmt: skip


def test_imports_run_one_way():
    for path in set((ROOT / "mt").rglob("*.py")) - {ROOT / "mt" / "__init__.py"}:
        own = ORDER.index(path.relative_to(ROOT / "mt").parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("mt."):
                assert ORDER.index(node.module.split(".")[1]) <= own, f"{path} imports {node.module}"


def test_help_loads_nothing_heavy():
    script = "import sys, mt.cli; print(*{'torch', 'numpy', 'pydantic', 'sacrebleu', 'lxml'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_help_and_version():
    assert run_mt("--version").stdout == f"mt {mt.__version__}\n"
    for command in ("train", "translate", "evaluate", "data", "export", "plot", "demo"):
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
    assert {"mt/presets/demo.yaml", "mt/sample/train.en", "mt/sample/test.de"} <= packed


def test_the_demo_trains_translates_and_evaluates(tmp_path, monkeypatch):
    def shortened(config, _, given):
        return load_settings(config, ["training.steps=3", "model.width=16", "model.max_length=32"], given)

    monkeypatch.setattr("mt.training.run.load_settings", shortened)
    result = run_mt("demo", "-o", tmp_path)
    assert result.returncode == 0, result.stderr
    assert "too tired" in result.stdout
    assert "synthetic" in result.stdout
    assert result.stderr.splitlines()[-1].strip().startswith("mt train --train")
