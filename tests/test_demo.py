"""The demo on a smaller budget, and what only a model that has really been trained can show."""

from functools import partial
from unittest import mock

import pytest
from helpers import run_mt, sample_lines

import mt
from mt.engines.starting import start_engine
from mt.settings.decoding import DecodingOptions
from mt.settings.loading import load_preset
from mt.text.characters import CLOSING, OPENING, PLACEHOLDERS, WORD_PLACEHOLDERS

EPOCHS = 2  # After only one, the choice between "es" and "sie" still depends on the seed.


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo trains for fewer epochs here, and sees as many placeholders in them as in all of its own."""
    folder = tmp_path_factory.mktemp("demo")
    whole = load_preset("demo").training
    overrides = [f"training.stand_ins={whole.stand_ins * whole.epochs / EPOCHS}"]
    with mock.patch("mt.train", partial(mt.train, epochs=EPOCHS, overrides=overrides)):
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


@pytest.mark.parametrize(("form", "least_share"), [(WORD_PLACEHOLDERS[0], 0.7), (f"{OPENING} {{}} {CLOSING}", 0.3)])
def test_a_trained_model_puts_placeholders_in_their_places(demo, form, least_share):
    """Through the engine, where no repair can put back one that the model dropped or misplaced."""
    nouns = {"dog": "Hund", "cat": "Katze", "king": "König", "child": "Kind", "basket": "Korb", "horse": "Pferd"}
    sources, references = [], []
    for source, reference in zip(sample_lines("valid.en"), sample_lines("valid.de"), strict=True):
        for english, german in nouns.items():
            if source.count(english) == reference.count(german) == 1 and f" {german} " in reference:
                sources.append(source.replace(english, form.format(english)))
                references.append(reference.replace(german, form.format(german)))
    engine = start_engine(demo[0])
    tokenizer = engine.model.tokenizer
    found = engine.search(tokenizer.encode_untagged(sources), DecodingOptions())
    translations = [tokenizer.decode(best.ids) for (best,) in found]
    right = sum(places(ours) == places(theirs) for ours, theirs in zip(translations, references, strict=True))
    assert len(sources) > 20
    assert right > least_share * len(sources)


def places(text):
    return [place for place, word in enumerate(text.split()) if word in PLACEHOLDERS]
