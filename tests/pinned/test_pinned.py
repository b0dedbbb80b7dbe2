"""Whole outputs of commands, recorded once, so that no change alters them by accident.

After a change that is meant to alter one, run this file with MT_RECORD=1, and read the diff of `expected/`. A test that
records has compared nothing, so it fails. The inputs are model-written.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import run_mt
from runs import metrics, train

HERE = Path(__file__).parent
RELEASED = HERE.parent / "released" / "v1"
TRANSLATE = ["translate", RELEASED / "run", "--device", "cpu", "-i"]
TRANSLATIONS = {
    "beam": ["lines.txt", "--nbest", 2],
    "greedy-raw": ["lines.txt", "--beam", 1, "--raw"],
    "glossary": ["lines.txt", "--glossary", "terms.csv"],
    "samples": ["lines.txt", "--sample", "--top-k", 5, "--seed", 3],
}
DOCUMENTS = ["catalog.po", "version1.xlf", "version2.xlf", "film.srt"]
CORPORA = ["catalog.po", "version1.xlf", "version2.xlf", "memory.tmx", "table.csv", "records.json"]
# Everything that the plan could choose is given, so that a better plan leaves this run as it is.
RECIPE = {
    "tokenizer.vocab_size": 500, "model.heads": 4, "model.feed_forward": 64, "training.batch_tokens": 256,
    "training.learning_rate": 0.01, "training.weight_decay": 0.1, "training.dropout": 0.1, "training.rdrop": 1,
    "training.stand_ins": 0.3, "training.subword_sampling": 0.1, "training.both_directions": 1,
    "training.copying": 0.3, "training.joining": 0.2, "training.validate_every": 15,
}  # fmt: skip


@pytest.fixture(autouse=True)
def _among_the_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "inputs", tmp_path / "inputs"))


def expected(name, found):
    path = HERE / "expected" / name
    if os.environ.get("MT_RECORD"):
        path.write_bytes(found.encode())
        pytest.fail(f"Recorded {name}. Read the diff, and run the test again without MT_RECORD.", pytrace=False)
    return path.read_bytes().decode()


def expected_json(name, found):
    return json.loads(expected(name, json.dumps(found, ensure_ascii=False, indent=1) + "\n"))


def output_of(*arguments):
    result = run_mt(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("name", TRANSLATIONS)
def test_translations(name):
    found = [json.loads(line) for line in output_of(*TRANSLATE, *TRANSLATIONS[name], "--json").splitlines()]
    for row, old in zip(found, expected_json(f"{name}.json", found), strict=True):
        for choice, old_choice in zip(row.get("nbest", [row]), old.get("nbest", [old]), strict=True):
            assert choice["translation"] == old_choice["translation"]
            assert choice["score"] == pytest.approx(old_choice["score"], abs=1e-3)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents(name):
    found = output_of(*TRANSLATE, name)
    assert found == expected(name, found)


@pytest.mark.parametrize("name", CORPORA)
def test_corpora(name):
    report = json.loads(output_of("data", name, "-s", "en", "-t", "de", "--json", "-o", "pairs.jsonl"))
    found = report | {"written": Path("pairs.jsonl").read_text(encoding="utf-8").splitlines()}
    old = expected_json(f"{name}.data.json", found)
    assert {field: found[field] for field in old} == old


def losses(run):
    return [row[key] for key in ("loss", "valid_loss") for row in metrics(Path(run), key)]


def test_a_new_run_on_every_format():
    more_data = [word for name in CORPORA for word in ("--train", name)]
    recipe = [word for key, value in RECIPE.items() for word in ("--set", f"{key}={value}")]
    train(RELEASED / "corpus", "run", "--steps", 30, *more_data, *recipe)
    found = {"digest": json.loads(Path("run/run.json").read_bytes())["data_digest"], "losses": losses("run")}
    old = expected_json("new-run.json", found)
    assert found["digest"] == old["digest"]
    assert found["losses"] == pytest.approx(old["losses"], rel=2e-3)
