"""Named test sets. sacreBLEU's list gains sets of our own, served from a loopback port."""

import hashlib
import io
import logging
import shutil
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import sacrebleu
from sacrebleu.dataset import PlainTextDataset, WMTXMLDataset, base

from mt.evaluation import named_sets

GERMAN = ["Der Hund läuft über die Wiese.", "Die Katze schläft auf dem Sofa."]
OTHER = ["Ein Hund rennt über das Gras.", "Eine Katze liegt auf der Couch."]
ENGLISH = ["The dog runs across the meadow.", "The cat sleeps on the sofa."]
TOY = ("--hyp", "hyp", "--test", "toy/2030", "-s", "en", "-t", "de")


def archive():
    def segments(lines):
        return "<p>" + "".join(f'<seg id="{at}">{line}</seg>' for at, line in enumerate(lines, 1)) + "</p>"

    references = "".join(
        f'<ref lang="de" translator="{name}">{segments(lines)}</ref>' for name, lines in (("A", GERMAN), ("B", OTHER))
    )
    xml = f'<dataset><doc id="1" origlang="en"><src lang="en">{segments(ENGLISH)}</src>{references}</doc></dataset>'
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in {"t.en": "\n".join(ENGLISH), "t.de": "\n".join(GERMAN), "t.xml": xml}.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture
def site(tmp_path, monkeypatch, write):
    site = SimpleNamespace(content=archive(), status=200, requests=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests += 1
            self.send_response(site.status)
            self.end_headers()
            self.wfile.write(site.content)

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for module in (sacrebleu, base):
        monkeypatch.setattr(module, "SACREBLEU_DIR", str(tmp_path / "sacrebleu"))
    site.urls = [f"http://127.0.0.1:{server.server_port}/toy.tgz"]
    origin = {"data": site.urls, "md5": [hashlib.md5(site.content).hexdigest()]}
    pairs = {"en-de": ["t.en", "t.de"], "de-en": ["t.de", "t.en"], "fr-en": ["t.de", "t.en"]}
    sets = {
        "toy/2030": PlainTextDataset("toy/2030", langpairs=pairs, **origin),
        "toy/AB": WMTXMLDataset("toy/AB", langpairs={"en-de": ["t.xml"]}, refs=["A", "B"], **origin),
    }
    for name, dataset in sets.items():
        monkeypatch.setitem(sacrebleu.DATASETS, name, dataset)
    write("hyp", GERMAN)
    yield site
    server.shutdown()
    server.server_close()


def test_a_set_is_fetched_once(site, scores):
    for languages in (("-s", "eng", "-t", "de-DE"), ("-t", "de")):
        result = scores("--hyp", "hyp", "--test", "toy/2030", *languages)
        assert (result["test"], result["systems"][0]["chrf"], site.requests) == ("toy/2030", 100, 1)


def test_a_set_with_two_references(site, scores, write):
    for _ in range(2):
        result = scores("--hyp", write("mixed", [GERMAN[0], OTHER[1]]), "--test", "toy/AB")
        assert (result["signatures"]["bleu"][:7], result["systems"][0]["chrf"], site.requests) == ("nrefs:2", 100, 1)


def test_local_files_of_that_name_come_first(site, scores, write):
    Path("toy").mkdir()
    write("toy/2030.en", ENGLISH), write("toy/2030.de", OTHER)
    assert scores(*TOY)["systems"][0]["chrf"] < 50
    assert site.requests == 0


def test_languages_are_checked_before_any_download(site, refusal):
    assert "no pair en-zh. It has: de-en, en-de, fr-en" in refusal(*TOY[:-1], "zh")
    assert "several language pairs: de-en, fr-en" in refusal(*TOY[:4], "-t", "en")
    assert site.requests == 0


def test_the_advice_for_a_failed_download_works(site, refusal, scores):
    scores(*TOY)
    shutil.move("sacrebleu/toy/2030", "from-another-machine")
    site.status = 404
    message = refusal(*TOY)
    assert f"could not be fetched from {site.urls[0]}" in message
    folder = message.strip().partition("copy its folder to ")[2].removesuffix(".")
    shutil.copytree("from-another-machine", folder, dirs_exist_ok=True)
    assert scores(*TOY)["systems"][0]["chrf"] == 100


def test_the_advice_for_a_damaged_set_works(site, refusal, scores):
    downloads = Path("sacrebleu/toy/2030/raw")
    downloads.mkdir(parents=True)
    (downloads / "toy_2030.toy.tgz").write_bytes(site.content[:50])
    message = refusal(*TOY)
    assert "is damaged" in message
    shutil.rmtree(message.strip().partition("Delete ")[2].removesuffix(" and try again."))
    assert scores(*TOY)["systems"][0]["chrf"] == 100


def test_a_folder_that_cannot_be_made_is_named(site, refusal, write):
    write("sacrebleu", ["a file"])
    assert "SACREBLEU to another folder" in refusal(*TOY)


def test_a_wrong_download_is_not_kept(site, refusal, scores, monkeypatch):
    monkeypatch.setattr(logging.getLogger("sacrebleu"), "propagate", False)  # or pytest would take its log
    good, site.content = site.content, b"<html>Please log in to this network</html>"
    _fetching, error = refusal(*TOY).splitlines()
    assert "checksum" in error
    site.content = good
    assert scores(*TOY)["systems"][0]["chrf"] == 100


def test_a_silent_server_is_given_up(site, refusal, monkeypatch):
    monkeypatch.setattr(named_sets, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        site.urls[0] = f"http://127.0.0.1:{silent.getsockname()[1]}/toy.tgz"
        assert "timed out" in refusal(*TOY)
    assert socket.getdefaulttimeout() is None
