"""Text that Moses has escaped reads as the text that it was made from."""

import json
from pathlib import Path

import pytest

from mt.corpus.prepare import prepare_corpora
from mt.corpus.reader import read_pairs
from mt.settings.schema import CleaningSettings, DataSettings

EN_DE = DataSettings(source_lang="en", target_lang="de")
ESCAPED = [
    ("the man &apos;s dog &#91; 1 &#93;", "der &quot; Hund &quot; &#124; 1"),
    ("cats &amp; dogs &lt; 3", "Katzen &amp; Hunde &gt; 3"),
    ("type &amp;lt;", "tippe &amp;lt;"),
]
PLAIN = [
    ("the man 's dog [ 1 ]", 'der " Hund " | 1'),
    ("cats & dogs < 3", "Katzen & Hunde > 3"),
    ("type &lt;", "tippe &lt;"),
]


def tsv(pairs):
    return "\n".join(map("\t".join, [("en", "de"), *pairs]))


@pytest.mark.parametrize("data", ["c", "c.tsv", "c.jsonl"])
def test_escapes_are_read_once_as_their_characters(data, write, survey):
    write("c.en", "\n".join(en for en, _ in ESCAPED)), write("c.de", "\n".join(de for _, de in ESCAPED))
    write("c.tsv", tsv(ESCAPED))
    write("c.jsonl", "\n".join(json.dumps({"en": en, "de": de}) for en, de in ESCAPED))
    report = survey(data)
    assert (report["pairs"], report["warnings"]) == (PLAIN, [])
    assert "escapes of Moses" in report["notices"][-1]


def test_each_side_is_judged_alone(write, survey):
    mixed = [(escaped, plain) for (escaped, _), (_, plain) in zip(ESCAPED, PLAIN, strict=True)]
    assert survey(write("c.tsv", tsv(mixed)))["pairs"] == PLAIN


def test_text_for_a_web_page_stays(write, survey):
    report = survey(write("c.tsv", tsv(ESCAPED[1:])))
    assert (report["pairs"], report["notices"], report["warnings"]) == (ESCAPED[1:], [], [])


def test_a_stray_escape_stays(write, survey):
    pairs = [ESCAPED[0], *((f"dog {number}", f"Hund {number}") for number in range(600))]
    report = survey(write("c.tsv", tsv(pairs)))
    assert (report["pairs"], report["notices"], report["warnings"]) == (pairs, [], [])


def test_escapes_among_bare_quotes_stay_and_give_a_warning(write, survey):
    report = survey(write("c.tsv", tsv([ESCAPED[0], PLAIN[0]])))
    assert report["pairs"] == [ESCAPED[0], PLAIN[0]]
    assert "escapes" in report["warnings"][0]


def test_approved_text_and_an_apps_texts_stay(write):
    assert [pair[:2] for pair in read_pairs(write("c.tsv", tsv(ESCAPED)), EN_DE, for_memory=True)] == ESCAPED
    entries = "".join(f'msgid "{en}"\nmsgstr "{de}"\n\n' for en, de in ESCAPED)
    assert [pair[:2] for pair in read_pairs(write("de.po", entries), EN_DE)] == ESCAPED


def test_every_part_of_a_training_reads_alike(write, pairs):
    write("train.tsv", tsv(pairs)), write("held.tsv", tsv([*ESCAPED, ("no reference", "")]))
    write("mono.de", "&quot; Ja &quot;")
    given = {"train": ["train.tsv"], "valid": "held.tsv", "test": "held.tsv", "mono": ["de=mono.de"]}
    corpora = prepare_corpora(EN_DE.model_copy(update=given), CleaningSettings(), Path("prepared"))
    (direction,) = corpora.directions
    assert corpora.valid(direction) == corpora.test(direction)[:-1] == PLAIN
    assert list(corpora.monolingual[0].lines()) == ['" Ja "']
    assert "The test of en-de has 1 pair with an empty reference" in "".join(corpora.messages)
