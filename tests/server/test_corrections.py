"""The file of --corrections."""

import errno
import json

import pytest
from helpers import sample_lines
from server.serving import EN_DE, refusal, serving
from toy_languages import QUICK, mt, write_split
from translation.scripted import ScriptedEngine

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.server.corrections import Corrections
from mt.settings.schema import DataSettings
from mt.text.direction import Direction


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "corrections.jsonl"


def suggest(client, q, s, **fields):
    return client.post("/suggest", json={"q": q, "s": s, **EN_DE, **fields})


def test_the_next_start_reuses_them(path):
    source = 'The "dog",\tsleeps.\u2028\nA cat.'
    with serving(corrections=Corrections(path), memories=[str(path)]) as client:
        assert suggest(client, source, "=1\n<b>Katze</b>").json() == {"success": True}
        assert refusal(suggest(client, "The dog.", " \n"))[0] == 400
    path.write_bytes(path.read_bytes().rstrip())
    with serving(corrections=Corrections(path), memories=[str(path)]) as client:
        assert client.text(source) == "=1\n<b>Katze</b>"
        suggest(client, "The dog.", "Der Köter.")
        suggest(client, "The dog.", "Das Hündchen.")
    with serving(memories=[str(path)]) as client:
        assert client.text("The dog.") == "Das Hündchen."


def test_mt_train_reads_each_direction_however_late_it_begins(path, tmp_path):
    pairs = list(zip(sample_lines("train.en"), sample_lines("train.de"), strict=True))[:230]
    corrections = Corrections(path)
    for source, target in pairs:
        corrections.add(source, target, Direction("en", "de"), ["en", "de", "fr"])
    with serving(ScriptedEngine(), ScriptedEngine(languages=("eng", "fra")), corrections=corrections) as client:
        suggest(client, "The dog.", "Le chien.", target="FR")
    french = [
        pair[:2] for pair in read_pairs(str(path), DataSettings(source_lang="en", target_lang="fr")) if pair.target
    ]
    assert french == [("The dog.", "Le chien.")]
    result = mt("train", "--train", path, "-s", "en", "-t", "de", "-o", tmp_path / "run", "--steps", 1, *QUICK)
    assert "231 pairs" in result.stderr


def test_languages_without_a_correction_do_no_harm(path, tmp_path):
    models = [ScriptedEngine(languages=("en", code)) for code in ("de", "fi", "sw")]
    with serving(*models, corrections=Corrections(path)) as client:
        suggest(client, "one two", "eins zwo")
    with serving(*models, memories=[str(path)]) as client:
        assert [client.text("one two", target=code) for code in ("de", "fi")] == ["eins zwo", "eine two"]
    write_split(tmp_path, "train", ["en", "de", "fi", "sw"], 50)
    data = ["--train", tmp_path / "train", "--train", path, "-s", "en", "-t", "de,fi,sw"]
    assert "of 51 pairs" in mt("train", *data, "-o", tmp_path / "run", "--steps", 1, *QUICK).stderr


def test_a_model_within_one_language(path):
    Corrections(path).add("teh dog", "the dog", Direction("en", "en"), ["en"])
    (pair,) = read_pairs(str(path), DataSettings(source_lang="en", target_lang="en"))
    assert pair[:2] == ("teh dog", "the dog")


def test_a_full_disk_leaves_the_file_whole(path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with serving(corrections=Corrections(path)) as client:
        suggest(client, "The dog.", "Der Köter.")
        monkeypatch.setattr("os.fsync", fail)
        assert refusal(suggest(client, "A cat.", "Eine Katze.")) == (
            503,
            "The correction could not be saved: No space left on device.",
        )
    assert json.loads(path.read_bytes()) == {"en": "The dog.", "de": "Der Köter."}


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"en": "a", "de": "b"}\n\n{"en": "cut')
    with pytest.raises(MtError, match="line 3"):
        Corrections(tmp_path / "a.jsonl")


def test_without_the_option_none_are_taken(client):
    status, message = refusal(suggest(client, "The dog.", "Der Köter."))
    assert (status, "--corrections" in message) == (403, True)
