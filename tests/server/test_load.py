"""Batches, queues and stopping. A held model fixes the order of events, so nothing here is timed."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from server.serving import EN_DE, PATIENCE, Held, refusal, serving, wait_until
from translation.scripted import ScriptedEngine, word_for_word

from mt import console
from mt.errors import MtError
from mt.server import limits

LONG_TEXT = "Please wait. " + "The dog sleeps. " * 200


def moody(text):
    if "secret" in text:
        raise ValueError(text)
    if "mention" in text:
        console.say(text)
    if "refuse" in text:
        raise MtError("No.")
    return word_for_word(text)


@pytest.fixture
def engine():
    return Held(moody)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(12) as pool:
        yield pool


@pytest.fixture
def client(engine, pool):
    with serving(engine, ScriptedEngine(str.upper, ("en", "fr"))) as client:
        yield client
        engine.go.set()


def behind_a_held_request(client, engine, pool, requests_):
    """Send requests while the model is held, and return their futures once they are all waiting."""
    pool.submit(client.translate, "Please wait.")
    assert engine.is_waiting.wait(PATIENCE)
    futures = [pool.submit(client.translate, q, **fields) for q, fields in requests_]
    wait_until(lambda: client.site.active_requests == len(futures) + 1)
    return futures


def test_requests_that_arrive_together_share_a_batch_and_get_their_own_answers(client, engine, pool):
    asked = [("The dog.", {}), ("A cat.", {"target": "fr"}), (["A file.", "The cat."], {}), ([], {}), ("A dog.", {})]
    futures = behind_a_held_request(client, engine, pool, asked)
    engine.go.set()
    answers = [future.result().json()["translatedText"] for future in futures]
    assert answers == ["Der Hund.", "A CAT.", ["Ein Datei.", "Der Katze."], [], "Ein Hund."]
    assert sorted(engine.batches[-1]) == ["A dog.", "A file.", "The cat.", "The dog."]


def test_html_requests_share_a_batch(client, engine, pool):
    pages = ["<p>The dog.</p>", ["<h1>A file.</h1><p>The cat.</p>", "<hr>"], "<li>A dog.</li>"]
    futures = behind_a_held_request(client, engine, pool, [(page, {"format": "html"}) for page in pages])
    engine.go.set()
    answers = [future.result().json()["translatedText"] for future in futures]
    assert answers == ["<p>Der Hund.</p>", ["<h1>Ein Datei.</h1><p>Der Katze.</p>", "<hr>"], "<li>Ein Hund.</li>"]
    assert sorted(engine.batches[-1]) == ["A dog.", "A file.", "The cat.", "The dog."]


def test_malformed_html_spares_its_neighbours(client, engine, pool):
    asked = [(page, {"format": "html"}) for page in ("<p>The dog.</p>", "<p>A cat <!--")]
    futures = behind_a_held_request(client, engine, pool, asked)
    engine.go.set()
    assert futures[0].result().json() == {"translatedText": "<p>Der Hund.</p>"}
    assert futures[1].result().status_code == 400


def test_a_failure_spares_its_neighbours_and_its_text_is_not_logged(client, engine, pool, capfd):
    asked = [(q, {}) for q in ("The dog.", "My secret.", "I refuse.", "A cat.")]
    futures = behind_a_held_request(client, engine, pool, asked)
    engine.go.set()
    assert [future.result().status_code for future in futures] == [200, 500, 400, 200]
    assert futures[3].result().json() == {"translatedText": "Ein Katze."}
    log = "".join(capfd.readouterr())
    assert "ValueError" in log
    assert "My secret" not in log


@pytest.mark.parametrize(("limit", "value"), [("WAITING_REQUESTS", 3), ("WAITING_CHARACTERS", 30)])
def test_a_full_queue_answers_429_and_recovers(client, engine, pool, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    futures = behind_a_held_request(client, engine, pool, [("The dog.", {})] * 3)
    response = client.translate("The cat.")
    assert (response.status_code, response.headers["Retry-After"]) == (429, "2")
    engine.go.set()
    assert all(future.result().ok for future in futures)
    assert client.text("The cat.") == "Der Katze."


def test_long_work_holds_up_no_shorter_work(client, engine, pool, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_LONG", 1)
    document = pool.submit(client.document, "a.txt", "Please wait.")
    assert engine.is_waiting.wait(PATIENCE)
    assert client.text("The dog. " * 300).startswith("Der Hund.")
    engine.is_waiting.clear()
    long_text = pool.submit(client.text, LONG_TEXT)
    assert engine.is_waiting.wait(PATIENCE)
    assert client.text("The dog.") == "Der Hund."
    assert [client.upload("b.txt", "dog").status_code, client.translate(LONG_TEXT).status_code] == [429, 429]
    engine.go.set()
    assert document.result().text == "Please wait.\n"
    assert long_text.result().count("Der Hund schläft.") == 200


def test_an_upload_keeps_only_its_own_messages(client, engine, pool, capfd):
    download = pool.submit(client.download, "a.txt", "Please wait, and mention my file.")
    assert engine.is_waiting.wait(PATIENCE)
    assert client.translate("Please mention my text.").ok
    console.say("From another thread.")
    engine.go.set()
    assert download.result().messages == ["Please wait, and mention my file."]
    assert capfd.readouterr().err == "From another thread.\n"


def test_a_document_is_given_up_when_its_client_has_gone(client, engine, monkeypatch):
    monkeypatch.setattr("mt.translation.pipeline.GROUP", 1)
    files = {"file": ("a.txt", "Please wait for the longest line.\nThe dog.\nA cat.")}
    with pytest.raises(requests.Timeout):
        requests.post(client.url + "/translate_file", EN_DE, files=files, timeout=0.5)
    assert engine.is_waiting.wait(PATIENCE)
    assert client.text("A file.") == "Ein Datei."  # by now the server has seen the connection close
    engine.go.set()
    wait_until(lambda: client.site.active_requests == 0)
    assert "The dog." not in engine.seen


def test_stopping_finishes_the_current_requests_and_lets_their_documents_be_fetched(client, engine, pool):
    futures = behind_a_held_request(client, engine, pool, [("The dog.", {})])
    upload = pool.submit(client.upload, "a.txt", "The cat can wait.")
    wait_until(lambda: client.site.active_requests == 3)
    client.server.stop()
    assert refusal(client.translate("A cat."))[0] == refusal(client.get("/health"))[0] == 503
    engine.go.set()
    assert futures[0].result().json() == {"translatedText": "Der Hund."}
    url = upload.result().json()["translatedFileUrl"]
    client.thread.join(0.5)
    assert requests.get(url, timeout=PATIENCE).text == "Der Katze can wait.\n"
    client.thread.join(PATIENCE)
    assert not client.thread.is_alive()
