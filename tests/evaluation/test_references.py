"""Empty references, escaped text and files of other kinds."""

from pathlib import Path

import pytest
from helpers import run_mt
from sacrebleu.metrics import BLEU, CHRF, TER

from mt.evaluation import significance

EN_DE = ("-s", "en", "-t", "de")


@pytest.mark.parametrize("given", [("--ref", "test.de"), ("--test", "test"), ("--ref", "test.de", "--ref", "test.de")])
def test_a_sentence_without_a_reference_is_left_out_of_every_metric(given, write, scores, german, damage):
    hypotheses = damage(german, 0.2)
    write("whole.hyp", hypotheses), write("whole.de", german)
    expected = scores("--hyp", "whole.hyp", "--ref", "whole.de", *EN_DE, "--ter")["systems"]
    write("whole.hyp", ["Ganz falsch hier.", *hypotheses, "Auch das."])
    write("test.de", ["", *german, " "]), write("test.en", ["A source."] * 62)
    result = scores("--hyp", "whole.hyp", *given, *EN_DE, "--ter")
    assert (result["systems"], result["sentences"], result["without_reference"]) == (expected, 60, 2)
    done = run_mt("evaluate", "--hyp", "whole.hyp", *given, *EN_DE)
    assert "empty reference for 2 of its 62 sentences (1, 62)" in done.stderr
    assert "60 sentences, leaving out 2 with no reference" in done.stdout


def test_the_report_keeps_the_numbers_of_the_file(write, scores):
    write("hyp", ["Falsch.", "Ein Hund."]), write("ref", ["", "Ein Hund."])
    scores("--hyp", "hyp", "--ref", "ref", "--report", "report.html")
    assert "Sentence 2: chrF 100.0" in Path("report.html").read_text(encoding="utf-8")


def test_a_gap_in_one_of_several_references_is_no_reference_of_no_words(write, scores, german, monkeypatch):
    monkeypatch.setattr(significance, "CHUNK", 7)
    hypotheses = [" ".join(line.split()[:2]) for line in german[:30]] + german[30:]
    partial = [None] * 30 + german[30:]
    write("hyp", hypotheses), write("partial", [line or "" for line in partial]), write("full", german)
    result = scores("--hyp", "hyp", "--ref", "partial", "--ref", "full", *EN_DE, "--ter")
    for key, metric in {"bleu": BLEU(), "chrf": CHRF(), "ter": TER()}.items():
        assert result["systems"][0][key] == pytest.approx(metric.corpus_score(hypotheses, [partial, german]).score)
        assert result["signatures"][key] == str(metric.get_signature())


def test_a_further_reference_that_is_all_empty_is_refused(write, refusal, german):
    write("ref", german), write("empty", [""] * 60)
    assert "empty has no reference translations" in refusal("--hyp", "ref", "--ref", "ref", "--ref", "empty")


@pytest.mark.parametrize("escaped", [["hyp"], ["test.de"], ["hyp", "test.de"]])
@pytest.mark.parametrize("given", [("--ref", "test.de"), ("--test", "test")])
def test_escapes_do_not_change_the_score(escaped, given, write, scores, german, damage):
    references = [f'" {line} " & \' s' for line in german]
    files = {"test.en": german, "test.de": references, "hyp": damage(references, 0.2)}
    for name, lines in files.items():
        write(name, lines)
    expected = scores("--hyp", "hyp", *given, *EN_DE)
    for name in escaped:
        write(name, [x.replace("&", "&amp;").replace('"', "&quot;").replace("'", "&apos;") for x in files[name]])
    assert scores("--hyp", "hyp", *given, *EN_DE) == expected


def test_escapes_that_are_in_doubt_draw_a_warning(write):
    write("ref", ["it &apos;s so", "it's so"]), write("hyp", ["it's so", "it's so"])
    assert "do not both have escapes" in run_mt("evaluate", "--hyp", "hyp", "--ref", "ref").stderr


def test_subtitles_are_not_scored_with_their_timestamps(write, refusal):
    write("de.srt", ["1", "00:00:01,000 --> 00:00:02,000", "Ja"]), write("system.beam5", ["1", "2", "3"])
    assert "de.srt is a subtitle file" in refusal("--hyp", "system.beam5", "--ref", "de.srt")
    assert "de.srt is a subtitle file" in refusal("--hyp", "de.srt", "--ref", "system.beam5")
