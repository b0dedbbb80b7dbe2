import hashlib
import json
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import safetensors.torch
import torch
from helpers import run_mt, untrained_model
from huggingface_hub import constants

from mt.storage.loading import load_model

NAME = "someone/opus-mt-en-de"


class Handler(BaseHTTPRequestHandler):
    """Serves as much of the Hub as the download of a model needs."""

    def do_HEAD(self):
        name, _, rest = self.path[1:].partition("/resolve/")
        folder = self.server.root / name
        file = folder / rest.partition("/")[2]
        content = file.read_bytes() if file.is_file() else b""
        self.server.requests.append((self.command, file.name))
        self.send_response(self.server.status or (200 if content else 404))
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound" if folder.is_dir() else "RepoNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.describe() if self.path.startswith("/api/models/") else self.do_HEAD())

    def describe(self):
        owner, name, *rest = self.path.partition("?")[0].removeprefix("/api/models/").split("/")
        folder = self.server.root / owner / name
        files = [{"type": "file", "path": p.name, "size": p.stat().st_size, "oid": "b" * 40} for p in folder.glob("*")]
        content = json.dumps(files if "tree" in rest else {"id": f"{owner}/{name}", "sha": "a" * 40}).encode()
        self.server.requests.append(("API", name))
        self.send_response(self.server.status or (200 if files else 404))
        if not files:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(marian, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.root, server.requests, server.status = tmp_path / "hub", [], None
    shutil.copytree(marian, server.root / NAME)
    endpoint = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # The library waits between its retries.
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def downloaded(hub):
    return {file for method, file in hub.requests if method == "GET"}


@pytest.mark.parametrize("weights", ["model.safetensors", "pytorch_model.bin"])
def test_a_hub_name_is_downloaded_once_and_then_works_offline(hub, marian, monkeypatch, weights):
    repository = hub.root / NAME
    torch.save(safetensors.torch.load_file(marian / "model.safetensors"), repository / "pytorch_model.bin")
    if weights != "model.safetensors":
        (repository / "model.safetensors").unlink()
    expected = run_mt("translate", marian, "The dog").stdout
    assert run_mt("translate", NAME, "The dog").stdout == expected != ""
    assert downloaded(hub) & {"model.safetensors", "pytorch_model.bin"} == {weights}
    hub.requests.clear()
    assert run_mt("translate", NAME, "The dog").stdout == expected
    assert not downloaded(hub)
    for hub.status in (500, 429, 404, 403, 401):
        again = run_mt("translate", NAME, "The dog")
        assert (again.stdout, "Hub" in again.stderr) == (expected, False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert run_mt("translate", NAME, "The dog").stdout == expected


def test_another_kind_of_model_is_refused_before_its_weights_are_fetched(hub, refused):
    (hub.root / NAME / "config.json").write_text('{"model_type": "bert"}')
    refused(f"{NAME} is a 'bert' model", "translate", NAME, "dog")
    assert downloaded(hub) == {"config.json"}


def test_only_the_needed_files_are_fetched_and_the_origin_is_kept(hub, family):
    repository = shutil.copytree(family("nllb"), hub.root / "someone/nllb")
    needed = {path.name for path in repository.iterdir()}
    for name in ("tf_model.h5", "flax_model.msgpack", "training_args.bin", "modeling.py", "adapter_config.json"):
        (repository / name).write_text(name)
    origin = load_model("someone/nllb").description.origin
    assert downloaded(hub) == needed
    assert (origin.base_model, origin.license) == ("someone/nllb", "cc-by-nc-4.0")


def test_a_repository_without_a_whole_model_is_no_fault_of_the_connection(hub, refused):
    (hub.root / NAME / "config.json").rename(hub.root / NAME / "adapter_config.json")
    refused(f"{NAME} has no config.json", "translate", NAME, "dog")


def test_failures_of_the_hub_are_explained(hub, refused, monkeypatch):
    refused("There is no folder runs/dee, and the Hub has no model of that name", "translate", "runs/dee", "dog")
    hub.status = 403
    refused("downloading it from the Hub failed: 403", "translate", NAME, "dog")
    hub.shutdown()
    hub.server_close()
    refused("Check your connection", "translate", NAME, "dog")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    refused(f"There is no folder {NAME}. A Hub model of that name is not in the local cache", "translate", NAME, "dog")


def test_a_mistyped_path_never_reaches_the_hub(hub, refused, tmp_path):
    untrained_model(tmp_path / "runs" / "de")
    refused("Did you mean", "translate", "runs/dee", "dog")
    for path in ("model", "./other/model", "a/b/c", tmp_path / "model"):
        refused("There is no folder", "translate", path, "dog")
    refused("is a file", "translate", "runs/de/model.safetensors", "dog")
    assert not hub.requests
