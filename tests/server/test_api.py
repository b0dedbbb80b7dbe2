"""The routes, as their clients call them."""

import gzip
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI
from server.serving import EN_DE, refusal, serving, wait_until
from translation.scripted import ScriptedEngine

from mt.errors import MtError
from mt.server import limits

ENGLISH = "The dog sleeps in the garden with the children."
GERMAN = "Der Hund schläft mit den Kindern im Garten."


def test_the_stock_client(client):
    stock = LibreTranslateAPI(client.url)
    assert stock.translate("The dog sleeps.", "en", "de") == "Der Hund schläft."
    assert [each["language"] for each in stock.detect(GERMAN)] == ["de", "en"]
    assert stock.languages() == [
        {"code": "en", "name": "English", "targets": ["de", "pt-BR"]},
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "pt-BR", "name": "Portuguese (Brazil)", "targets": []},  # Weblate offers only what is listed
    ]
    with pytest.raises(HTTPError, match="400"):
        stock.translate("The dog.", "de", "pt")


@pytest.mark.parametrize("key", ["", None])
def test_weblate_sends_a_list_in_json_and_once_sent_a_form(client, key):
    answer = client.translate(["The dog.", "", "Open %(count)s files"], api_key=key).json()
    assert answer == {"translatedText": ["Der Hund.", "", "Öffnen %(count)s Dateien"]}
    answer = client.post("/translate", data={"api_key": key, "q": "The dog.", **EN_DE}).json()
    assert answer == {"translatedText": "Der Hund."}


@pytest.mark.parametrize(
    "request_",
    [
        {"params": {"q": "The dog, Jürgen.", **EN_DE}},
        {"files": {name: (None, value) for name, value in {"q": "The dog, Jürgen.", **EN_DE}.items()}},
        {
            "data": "q=The dog, Jürgen.&source=en&target=de".encode(),
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        },
        {
            "data": '{"q": "The dog, Jürgen.", "source": "EN", "target": "de_DE"}'.encode("utf-8-sig"),
            "headers": {"Content-Type": "Application/JSON; charset=utf-8"},
        },
    ],
    ids=["query", "multipart", "unescaped form", "JSON with a BOM"],
)
def test_every_way_of_sending_reads_the_same(client, request_):
    assert client.post("/translate", **request_).json() == {"translatedText": "Der Hund, Jürgen."}


def test_opus_cats_route(client):
    asked = {"tokenCode": "", "input": "The dog.", "srcLangCode": "EN-US", "trgLangCode": "pt", "modelTag": ""}
    assert client.get("/MTRestService/TranslateJson", params=asked).json() == {"translation": "The cachorro."}


def test_a_direction_that_is_not_served_is_refused_with_those_that_are(client):
    for source, target in (("de", "pt"), ("en", "pt-PT"), ("auto", "fr"), ("klingon!", "de")):
        status, message = refusal(client.translate("The dog.", source=source, target=target))
        assert (status, message.endswith("en-de, de-en, en-pt-BR.")) == (400, True)


def test_auto(client):
    answer = client.translate(GERMAN, source="auto", target="en").json()
    assert answer["translatedText"] == GERMAN.replace("Hund", "dog")
    assert answer["detectedLanguage"]["language"] == "de"
    assert 80 < answer["detectedLanguage"]["confidence"] <= 100
    answer = client.translate([ENGLISH, "OK"], source="AUTO").json()
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en", "en"]
    assert client.text("12:30", source="auto") == "12:30"


def test_a_text_in_the_target_language_comes_back_as_it_is(client):
    text = "Der Hund und a dog, sagt die Mutter zu ihren Kindern."
    assert client.text(text, source="auto") == text != client.text(text)


def test_a_language_that_no_model_reads_has_little_confidence(client):
    assert client.post("/detect", json={"q": "Собака спит в саду вместе с детьми."}).json()[0]["confidence"] < 10


def test_languages_that_the_detector_lacks():
    class Writer(ScriptedEngine):
        def score(self, sources, targets, direction):
            raise AssertionError("Only the scores of one model compare.")

    models = [ScriptedEngine(languages=(code, "fr")) for code in ("es", "chr", "bzd", "shp")]
    with serving(*models[:3]) as client:
        texts = {"es": "El perro duerme en el jardín.", "chr": "ᎩᏟ ᎦᎵᎭ ᎠᏫᏒᏗᏱ.", "bzd": "Chìchi kapö̀kwã ù a̠ tsi̠net."}
        for code, text in texts.items():
            assert client.translate(text, source="auto", target="fr").json()["detectedLanguage"]["language"] == code
    with serving(*models, Writer(languages=("fr", "bzd")), Writer(languages=("fr", "shp"))) as client:
        status, message = refusal(client.translate(texts["bzd"], source="auto", target="fr"))
        assert (status, "any of bzd, shp" in message) == (400, True)


def test_a_model_that_writes_such_languages_tells_them_apart():
    class Writer(ScriptedEngine):
        def score(self, sources, targets, direction):
            tag, text = self.tokenizer.decode(sources[0][:1]), self.tokenizer.decode(targets[0])
            return [-3.0 if ("shp" in tag) == ("ochiti" in text) else -4.0]

    writer = Writer(languages=("es", "mul"))
    writer.add_tag("bzd")
    writer.add_tag("shp")
    with serving(writer, *(ScriptedEngine(languages=(code, "es")) for code in ("bzd", "shp"))) as client:
        for code, text in (("bzd", "Chìchi kapö̀kwã ù a̠ tsi̠net."), ("shp", "Jainxon ochiti oxai jawen xobonko.")):
            assert client.post("/detect", json={"q": text}).json()[0]["language"] == code


def test_html_keeps_its_markup_whichever_encoding_it_declares(client):
    page = '<meta charset="koi8-r"><p title="A cat">The <b>dog</b> sleeps &amp; runs.</p><script>the = 1</script>'
    assert client.text(page, format="html") == (
        '<meta charset="koi8-r"><p title="Ein Katze">Der <b>Hund</b> schläft &amp; rennt.</p><script>the = 1</script>'
    )


def test_alternatives_leave_the_translation_as_it_is():
    class Fickle(ScriptedEngine):
        def search(self, sources, options, *arguments):
            words = ["Hund.", "Köter.", "Köter.", "Wauwau."]
            self.script = lambda text: [(word, -0.1) for word in (words if options.nbest <= 5 else words[::-1])]
            return super().search(sources, options, *arguments)

    with serving(Fickle()) as client:
        assert client.translate("Dog.", alternatives=1).json() == {
            "translatedText": "Hund.",
            "alternatives": ["Köter."],
        }
        answer = client.translate(["Dog."], alternatives=9).json()
        assert answer == {"translatedText": ["Hund."], "alternatives": [["Wauwau.", "Köter."]]}


def test_a_model_with_tags_serves_each_of_them():
    engine = ScriptedEngine(lambda text: "Hond." if "nld" in text else "Hund.", ("en", "mul"))
    engine.add_tag("deu")
    engine.add_tag("nld")
    with serving(engine) as client:
        assert client.get("/languages").json()[0]["targets"] == ["de", "nl"]
        assert [client.text("Dog.", target=code) for code in ("nl", "de")] == ["Hond.", "Hund."]


def test_of_two_models_for_a_direction_the_first_serves(capsys):
    with serving(ScriptedEngine(), ScriptedEngine(str.upper, ("eng", "deu"))) as client:
        assert client.text("The dog.") == "Der Hund."
    assert "model 2 does not serve en-de" in capsys.readouterr().err


def test_a_model_must_name_its_languages():
    with pytest.raises(MtError, match="-s and -t"), serving(ScriptedEngine(languages=("", ""))):
        pass


def test_a_glossary_and_a_memory_are_used_for_the_directions_that_they_contain(tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\ndog,Vierbeiner\n")
    (tmp_path / "memory.tsv").write_text("fr\ten\nLe chien.\tThe dog.\n")
    models = [ScriptedEngine(), ScriptedEngine(str, ("en", "fr"))]
    with serving(*models, glossary=str(tmp_path / "terms.csv"), memories=[str(tmp_path / "memory.tsv")]) as client:
        assert client.text(["The dog.", "A dog."]) == ["Der Vierbeiner.", "Ein Vierbeiner."]
        assert client.text(["The dog.", "A dog."], target="fr") == ["Le chien.", "A dog."]
    (tmp_path / "terms.csv").write_text("dog,Vierbeiner\n")
    with pytest.raises(MtError, match="which languages"), serving(*models, glossary=str(tmp_path / "terms.csv")):
        pass


@pytest.mark.parametrize(
    ("name", "content", "new_name", "translated"),
    [
        ("C:\\a\\notes.txt", "The dog.\r\n\r\nA cat.".encode("utf-16"), "notes.de.txt", "Der Hund.\n\nEin Katze.\n"),
        ("../news.en.gz", gzip.compress(b"The dog."), "news.de", "Der Hund.\n"),
        ("cells.tsv", b"The dog.\tA cat.\n", "cells.de.tsv", "Der Hund.\tEin Katze.\n"),
        ("é.en.html", b"<p>The dog.</p>", "%C3%A9.de.html", "<p>Der Hund.</p>"),
    ],
    ids=["UTF-16", "compressed", "cells", "page"],
)
def test_a_document_comes_back_as_a_download(client, name, content, new_name, translated):
    response = client.document(name, content)
    assert response.content.decode() == translated
    assert response.headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{new_name}"
    assert response.headers["Content-Type"] == "application/octet-stream"


def test_an_upload_has_the_counts_and_warnings_of_the_command(tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\ncat,Mieze\nhorse,Gaul\n")
    (tmp_path / "memory.csv").write_text("en,de\nThe dog.,Der Köter.\n", encoding="utf-8")
    with serving(glossary=str(tmp_path / "terms.csv"), memories=[str(tmp_path / "memory.csv")]) as client:
        summary = client.download("a.txt", "The dog.\nA cat sleeps.\nSome words stay unknown.").summary
    assert (summary.texts, summary.from_memory, summary.untranslated) == (3, 1, 1)
    assert (summary.glossary_size, summary.matched_terms) == (2, {"cat": 1})
    assert (summary.flagged, summary.flags) == (1, {"copy": 1})


@pytest.mark.parametrize("source", ["en", "auto"])
@pytest.mark.parametrize(
    ("name", "content", "starts"),
    [
        ("a.txt", ENGLISH, []),
        ("a.txt", f"{ENGLISH} “It’s José’s dog,” she said.\n".encode("cp1252") * 3, ["a.txt is not UTF-8"]),
        ("a.tsv", f"{ENGLISH}\tA cat.\n", ["a.tsv has no header"]),
        ("a.pot", f'msgid "{ENGLISH}"\nmsgid_plural "Dogs"\nmsgstr[0] ""\n', ["Warning: The plural rule"]),
    ],
    ids=["none", "encoding", "header", "plural rule"],
)
def test_an_upload_keeps_each_of_its_messages_once(name, content, starts, source, capfd):
    with serving(*(ScriptedEngine(languages=(code, "bzd")) for code in ("en", "de"))) as client:
        messages = client.download(name, content, source=source, target="bzd").messages
        assert capfd.readouterr().err == ""
    assert [message[: len(start)] for message, start in zip(messages, starts, strict=True)] == starts


def test_counting_a_large_upload_repeats_no_message(client, monkeypatch):
    text = "The dog, José.\n"
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", len(text))
    (message,) = client.download("a.txt", text, encoding="cp1252").messages
    assert "is valid UTF-8" in message


def test_a_documents_language_is_detected_from_its_text(client):
    page = f"<html><script>// {ENGLISH * 9}</script><p>{GERMAN}</p>"
    assert "Der dog schläft" in client.document("a.html", page, source="auto", target="en").content.decode()
    assert "in de already" in refusal(client.upload("a.html", page, source="auto"))[1]


def test_an_upload_takes_the_options_that_messages_name(client):
    table = "one;two\nThe dog, José.;\n".encode("cp850")
    assert "--columns" in refusal(client.upload("a.csv", table, encoding="cp850"))[1]
    assert "Der Hund, José." in client.document("a.csv", table, encoding="cp850", columns="one,two").content.decode()


def test_downloads_are_bounded_and_expire(monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOADS", 2)
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 3)
    with serving() as client:
        urls = [client.upload("a.txt", "The dog.").json()["translatedFileUrl"] for _ in range(2)]
        assert client.upload("a.txt", "The dog.").status_code == 429
        first, second = (url.removeprefix(client.url) for url in urls)
        assert sum(ours != theirs for ours, theirs in zip(first, second, strict=True)) > 20
        assert client.get(first).ok
        assert client.document("a.txt", "The dog.").text == "Der Hund.\n"
        assert client.get(first).status_code == 404
        wait_until(lambda: client.get(second).status_code == 404)
