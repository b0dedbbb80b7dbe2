"""A piece is not written twice in a row without a reason."""

from dataclasses import replace
from itertools import pairwise

import pytest
from graphs import CpuGraphs
from helpers import untrained_model
from runs import train

from mt import Translator
from mt.decoding.hypothesis import Rules
from mt.engines.starting import start_engine
from mt.engines.torch_engine import TorchEngine
from mt.settings.decoding import DecodingOptions
from mt.storage.folder import save_weights
from mt.storage.loading import load_model
from mt.training.batches.short_text import TAUGHT_SIGNS

PIECE = "▁nicht"
GREEDY = DecodingOptions(beam=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its model likes one piece best, whatever came before."""
    folder = untrained_model(tmp_path_factory.mktemp("model"), max_length=24, output_bias=True, tied=False)
    model = load_model(folder)
    model.network.embeddings.matrices[-1].data *= 0.1
    model.network.embeddings.output_bias.data[model.tokenizer.ids[PIECE]] = 4.0
    save_weights(folder, model.network)
    return folder


def stutters(engine, source, **rules):
    (((ids, _),),) = engine.search(engine.model.tokenizer.encode_untagged([source]), GREEDY, rules=Rules(**rules))
    return (engine.model.tokenizer.ids[PIECE],) * 2 in pairwise(ids)


@pytest.mark.parametrize("name", ["torch", "graphs", "ctranslate2"])
def test_only_a_source_that_repeats_a_piece_allows_it(folder, name):
    engine = TorchEngine(load_model(folder), CpuGraphs()) if name == "graphs" else start_engine(folder, name)
    assert stutters(engine, "The dog runs.")
    assert not stutters(engine, "The dog runs.", no_stutter=True)
    assert stutters(engine, "The the the dog runs.", no_stutter=True)


def test_a_piece_that_the_language_doubles_is_spared(folder):
    model = load_model(folder)
    used_to_it = replace(model, description=model.description.model_copy(update={"doubled_pieces": [PIECE]}))
    assert stutters(TorchEngine(used_to_it), "The dog runs.", no_stutter=True)


def test_raw_is_plain_search(folder):
    assert "nicht nicht nicht" in Translator.load(folder).translate("The dog runs.", beam=1, raw=True)[0]


def test_training_records_what_the_corpus_doubles_and_how_it_is_typed(tmp_path):
    rows = [f"the dog’s day {number}\tdie die Sonne {number}\n" for number in range(60)]
    (tmp_path / "c.tsv").write_text("en\tde\n" + "".join(rows), encoding="utf-8")
    train(tmp_path / "c.tsv", tmp_path / "run", "--steps", 1)
    description = load_model(tmp_path / "run").description
    assert description.doubled_pieces == ["▁die"]
    assert set(description.source_characters) == set("the dog’s day 0123456789" + TAUGHT_SIGNS)
