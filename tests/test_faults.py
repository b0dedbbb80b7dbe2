"""Outputs that would cost an input, and failures of the machine: each gets one message, and nothing is lost."""

import gc
import gzip
import os
import shutil
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from helpers import run_mt, untrained_model
from runs import contents, train, write_corpus

from mt import MtError, Translator

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices and file names")
COMMANDS = {
    "translate": ["translate", "model", "-i", "corpus.en", "--beam", 1, "-o"],
    "review": ["translate", "model", "-i", "corpus.en", "--beam", 1, "-o", "other.txt", "--review"],
    "evaluate": ["evaluate", "model", "--test", "corpus", "--beam", 1, "-o"],
    "data": ["data", "corpus", "-s", "en", "-t", "de", "-o"],
}


@pytest.fixture(autouse=True)
def _among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path, size=5)
    untrained_model(tmp_path / "model", max_length=48, encoder_layers=1, decoder_layers=1)


@pytest.mark.parametrize("command", COMMANDS)
def test_no_output_replaces_an_input_under_any_name(command, refused, tmp_path):
    Path("soft").symlink_to("corpus.en")
    Path("hard").hardlink_to("corpus.en")
    before = contents(tmp_path)
    model_files = [] if command == "data" else list(Path("model").iterdir())
    for output in ["corpus.en", "soft", "hard", *model_files]:
        refused("is also an input", *COMMANDS[command], output)
    assert contents(tmp_path) == before


@needs_linux
def test_the_shell_does_not_append_to_an_input():
    before = Path("corpus.en").read_bytes()
    command = f"{sys.executable} -m mt translate model < corpus.en >> corpus.en"
    assert "also an input" in subprocess.run(command, shell=True, capture_output=True, text=True).stderr
    assert Path("corpus.en").read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_dash_is_stdout_and_gz_is_compressed_in_every_command(command):
    for output in ("plain.txt", "packed.gz"):
        assert run_mt(*COMMANDS[command], output).returncode == 0
    plain = Path("plain.txt").read_bytes()
    assert gzip.decompress(Path("packed.gz").read_bytes()) == plain
    for output in ("-", "/dev/stdout"):
        assert run_mt(*COMMANDS[command], output).stdout == plain.decode()
    assert not Path("-").exists()


def test_an_option_that_is_given_twice_gives_a_warning():
    assert "--beam takes one value" in run_mt("translate", "model", "dog", "--beam", 1, "--beam", 2).stderr


def test_a_second_file_is_not_left_out(refused):
    refused("--glossary takes one file", "translate", "model", "dog", "--glossary", "a.csv", "--glossary", "b.csv")


@needs_linux
@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_named(command):
    result = run_mt(*COMMANDS[command], "/dev/full")
    assert (result.returncode, "The disk is full: /dev/full" in result.stderr) == (1, True)


def test_a_loop_of_links_is_named(refused):
    Path("loop").symlink_to("loop")
    for arguments in (["loop", "dog"], ["model", "-i", "loop"], ["model", "dog", "-o", "loop"]):
        refused("loop of symbolic links", "translate", *arguments)
    refused("loop of symbolic links", "data", "loop", "-s", "en", "-t", "de")


@needs_linux
def test_a_name_that_is_not_utf8_is_refused_before_training():
    for language in ("en", "de"):
        shutil.copy(f"corpus.{language}", os.fsdecode(b"caf\xe9.") + language)
    assert r"caf\xe9 is not valid UTF-8" in train(os.fsdecode(b"caf\xe9"), "run", code=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--steps", 10**400], "training.steps"),
        (["--minutes", "1e308"], "training.minutes"),
        (["--set", "model.encoder_layers=1000", "--set", "model.width=65536"], "GB of memory"),
    ],
)
def test_absurd_numbers_are_refused(tmp_path, options, words):
    assert words in train(write_corpus(tmp_path), "run", *options, code=1).splitlines()[-1]


def test_running_out_of_memory_is_named(refused, monkeypatch):
    monkeypatch.setattr("mt.translation.translator.start_engine", lambda *_, **__: bytes(2**60))
    refused("not enough memory", "translate", "model", "dog")


@pytest.mark.parametrize("texts", [None, float("nan"), {"a": "dog"}, ["dog", None], ["dog", float("nan")], [b"dog"]])
def test_what_is_no_text_is_refused(texts):
    with pytest.raises(MtError, match=r"not a string|cannot be translated"):
        Translator.load("model").translate(texts)


def test_nothing_holds_on_to_a_model_that_is_let_go():
    translator = Translator.load("model")
    translator.translate(["THE DOG RUNS.", "A “dog” sees 25 {x}."])
    model = translator._engine.model
    parts = [weakref.ref(part) for part in (model, model.tokenizer, model.network)]
    del translator, model
    gc.collect()
    assert [part() for part in parts] == [None] * 3


def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("MT_CACHE_DIR", "cache")
    corpus = write_corpus(tmp_path)
    train(corpus, "first", "--steps", 2)
    files = [file for file in Path("cache").glob("prepared/*/**/*.*") if file.is_file() and file.name != "contents.txt"]
    contents = [file.read_bytes() for file in files]
    assert any(contents)
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content[::-1])  # of the same size
    train(corpus, "second", "--steps", 2)
    assert [file.read_bytes() for file in files] == contents
    assert Path("second/model.safetensors").read_bytes() == Path("first/model.safetensors").read_bytes()


def test_a_finished_run_that_lost_its_weights_says_so(tmp_path):
    corpus = write_corpus(tmp_path)
    train(corpus, "run", "--steps", 2)
    Path("run/model.safetensors").unlink()
    shutil.rmtree("run/checkpoints")
    assert "model.safetensors" in train(corpus, "run", "--steps", 2, code=1).splitlines()[-1]


def test_stdin_is_read_from_the_stream_and_not_from_a_device():
    """In these tests only `sys.stdin` has the text, as on Windows, which has no /dev/stdin."""
    table = b"en\tde\nA dog runs.\tEin Hund rennt.\n"
    done = run_mt("data", "-", "-s", "en", "-t", "de", "-o", "-", stdin=table)
    assert done.stdout == '{"en": "A dog runs.", "de": "Ein Hund rennt."}\n'
    done = run_mt("evaluate", "--hyp", "-", "--ref", "corpus.de", "-t", "de", stdin=Path("corpus.de").read_bytes())
    assert "100.0" in done.stdout
    assert len(run_mt("score", "model", "-", stdin=table).stdout.splitlines()) == 1
