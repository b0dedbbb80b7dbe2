import pytest
from helpers import run_mt
from translation.scripted import ScriptedEngine, forgetful, translate, word_for_word

from mt import MtError, Translator

TERMS = {"dog": "Köter", "hot dog": "Hotdog", "dog house owner": "Hüttenwirt", "St. Louis": "Sankt Louis", "C++": "C++"}


@pytest.mark.parametrize("placeholders", [True, False])
@pytest.mark.parametrize("model", [word_for_word, forgetful])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("The dog sees a cat.", "Der Köter sieht ein Katze."),
        ("The DOG sees a Dog and runs.", "Der Köter sieht ein Köter und rennt."),
        ("A hot  dog and dogs and a bulldog", "Ein Hotdog und Köter und ein bulldog"),
        ("A hot dog house owner runs.", "Ein hot Hüttenwirt rennt."),
        ("THE DOG RUNS.", "DER KÖTER RENNT."),
        ("The <b>dog</b> sees {dog} and St. Louis.", "Der <b>Köter</b> sieht {dog} und Sankt Louis."),
        ("dog", "Köter"),
    ],
)
def test_a_term_replaces_the_models_word(source, expected, model, placeholders):
    assert ScriptedEngine(model, placeholders=placeholders).translate(source, glossary=TERMS) == expected


def test_a_term_that_the_model_chooses_itself_is_not_masked():
    engine = ScriptedEngine()
    assert engine.translate("A dog runs.", glossary={"dog": "HUND"}) == "Ein HUND rennt."
    assert engine.seen == ["A dog runs."]


def test_a_term_inside_a_longer_word_does_not_count():
    assert translate("A cat runs.", glossary={"cat": "Kat"}) == "Ein Kat rennt."


def test_case_of_terms():
    terms = {"us": "uns", "US": "USA", "phone": "iPhone", "run": "lauf"}
    assert translate("Run and us and US. Phone", glossary=terms) == "Lauf und uns und USA. iPhone"


def test_terms_in_a_script_without_spaces():
    engine = ScriptedEngine(lambda text: text.replace("我爱", "I love").replace("。", "."), ("zh", "en"))
    assert engine.translate("我爱北京大学。", glossary={"北京": "Beijing", "北京大学": "PKU"}) == "I love PKU."


def test_a_target_term_may_look_like_a_span():
    assert translate("Open the shop, {x}.", glossary={"shop": "shop.com"}) == "Öffnen der shop.com, {x}."


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_an_untrained_model_obeys_too(untrained, engine):
    translator = Translator.load(untrained, engine=engine)
    (translation,) = translator.translate("The dog sees a <b>hot dog</b>, {x}. A dog!", glossary=TERMS)
    assert [translation.count(wanted) for wanted in ("Köter", "Hotdog", "<b>", "</b>", "{x}")] == [2, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "dog\tKöter\nred\tred\n"),
        ("terms.csv", "de;en\r\nKöter;dog\r\nred;red\r\n"),
        ("terms.jsonl", '{"en": "dog", "de": "Köter"}\n{"en": "red", "de": "red"}\n'),
    ],
)
def test_a_glossary_file_in_any_corpus_format(scripted, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert run_mt("translate", "m", "A red dog.", "--glossary", tmp_path / name).stdout == "Ein red Köter.\n"


def test_an_empty_glossary_file_and_raw_are_refused(tmp_path):
    (tmp_path / "terms.tsv").write_text("")
    with pytest.raises(MtError, match=r"terms\.tsv"):
        translate("A dog.", glossary=tmp_path / "terms.tsv")
    with pytest.raises(MtError, match="--raw"):
        translate("A dog.", glossary=TERMS, raw=True)


@pytest.mark.parametrize(
    ("term", "text", "matches"),
    [
        ("dog", "Two dogs run.", True),
        ("city", "Two cities.", True),
        ("hot dog", "Two hot dogs.", True),
        ("dog.", "A dog runs.", True),
        ("Dr.", "We see Dr. Red.", True),
        ("dog", "A dogma.", False),
        ("organ", "An organization.", False),
        ("car", "We care.", False),
        ("new", "The news.", False),
        ("firing", "She fires.", False),
    ],
)
def test_a_term_matches_its_forms_and_no_other_word(term, text, matches):
    assert ("Zebra" in ScriptedEngine(str).translate(text, glossary={term: "Zebra"})) == matches


def test_a_full_stop_at_the_end_of_a_term_is_ignored():
    assert ScriptedEngine().translate("A dog sees a dog.", glossary={"dog.": "Tier."}) == "Ein Tier sieht ein Tier."


def test_an_entry_for_the_exact_form_wins():
    assert ScriptedEngine().translate("dog and dogs", glossary={"dog": "Tier", "dogs": "Tiere"}) == "Tier und Tiere"


@pytest.mark.parametrize(
    ("language", "term", "output"),
    [
        ("de", "Haus", "Zwei Häuser"),
        ("de", "rotes Haus", "Zwei rote Häuser"),
        ("ru", "собака", "Две собаки"),
        ("ru", "собака", "Пять собак"),
        ("quy", "allqu", "Iskay allquta"),
    ],
)
def test_an_inflected_target_is_left_as_the_model_wrote_it(language, term, output):
    assert ScriptedEngine(lambda text: output, ("en", language)).translate("Two dogs", glossary={"dog": term}) == output


def test_a_shorter_word_with_the_stem_of_the_target_is_not_accepted():
    engine = ScriptedEngine(lambda text: text.replace("waitress", "Kellner"))
    assert engine.translate("The waitress", glossary={"waitress": "Kellnerin"}) == "The Kellnerin"


def test_a_term_that_replaces_an_inflected_form_is_flagged():
    (result,) = Translator(ScriptedEngine()).translate_segments("The red dogs", glossary={"dog": "Tier"})
    assert (result.translation, result.flags) == ("Der rot Tier", ["term: Tier stands for dogs, so check its form"])


@pytest.mark.parametrize(
    ("entry", "language", "group"), [("termEntry", "langSet", "tig"), ("conceptEntry", "langSec", "termSec")]
)
def test_tbx_gives_the_preferred_term_for_each_synonym(scripted, tmp_path, entry, language, group):
    def side(label, **terms):
        note = '<termNote type="administrativeStatus">{}Term-admn-sts</termNote>'.format
        groups = "".join(f"<{group}><term>{term}</term>{note(status)}</{group}>" for term, status in terms.items())
        return f'<{language} xml:lang="{label}">{groups}</{language}>'

    german = side("de-DE", Köter="deprecated", Vierbeiner="admitted", Tier="preferred")
    entries = [
        side("en", dog="preferred", hound="admitted") + german,
        side("en", bird="admitted") + side("de", Vogel="admitted"),
    ]
    (tmp_path / "a.tbx").write_text(
        "<tbx><body>" + "".join(f"<{entry}>{each}</{entry}>" for each in entries) + "</body></tbx>"
    )
    done = run_mt("translate", "m", "A dog sees a hound and a dog.", "--glossary", tmp_path / "a.tbx")
    assert done.stdout == "Ein Tier sieht ein Tier und ein Tier.\n"
    assert "Glossary terms that matched: 2 of 3. Matches: 3." in done.stderr
