"""The Python API."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import run_mt, sample_lines
from translation.scripted import ScriptedEngine

from mt import MtError, Translator, evaluate
from mt.formats.documents import format_named, open_document
from mt.formats.reading import ReadOptions
from mt.storage.loading import ensemble_of
from mt.text.direction import Direction

TRAINED = Path(__file__).parents[1] / "released" / "v1" / "run"
CATALOG = b'msgid "A cat"\nmsgstr "Meine Katze"\n\nmsgctxt "menu"\nmsgid "A dog"\nmsgstr ""\n'


def test_full_results_are_what_the_command_prints(untrained):
    texts = ["A {x} runs. Two dogs.", ""]
    results = Translator.load(untrained).translate_segments(texts, options={"nbest": 2})
    printed = run_mt("translate", untrained, *texts, "--nbest", 2, "--json").stdout.splitlines()
    assert [json.loads(line) for line in printed] == [
        {
            "source": result.source,
            "translation": result.translation,
            "score": result.score,
            "estimate": result.estimate,
            "flags": result.flags,
            "origin": result.origin,
            "nbest": [{"translation": each.translation, "score": each.score} for each in result.nbest],
        }
        for result in results
    ]
    assert [len(result.nbest) for result in results] == [2, 1]


@pytest.mark.parametrize("format", ["po", "POT", ".po"])
def test_a_document_goes_from_bytes_to_bytes(format):
    document = Translator(ScriptedEngine()).translate_document(CATALOG, format)
    assert document.content.endswith(b'#, fuzzy\nmsgctxt "menu"\nmsgid "A dog"\nmsgstr "Ein Hund"\n')
    (result,) = document.results
    assert (result.id, result.line, result.source, result.translation) == ("menu\x04A dog", 4, "A dog", "Ein Hund")


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_text_is_a_format_that_gives_what_the_command_gives(scripted, encoding, raw):
    content = "A dog, Jürgen.\r\n\r\n \r\nA\u2028cat".encode(encoding)
    document = Translator(scripted).translate_document(content, "text", options={"raw": raw})
    assert document.content.decode() == "Ein Hund, Jürgen.\r\n\r\n\r\nEin Katze\r\n"
    printed = run_mt("translate", "m", *["--raw"] * raw, stdin=content).stdout
    assert document.content.decode().splitlines() == printed.splitlines()
    assert [result.line for result in document.results] == [1, 2, 3, 4]


def test_documents_that_share_a_search_come_back_as_they_do_alone():
    files = [(CATALOG, "po"), (b"", "text"), (b"<p>The cat.</p><p>A dog</p>", "html"), (b"A file.\n", "text")]
    engine = ScriptedEngine()
    translator = Translator(engine)
    reading = ReadOptions(Direction("en", "de"))
    together = translator.fill_documents(
        [open_document(format_named(name), each, "a", reading) for each, name in files]
    )
    assert sorted(engine.seen) == ["A dog", "A file.", "The cat."]  # "A dog" is in two files, and is searched once.
    assert list(together) == [translator.translate_document(content, name) for content, name in files]


def test_a_document_is_refused_with_its_name_or_its_format():
    translator = Translator(ScriptedEngine())
    with pytest.raises(MtError, match=r"upload\.po, line 1"):
        translator.translate_document(b'msgid "cut', "po", name="upload.po")
    with pytest.raises(MtError, match=r"'odd'.*po, xliff, srt"):
        translator.translate_document(CATALOG, "odd")
    with pytest.raises(MtError, match="--raw"):
        translator.translate_document(CATALOG, "po", options={"raw": True})


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_a_pair_scores_as_the_raw_search_scored_it(engine):
    translator = Translator.load(TRAINED, engine=engine)
    sources = (TRAINED.parent / "corpus.en").read_text(encoding="utf-8").splitlines()[:12]
    results = translator.translate_segments([*sources, "  The\x00dog ", ""], options={"raw": True})
    scores = translator.score((result.source, result.translation) for result in results)
    assert scores == pytest.approx([result.score for result in results], abs=1e-3)
    for worse in translator.score([(sources[0], "Xylofon quer"), (sources[0], ""), ("", "Xylofon quer")]):
        assert worse < scores[0] - 1


def test_a_pair_that_is_too_long_for_the_model_is_refused(untrained):
    translator = Translator.load(untrained)
    assert translator.score([]) == []
    with pytest.raises(MtError, match="Pair 2"):
        translator.score([("A dog.", "Ein Hund."), ("A dog.", "Hund " * 99)])


def test_the_direction_of_a_call_applies_to_that_call_alone():
    engine = ScriptedEngine(lambda text: text[2:4], ("en", ""))
    engine.add_tag("de")
    engine.add_tag("nl")
    translator = Translator(engine, target_lang="de")
    assert translator.translate_segments("dog", target_lang="nl")[0].translation == "nl"
    assert translator.translate(["dog", ">>nl<< dog"]) == ["de", "nl"]
    assert translator.target_lang == "de"
    with pytest.raises(MtError, match="no tag"):
        translator.translate_segments("dog", target_lang="fr")


@pytest.mark.parametrize("options", [["-t", "fr"], ["-s", "fr"], ["-s", "de", "-t", "en"]])
def test_a_language_that_is_not_the_models_is_refused(scripted, refused, options):
    refused("does not translate", "translate", "m", "A dog", *options)


def model_of(own, *, is_listed):
    """Format 2 lists its directions. Format 1 and MarianMT only name their languages."""
    engine = ScriptedEngine(languages=("en", own))
    if is_listed:
        description = engine.model.description.with_directions([Direction("en", own)])
        engine.model = replace(engine.model, description=description)
    return Translator(engine)


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize(
    ("own", "accepted", "others"),
    [
        ("de", ["deu", "DE", "de-DE", "de_AT", "German"], ["nl", "en", "gsw"]),
        ("pt-BR", ["pt", "pt-PT", "pob"], ["es"]),
        ("zh-Hans", ["zh", "zh-CN", "cmn"], ["zh-Hant", "zh-TW", "ja"]),
        ("nb", ["no", "nob"], ["nn"]),
        ("tgt", ["de", "fr"], []),
        ("mul", ["de", "fr"], []),
    ],
)
def test_the_models_language_may_be_spelt_in_any_way_and_no_other_is_taken(own, accepted, others, is_listed, capsys):
    translator = model_of(own, is_listed=is_listed)
    for code in accepted:
        assert translator.translate("dog", source_lang="eng", target_lang=code) == ["Hund"]
    assert capsys.readouterr().err == ""
    for code in others:
        with pytest.raises(MtError, match=f"does not translate into {code}"):
            translator.translate("dog", target_lang=code)
        with pytest.raises(MtError, match=f"does not translate into {code}"):
            translator.score([("dog", "Hund")], target_lang=code)


def test_a_model_that_names_no_languages_refuses_none(capsys):
    assert Translator(ScriptedEngine(languages=("", "")), "en", "de").translate("dog") == ["Hund"]
    assert capsys.readouterr().err == ""


def test_an_ensemble_has_the_languages_that_any_of_its_models_states():
    models = [ScriptedEngine(languages=languages).model for languages in (("", ""), ("en", "de"))]
    models = [replace(model, networks=(object(),)) for model in models]
    with pytest.raises(MtError, match="does not translate into fr"):
        ensemble_of(["a", "b"], models).direction(target_lang="fr")


def po(header, translation=""):
    return f'msgid ""\nmsgstr "{header}\\n"\n\nmsgid "A cat"\nmsgstr "{translation}"\n\nmsgid "A dog"\nmsgstr ""\n'


def xliff_1(labels, target=""):
    return f"<xliff><file {labels}><trans-unit><source>A dog</source>{target}</trans-unit></file></xliff>"


def xliff_2(labels):
    return f'<xliff version="2.0" {labels}><file><unit><segment><source>A dog</source></segment></unit></file></xliff>'


@pytest.mark.parametrize(
    ("format", "text", "columns", "cause"),
    [
        ("po", po("Language: fr"), None, "meant for 'fr'"),
        ("po", po("Language: en", "A cat"), None, "meant for 'en'"),
        ("po", po("X-Source-Language: fr_FR"), None, "source is 'fr_FR'"),
        ("xliff", xliff_1('target-language="fr-CA"'), None, "meant for 'fr-CA'"),
        ("xliff", xliff_1('source-language="fr" target-language="de"'), None, "source is 'fr'"),
        ("xliff", xliff_1("", '<target xml:lang="fr"/>'), None, "meant for 'fr'"),
        ("xliff", xliff_2('srcLang="en" trgLang="fr"'), None, "meant for 'fr'"),
        ("xliff", xliff_2('srcLang="fr"'), None, "source is 'fr'"),
        ("csv", "en,fr\nA dog,\n", "en,fr", "meant for 'fr'"),
        ("csv", "French,de\nUn chien,\n", "French,de", "source is 'French'"),
    ],
)
def test_a_document_in_other_languages_is_refused(format, text, columns, cause):
    with pytest.raises(MtError, match=cause):
        Translator(ScriptedEngine()).translate_document(text.encode(), format, columns=columns)
    unnamed = Translator(ScriptedEngine(languages=("", "")))
    assert unnamed.translate_document(text.encode(), format, columns=columns).results


@pytest.mark.parametrize(
    ("format", "text", "columns"),
    [
        ("po", po("Language: de_AT", "Eine Katze"), None),
        ("po", po("Language: en_US"), None),
        ("po", po("X-Source-Language: C"), None),
        ("xliff", xliff_1('source-language="en-GB" target-language="deu"'), None),
        ("xliff", xliff_2('srcLang="und" trgLang="mul"'), None),
        ("csv", "id,mt\nA dog,\n", "id,mt"),
        ("csv", "from,to\nA dog,\n", "from,to"),
    ],
)
def test_a_document_with_other_spellings_or_no_language_is_filled(format, text, columns):
    filled = Translator(ScriptedEngine()).translate_document(text.encode(), format, columns=columns)
    assert b"Ein Hund" in filled.content


def test_the_beam_can_be_learnt_and_options_checked_beforehand():
    translator = Translator(ScriptedEngine())
    asked = [None, {"beam": None}, {"beam": 2}, {"nbest": 7}, {"sample": True, "nbest": 3}]
    assert [translator.beam_width(options) for options in asked] == [5, 5, 2, 7, 1]
    with pytest.raises(MtError, match="--beam 0"):
        Translator.check_options({"beam": 0})
    with pytest.raises(MtError, match="no option 'bean'"):
        Translator.check_options({"bean": 2})


@pytest.mark.parametrize("keywords", [{"bean": 2}, {"bean": None}, {"glosary": "terms.csv"}])
def test_a_misspelt_keyword_is_named(keywords):
    message = f"There is no option '{next(iter(keywords))}'"
    with pytest.raises(MtError, match=message):
        Translator(ScriptedEngine()).translate("A dog", **keywords)
    with pytest.raises(MtError, match=message):
        evaluate(hyp="a.txt", **keywords)


def test_a_glossary_is_read_once_and_applies_only_where_it_is_given(tmp_path):
    translator = Translator(ScriptedEngine())
    (tmp_path / "terms.tsv").write_text("dog\tDackel\n")
    glossary = translator.load_glossary(tmp_path / "terms.tsv")
    (tmp_path / "terms.tsv").unlink()
    assert translator.translate("A dog", glossary=glossary) == ["Ein Dackel"]
    assert translator.translate_document(CATALOG, "po", glossary=glossary).results[0].translation == "Ein Dackel"
    assert translator.translate("A dog") == ["Ein Hund"]


def test_progress_adds_up_to_the_whole(monkeypatch):
    monkeypatch.setattr("mt.translation.pipeline.GROUP", 2)
    shares = []
    texts = [f"A dog {number}" for number in range(5)]
    Translator(ScriptedEngine()).translate_segments(texts, glossary={"dog": "Dackel"}, progress=shares.append)
    assert (len(shares), sum(shares)) == (5, pytest.approx(1))


def test_two_translators_serve_many_threads_at_once(untrained):
    texts = [*sample_lines("test.en")[:3], "THE <b>DOG</b> SEES {x}."]
    arguments = [
        {},
        {"options": {"beam": 1, "raw": True}},
        {"options": {"sample": True, "seed": 2, "nbest": 2}},
        {"glossary": {"dog": "Dackel"}},
        {"source_lang": "en-GB", "target_lang": "de-CH"},
    ]
    translators = [Translator.load(untrained), Translator.load(TRAINED)]
    calls = [(translator, each) for translator in translators for each in arguments]

    def run(call):
        translator, each = call
        return translator.translate_segments(texts, **each), translator.score([("A dog.", "Ein Hund.")])

    one_by_one = [run(call) for call in calls]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(run, calls * 2)) == one_by_one * 2
