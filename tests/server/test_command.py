"""`mt serve` in a process of its own, with real weights."""

import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import run_mt, sample_lines, untrained_model
from libretranslatepy import LibreTranslateAPI
from server.serving import MODEL, PATIENCE, serving_command

INPUTS = Path(__file__).parents[1] / "pinned" / "inputs"
GLOSSARY_AND_MEMORY = ("--glossary", INPUTS / "terms.csv", "--memory", INPUTS / "memory.tmx")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    other = untrained_model(tmp_path_factory.mktemp("other"), "fr", "it", max_length=16)
    with serving_command(MODEL, other, *GLOSSARY_AND_MEMORY, environment={"MT_API_KEY": "key"}) as client:
        yield client


def test_it_gives_the_text_that_mt_translate_gives(client):
    lines = [*(INPUTS / "lines.txt").read_text(encoding="utf-8").splitlines(), *sample_lines("valid.en")[:20]]
    expected = run_mt("translate", MODEL, *GLOSSARY_AND_MEMORY, "--", *lines).stdout.splitlines()
    assert expected != run_mt("translate", MODEL, "--", *lines).stdout.splitlines()
    stock = LibreTranslateAPI(client.url, "key")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda line: stock.translate(line, "en", "de"), lines)) == expected
    assert client.text(lines, api_key="key", alternatives=3) == expected


@pytest.mark.parametrize("name", ["catalog.po", "film.srt", "version2.xlf", "lines.txt"])
def test_and_the_same_documents(client, name):
    expected = run_mt("translate", MODEL, "-i", INPUTS / name, *GLOSSARY_AND_MEMORY).stdout
    assert client.document(name, (INPUTS / name).read_bytes(), api_key="key").content.decode() == expected


def test_sigterm_ends_it_cleanly_and_no_text_was_logged(client):
    """The untrained model reaches its length limit. The warning for that quotes the text, so it must not be logged."""
    assert client.translate("Secret " * 4, source="fr", target="it", api_key="key").ok
    assert client.get("/MTRestService/TranslateJson?input=Secret").status_code == 403
    client.process.send_signal(signal.SIGTERM)
    assert client.process.wait(PATIENCE) == 0
    assert client.process.stderr.read().splitlines()[1:] == [
        "Finishing the current requests. To quit at once, press Ctrl-C again."
    ]
