"""Translating texts, and choosing the model for a request."""

import pytest
from server.serving import EN_DE, refusal, serving
from translation.scripted import ScriptedEngine

from mt.errors import MtError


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


def test_a_direction_that_is_not_served_is_refused_with_those_that_are(client):
    for source, target in (("de", "pt"), ("en", "pt-PT"), ("auto", "fr"), ("klingon!", "de")):
        status, message = refusal(client.translate("The dog.", source=source, target=target))
        assert (status, message.endswith("en-de, de-en, en-pt-BR.")) == (400, True)


@pytest.mark.parametrize(
    ("languages", "text", "joined"),
    [
        (("en", "zh"), "A dog. A cat.\n- Go.", "A dog.A cat.\n- Go."),
        (("ja", "en"), "犬だ。猫だ。\u3000鳥だ。", "犬だ。 猫だ。 鳥だ。"),
    ],
)
def test_the_pages_sentences_get_the_spaces_of_the_target_language(languages, text, joined):
    with serving(ScriptedEngine(languages=languages)) as client:
        parts = client.post("/page/split", json={"q": text, "source": languages[0], "target": languages[1]}).json()
    assert "".join(part["before"] + part["sentence"] + part["after"] for part in parts["parts"]) == joined


def test_the_page_does_not_split_a_text_that_the_memory_has_whole(tmp_path):
    (tmp_path / "memory.csv").write_text("en,de\nThe dog. A cat.,Hund und Katze.\n")
    with serving(memories=[str(tmp_path / "memory.csv")]) as client:
        parts = client.post("/page/split", json={"q": "The dog. A cat.\n", **EN_DE}).json()["parts"]
    assert parts == [{"before": "", "sentence": "The dog. A cat.", "after": "\n"}]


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
