import gzip
import itertools
import json
import subprocess
import sys

import pytest
import typer
from helpers import run_mt, sample_lines
from translation.scripted import translate

from mt import MtError, Translator
from mt.cli import app, batches
from mt.settings.decoding import DecodingOptions

LINES = [*sample_lines("test.en")[:6], "", "Two <b>dogs</b>. {n} cats!", "A"]


def translated(*arguments, lines=LINES):
    result = run_mt("translate", *arguments, stdin="\n".join(lines).encode())
    assert result.returncode == 0, result.stderr
    return result.stdout.removesuffix("\n").split("\n")


def test_arguments_files_pipes_and_python_agree(untrained, tmp_path):
    expected = Translator.load(untrained).translate(LINES)
    assert [bool(line) for line in expected] == [bool(line) for line in LINES]
    assert translated(untrained) == translated(untrained, *LINES, lines=[]) == expected
    (tmp_path / "in.txt").write_bytes("\r\n".join(LINES).encode("utf-16"))
    assert run_mt("translate", untrained, "-i", tmp_path / "in.txt", "-o", tmp_path / "out.txt").stdout == ""
    assert (tmp_path / "out.txt").read_bytes().decode() == "".join(f"{line}\n" for line in expected)


@pytest.mark.parametrize("options", [[], ["--beam", 1], ["--sample", "--top-p", 0.9]])
def test_output_does_not_depend_on_batch_size_or_neighbours(untrained, options):
    together = translated(untrained, *options)
    assert translated(untrained, *options, "--batch-size", 1, lines=LINES[::-1]) == together[::-1]
    assert translated(untrained, *options, lines=LINES[3:4]) == together[3:4]


def test_sampling_follows_its_seed(untrained):
    assert translated(untrained, "--sample", "--seed", 2) != translated(untrained, "--sample", "--seed", 3)
    assert translated(untrained, "--sample", "--top-k", 1) == translated(untrained, "--beam", 1)
    (record,) = map(json.loads, translated(untrained, "A dog.", "--sample", "--nbest", 3, "--json"))
    assert len({sample["translation"] for sample in record["nbest"]}) == 3


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_only_a_real_line_end_ends_a_line(scripted, raw):
    lines = ["a\u2028dog", "\u200b", "a\x85cat\x0c", "red"]
    assert [line.strip() for line in translated("m", *raw, lines=lines)] == ["ein Hund", "", "ein Katze", "rot"]
    records = run_mt("translate", "m", "--json", *raw, *lines).stdout.splitlines()
    assert [json.loads(record)["source"] for record in records] == lines


def test_compressed_files_and_terminal_colours(scripted, tmp_path):
    (tmp_path / "in.gz").write_bytes(gzip.compress(b"A \x1b[1;31mred\x1b[0m dog\n"))
    run_mt("translate", "m", "-i", tmp_path / "in.gz", "-o", tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b"Ein rot Hund\n"


def test_a_file_name_given_as_text_gets_a_hint(scripted):
    assert "give -i" in run_mt("translate", "m", __file__).stderr


def test_no_input_gives_no_output(scripted):
    result = run_mt("translate", "m")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_scores_and_nbest_of_a_line_of_two_sentences(scripted):
    answers = {"One.": [("Eins.", -0.1), ("Ein.", -0.9)], "Two.": [("Der Hund und die Katze.", -0.4), ("Zwo.", -0.41)]}
    scripted.script = answers.get
    one, two = (len(scripted.tokenizer.encode_target([found[0][0]])[0]) + 1 for found in answers.values())
    score = (-0.1 * one - 0.4 * two) / (one + two)
    (record,) = map(json.loads, translated("m", "One. Two.", "--json"))
    assert record == {
        "source": "One. Two.",
        "translation": "Eins. Der Hund und die Katze.",
        "score": pytest.approx(score),
        "estimate": None,
        "flags": ["length: much longer than the source"],
        "origin": "model",
    }
    (record,) = map(json.loads, translated("m", "One. Two.", "--json", "--nbest", 3))
    assert [found["translation"] for found in record["nbest"]] == [
        "Eins. Der Hund und die Katze.", "Eins. Zwo.", "Ein. Der Hund und die Katze.",
    ]  # fmt: skip
    assert translated("m", "", "One.", "--nbest", 2) == ["1\t0.0000\t", "2\t-0.1000\tEins.", "2\t-0.9000\tEin."]


def test_nbest_widens_the_default_beam(untrained):
    (record,) = map(json.loads, translated(untrained, "A {x} runs.", "--json", "--nbest", 7))
    assert [found["translation"].count("{x}") for found in record["nbest"]] == [1] * 7
    assert record["nbest"][0] == {"translation": record["translation"], "score": record["score"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--beam", 0], "--beam 0"),
        (["--nbest", 0], "--nbest 0"),
        (["--beam", 2, "--nbest", 3], "--nbest 3"),
        (["--batch-size", -1], "--batch-size -1"),
        (["--top-k", 5], "Add --sample"),
        (["--sample", "--beam", 4], "--beam"),
        (["--sample", "--top-p", 1.5], "--top-p 1.5"),
        (["--sample", "--temperature", "nan"], "--temperature"),
        (["text", "-i", "file"], "not both"),
        (["-i", "missing.txt"], "missing.txt"),
    ],
)
def test_bad_options_are_refused_before_a_model_is_loaded(options, message):
    result = run_mt("translate", "no-such-model", *options)
    assert result.returncode == 1
    assert message in result.stderr


@pytest.mark.parametrize(("command", "left_out"), [("translate", set()), ("evaluate", {"nbest"})])
def test_the_commands_have_every_decoding_option(command, left_out):
    names = {option.name for option in typer.main.get_command(app).commands[command].params}
    assert DecodingOptions.model_fields.keys() - names == {"length_norm", *left_out}  # Only training sets length_norm.


def test_text_that_is_not_unicode_is_refused():
    with pytest.raises(MtError, match="--encoding"):
        translate("caf\udce9")


def test_a_failure_leaves_the_old_output(scripted, tmp_path):
    output = tmp_path / "out.txt"
    output.write_text("old")
    result = run_mt("translate", "m", "-o", output, "--encoding", "utf-8", stdin=b"A dog\n\xff\n")
    assert "line 2" in result.stderr
    assert (output.read_text(), len(list(tmp_path.iterdir()))) == ("old", 1)


def test_the_glossary_is_not_overwritten(scripted, tmp_path):
    terms = tmp_path / "terms.txt"
    terms.write_text("dog\tHund\n")
    assert "also an input" in run_mt("translate", "m", "A dog", "--glossary", terms, "-o", terms).stderr


def test_a_prompt_on_a_terminal(scripted, monkeypatch):
    monkeypatch.setattr("mt.cli.translating._stdin_is_terminal", lambda: True)
    result = run_mt("translate", "m", stdin=b"A dog.\nA cat.\n")
    assert (result.returncode, result.stdout, result.stderr.count("> ")) == (0, "Ein Hund.\nEin Katze.\n", 3)


def test_a_pipe_is_answered_line_by_line_and_may_be_left_open(untrained):
    command = [sys.executable, "-m", "mt", "translate", untrained]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for name in (b"{first}", b"{second}"):
            process.stdin.write(b"A dog sees " + name + b".\n")
            process.stdin.flush()
            assert name in process.stdout.readline()
        process.stdout.close()  # as `head` does
        process.stdin.write(b"More.\n")
        process.stdin.flush()
        assert process.wait(60) == 1
        assert b"Error" not in process.stderr.read().replace(b"error", b"Error")


@pytest.mark.parametrize("in_batches", [batches.full_batches, batches.arriving_batches])
def test_an_endless_input_is_read_only_a_batch_ahead(in_batches):
    numbers = itertools.count()
    first = next(in_batches(map(str, numbers)))
    assert first == [str(number) for number in range(len(first))]
    assert next(numbers) <= 2 * batches.MOST_LINES + 1
