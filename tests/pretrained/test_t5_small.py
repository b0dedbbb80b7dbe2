"""The real weights of t5-small. They are downloaded once, into the usual cache of the Hugging Face Hub."""

import os
from unittest import mock

import pytest
from families import Stock
from helpers import run_mt
from huggingface_hub import constants

import mt
from mt.errors import MtError
from mt.storage.locating import locate

NAME = "google-t5/t5-small"
EN_DE = ("-s", "en", "-t", "de")


@pytest.fixture(scope="module")
def folder():
    try:
        with mock.patch.object(constants, "HF_HUB_OFFLINE", False):
            return locate(NAME)
    except MtError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"these tests need to download {NAME}. {error}")


@pytest.fixture(scope="module")
def translator(folder):
    return mt.Translator.load(folder, source_lang="en", target_lang="de")


def test_its_name_and_two_codes_are_enough(folder):
    done = run_mt("translate", NAME, *EN_DE, "A dog runs.")
    assert (done.stdout, done.stderr) == ("Ein Hund läuft.\n", "")


def test_raw_greedy_output_is_that_of_generate(folder, translator):
    stock = Stock(folder)
    texts = ["Two children play in the garden.", "The price rose by 4.5% in 2019, didn't it?"]
    expected = [stock.tokenizer.decode(stock.greedy(text, "en", "de", 50)) for text in texts]
    assert translator.translate(texts, raw=True, beam=1) == expected


def test_placeholders_and_tags_come_through(translator):
    greeting, tagged = translator.translate_segments(["Hello {name}, you have a message.", "The <b>house</b> is red."])
    assert greeting.translation.startswith("Hallo {name},")
    assert (tagged.translation, tagged.flags) == ("Das <b>Haus</b> ist rot.", [])


def test_an_int8_export_translates(folder, tmp_path):
    assert run_mt("export", folder, "--to", "ctranslate2", "--quantize", "int8", "-o", tmp_path).returncode == 0
    done = run_mt("translate", tmp_path, "--engine", "ctranslate2", *EN_DE, "The house is red.")
    assert done.stdout == "Das Haus ist rot.\n"
