"""WMT's SGML and XML test sets score as their plain text does."""

import pytest
from helpers import sample_lines


def segments(lines):
    return [f'<seg id="{number}">{line}</seg>' for number, line in enumerate(lines, 1)]


def sgml(kind, documents):
    body = (f'<doc sysid="x" docid="{name}">\n' + "\n".join(segments(lines)) + "\n</doc>" for name, lines in documents)
    return [f'<{kind} setid="news" srclang="any" trglang="de">', *body, f"</{kind}>"]


@pytest.fixture
def english():
    return sample_lines("test.en")[:60]


def test_sgml_is_matched_by_document_and_segment(write, scores, german, english, damage):
    german[0] += " Q&A <3"
    output = damage(german, 0.3)
    expected = scores("--hyp", write("hyp.txt", output), "--ref", write("ref.txt", german), "-t", "de")["systems"][0]
    write("news-ende-src.en.sgm", sgml("srcset", [("a", english[:20]), ("b", english[20:])]))
    write("news-ende-ref.de.sgm", sgml("refset", [("a", german[:20]), ("b", german[20:])]))
    write("hyp.sgm", sgml("tstset", [("b", output[20:]), ("a", output[:20])]))
    for given in (["--ref", "news-ende-ref.de.sgm"], ["--test", "news-ende", "-s", "en"]):
        for hypothesis in ("hyp.sgm", "hyp.txt"):
            assert scores("--hyp", hypothesis, *given, "-t", "de")["systems"][0]["bleu"] == expected["bleu"]


def test_xml_gives_all_of_its_references(write, scores, german, english, damage):
    second = damage(german, 0.2, seed=2)
    write("hyp.txt", damage(german, 0.3))
    expected = scores("--hyp", "hyp.txt", "--ref", write("a", german), "--ref", write("b", second), "-t", "de")
    parts = [
        *('<dataset id="news"><doc id="d"><src lang="en"><p>', *segments(english), "</p></src>"),
        *('<ref lang="de" translator="A"><p>', *segments(german), "</p></ref>"),
        *('<ref lang="de" translator="B"><p>', *segments(second), "</p></ref></doc></dataset>"),
    ]
    found = scores("--hyp", "hyp.txt", "--test", write("news.xml", parts), "-s", "en", "-t", "de")
    assert found["systems"][0]["bleu"] == expected["systems"][0]["bleu"]


def test_a_missing_segment_is_named(write, refusal, german):
    write("ref.sgm", sgml("refset", [("a", german)]))
    write("hyp.sgm", sgml("tstset", [("a", german[:-1])]))
    assert "hyp.sgm lacks segment 60 of document a" in refusal("--hyp", "hyp.sgm", "--ref", "ref.sgm", "-t", "de")
