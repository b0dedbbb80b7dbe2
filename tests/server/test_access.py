"""Who is let in."""

import sys

import pytest
from libretranslatepy import LibreTranslateAPI
from server.serving import EN_DE, refusal, serving
from starlette.exceptions import HTTPException

from mt.server.access import Access
from mt.server.running import listen

ASKED = {"q": "The dog.", **EN_DE}
OPUS_CAT = "/MTRestService/TranslateJson?input=dog&srcLangCode=en&trgLangCode=de"


@pytest.mark.parametrize("host", ["localhost:1", "LOCALHOST.", "127.0.0.1", "[::1]:5000"])
def test_loopback_has_these_names(client, host):
    assert client.get("/health", headers={"Host": host}).json() == {"status": "ok"}


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "localhost@other.test", "192.0.2.1", "[", ""])
def test_another_host_is_refused(client, host):
    status, message = refusal(client.get("/", headers={"Host": host}))
    assert (status, "--allow-host" in message) == (400, True)


def test_a_server_on_every_address_answers_to_addresses_and_its_given_names():
    access = Access.checked("0.0.0.0", ["MT.example.test:443"], [], None, public=True)
    access.check_host("192.0.2.1:5000")
    access.check_host("mt.example.test")
    with pytest.raises(HTTPException):
        access.check_host("other.test")


def test_pages_of_other_sites_are_refused(client):
    assert client.post("/translate", data=ASKED, headers={"Origin": client.url}).ok
    for origin in ("https://other.test", "null", "http://127.0.0.1:1"):
        response = client.post("/translate", data=ASKED, headers={"Origin": origin})
        assert (response.status_code, response.headers.get("Access-Control-Allow-Origin")) == (403, None)
    from_elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert client.get(OPUS_CAT, headers=from_elsewhere).status_code == 403
    assert "default-src 'self'" in client.get("/", headers=from_elsewhere).headers["Content-Security-Policy"]


def test_an_allowed_origin_can_read_answers_and_errors():
    access = Access.checked("127.0.0.1", [], ["https://App.test:443/"], None, public=False)
    with serving(access=access) as client:
        for fields, status in ((ASKED, 200), ({}, 400), (ASKED | {"target": "fr"}, 400)):
            response = client.post("/translate", json=fields, headers={"Origin": "https://app.test"})
            assert response.status_code == status
            assert response.headers["Access-Control-Allow-Origin"] == "https://app.test"
        assert client.post("/translate", json=ASKED, headers={"Origin": "https://other.test"}).status_code == 403


def test_keys(tmp_path):
    (tmp_path / "keys").write_text("first\r\n\r\nzweiter-Schlüssel \r\n", encoding="utf-8-sig")
    with serving(access=Access.checked("127.0.0.1", [], [], tmp_path / "keys", public=False)) as client:
        assert LibreTranslateAPI(client.url, "zweiter-Schlüssel").translate("The dog.", "en", "de") == "Der Hund."
        assert client.post("/translate", json=ASKED, headers={"Authorization": "Bearer first"}).ok
        assert client.get(OPUS_CAT + "&tokenCode=first").ok
        assert client.get("/languages").ok
        assert refusal(client.translate("dog", api_key="firs")) == (403, "The API key is wrong.")
        without_key = [
            client.post(path, json=ASKED) for path in ("/translate", "/detect", "/suggest", "/page/translate")
        ]
        for response in (*without_key, client.get(OPUS_CAT), client.upload("a.txt", "dog")):
            assert refusal(response) == (403, "The server needs an API key. Send it as api_key.")


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--host 0.0.0.0 lets others", ["--host", "0.0.0.0"]),
        ("--host  lets others", ["--host", ""]),
        ("--allow-host lets others", ["--allow-host", "mt.example.test"]),
        ("--allow-origin '*' lets others", ["--allow-origin", "*"]),
        ("--allow-origin '*' lets others", ["--allow-origin", "*/"]),
        ("not an origin", ["--allow-origin", "app.test"]),
        ("not a host name", ["--public", "--allow-host", "https://mt.example.test"]),
        ("does not exist", ["--api-key-file", "no-such-file"]),
        ("corrections.jsonl", ["--corrections", "corrections.csv"]),
    ],
)
def test_options_are_refused_before_a_model_is_loaded(refused, words, options):
    refused(words, "serve", "no-model", *options)


def test_a_key_from_the_environment_is_never_silently_dropped(refused, monkeypatch):
    monkeypatch.setenv("MT_API_KEY", " ")
    refused("MT_API_KEY is empty", "serve", "no-model")
    monkeypatch.setenv("MT_API_KEY", "key")
    refused("Leave one out", "serve", "no-model", "--public")


def test_a_port_in_use(refused):
    with listen("127.0.0.1", 0) as taken:
        refused("another --port", "serve", "no-model", "--port", taken.getsockname()[1])


def test_without_the_extra(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    refused("pip install '.[serve]'", "serve", "no-model")
