"""The file of --corrections."""

import errno
import json

import pytest
from helpers import sample_lines
from server.serving import MODEL, refusal, serving
from toy_languages import QUICK, mt, write_split
from translation.scripted import ScriptedEngine

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.server.corrections import Corrections
from mt.settings.schema import DataSettings


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "corrections.jsonl"


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def two_way():
    return ScriptedEngine(), ScriptedEngine(lambda text: text.replace("Danke", "Thanks"), ("de", "en"))


def test_a_correction_serves_at_once_and_before_the_memory(path, tmp_path):
    (tmp_path / "memory.csv").write_text("en,de\nThe dog.,Der Wauwau.\nA cat.,Eine Mieze.\n")
    with serving(corrections=Corrections(path), memories=[str(tmp_path / "memory.csv")]) as client:
        assert client.suggest("The dog.", "Der Köter.").ok
        assert client.text(["The dog.", "A cat. The dog. A file."]) == [
            "Der Köter.",
            "Eine Mieze. Der Köter. Ein Datei.",
        ]
        assert 'msgstr "Der Köter."' in client.document("a.po", 'msgid "The dog."\nmsgstr ""\n').content.decode()
    with serving(corrections=Corrections(path)) as client:
        assert client.text("The dog.") == "Der Köter."


@pytest.mark.parametrize(
    ("source", "translation", "words"),
    [
        ("Hello, %s!", "Grüß dich!", "same placeholders as the text: %s"),
        ("Hello!", "Hallo, {name}!", "the text has none"),
        ("A <b>dog</b>.", "Ein Köter.", "same tags as the text: <b>, </b>"),
        ("25 dogs.", "52 Köter.", "It lacks 25"),
        ("See https://example.org now.", "Sieh jetzt nach.", "lacks an address"),
        ("The dog.", " Der  Hund. ", "same as the model's translation"),
    ],
)
def test_a_correction_is_checked(path, source, translation, words):
    with serving(corrections=Corrections(path)) as client:
        status, message = refusal(client.suggest(source, translation))
    assert (status, words in message, records(path)) == (400, True, []), message


def test_saving_twice_stores_once_and_the_models_words_can_be_restored(path):
    with serving(corrections=Corrections(path)) as client:
        for translation in ("Der Köter.", "Der Köter.", "Der Hund."):
            assert client.suggest("The dog.", translation).ok
        assert client.text("The dog.") == "Der Hund."
    assert [record["de"] for record in records(path)] == ["Der Köter.", "Der Hund."]


def test_a_correction_serves_only_its_own_direction(path):
    def translations(client):
        return client.text("Thank you."), client.text(["dnake dir!!", "Danke dir."], source="de", target="en")

    expected = ("Danke dir.", ["Thank you.", "Thanks dir."])
    with serving(*two_way(), corrections=Corrections(path)) as client:
        client.suggest("Thank you.", "Danke dir.")
        client.suggest("dnake dir!!", "Thank you.", source="de", target="en")
        assert translations(client) == expected
    path.write_text("".join(json.dumps(record, sort_keys=True) + "\n" for record in records(path)))
    for files in ({"corrections": Corrections(path)}, {"memories": [str(path)]}):
        with serving(*two_way(), **files) as client:
            assert translations(client) == expected


def test_the_corrections_of_version_0_1_keep_their_directions(path):
    """That version wrote the source first, the standard tags of the models' codes, and no field `corrected`."""
    path.parent.mkdir()
    path.write_text(
        '{"en": "Thank you.", "de": "Danke dir.", "swh": null}\n'
        '{"de": "dnake dir!!", "en": "Thank you.", "swh": null}\n'
        '{"en": "Thank you.", "swh": "Asante.", "de": null}\n'
        '{"en": "Two.\\nLines. Here.", "de": "Zwei.\\nZeilen hier.", "swh": null}\n'
        '{"source": "teh dog", "target": "the dog"}\n'
    )
    others = [ScriptedEngine(languages=("en", code)) for code in ("swh", "en")]
    with serving(*two_way(), *others, corrections=Corrections(path), memories=[str(path)]) as client:
        assert client.text(["Thank you.", "Two.\nLines. Here."]) == ["Danke dir.", "Zwei.\nZeilen hier."]
        assert client.text("dnake dir!!", source="de", target="en") == "Thank you."
        assert client.text("Thank you.", target="sw") == "Asante."
        assert client.text("teh dog", target="en") == "the dog"
        client.suggest("The dog.", "Mbwa.", target="sw")
    assert records(path)[-1]["swh"] == "Mbwa."


def test_a_language_that_comes_late_is_served_and_trained_on(path, tmp_path):
    pairs = list(zip(sample_lines("train.en"), sample_lines("train.de"), strict=True))[:230]
    path.parent.mkdir()
    path.write_text("".join(json.dumps({"en": source, "de": target}) + "\n" for source, target in pairs))
    models = [ScriptedEngine(), ScriptedEngine(languages=("eng", "fra"))]
    with serving(*models, corrections=Corrections(path)) as client:
        client.suggest("The dog.", "Le chien.", target="FR")
        client.suggest("A cat.", "Eine Mieze.")
    for files in ({"corrections": Corrections(path)}, {"memories": [str(path)]}):
        with serving(*models, **files) as client:
            assert client.text("The dog.", target="fr") == "Le chien."
    result = mt(
        "train", "--init-from", MODEL, "--train", path, "-s", "en", "-t", "de", "-o", tmp_path / "run", "--steps", 1
    )
    assert "232 pairs" in result.stderr


def test_a_model_within_one_language(path):
    models = [ScriptedEngine(str, (code, code)) for code in ("de", "en")]
    with serving(*models, corrections=Corrections(path)) as client:
        client.suggest("teh dog", "the dog", target="en")
    with serving(*models, corrections=Corrections(path)) as client:
        assert [client.text("teh dog", source=code, target=code) for code in ("en", "de")] == ["the dog", "teh dog"]
    (pair,) = read_pairs(str(path), DataSettings(source_lang="en", target_lang="en"))
    assert pair[:2] == ("teh dog", "the dog")


def test_the_next_start_reuses_them(path):
    source = 'The "dog",\tsleeps.\u2028\nA cat.'
    with serving(corrections=Corrections(path), memories=[str(path)]) as client:
        assert client.suggest(source, "=1\n<b>Katze</b>").json() == {"success": True}
        assert refusal(client.suggest("The dog.", " \n"))[0] == 400
    path.write_bytes(path.read_bytes().rstrip())
    with serving(corrections=Corrections(path), memories=[str(path)]) as client:
        assert client.text(source) == "=1\n<b>Katze</b>"
        client.suggest("The dog.", "Der Köter.")
        client.suggest("The dog.", "Das Hündchen.")
    with serving(memories=[str(path)]) as client:
        assert client.text("The dog.") == "Das Hündchen."


def test_languages_without_a_correction_do_no_harm(path, tmp_path):
    models = [ScriptedEngine(languages=("en", code)) for code in ("de", "fi", "sw")]
    with serving(*models, corrections=Corrections(path)) as client:
        client.suggest("one two", "eins zwo")
    with serving(*models, memories=[str(path)]) as client:
        assert [client.text("one two", target=code) for code in ("de", "fi")] == ["eins zwo", "eine two"]
    write_split(tmp_path, "train", ["en", "de", "fi", "sw"], 50)
    data = ["--train", tmp_path / "train", "--train", path, "-s", "en", "-t", "de,fi,sw"]
    assert "of 51 pairs" in mt("train", *data, "-o", tmp_path / "run", "--steps", 1, *QUICK).stderr


def test_a_full_disk_leaves_the_file_whole(path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with serving(corrections=Corrections(path)) as client:
        client.suggest("The dog.", "Der Köter.")
        monkeypatch.setattr("os.fsync", fail)
        assert refusal(client.suggest("A cat.", "Eine Katze.")) == (
            503,
            "The correction could not be saved: No space left on device.",
        )
    assert json.loads(path.read_bytes()) == {"en": "The dog.", "de": "Der Köter.", "corrected": "de"}


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"en": "a", "de": "b"}\n\n{"en": "cut')
    with pytest.raises(MtError, match="line 3"):
        Corrections(tmp_path / "a.jsonl")


def test_without_the_option_none_are_taken(client):
    status, message = refusal(client.suggest("The dog.", "Der Köter."))
    assert (status, "--corrections" in message) == (403, True)
