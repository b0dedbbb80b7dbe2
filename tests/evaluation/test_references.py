"""Empty references, escaped text and files of other kinds."""

import pytest
from helpers import run_mt

EN_DE = ("-s", "en", "-t", "de")


@pytest.mark.parametrize("given", [("--ref", "test.de"), ("--test", "test"), ("--ref", "hyp", "--ref", "test.de")])
def test_empty_references_are_named(given, write, german):
    write("hyp", ["Ganz falsch hier.", "", *german, "Auch das."])
    write("test.de", ["", "", *german, " "]), write("test.en", ["A source.", "", *["A source."] * 61])
    done = run_mt("evaluate", "--hyp", "hyp", *given, *EN_DE)
    assert "empty reference for 2 of its 63 sentences (1, 63)" in done.stderr


def test_a_further_reference_that_is_all_empty_is_refused(write, refusal, german):
    write("ref", german), write("empty", [""] * 60)
    assert "empty has no reference translations" in refusal("--hyp", "ref", "--ref", "ref", "--ref", "empty")


@pytest.mark.parametrize("escaped", [["hyp"], ["test.de"], ["hyp", "test.de"]])
def test_escapes_do_not_change_the_score_on_a_corpus(escaped, write, scores, german, damage):
    given = ("--test", "test")
    references = [f'" {line} " & \' s' for line in german]
    files = {"test.en": german, "test.de": references, "hyp": damage(references, 0.2)}
    for name, lines in files.items():
        write(name, lines)
    expected = scores("--hyp", "hyp", *given, *EN_DE)
    for name in escaped:
        write(name, [x.replace("&", "&amp;").replace('"', "&quot;").replace("'", "&apos;") for x in files[name]])
    assert scores("--hyp", "hyp", *given, *EN_DE) == expected


def test_escapes_that_are_in_doubt_give_a_warning(write):
    write("ref", ["it &apos;s so", "it's so"]), write("hyp", ["it's so", "it's so"])
    assert "do not both have escapes" in run_mt("evaluate", "--hyp", "hyp", "--ref", "ref").stderr


def test_subtitles_are_not_scored_with_their_timestamps(write, refusal):
    write("de.srt", ["1", "00:00:01,000 --> 00:00:02,000", "Ja"]), write("system.beam5", ["1", "2", "3"])
    assert "de.srt is a subtitle file" in refusal("--hyp", "system.beam5", "--ref", "de.srt")
    assert "de.srt is a subtitle file" in refusal("--hyp", "de.srt", "--ref", "system.beam5")
