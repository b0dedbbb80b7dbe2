"""The Python API."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import run_mt, sample_lines
from translation.scripted import ScriptedEngine

from mt import MtError, Translator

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
            "flags": result.flags,
            "origin": result.origin,
            "nbest": [vars(alternative) for alternative in result.nbest],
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


def test_a_pair_that_the_model_cannot_hold_is_refused(untrained):
    translator = Translator.load(untrained)
    assert translator.score([]) == []
    with pytest.raises(MtError, match="Pair 2"):
        translator.score([("A dog.", "Ein Hund."), ("A dog.", "Hund " * 99)])


def test_the_direction_of_a_call_holds_for_that_call_alone():
    engine = ScriptedEngine(lambda text: text[2:4], ("en", ""))
    engine.add_tag("de")
    engine.add_tag("nl")
    translator = Translator(engine, target_lang="de")
    assert translator.translate_segments("dog", target_lang="nl")[0].translation == "nl"
    assert translator.translate(["dog", ">>nl<< dog"]) == ["de", "nl"]
    assert translator.target_lang == "de"
    with pytest.raises(MtError, match="no tag"):
        translator.translate_segments("dog", target_lang="fr")


@pytest.mark.parametrize(
    ("options", "warnings"),
    [(["-t", "fr"], 1), (["-s", "de", "-t", "en"], 1), (["-s", "eng", "-t", "de-AT"], 0), ([], 0)],
)
def test_a_language_that_is_not_the_models_draws_one_warning(scripted, monkeypatch, options, warnings):
    monkeypatch.setattr("mt.cli.batches.MOST_LINES", 1)
    result = run_mt("translate", "m", "A dog", "A cat", *options)
    assert (result.returncode, result.stdout) == (0, "Ein Hund\nEin Katze\n")
    assert result.stderr.count("Warning: The model translates en-de") == warnings


def test_a_model_that_names_no_languages_draws_no_warning(capsys):
    Translator(ScriptedEngine(languages=("", "")), "en", "de").translate("A dog")
    assert capsys.readouterr().err == ""


def test_the_beam_can_be_learnt_and_options_checked_beforehand():
    translator = Translator(ScriptedEngine())
    asked = [None, {"beam": None}, {"beam": 2}, {"nbest": 7}, {"sample": True, "nbest": 3}]
    assert [translator.beam_width(options) for options in asked] == [5, 5, 2, 7, 1]
    with pytest.raises(MtError, match="--beam 0"):
        Translator.check_options({"beam": 0})
    with pytest.raises(MtError, match="--bean"):
        Translator.check_options({"bean": 2})


def test_a_glossary_is_read_once_and_holds_only_where_it_is_given(tmp_path):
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
    assert (len(shares), sum(shares)) == (3, pytest.approx(1))


def test_two_translators_serve_many_threads_at_once(untrained):
    texts = [*sample_lines("test.en")[:3], "THE <b>DOG</b> SEES {x}."]
    arguments = [
        {},
        {"options": {"beam": 1, "raw": True}},
        {"options": {"sample": True, "seed": 2, "nbest": 2}},
        {"glossary": {"dog": "Dackel"}},
        {"source_lang": "tr", "target_lang": "tr"},
    ]
    translators = [Translator.load(untrained), Translator.load(TRAINED)]
    calls = [(translator, each) for translator in translators for each in arguments]

    def run(call):
        translator, each = call
        return translator.translate_segments(texts, **each), translator.score([("A dog.", "Ein Hund.")])

    one_by_one = [run(call) for call in calls]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(run, calls * 2)) == one_by_one * 2
