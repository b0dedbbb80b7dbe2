"""The HTML report, read back with an HTML parser."""

from pathlib import Path

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from mt.evaluation.examples import find_differences
from mt.evaluation.report import length_groups

OUR_TAGS = {
    "html", "head", "meta", "title", "style", "body", "h1", "h2", "h3", "p", "div", "span", "i", "bdi", "mark",
    "table", "tr", "th", "td", "dl", "dt", "dd", "section", "details", "summary", "article",
}  # fmt: skip
OUR_ATTRIBUTES = {"lang", "dir", "class", "style", "open", "charset", "name", "content", "http-equiv"}


@pytest.fixture
def report(scores):
    def report(*arguments):
        result = scores(*arguments, "--report", "out/report.html")
        return result, lxml.html.document_fromstring(Path("out/report.html").read_bytes())

    return report


def texts(element, path):
    return [found.text_content() for found in element.xpath(path)]


def listed(page, title, label="Translation"):
    return texts(page, f"//details[starts-with(summary, '{title}')]//dt[.='{label}']/following-sibling::dd[1]")


def test_scores_and_bleu_by_length(write, report, german, damage):
    hypotheses = damage(german, 0.2)
    result, page = report("--hyp", write("hyp", hypotheses), "--ref", write("ref", german), "-t", "de")
    assert texts(page, "//table[@class='scores']//td")[1].startswith(f"{result['systems'][0]['bleu']:.2f} ± ")
    assert result["signatures"]["bleu"] in texts(page, "//dd")
    rows = [texts(row, "td") for row in page.xpath("//table[@class='lengths']/tr[td]")]
    assert len(rows) > 2
    assert sum(int(count) for _, count, _ in rows) == len(german)
    for span, count, score in rows:
        bounds = [int(bound) for bound in span.split("–")]
        chosen = [at for at, x in enumerate(german) if bounds[0] <= len(BLEU().tokenizer(x).split()) <= bounds[-1]]
        expected = BLEU().corpus_score([hypotheses[at] for at in chosen], [[german[at] for at in chosen]])
        assert (int(count), score) == (len(chosen), f"{expected.score:.1f}")


def test_best_worst_gains_and_losses(write, report, german, damage):
    old = damage(german, 0.3)
    old = [f"{line} und so weiter" for line in old]
    new = [*old[:7], german[7], "Xyz", *old[9:]]
    _, page = report("--hyp", write("old", old), "--hyp", write("new", new), "--ref", write("ref", german), "-t", "de")
    assert (listed(page, "Best")[10], listed(page, "Worst")[10]) == (german[7], "Xyz")
    assert (listed(page, "Largest gains"), listed(page, "Largest losses")) == ([german[7]], ["Xyz"])
    assert listed(page, "Largest gains", "First system") == [old[7]]


def test_differences_from_the_closest_reference_are_marked(write, report):
    write("far", ["Es regnet."]), write("near", ["Der kleine Hund läuft schnell."])
    _, page = report("--hyp", write("hyp", ["Der große Hund läuft."]), "--ref", "far", "--ref", "near", "-t", "de")
    assert texts(page, "//article//mark[@class='extra']") == ["große"]
    assert texts(page, "//article//mark[@class='missing']") == ["kleine", "schnell"]


def bracketed(translation, reference):
    parts, _ = find_differences(translation, reference)
    return "".join(f"[{part.text}]" if part.differs else part.text for part in parts)


def test_chinese_is_marked_by_character():
    assert bracketed("他买了两本iPad书", "他买了三本iPod书") == "他买了[两]本[iPad]书"


def test_a_shared_word_counts_for_more_than_shared_spaces():
    assert bracketed("heute regnet es hier", "hier ist alles nass") == "[heute regnet es] hier"


def test_what_html_cannot_contain_is_replaced(write, report):
    _, page = report("--hyp", write("hyp", ["a\x1b\tb\x7f"]), "--ref", write("ref", ["a b"]), "-t", "de")
    assert listed(page, "Best") == ["a\ufffd\tb\ufffd"]


def test_users_text_stays_text(write, report):
    lines = ["<script>alert(1)</script> &amp; </dd>", '<img src=x onerror="alert(1)"> <!-- {0} %s']
    write("source", lines), write("ref", lines[::-1]), write("a&lt;b", lines)
    _, page = report("--hyp", "a&lt;b", "--hyp", "ref", "--test", "source::ref", "-s", '"><b>', "-t", '" onclick="x')
    assert {element.tag for element in page.iter()} <= OUR_TAGS
    assert {name for element in page.iter() for name in element.attrib} <= OUR_ATTRIBUTES
    assert "url(" not in page.findtext(".//style")
    for label in ("Source", "Reference", "Translation"):
        assert set(listed(page, "", label)) == set(lines)
    assert texts(page, "//h3") == ["a&lt;b", "ref"]


def test_right_to_left_text_has_its_direction(write, report):
    arabic = ["Firefox هو متصفح ويب مجاني.", "الطقس جميل اليوم."]
    write("test.en", ["Firefox is a free web browser.", "The weather is nice today."]), write("test.ar", arabic)
    _, page = report("--hyp", write("hyp", [arabic[0], "Untranslated."]), "--test", "test", "-s", "en", "-t", "ar")
    assert set(texts(page, "//dd[@dir='rtl'][@lang='ar']")) == set(arabic)
    assert len(page.xpath("//dd[@dir='auto']")) == 3


def test_a_very_long_sentence_is_shortened(write, report):
    _, page = report("--hyp", write("hyp", ["a b " * 5000]), "--ref", write("ref", ["b a c " * 5000]), "-t", "de")
    assert listed(page, "Best") == ["a b " * 500 + " […]"]


@given(*[st.text(" ab<>&\"'.é中文عرب\u0301\u200d😀", max_size=30)] * 2)
def test_marking_changes_no_text(translation, reference):
    ours, theirs = find_differences(translation, reference)
    assert "".join(part.text for part in ours) == translation
    assert "".join(part.text for part in theirs) == reference
    assert any(part.differs for part in ours + theirs) == (translation != reference)


@given(st.lists(st.integers(0, 12), min_size=1))
def test_length_groups_are_an_ordered_partition(lengths):
    groups = length_groups(lengths)
    assert sorted(number for group in groups for number in group) == list(range(len(lengths)))
    bounds = [(min(lengths[at] for at in group), max(lengths[at] for at in group)) for group in groups]
    assert all(bounds[at][1] < bounds[at + 1][0] for at in range(len(bounds) - 1))
