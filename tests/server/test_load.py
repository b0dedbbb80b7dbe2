"""Batches, queues, connections and stopping. A held model fixes the order of events, so nothing here is timed."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
import requests
from server.serving import EN_DE, MODEL, PATIENCE, Held, refusal, serving, wait_until
from translation.scripted import ScriptedEngine, word_for_word

from mt import console
from mt.cancellation import CancelledError, cancelled_by
from mt.decoding.search import Search
from mt.errors import MtError
from mt.server import limits
from mt.translation.translator import Translator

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
    asked = [(page, {"format": "html"}) for page in ("<p>The dog.</p>", "<b>" * 600)]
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


@pytest.fixture
def _one_place(monkeypatch):
    monkeypatch.setattr(limits, "WAITING_REQUESTS", 1)
    monkeypatch.setattr(limits, "WAITING_LONG", 1)


@pytest.mark.usefixtures("_one_place")
def test_a_request_waits_for_room_in_a_full_queue_before_it_gets_429(client, engine, pool, monkeypatch):
    (waiting,) = behind_a_held_request(client, engine, pool, [("The dog.", {})])
    assert client.get("/health").ok  # By now, that request is waiting with the usual patience.
    monkeypatch.setattr(limits, "ROOM_SECONDS", 0.01)
    response = client.translate("The cat.")
    assert (response.status_code, response.headers["Retry-After"]) == (429, "2")
    engine.go.set()
    assert waiting.result().json() == {"translatedText": "Der Hund."}
    assert client.text("The cat.") == "Der Katze."


@pytest.mark.usefixtures("_one_place")
def test_long_work_holds_up_no_shorter_work(client, engine, pool, monkeypatch):
    monkeypatch.setattr(limits, "ROOM_SECONDS", 0.01)
    document = pool.submit(client.document, "a.txt", "Please wait.")
    assert engine.is_waiting.wait(PATIENCE)
    assert client.text("The dog. " * 300).startswith("Der Hund.")
    engine.is_waiting.clear()
    long_text = pool.submit(client.text, LONG_TEXT)
    assert engine.is_waiting.wait(PATIENCE)
    assert client.text("The dog.") == "Der Hund."
    assert [client.upload("b.txt", "dog").status_code, client.translate(LONG_TEXT).status_code] == [429, 429]
    assert client.upload("c.txt", "dog " * 300_000).status_code == 413
    engine.go.set()
    assert document.result().text == "Please wait.\n"
    assert long_text.result().count("Der Hund schläft.") == 200


def test_an_upload_keeps_only_its_own_messages(client, engine, pool, capfd, monkeypatch):
    monkeypatch.setattr("mt.server.downloads.FETCH_SECONDS", 0)
    download = pool.submit(client.report, "a.txt", "Please wait, and mention my file.")
    assert engine.is_waiting.wait(PATIENCE)
    assert client.translate("Please mention my text.").ok
    console.say("From another thread.")
    engine.go.set()
    assert [each for each in download.result()["warnings"] if "mention" in each] == [
        "Please wait, and mention my file."
    ]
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


def test_a_waiting_request_is_dropped_when_its_client_has_gone(client, engine, pool):
    behind_a_held_request(client, engine, pool, [])
    with socket.create_connection(address_of(client)) as connection:
        connection.sendall(b"POST /translate?q=Gone&source=en&target=de HTTP/1.1\r\nHost: localhost\r\n\r\n")
        wait_until(lambda: client.site.active_requests == 2)
    wait_until(lambda: client.site.active_requests == 1)
    engine.go.set()
    assert client.text("The dog.") == "Der Hund."
    assert "Gone" not in engine.seen


@pytest.mark.parametrize("format", ["markdown", "html", "text"])
def test_parsing_and_preparing_can_be_cancelled(format):
    engine = ScriptedEngine()
    signal = threading.Event()
    signal.set()
    with cancelled_by(signal), pytest.raises(CancelledError) as caught:
        Translator(engine).translate_document(b"The dog.", format)
    step = "prepare" if format == "text" else "open_document"
    assert step in [entry.name for entry in caught.traceback]


def test_a_search_can_be_cancelled_between_two_steps(monkeypatch):
    signal = threading.Event()
    steps = []
    monkeypatch.setattr(Search, "step", lambda search: (steps.append(search), signal.set()))
    with cancelled_by(signal), pytest.raises(CancelledError):
        Translator.load(MODEL).translate("The dog.")
    assert len(steps) == 1


def address_of(client):
    return "127.0.0.1", urlsplit(client.url).port


def is_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def test_a_silent_connection_is_closed_but_not_one_that_waits_for_its_answer(client, engine, pool, monkeypatch):
    (waiting,) = behind_a_held_request(client, engine, pool, [("The dog.", {})])
    with ExitStack() as stack:
        silent, halting = (stack.enter_context(socket.create_connection(address_of(client), PATIENCE)) for _ in "ab")
        halting.sendall(b"GET /hea")
        monkeypatch.setattr(limits, "IDLE_SECONDS", 0)
        assert is_closed(silent)
        assert is_closed(halting)
    engine.go.set()
    assert waiting.result().ok


@pytest.mark.parametrize("sent", [b"", b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"])
def test_too_many_connections_cost_those_that_keep_the_server_waiting(client, engine, pool, monkeypatch, sent):
    monkeypatch.setattr(limits, "CONNECTIONS", 8)
    monkeypatch.setattr(limits, "IDLE_SECONDS", 2 * PATIENCE)
    (waiting,) = behind_a_held_request(client, engine, pool, [("The dog.", {})])
    with ExitStack() as stack:
        connections = []
        for _ in range(30):
            connections.append(stack.enter_context(socket.create_connection(address_of(client), PATIENCE)))
            connections[-1].sendall(sent)
            assert client.get("/health").ok
        assert len(client.server.server_state.connections) <= 8
        assert is_closed(connections[0])
    engine.go.set()
    assert waiting.result().ok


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
