"""`source=auto` and /detect name the text's language, or say that they cannot."""

import pytest
from server.serving import refusal, serving
from translation.scripted import ScriptedEngine

ENGLISH = "The dog sleeps in the garden with the children."
GERMAN = "Der Hund schläft mit den Kindern im Garten."
FRENCH = "Le chien dort dans le jardin avec les enfants."
RUSSIAN = "Собака спит в саду вместе с детьми, которые очень устали."
# py3langid lacks the languages of these two. Like the others, they are model-written.
BRIBRI = "Chìchi kapö̀kwã ù a̠ tsi̠net."
CHEROKEE = "ᎩᏟ ᎦᎵᎭ ᎠᏫᏒᏗᏱ."
UNDETERMINED = [{"confidence": 0, "language": "und"}]


def detected(client, text):
    return client.post("/detect", json={"q": text}).json()


def test_auto(client):
    answer = client.translate(GERMAN, source="auto", target="en").json()
    assert answer["translatedText"] == GERMAN.replace("Hund", "dog")
    assert answer["detectedLanguage"]["language"] == "de"
    assert 80 < answer["detectedLanguage"]["confidence"] <= 100
    answer = client.translate([ENGLISH, "OK"], source="AUTO").json()
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en", "en"]
    assert client.text("The dog runs.", source="auto") == "Der Hund rennt."


def test_a_text_that_needs_no_translation_comes_back_as_it_is(client):
    text = "Der Hund und a dog, sagt die Mutter zu ihren Kindern."
    assert client.text(text, source="auto") == text != client.text(text)
    assert client.text("12:30", source="auto") == "12:30"


@pytest.mark.parametrize(
    ("text", "code", "name"), [(GERMAN, "de", "German"), (FRENCH, "fr", "French"), (RUSSIAN, "ru", "Russian")]
)
def test_a_language_that_leads_nowhere_is_named_and_not_translated(client, text, code, name):
    assert detected(client, text)[0]["language"] == code
    message = f"The text seems to be in {name}, and no model here translates that into Portuguese."
    assert refusal(client.translate(text, source="auto", target="pt")) == (400, message)
    assert refusal(client.upload("a.txt", text, source="auto", target="pt")) == (400, message)


@pytest.mark.parametrize("text", ["Taxi", "asdf qwer zxcv", BRIBRI, BRIBRI * 9, CHEROKEE * 9])
def test_it_says_when_it_cannot_tell(client, text):
    assert detected(client, text) == UNDETERMINED
    assert "cannot be told" in refusal(client.translate(text, source="auto"))[1]


def test_markup_is_in_no_language(client):
    link = '<a href="https://example.org/the/best/dog/in/the/world" class="the link with many words">Hund</a>'
    assert detected(client, f"<p>Der {link} schläft mit dem {link} im Garten.</p>")[0]["language"] == "de"


def test_a_language_that_the_detector_lacks_is_used_by_name_or_known_by_its_script():
    with serving(*(ScriptedEngine(str.upper, (code, "en")) for code in ("es", "chr", "bzd"))) as client:
        assert client.text(BRIBRI, source="bzd", target="en") != BRIBRI
        assert detected(client, CHEROKEE)[0]["language"] == "chr"
        assert detected(client, "El perro duerme en el jardín.")[0]["language"] == "es"
        assert detected(client, RUSSIAN)[0]["language"] == "ru"
        for text in (BRIBRI, FRENCH):  # Either may be Bribri, for all that the detector knows.
            assert "cannot be told" in refusal(client.translate(text, source="auto", target="en"))[1]


def test_of_two_varieties_the_one_that_leads_to_the_target_is_named():
    with serving(ScriptedEngine(languages=("en-GB", "fr")), ScriptedEngine(languages=("en-AU", "de"))) as client:
        assert client.translate(ENGLISH, source="auto").json()["detectedLanguage"]["language"] == "en-AU"
