"""How a pretrained model is told its languages, and how its vocabulary grows."""

import random
import warnings
from collections import Counter
from functools import cache

import pytest
from families import ALPHABET, FAMILIES
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.errors import MtError
from mt.text.direction import Direction
from mt.tokenizers import library
from mt.tokenizers.marian import FILES, MarianTokenizer

# ByT5 spells any text already. "own" is the tokenizer of a MarianMT model that our Transformer runs.
GROWING = [*(name for name in FAMILIES if name != "byt5"), "own"]
SYLLABLES = ["Ꭰ", "Ꮳ", "Ꮃ", "Ꭹ", "Ꭶ", "Ꮼ", "Ꮒ", "Ꭿ", "Ꮝ", "Ꮧ"]
ACCENTED = ["če", "ká", "tɨ", "ña", "wɨ", "me", "xɨ́", "'a"]


@pytest.mark.parametrize(
    ("name", "token", "codes"),
    [
        ("nllb", "deu_Latn", "de DE deu deu_Latn German Deutsch de-CH de_DE"),
        ("nllb", "zho_Hans", "zh zh-CN zh-Hans Chinese"),
        ("nllb", "zho_Hant", "zh-TW zh-HK zh-Hant"),
        ("nllb", "quy_Latn", "quy qu Quechua"),
        ("nllb", "arb_Arab", "ar arb ar_AR Arabic"),
        ("nllb", "ary_Arab", "ary"),
        ("nllb", "pes_Arab", "fa fas pes fa-IR Persian"),
        ("nllb", "prs_Arab", "prs fa-AF"),
        ("nllb", "twi_Latn", "tw twi"),
        ("nllb", "aka_Latn", "ak"),
        ("nllb", "nob_Latn", "no nb"),
        ("nllb", "eng_Latn", "en en_XX"),
        ("nllb", "por_Latn", "pt pt-BR"),
        ("nllb", "zsm_Latn", "ms"),
        ("m2m100", "__de__", "de deu deu_Latn German de-CH __de__"),
        ("m2m100", "__no__", "no nb nob_Latn"),
        ("mbart50", "en_XX", "en en_XX en-GB eng_Latn"),
        ("mbart50", "ar_AR", "ar ar_AR ar-EG arb_Arab"),
        ("mbart50", "pt_XX", "pt pt-BR"),
        ("mbart", "zh_CN", "zh zh-CN zho_Hans"),
        ("madlad", "<2zh_Hant>", "zh-TW zh_Hant"),
        ("madlad", "<2fr>", "fr fr-FR French"),
        ("madlad", "<2fr_CA>", "fr-CA"),
    ],
)
def test_a_code_finds_the_familys_own_token(name, token, codes, loaded_family):
    model = loaded_family(name)
    for code in codes.split():
        frame = model.tokenizer.frame(model.direction("es", code))
        assert token in [model.tokenizer.pieces[number] for number in (*frame.source_start, *frame.target_start)], code


@pytest.mark.parametrize("name", ["nllb", "m2m100", "mbart50", "mbart", "madlad"])
def test_each_language_of_a_model_can_be_chosen_by_its_own_code(name, loaded_family):
    tokenizer = loaded_family(name).tokenizer
    tokens = list(tokenizer.language_tokens)
    assert len(tokens) > 10
    assert [tokenizer.language_token(token.strip("_<2>")) for token in tokens] == tokens


@pytest.mark.parametrize(
    ("name", "code", "advice"),
    [
        ("nllb", "quz", "The nearest are: quy_Latn (Ayacucho Quechua)"),
        ("nllb", "Germn", "The nearest are: deu_Latn (German)"),
        ("nllb", "sr-Latn", "The nearest are: srp_Cyrl (Serbian)"),
        ("mbart50", "zh-TW", "The nearest are: zh_CN (Chinese)"),
        ("mbart50", "ms", "The nearest are: id (Indonesian)"),
        ("m2m100", "qu", "To teach it a new language"),
    ],
)
def test_an_unknown_language_is_refused_with_the_nearest(name, code, advice, loaded_family):
    for languages in (("en", code), (code, "en")):
        with pytest.raises(MtError) as refusal:
            loaded_family(name).direction(*languages)
        assert f"The model has no language '{code}'. {advice}" in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("nllb", [], "Choose with -s and -t."),
        ("nllb", ["-t", "de"], "Choose with -s."),
        ("mbart", ["-s", "de"], "Choose with -t."),
        ("madlad", [], "Choose with -t."),
        ("t5", [], "Choose with -t. Its directions are: en-de, en-fr, en-ro."),
        ("t5", ["-s", "de", "-t", "en"], "does not translate from de into en. Its directions are: en-de"),
        ("mt5", ["-s", "en", "-t", "xyzzy"], "'xyzzy' is no language"),
        ("mt5", ["-t", "de"], "Give -s and -t, or neither"),
    ],
)
def test_missing_and_wrong_languages_are_refused(name, options, words, family, refused):
    refused(words, "translate", family(name), *options, "Hi")


@pytest.mark.parametrize(
    ("name", "source", "target", "prompt"),
    [
        ("t5", None, "de", "translate English to German:"),
        ("t5", "English", "deu_Latn", "translate English to German:"),
        ("t5", "en-US", "fr-CA", "translate English to French:"),
        ("mt5", "es", "de-CH", "translate Spanish to German:"),
        ("byt5", "Deutsch", "nb", "translate German to Norwegian Bokmal:"),
        ("mt5", None, None, ""),
    ],
)
def test_a_t5_is_asked_in_words(name, source, target, prompt, loaded_family):
    model = loaded_family(name)
    (ids,) = model.tokenizer.encode_source(["Hi"], model.direction(source, target))
    assert model.tokenizer.decode(ids) == f"{prompt} Hi".strip()


@pytest.mark.parametrize("name", FAMILIES)
def test_the_names_of_special_tokens_are_plain_text(name, loaded_family):
    tokenizer = loaded_family(name).tokenizer
    steering = {tokenizer.eos_id, tokenizer.pad_id, *tokenizer.marker_ids}
    texts = ["a </s> b", "a<pad>b", "a <s>", "<extra_id_0> <mask>", "<2de> a", "to deu_Latn or de_DE, __de__ (en_XX)"]
    for encode in (tokenizer.encode_untagged, tokenizer.encode_target):
        for text, ids in zip(texts, encode(texts), strict=True):
            assert steering.isdisjoint(ids), text
            spelt = text if tokenizer.unk_id not in ids else text.replace("<", "").replace(">", "")
            assert tokenizer.decode(ids) == spelt


def test_an_ordinary_added_token_is_used(loaded_family):
    tokenizer = loaded_family("marian-odd").tokenizer
    assert tokenizer.ids["<added>"] in tokenizer.encode_untagged(["a <added> č"])[0]


@cache
def new_lines():
    """Return text in a syllabary and with accents. Its words are frequent enough for longer pieces to be learnt."""
    draw = random.Random(0)
    words = ["".join(draw.choices(parts, k=draw.randint(1, 4))) for parts in (SYLLABLES, ACCENTED) for _ in range(40)]
    return [" ".join(draw.choices([*words, "the", "Hund,"], k=8)) + "." for _ in range(300)]


@pytest.fixture(scope="module", params=GROWING)
def growth(request, family, loaded_family):
    """Return a tokenizer before and after it has met the new text."""
    if request.param == "own":
        old = MarianTokenizer({name: (family("marian-odd") / name).read_bytes() for name in FILES})
    else:
        old = loaded_family(request.param).tokenizer
    words = Counter(word for line in new_lines() for word in line.split())
    return old, old.with_words(words, words)


def test_a_grown_vocabulary_spells_the_new_text(growth):
    old, grown = growth
    lines = new_lines()[:50]
    assert all(old.unk_id in ids for ids in old.encode_target(lines))
    for encoded in (grown.encode_untagged(lines), grown.encode_target(lines)):
        assert [grown.decode(ids) for ids in encoded] == lines
        used = {grown.pieces[number].lstrip("▁") for ids in encoded for number in ids}
        assert any(len(piece) > 1 and piece[0] in SYLLABLES for piece in used)
    assert set(old.pieces) < set(grown.pieces)
    assert grown.with_words(Counter(lines[0].split()), {}) is grown


@pytest.mark.parametrize("word", ["č", "č▅", "ก" * 2000], ids=["one letter", "reserved sign", "long"])
def test_any_word_can_be_added(word, loaded_family):
    grown = loaded_family("nllb").tokenizer.with_words({}, {word: 100})
    assert grown.decode(grown.encode_target([word])[0]) == word


def test_growing_changes_neither_old_text_nor_frames(growth):
    def frame(tokenizer):
        return [[tokenizer.pieces[number] for number in ids] for ids in tokenizer.frame(Direction("en", "de"))]

    def cut(tokenizer, text):
        encoded = tokenizer.encode_untagged([text]) + tokenizer.encode_target([text])
        return [[tokenizer.pieces[number] for number in ids] for ids in encoded]

    @settings(max_examples=30)
    @given(st.lists(st.sampled_from([*ALPHABET, " ", " the ", " Hund", "ing", "me", "'a"])).map("".join))
    def check(text):
        assert cut(grown, text) == cut(old, text)

    old, grown = growth
    assert frame(grown) == frame(old)
    check()


def test_transformers_reads_a_grown_vocabulary_as_we_do(growth, tmp_path):
    from transformers import AutoTokenizer

    _, grown = growth
    files = {library.CONFIG: b'{"tokenizer_class": "MarianTokenizer"}', **grown.files}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with warnings.catch_warnings(action="ignore"):  # Marian's recommends a package that it never calls.
        theirs = AutoTokenizer.from_pretrained(tmp_path)
    lines = new_lines()[:20]
    assert theirs(lines, add_special_tokens=False).input_ids == grown.encode_untagged(lines)
    tokens = list(grown.language_tokens)
    assert theirs.convert_tokens_to_ids(tokens) == [grown.ids[token] for token in tokens]
