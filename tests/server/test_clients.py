"""The requests that real clients make, by their source. `benchmarks/weblate_client.py` runs Weblate's class."""

from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI
from server.serving import EN_DE, refusal, serving
from translation.scripted import ScriptedEngine, forgetful

from mt.server import limits
from mt.server.access import Access
from mt.server.site import WARM_UP_TEXT


def into(*codes):
    """Return a model for each target, which answers with its own code."""
    return [ScriptedEngine(lambda text, code=code: code, ("eng", code)) for code in codes]


def test_libretranslatepy(client):
    stock = LibreTranslateAPI(client.url)
    assert stock.translate("The dog sleeps.", "en", "de") == "Der Hund schläft."
    assert stock.detect("Der Hund schläft mit den Kindern im Garten.")[0]["language"] == "de"
    assert stock.languages() == [
        {"code": "en", "name": "English", "targets": ["de", "pt-BR"]},
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "pt-BR", "name": "Portuguese (Brazil)", "targets": []},  # Weblate offers only what is listed
    ]
    with pytest.raises(HTTPError, match="400"):
        stock.translate("The dog.", "de", "pt")


def test_frontend_settings(client):
    settings = client.get("/frontend/settings").json()
    assert settings["language"] == {
        "source": {"code": "en", "name": "English"},
        "target": {"code": "de", "name": "German"},
    }
    assert (settings["charLimit"], settings["keyRequired"], settings["suggestions"]) == (
        limits.CHARACTERS,
        False,
        False,
    )
    assert ".docx" in settings["supportedFilesFormat"]


@pytest.mark.parametrize("end", ['<a href="htt', "<!-- a", "<script>the = 1", "</"])
def test_html_that_is_cut_off_keeps_its_end(client, end):
    assert client.text(f"<p>The <b>dog</b> sleeps. {end}", format="html") == f"<p>Der <b>Hund</b> schläft. {end}"


def test_mastodon_sends_hashtags_and_mentions_in_html(client):
    tag = '<a href="https://example.org/tags/dog" class="mention hashtag" rel="tag">#<span>dog</span></a>'
    mention = (
        '<span class="h-card"><a href="https://example.org/@cat" class="u-url mention">@<span>cat</span></a></span>'
    )
    post = f"<p>{mention} The dog sleeps in the garden with a {tag}</p>"
    (translated, _) = client.text([post, ""], source="auto", format="html", api_key=None)
    assert translated == f"<p>{mention} Der Hund schläft in der garden with ein {tag}</p>"


# Weblate


@pytest.mark.parametrize("key", ["", None])
def test_weblate_sends_a_list_in_json_and_once_sent_a_form(client, key):
    answer = client.translate(["The dog.", "", "Open %(count)s files"], api_key=key).json()
    assert answer == {"translatedText": ["Der Hund.", "", "Öffnen %(count)s Dateien"]}
    answer = client.post("/translate", data={"api_key": key, "q": "The dog.", **EN_DE}).json()
    assert answer == {"translatedText": "Der Hund."}


def test_weblates_check_is_the_only_unserved_request_that_succeeds():
    with serving(*into("fr"), access=Access(keys=("key",))) as client:
        assert client.translate(["test"], api_key="key").json() == {"translatedText": ["test"]}
        assert client.translate(["test"], api_key="wrong").status_code == 403
        for q, fields in [
            (["Test"], {}),
            (["test"] * 2, {}),
            (["test"], {"target": "it"}),
            (["test"], {"source": "es"}),
        ]:
            assert client.translate(q, api_key="key", **fields).status_code == 400


def test_weblates_placeholders_survive_a_model_that_loses_them():
    with serving(ScriptedEngine(forgetful)) as client:
        (translated,) = client.text(["[X0X]The dog[X12X] sees [X25X] files."])
    assert [word for word in ("[X0X]", "[X12X]", "[X25X]") if translated.count(word) != 1] == []


def test_languages_are_listed_under_the_codes_that_weblate_tries():
    listed = {"zh-CN": "zh-Hans", "zh-TW": "zh-Hant", "swh": "sw", "arb_Arab": "ar", "pes": "fa", "de-DE": "de"}
    listed |= {"no": "nb", "pt-PT": "pt", "pob": "pt-BR", "fr-CA": "fr-CA", "sr-Latn": "sr-Latn", "bzd": "bzd"}
    listed |= {"kor_Hang": "ko"}
    with serving(*into(*listed)) as client:
        assert client.get("/languages").json()[0]["targets"] == list(listed.values())
        for own, code in listed.items():
            assert client.text("dog", target=code) == client.text("dog", target=own) == own


def test_varieties_that_would_share_a_code_keep_their_own():
    with serving(*into("zh-TW", "zh-HK", "pt-PT")) as client:
        assert client.get("/languages").json()[0]["targets"] == ["zh-TW", "zh-HK", "pt"]
        assert client.translate("dog", target="pt-BR").status_code == 400


# Subtitle Edit


def from_subtitle_edit(client, text, target="de", key=None):
    """It builds its JSON by hand, with no comma before the key."""
    with_key = f' "api_key": "{key}" ' if key else ""
    body = f'{{"q": "{text}", "source": "en", "target": "{target}"{with_key}}}'
    response = client.post("/translate", data=body.encode(), headers={"Content-Type": "application/json"})
    return response.json()["translatedText"]


def test_subtitle_edit_has_codes_of_its_own_and_can_send_a_key():
    with serving(*into("zh-TW", "zh-CN", "pt-PT", "pt-BR"), access=Access(keys=("key",))) as client:
        answers = [from_subtitle_edit(client, "dog", code, "key") for code in ("zh", "zt", "pt", "pb")]
    assert answers == ["zh-CN", "zh-TW", "pt-PT", "pt-BR"]


@pytest.mark.parametrize(
    ("lines", "sentences"),
    [
        (["Yesterday we told", "Peter about it."], ["Yesterday we told Peter about it."]),
        (["And then we saw", "3 dogs,", "I think"], ["And then we saw 3 dogs, I think"]),
        (["<i>We never told", "Peter about it.</i>"], ["We never told Peter about it."]),
        (["Who is it?", "Only me"], ["Who is it?", "Only me"]),
        (["- Come here", "- Not now."], ["Come here", "Not now."]),
        (["(door opens)", "Come in", "ANN: Not now."], ["door opens", "Come in", "ANN: Not now."]),
    ],
)
def test_subtitle_edits_wrapped_lines_reach_the_model_as_sentences(lines, sentences):
    engine = ScriptedEngine(str)
    with serving(engine) as client:
        translated = from_subtitle_edit(client, "<br />".join(lines))
    assert sorted(engine.seen) == sorted([WARM_UP_TEXT, *sentences])
    assert translated.count("<br />") == len(lines) - 1


# OPUS-CAT's plugins


def test_omegat_tests_its_connection_and_translates(client):
    assert client.get("/MTRestService/ListSupportedLanguagePairs").json() == ["en-de", "de-en", "en-pt"]
    asked = {"input": "The dog.", "modelTag": "", "srcLangCode": "EN-US", "tokenCode": "0", "trgLangCode": "pt"}
    assert client.get("/MTRestService/TranslateJson", params=asked).json() == {"translation": "The cachorro."}


def test_omegat_has_no_field_for_a_key_but_a_proxy_may_add_one():
    asked = "/MTRestService/TranslateJson?input=dog&srcLangCode=en&trgLangCode=de&tokenCode=0"
    with serving(access=Access(keys=("key",))) as client:
        assert refusal(client.get(asked)) == (403, "The API key is wrong.")
        assert client.get("/MTRestService/ListSupportedLanguagePairs").status_code == 403
        assert client.get(asked, headers={"Authorization": "Bearer key"}).json() == {"translation": "Hund"}


def test_memoq_has_its_own_spelling_and_codes(client):
    asked = "/MtRestService/TranslateJson?tokenCode=0&input=The+dog%2c+Jos%c3%a9.&srcLangCode=eng-US&trgLangCode=ger-DE"
    assert client.get(asked + '&modelTag=""').json() == {"translation": "Der Hund, José."}


def test_wordfast_pro_posts_with_the_fields_in_the_query(client):
    asked = "/MTRestService/TranslatePost?tokenCode=0&input=The%20dog.&srcLangCode=en&trgLangCode=de&modelTag="
    assert client.post(asked).json() == {"translation": "Der Hund."}
