import json
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import torch
from helpers import run_mt, untrained_model

from mt.decoding.hypothesis import output_limit
from mt.engines.starting import start_engine
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions
from mt.storage.export import export
from mt.storage.folder import save_weights
from mt.storage.loading import load_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Ends some sentences by itself, runs on in others, and is drawn to tokens that it may not write."""
    folder = untrained_model(tmp_path_factory.mktemp("model"), max_length=48, output_bias=True, tied=False)
    loaded = load_model(folder)
    tokenizer, network = loaded.tokenizer, loaded.network
    tempting = [tokenizer.pad_id, tokenizer.unk_id, tokenizer.ids["<0x0A>"], *tokenizer.placeholders.ids[:2]]
    network.embeddings.output_bias.data[tempting] = 3.0
    network.embeddings.output_bias.data[tokenizer.eos_id] = 2.0
    save_weights(folder, network)
    return folder


@pytest.fixture(scope="module")
def converted(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    export(model, "ctranslate2", folder)
    return folder


@pytest.fixture(scope="module")
def engines(model, converted):
    return start_engine(model, device="cpu"), start_engine(converted, "ctranslate2", device="cpu")


@pytest.fixture(scope="module")
def sources(engines):
    torch.manual_seed(0)
    return [torch.randint(300, 490, (length,)).tolist() for length in (1, 1, 2, 3, 5, 5, 8, 9, 13, 20, 30, 47)]


def test_greedy_output_and_scores_match_torch(engines, sources):
    ours, theirs = (engine.search(sources, DecodingOptions(beam=1)) for engine in engines)
    assert [row[0].ids for row in theirs] == [row[0].ids for row in ours]
    assert [row[0].score for row in theirs] == pytest.approx([row[0].score for row in ours], abs=1e-4)
    cut = [len(row[0].ids) + 1 == output_limit(len(source), 48) for row, source in zip(ours, sources, strict=True)]
    assert any(cut) and not all(cut)


@pytest.mark.parametrize("ranking", [{}, {"length_penalty": 0.0}, {"length_penalty": 2.0, "length_norm": "gnmt"}])
@torch.no_grad()
def test_beam_search_keeps_the_rules_and_reports_the_models_own_scores(engines, sources, ranking):
    (ours, theirs), options = engines, DecodingOptions(beam=4, nbest=3, **ranking)
    tokenizer, marks = ours.model.tokenizer, set(ours.model.tokenizer.placeholders.ids)
    sources = sources + [[*source, tokenizer.placeholders.ids[0]] for source in sources[:6]]
    found = theirs.search(sources, options)
    assert any(marks & set(row[0].ids) for row in found)
    for source, row in zip(sources, found, strict=True):
        ranks = []
        for ids, score in row:
            assert 0 < len(ids) < output_limit(len(source), 48)
            assert not set(ids) & {tokenizer.eos_id, *tokenizer.banned_ids}
            assert not marks & set(Counter(ids) - Counter(source))
            states = ours.model.network(
                Tokens.padded([[*source, tokenizer.eos_id]]), Tokens.padded([[tokenizer.pad_id, *ids]])
            )
            length = len(ids) + 1
            log_probs = ours.model.network.logits(states)[0].log_softmax(-1)[range(length), [*ids, tokenizer.eos_id]]
            assert score == pytest.approx(float(log_probs.mean()), abs=1e-4)
            base = (5 + length) / 6 if options.length_norm == "gnmt" else length
            ranks.append((len(marks & set(ids)), score * length / base**options.length_penalty))
        assert ranks == sorted(ranks, reverse=True)
        assert 1 <= len({tuple(ids) for ids, _ in row}) == len(row) <= 3


def test_the_batch_size_changes_nothing(engines, sources):
    together, alone = (engines[1].search(sources, DecodingOptions(beam=3, batch_size=size)) for size in (None, 1))
    assert [row[0].ids for row in together] == [row[0].ids for row in alone]


def test_text_is_handled_as_with_torch(model, converted):
    text = b"The dog sleeps. The cat runs.\n\nSee https://example.org/a for {count} <b>cats</b>.\n"
    expected = run_mt("translate", model, "--beam", 1, stdin=text).stdout.split("\n")
    for folder in (converted, model):
        lines = run_mt("translate", folder, "--engine", "ctranslate2", "--beam", 1, stdin=text).stdout.split("\n")
        assert len(lines) == 4 and lines[:2] == expected[:2]
        assert all(span in lines[2] for span in ("https://example.org/a", "{count}", "<b>", "</b>"))


def test_an_export_runs_without_torch(converted):
    script = (
        "import sys, mt; mt.Translator.load(sys.argv[1], engine='ctranslate2').translate('dog');"
        "assert 'torch' not in sys.modules"
    )
    result = subprocess.run([sys.executable, "-c", script, converted], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_what_the_engine_lacks_is_refused(converted, refused):
    command = ["translate", converted, "dog"]
    refused("has no --sample", *command, "--engine", "ctranslate2", "--sample")
    refused("no --beam or --nbest above", *command, "--engine", "ctranslate2", "--beam", 256)
    refused("no device 'mps'", *command, "--engine", "ctranslate2", "--device", "mps")
    refused("with --engine ctranslate2", *command)
    refused("Choose torch or ctranslate2", *command, "--engine", "onnx")


@pytest.mark.parametrize("file", ["model.bin", "config.json", "shared_vocabulary.json", "mt.json", "source.spm"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_export_is_refused(converted, refused, tmp_path, file, kept):
    folder = shutil.copytree(converted, tmp_path / "copy")
    content = (folder / file).read_bytes()
    (folder / file).unlink()
    if kept:
        (folder / file).write_bytes(content[: int(len(content) * kept)])
    refused(str(folder), "translate", folder, "--engine", "ctranslate2", "dog")


def test_an_export_from_a_newer_mt_is_refused(converted, refused, tmp_path):
    folder = shutil.copytree(converted, tmp_path / "copy")
    (folder / "mt.json").write_text(json.dumps({"format_version": 99}))
    refused("Upgrade mt", "translate", folder, "--engine", "ctranslate2", "dog")
