"""`hf:` data, through the real `datasets` on local folders."""

import http.server
import json
import shutil
import socket
import tempfile
import threading
from pathlib import Path
from unittest import mock

import datasets
import huggingface_hub.constants
import pytest
from helpers import run_mt

from mt.corpus import hub_datasets
from mt.corpus.prepare import fingerprint, prepare_corpora
from mt.settings.schema import CleaningSettings, DataSettings
from mt.text.direction import Direction


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


@pytest.fixture
def dataset(write, pairs):
    """A data set with two configs of `translation` columns, of which de-en has all three splits."""
    splits = {"train": pairs[:2], "validation": pairs[2:3], "test": pairs[3:]}
    for split, rows in splits.items():
        lines = (json.dumps({"translation": {"de": de, "en": en}}) for en, de in rows)
        write(f"set/de-en/{split}.jsonl", "\n".join(lines))
    write("set/en-fr/train.jsonl", json.dumps({"translation": {"en": "Yes", "fr": "Oui"}}))
    configs = [{"config_name": name, "data_dir": name} for name in ("en-fr", "de-en")]
    write("set/README.md", f"---\nconfigs: {json.dumps(configs)}\n---\n")
    return "hf:set"


def test_configs_splits_and_either_order(dataset, survey, refusal, pairs):
    assert survey(dataset)["pairs"] == pairs[:2]
    assert survey(f"{dataset}:de-en#dev", s="de", t="en")["pairs"] == [pairs[2][::-1]]
    assert survey(f"{dataset}#train[1:]")["pairs"] == pairs[1:2]
    assert "en-fr, de-en" in refusal(dataset, t="es")
    assert "It has: train." in refusal(f"{dataset}#test", t="fr")
    assert "could not be loaded" in refusal(f"{dataset}:nothing")
    assert "hf:owner/name" in refusal("hf:wmt14")


def test_training_takes_the_sets_own_splits(dataset, write, pairs):
    data = DataSettings(train=[dataset], test=dataset, source_lang="en", target_lang="de")
    (corpus,) = prepare_corpora(data, CleaningSettings(), Path("prepared")).parallel
    assert (list(corpus.pairs()), corpus.valid, corpus.test) == (pairs[:2], pairs[2:3], pairs[3:])
    assert not corpus.held_out
    key = fingerprint(data, CleaningSettings())
    write("set/de-en/validation.jsonl", '{"translation": {"de": "Ja", "en": "Yes"}}')
    assert fingerprint(data, CleaningSettings()) != key


def test_flat_columns_without_a_validation_split(write, pairs):
    write("flat/train.jsonl", "\n".join(json.dumps({"de": de, "en": en}) for en, de in pairs))
    data = DataSettings(train=["hf:flat"], source_lang="en", target_lang="de")
    (corpus,) = prepare_corpora(data, CleaningSettings(), Path("prepared")).parallel
    assert corpus.held_out and sorted([*corpus.pairs(), *corpus.valid]) == sorted(pairs)


@pytest.fixture
def hub_at(monkeypatch):
    def point(port):
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for module, name in ((huggingface_hub.constants, "ENDPOINT"), (datasets.config, "HF_ENDPOINT")):
            monkeypatch.setattr(module, name, f"http://127.0.0.1:{port}")
            monkeypatch.setattr(module, "HF_HUB_OFFLINE", False)
        huggingface_hub.close_session()  # the next one reads the proxy settings anew

    return point


def test_an_unreachable_hub_is_named(hub_at, refusal):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # and never listens
        hub_at(port := closed.getsockname()[1])
        assert f"the Hub at 127.0.0.1:{port} cannot be reached" in refusal("hf:someone/something")
    assert not datasets.config.HF_HUB_OFFLINE


def as_if_downloaded(owner):
    """Load the folder as a data set of the Hub, put that where a download leaves it, and return its commit."""
    with mock.patch.object(hub_datasets, "why_hub_is_unreachable", return_value=None):
        hub_datasets.open_hub_config("set", None, None, Direction("en", "de")).splits["train"]()
    assert [file.name for file in Path("cache").rglob("*.arrow")] == ["set-train.arrow"]
    copy = shutil.copytree("cache/mt-splits/train/set", f"cache/mt-splits/train/{owner}___set")
    return next(Path(copy).glob("*/*/*/")).name


def test_without_the_hub_only_the_config_and_revision_that_were_asked_for_are_read(dataset, survey, refusal, pairs):
    commit = as_if_downloaded("someone")
    assert survey("hf:someone/set")["pairs"] == survey(f"hf:someone/set@{commit[:7]}")["pairs"] == pairs[:2]
    assert "The cache has: de-en" in refusal("hf:someone/set", t="fr")
    assert "not in the local cache" in refusal("hf:someone/set@v2")


def test_only_the_split_that_is_asked_for_is_loaded(dataset, write, survey, pairs):
    write("set/de-en/train.jsonl", '{"translation": {"de": "Ja", "en": "Yes"}}\n{broken')
    assert survey(f"{dataset}#test")["pairs"] == pairs[3:]


def write_set(write, folder, pairs, files="train.jsonl"):
    write(f"{folder}/README.md", f"---\nconfigs: [{{config_name: en-de, data_files: {files}}}]\n---\n")
    write(f"{folder}/{files}", "\n".join(json.dumps({"en": en, "de": de}) for en, de in pairs))
    return f"hf:{folder}"


def test_a_folder_gives_its_own_present_rows(write, survey, pairs):
    assert survey(write_set(write, "a/set", pairs[:1]))["pairs"] == pairs[:1]
    assert survey(write_set(write, "a/set", pairs[:2]))["pairs"] == pairs[:2]
    assert survey(write_set(write, "b/set", pairs[2:]))["pairs"] == pairs[2:]


def test_a_folders_name_is_no_format_and_no_pattern(write, survey, refusal, pairs):
    write_set(write, "set1", pairs[2:])
    assert survey(write_set(write, "json", pairs[:2]))["pairs"] == pairs[:2]
    assert "Rename or move" in refusal(write_set(write, "set[1]", pairs[:2]))


def test_a_folder_leaves_no_copy_behind(dataset, survey, tmp_path, monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    survey(dataset)
    assert not [path for folder in ("cache", "scratch") for path in Path(folder).rglob("*")]


def test_the_cells_of_a_csv_file_stay_text(write, survey):
    write("set/train.csv", "en,de\nNone,Keine\nNA,null\nNothing,\n")
    assert survey("hf:set")["pairs"] == [("None", "Keine"), ("NA", "null")]


def test_a_folder_has_no_revisions(dataset, refusal):
    assert "Leave out @v2" in refusal(f"{dataset}@v2")


@pytest.mark.parametrize("files", ["../outside/train.jsonl", "link/train.jsonl"])
def test_files_outside_the_folder_are_its_files_too(files, write, pairs):
    write("outside/train.jsonl", "")
    Path("set").mkdir()
    Path("set/link").symlink_to("../outside")
    data = DataSettings(train=[write_set(write, "set", pairs, files)], source_lang="en", target_lang="de")
    key = fingerprint(data, CleaningSettings())
    assert "also an input" in run_mt("data", "hf:set", "-s", "en", "-t", "de", "-o", "outside/train.jsonl").stderr
    write_set(write, "set", pairs[1:], files)
    assert fingerprint(data, CleaningSettings()) != key


def test_renaming_a_split_changes_what_is_prepared(write, pairs):
    for split, (en, de) in zip(("dev", "train"), pairs, strict=False):
        write(f"set/{split}/rows.jsonl", json.dumps({"en": en, "de": de}))
    data = DataSettings(train=["hf:set"], source_lang="en", target_lang="de")
    key = fingerprint(data, CleaningSettings())
    Path("set/dev").rename("set/test")
    assert fingerprint(data, CleaningSettings()) != key


def test_source_and_target_are_those_of_the_configs_name(write, survey, pairs):
    write("roles/en-de/train.jsonl", "\n".join(json.dumps({"source": en, "target": de}) for en, de in pairs))
    write("roles/README.md", "---\nconfigs: [{config_name: en-de, data_dir: en-de}]\n---\n")
    assert survey("hf:roles")["pairs"] == pairs
    assert survey("hf:roles", s="de", t="en")["pairs"] == [pair[::-1] for pair in pairs]


def test_offline_mode_is_named(refusal):
    assert "HF_HUB_OFFLINE is set" in refusal("hf:someone/something")


def test_with_the_hub_out_of_reach_a_cached_set_is_read(dataset, hub_at, survey, pairs):
    as_if_downloaded("another")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub_at(closed.getsockname()[1])
        assert survey("hf:another/set")["pairs"] == pairs[:2]


class NoSuchDataSet(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()

    do_HEAD = do_GET


def test_any_answer_counts_as_a_reachable_hub(hub_at, refusal):
    with http.server.HTTPServer(("127.0.0.1", 0), NoSuchDataSet) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub_at(server.server_port)
        message = refusal("hf:someone/something")
        server.shutdown()
    assert "could not be loaded" in message and "cannot be reached" not in message
