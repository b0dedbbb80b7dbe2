import json
from pathlib import Path

import pytest
from helpers import run_mt


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file into the current folder, which is a new one."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def survey(write):
    """Run `mt data`, and return its JSON report with the pairs that it wrote under "pairs"."""

    def survey(data, *options, s="en", t="de"):
        done = run_mt("data", data, "-s", s, "-t", t, "--json", "-o", "clean.out", *options)
        assert done.returncode == 0, done.stderr
        records = map(json.loads, Path("clean.out").read_bytes().splitlines())
        return json.loads(done.stdout) | {"pairs": [(record[s], record[t]) for record in records]}

    return survey


@pytest.fixture
def refusal(write):
    """Run `mt data`, check that it fails, and return its message."""

    def refusal(data, *options, s="en", t="de"):
        done = run_mt("data", data, "-s", s, "-t", t, "-o", "refused.out", *options)
        assert done.returncode == 1, done.stdout
        assert not list(Path().glob("*refused.out*"))
        return done.stderr.partition("Error: ")[2]

    return refusal


@pytest.fixture
def pairs():
    return [
        ("The ferry leaves at noon.", "Die Fähre geht um zwölf."),
        ("If it rains, we stay in.", "Wenn es regnet, bleiben wir zu Hause."),
        ("He closes the big door.", "Er schließt die große Tür."),
        ("My sister reads a book.", "Meine Schwester liest ein Buch."),
    ]
