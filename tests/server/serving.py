"""Real servers on loopback: the command in a process of its own, or its server on a thread with scripted models."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import requests
from translation.scripted import ScriptedEngine, word_for_word

from mt.server.access import Access
from mt.server.catalogue import GlossaryAndMemory
from mt.server.running import Server, address_of, listen
from mt.server.site import open_site
from mt.translation.translator import Translator

PATIENCE = 60  # seconds. Only a failing test waits so long.
MODEL = Path(__file__).parents[1] / "released" / "v1" / "run"  # a small en-de model with real weights
EN_DE = {"source": "en", "target": "de"}


class Client:
    def __init__(self, url):
        self.url = url

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=PATIENCE, **options)

    def post(self, path, **options):
        return requests.post(self.url + path, timeout=PATIENCE, **options)

    def translate(self, q, **fields):
        return self.post("/translate", json={"q": q, **EN_DE, **fields})

    def text(self, q, **fields):
        return self.translate(q, **fields).json()["translatedText"]

    def upload(self, name, content, **fields):
        return self.post("/translate_file", data={**EN_DE, **fields}, files={"file": (name, content)})

    def document(self, name, content, **fields):
        return requests.get(self.upload(name, content, **fields).json()["translatedFileUrl"], timeout=PATIENCE)

    def report(self, name, content, **fields):
        """Upload a file as the page does, and return what the page is told about it."""
        return self.post("/page/document", data={**EN_DE, "job": "1", **fields}, files={"file": (name, content)}).json()

    def suggest(self, q, s, **fields):
        return self.post("/suggest", json={"q": q, "s": s, **EN_DE, **fields})


class Held(ScriptedEngine):
    """An engine that records its batches, and stops at the word `wait` until `go` is set."""

    def __init__(self, model=word_for_word, languages=("en", "de")):
        super().__init__(model, languages)
        self.batches = []
        self.is_waiting = threading.Event()
        self.go = threading.Event()

    def search(self, sources, *arguments):
        texts = [self.tokenizer.decode(ids) for ids in sources]
        self.batches.append(texts)
        if any("wait" in text for text in texts):
            self.is_waiting.set()
            assert self.go.wait(PATIENCE)
        return super().search(sources, *arguments)


class Scripted(Translator):
    """A translator for a scripted engine, which has no weights and so gives no word links."""

    def word_links(self, *texts, **languages):
        return []


@contextmanager
def serving(*models, access=None, corrections=None, port=0, **files):
    """Run a server on a thread, and yield its client. Each model is a scripted engine or a Translator."""
    translators = {
        f"model {number}": model if isinstance(model, Translator) else Scripted(model)
        for number, model in enumerate(models or [ScriptedEngine()], 1)
    }
    site = open_site(translators, GlossaryAndMemory(**files), access or Access(), corrections)
    with listen("127.0.0.1", port) as listener:
        client = Client(address_of(listener))
        client.site = site
        client.server = Server(site, listener)
        client.thread = threading.Thread(target=client.server.work, daemon=True)
        client.thread.start()
        try:
            yield client
        finally:
            client.server.stop()
            client.thread.join(PATIENCE)


@contextmanager
def serving_command(*arguments, environment=(), **options):
    command = [sys.executable, "-m", "mt", "serve", *map(str, arguments), "--port", "0", "--device", "cpu"]
    environment = os.environ | dict(environment)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment, **options) as process:
        try:
            said = []
            for line in process.stderr:
                said.append(line)
                if line.startswith("Serving"):
                    break
            assert said[-1].startswith("Serving"), said
            client = Client(said[-1].split()[-1])
            client.process = process
            yield client
        finally:
            process.kill()


def refusal(response):
    return response.status_code, response.json()["error"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
