"""Whatever is sent, the answer is a 4xx that names the cause."""

import socket
from http.client import HTTPResponse
from urllib.error import HTTPError
from urllib.parse import urlsplit

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from libretranslatepy import LibreTranslateAPI
from schemathesis.specs.openapi import checks
from server.serving import EN_DE, PATIENCE, refusal, serving
from translation.scripted import ScriptedEngine

from mt.server import limits
from mt.server.app import ROUTES
from mt.server.corrections import Corrections

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("kind", "body", "words"),
    [
        (JSON, b"", "lacks"),
        (JSON, b'{"q": "a", "source": "en"}', "lacks 'target'"),
        (JSON, b'{"q": "a", ', "not JSON"),
        (JSON, b"[" * 100_000, "not JSON"),
        (JSON, b'["a"]', "JSON object"),
        (JSON, b'{"q": "\\ud800", "source": "en", "target": "de"}', "not JSON"),
        (JSON, b'{"q": "caf\xe9", "source": "en", "target": "de"}', "UTF-8"),
        (JSON, b'{"q": ["a", 1], "source": "en", "target": "de"}', "'q' is not valid"),
        (JSON, b'{"q": "a", "source": "en", "target": "de", "format": "pdf"}', "'format'"),
        (JSON, b'{"q": "a", "source": "en", "target": "de", "alternatives": 10}', "equal to 9"),
        (FORM, b"q=caf%E9&source=en&target=de", "UTF-8"),
        (FORM, b"q=a&q=b&source=en&target=de", "given 2 times"),
        (FORM, b'{"q": "a", "source": "en", "target": "de"}', "Content-Type"),
        (FORM, b"a=1&" * 99, "50 fields"),
        ("text/plain", b"q=a&source=en&target=de", "Content-Type"),
        ("multipart/form-data", b"q=a", "boundary"),
        ("multipart/form-data; boundary=x", b"q=a", "multipart"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_body(client, kind, body, words):
    status, message = refusal(client.post("/translate", data=body, headers={"Content-Type": kind}))
    assert (status, words in message) == (400, True), message


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", b"%PDF-1.4", "Save it as docx"),
        ("a.docx", b"PK\x03\x04 cut off", "a.docx"),
        ("a.json", b'{"a": ', "a.json"),
    ],
    ids=["pdf", "docx", "json"],
)
def test_a_bad_upload(client, name, content, words):
    status, message = refusal(client.upload(name, content))
    assert (status, words in message) == (400, True), message


def test_other_mistakes(client):
    assert refusal(client.post("/translate_file", data={"file": "text", **EN_DE}))[1].startswith("'file' must be")
    assert refusal(client.get("/translate"))[0] == 405
    assert refusal(client.get("/nothing")) == (404, "There is no such route. /openapi.json lists them.")
    assert refusal(client.get("/download_file/guess"))[0] == 404


def test_the_limits_on_text(client):
    assert client.translate("a\n" * (limits.CHARACTERS // 200) + " " * (limits.CHARACTERS * 99 // 100)).ok
    for q in ("a" * (limits.CHARACTERS + 1), ["a" * limits.CHARACTERS, "a"], [""] * (limits.TEXTS + 1)):
        status, message = refusal(client.translate(q))
        assert (status, "limit" in message) == (413, True)
    assert refusal(client.post("/translate", params={"q": "犬" * (limits.CHARACTERS + 1), **EN_DE}))[0] == 413


def test_a_client_that_writes_all_before_it_reads_gets_its_refusal(client):
    with pytest.raises(HTTPError, match="413"):
        LibreTranslateAPI(client.url).translate("a" * 30_000_000, "en", "de")


def status_of_unfinished(client, start):
    with socket.create_connection(("127.0.0.1", urlsplit(client.url).port), PATIENCE) as connection:
        connection.sendall(b"POST /translate HTTP/1.1\r\nHost: localhost\r\n" + start)
        response = HTTPResponse(connection)
        response.begin()
        return response.status


def test_too_much_is_refused_before_it_has_all_come(client):
    assert status_of_unfinished(client, b"Content-Length: 999999999999\r\n\r\n") == 413
    assert status_of_unfinished(client, b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + b"a" * 1_100_000) == 413
    assert status_of_unfinished(client, b"Cookie: " + b"a" * limits.HEAD_BYTES) == 400


def test_a_body_that_never_comes_is_given_up(client, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.1)
    assert status_of_unfinished(client, b"Content-Length: 9\r\n\r\n") == 408


@pytest.fixture(scope="module")
def description(tmp_path_factory):
    corrections = Corrections(tmp_path_factory.mktemp("fuzz") / "corrections.jsonl")
    with serving(ScriptedEngine(), ScriptedEngine(languages=("de", "en")), corrections=corrections) as client:
        schema = schemathesis.openapi.from_url(client.url + "/openapi.json")
        schema.validate()
        yield schema, client


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize("route", [route for route in ROUTES if route.query], ids=lambda route: route.path)
def test_generated_requests_get_what_the_description_says(description, route, mode):
    """Most requests are given languages that are served, because otherwise none would reach a model."""
    schema, client = description
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]

    @settings(max_examples=15, phases=[Phase.generate])
    @given(schema[route.path][route.method].as_strategy(mode), st.sampled_from([None, "en", "auto"]))
    def check(case, source):
        if source and isinstance(case.body, dict):
            case.body |= {"source": source, "target": "de"}
        case.call_and_validate(base_url=client.url, checks=wanted)

    check()
