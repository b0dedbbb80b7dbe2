"""The demo at its full size, and what only a model that has really been trained can show."""

import pytest
from helpers import run_mt, sample_lines

import mt
from mt.engines.starting import start_engine
from mt.settings.decoding import DecodingOptions
from mt.text.placeholders import CLOSING, OPENING, PLACEHOLDERS, WORD_PLACEHOLDERS


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = run_mt("demo", "-o", folder)
    assert result.returncode == 0, result.stderr
    return folder, result


def test_the_demo_trains_translates_and_evaluates(demo):
    _, result = demo
    assert "weil es zu müde war." in result.stdout
    assert "weil sie zu breit war." in result.stdout
    assert float(result.stdout.split("BLEU ")[1].split(",")[0]) > 90
    assert "synthetic" in result.stdout
    assert result.stderr.splitlines()[-1].strip().startswith("mt train --train")


def test_a_trained_model_carries_placeholders_by_itself(demo):
    """Through the engine, where no repair can put back one that the model dropped or misplaced."""
    engine = start_engine(demo[0])
    tokenizer, word = engine.model.tokenizer, WORD_PLACEHOLDERS[0]
    nouns = {"dog": "Hund", "cat": "Katze", "king": "König", "child": "Kind", "basket": "Korb", "horse": "Pferd"}
    for english_form, german_form in ((word, word), (f"{OPENING} {{}} {CLOSING}", f"{OPENING} {{}} {CLOSING}")):
        sources, references = [], []
        for source, reference in zip(sample_lines("valid.en"), sample_lines("valid.de"), strict=True):
            for english, german in nouns.items():
                if source.count(english) == reference.count(german) == 1 and f" {german} " in reference:
                    sources.append(source.replace(english, english_form.format(english)))
                    references.append(reference.replace(german, german_form.format(german)))
        found = engine.search(tokenizer.encode_untagged(sources), DecodingOptions())
        right = 0
        for (best,), reference in zip(found, references, strict=True):
            words, expected = tokenizer.decode(best.ids).split(), reference.split()
            marks = [place for place, each in enumerate(expected) if each in PLACEHOLDERS]
            right += [place for place, each in enumerate(words) if each in PLACEHOLDERS] == marks
        assert len(sources) > 20
        assert right > 0.7 * len(sources)


def test_a_protected_span_takes_its_place_in_the_sentence(demo):
    (translation,) = mt.Translator.load(demo[0]).translate("She says that the <b>mother</b> saw my basket.")
    assert translation == "Sie sagt, dass die <b>Mutter</b> meinen Korb sah."
