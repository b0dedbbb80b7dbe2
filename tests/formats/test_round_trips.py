"""Whatever the file and whatever the model, only the words change."""

import pytest
from formats.samples import SAMPLES
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.scripted import ScriptedEngine

import mt

SYNTAX = [*"<>&\"'\\*_`[]|#-=+@?!;,:。\v", "**", "(x)", "1.", "~~", "-->", "]]>", "</p>", "<b>", "&amp;", "*/", "==="]


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40)
@given(data=st.data())
def test_an_engine_that_returns_its_input_gives_the_file_back(name, data):
    sample = SAMPLES[name]
    content = data.draw(sample.files)
    written = mt.Translator(ScriptedEngine(str)).translate_document(content, name).content
    if sample.rows:
        filled = [[key, source, target or source, note] for key, source, target, note in sample.rows(content)]
        assert sample.rows(written) == filled
        assert mt.Translator(ScriptedEngine()).translate_document(written, name).content == written
    else:
        assert written == content


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=60)
@given(
    data=st.data(), syntax=st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=4), glue=st.sampled_from(["", " "])
)
def test_whatever_the_model_writes_stays_text(name, data, syntax, glue):
    def model(text):
        words = [f"{syntax[place % len(syntax)]}{glue}{word}" for place, word in enumerate(reversed(text.split()))]
        return " ".join(words) + glue + syntax[-1]

    sample = SAMPLES[name]
    content = data.draw(sample.files)
    document = mt.Translator(ScriptedEngine(model)).translate_document(content, name)
    written = document.content
    assert written != content or all(result.translation == result.source for result in document.results)
    assert sample.structure(written) == sample.structure(content)


@pytest.fixture(scope="module")
def translator(untrained):
    return mt.Translator.load(untrained)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=8)
@given(data=st.data())
def test_an_untrained_model_keeps_the_structure(translator, name, data):
    sample = SAMPLES[name]
    content = data.draw(sample.files)
    written = translator.translate_document(content, name, options={"beam": 1}).content
    assert sample.structure(written) == sample.structure(content)
