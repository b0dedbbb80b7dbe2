import json
import random
from pathlib import Path

import pytest
from helpers import run_mt, sample_lines


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write(name, lines):
        Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        return name

    return write


@pytest.fixture
def scores():
    def scores(*arguments):
        result = run_mt("evaluate", *arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return scores


@pytest.fixture
def refusal():
    def refusal(*arguments):
        result = run_mt("evaluate", *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    return refusal


@pytest.fixture
def german():
    return sample_lines("test.de")[:60]


@pytest.fixture
def damage():
    """Imitate a system's output: the reference, with a share of its words dropped or replaced."""

    def damage(lines, share, seed=1):
        draw = random.Random(seed)
        damaged = ([draw.choice(["", "etwas"]) if draw.random() < share else w for w in x.split()] for x in lines)
        return [" ".join(filter(None, words)) for words in damaged]

    return damage
