"""`hf:` data, through the real `datasets` library, from local folders and from a mock of the Hub."""

import hashlib
import json
import re
import shutil
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import datasets
import huggingface_hub
import pytest
from helpers import run_mt
from huggingface_hub import constants

from mt.corpus import huggingface
from mt.corpus.prepare import fingerprint, prepare_corpora
from mt.settings.schema import CleaningSettings, DataSettings


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", tmp_path / "cache" / "downloads")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    huggingface.open_hub_config.cache_clear()


@pytest.fixture
def dataset(write, pairs):
    """Write a data set with two configs of `translation` columns, of which de-en has all three splits."""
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


MAIN = "a" * 40
V2 = "b" * 40


class Handler(BaseHTTPRequestHandler):
    """Serves the folder `set` as someone/set, and the folder `v2` as its revision v2."""

    def do_HEAD(self):
        url = unquote(self.path.partition("?")[0])
        found = re.fullmatch(r"(?:/api)?/datasets/someone/set(?:/(\w+)/(\w+)/?(.*))?", url)
        action, revision, path = found.groups("") if found else ("", "", "")
        commit, folder = (V2, Path("v2")) if revision in ("v2", V2) else (MAIN, Path("set"))
        if action == "resolve":
            content = (folder / path).read_bytes() if (folder / path).is_file() else b""
        elif action == "tree":
            entries = (folder / path).glob("**/*" if "recursive=true" in self.path.lower() else "*")
            content = json.dumps([self.describe(entry, folder) for entry in entries]).encode()
        else:
            content = json.dumps({"id": "someone/set", "sha": commit}).encode() if found else b""
        self.send_response(self.server.status or (200 if content else 404))
        if not content and not self.server.status:
            self.send_header("X-Error-Code", "EntryNotFound" if found else "RepoNotFound")
        if not self.server.status:
            self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.server.fetched.append(self.path)
        self.wfile.write(self.do_HEAD())

    def describe(self, entry, folder):
        kind = "file" if entry.is_file() else "directory"
        return {"type": kind, "path": entry.relative_to(folder).as_posix(), "size": entry.stat().st_size, "oid": MAIN}

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(dataset, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.fetched, server.status = [], None
    endpoint = f"http://127.0.0.1:{server.server_port}"
    for name, value in {
        "ENDPOINT": endpoint,
        "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    for name, value in {"HF_ENDPOINT": endpoint, "HF_HUB_OFFLINE": False, "USE_PARQUET_EXPORT": False}.items():
        monkeypatch.setattr(datasets.config, name, value)  # The Parquet export is on another host.
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # The libraries wait between their retries.
    huggingface_hub.close_session()  # The next session reads the proxy settings again.
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(params=["offline", "error 500"])
def lose_hub(request, hub, monkeypatch):
    def lose():
        huggingface.open_hub_config.cache_clear()  # As a new process would start.
        huggingface_hub.HfFileSystem.clear_instance_cache()
        if request.param == "offline":
            monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
            monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
        else:
            hub.status = 500

    return lose


def test_only_the_split_that_is_asked_for_is_downloaded(hub, survey, pairs):
    assert survey("hf:someone/set#test")["pairs"] == pairs[3:]
    assert {Path(path).name for path in hub.fetched if path.endswith(".jsonl")} == {"test.jsonl"}


def test_without_the_hub_a_training_reads_the_cached_splits(lose_hub, survey, pairs):
    data = DataSettings(train=["hf:someone/set"], test="hf:someone/set", source_lang="en", target_lang="de")
    key = fingerprint(data, CleaningSettings())
    prepare_corpora(data, CleaningSettings(), Path("online"))
    survey("hf:someone/set", t="fr")
    lose_hub()
    (corpus,) = prepare_corpora(data, CleaningSettings(), Path("offline")).parallel
    assert (list(corpus.pairs()), corpus.valid, corpus.test) == (pairs[:2], pairs[2:3], pairs[3:])
    assert fingerprint(data, CleaningSettings()) == key
    assert survey("hf:someone/set", s="fr", t="en")["pairs"] == [("Oui", "Yes")]


def test_without_the_hub_no_other_config_or_revision_is_read(lose_hub, write, survey, refusal):
    """Columns called `source` and `target` would be read as any two languages."""
    write("set/de-en/train.jsonl", json.dumps({"source": "Ja", "target": "Yes"}))
    for split in ("validation", "test"):
        Path(f"set/de-en/{split}.jsonl").unlink()
    datasets.load_dataset("someone/set", "de-en")  # A program of the user's own fills the cache.
    lose_hub()
    assert survey("hf:someone/set")["pairs"] == [("Yes", "Ja")]
    assert refusal("hf:someone/set", t="fr").startswith("hf:someone/set ")
    assert "has no config for en and es" in refusal("hf:someone/set", t="es")
    assert refusal("hf:someone/set@v2:de-en").startswith("hf:someone/set")
    shutil.rmtree("hub-cache")  # Without the README, only the library can say which config it has.
    huggingface.open_hub_config.cache_clear()
    assert survey("hf:someone/set")["pairs"] == [("Yes", "Ja")]
    assert "It has: de-en." in refusal("hf:someone/set", t="fr")


def test_without_the_hub_each_cached_revision_is_read(lose_hub, write, survey, pairs):
    write_set(write, "set", pairs[:2])
    write_set(write, "v2", pairs[2:])
    expected = {"hf:someone/set": pairs[:2], "hf:someone/set@v2": pairs[2:]}
    assert {data: survey(data)["pairs"] for data in expected} == expected
    lose_hub()
    assert {data: survey(data)["pairs"] for data in expected} == expected


def test_a_cached_default_config_of_another_revision_is_not_read(lose_hub, write, survey, refusal):
    shutil.rmtree("set")
    write("set/train.jsonl", json.dumps({"en": "Yes", "de": "Ja"}))
    datasets.load_dataset("someone/set")
    lose_hub()
    assert survey("hf:someone/set")["pairs"] == [("Yes", "Ja")]
    assert refusal("hf:someone/set@v2").startswith("hf:someone/set")


def test_failures_of_the_hub_are_explained(hub, refusal):
    assert "doesn't exist on the Hub" in refusal("hf:someone/something")
    hub.shutdown()
    hub.server_close()
    assert "check your connection" in refusal("hf:someone/set")
    assert not datasets.config.HF_HUB_OFFLINE


def test_offline_mode_is_named(refusal):
    assert "not in the local cache for en-de, and HF_HUB_OFFLINE is set" in refusal("hf:someone/something")
