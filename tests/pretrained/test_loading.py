"""Opening the folders of pretrained models: damaged ones, unusual ones, and those that bring code."""

import json
import logging
import shutil

import pytest
import safetensors.torch
import torch
from helpers import run_mt

import mt
from mt.storage.loading import load_model

ASK = ("-s", "en", "-t", "de", "--raw", "--beam", 1, "Hi")
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"


@pytest.fixture
def copy_of(family, tmp_path):
    return lambda name: shutil.copytree(family(name), tmp_path / name)


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def score(folder):
    return mt.Translator.load(folder, source_lang="en", target_lang="de").score([("A dog runs.", "Ein Hund.")])[0]


@pytest.fixture
def stock_score(stock_family):
    return lambda name: pytest.approx(
        stock_family(name).mean_log_prob("A dog runs.", "Ein Hund.", "en", "de"), abs=1e-3
    )


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("t5", "config.json"),
        ("t5", "model.safetensors"),
        ("nllb", "pytorch_model.bin"),
        ("mbart", "tokenizer.json"),
        ("mt5", "spiece.model"),
        ("m2m100", "vocab.json"),
        ("m2m100", "sentencepiece.bpe.model"),
        ("marian-separate", "target_vocab.json"),
        ("marian-separate", "source.spm"),
    ],
)
@pytest.mark.parametrize("content", [None, b"", b"[1, 2]", LFS_POINTER], ids=["missing", "empty", "other", "pointer"])
def test_a_missing_or_damaged_file_gets_one_message(name, file, content, copy_of):
    folder = copy_of(name)
    (folder / file).unlink()
    if name == "mbart":  # Its tokenizer could be made from this too.
        (folder / "sentencepiece.bpe.model").unlink()
    if content is not None:
        (folder / file).write_bytes(content)
    done = run_mt("translate", folder, *ASK)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert message.startswith(f"Error: {folder}")
    assert "git lfs pull" in message if content == LFS_POINTER else file in message or "its tokenizer" in message


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("t5", {"model_type": "llama"}, "is a 'llama' model"),
        ("t5", {"model_type": ["t5"]}, "Give a model that mt trained"),
        ("t5", {"quantization_config": {"load_in_8bit": True}}, "has quantised weights"),
        ("t5", {"d_model": "wide"}, "do not fit config.json"),
        ("t5", {"d_model": 2**40}, "do not fit config.json"),
        ("t5", {"d_ff": 2**40}, "do not fit config.json"),
        ("t5", {"vocab_size": 2**40}, "do not fit config.json"),
        ("t5", {"num_layers": 10**9}, "do not fit config.json"),
        ("t5", {"num_layers": 1}, "such as decoder.block.1."),
        ("t5", {"num_decoder_layers": 3}, "such as decoder.block.2."),
        ("t5", {"feed_forward_proj": "gated-gelu"}, "do not fit config.json"),
        ("t5", {"eos_token_id": 9999}, "eos_token_id"),
        ("t5", {"eos_token_id": None}, "eos_token_id"),
        ("nllb", {"max_position_embeddings": 2**40}, "do not fit config.json"),
        ("nllb", {"d_model": 2**40}, "such as its d_model"),
        ("nllb", {"max_position_embeddings": 4}, "max_position_embeddings"),
        ("nllb", {"decoder_attention_heads": 5}, "do not fit config.json"),
        ("mbart50", {"max_position_embeddings": 2**40}, "do not fit config.json"),
    ],
    ids=str,
)
def test_a_wrong_config_is_refused(name, fields, words, copy_of, refused):
    folder = copy_of(name)
    edit(folder / "config.json", **fields)
    refused(words, "translate", folder, *ASK)


def test_a_start_outside_the_vocabulary_is_refused(copy_of, refused):
    folder = copy_of("t5")
    edit(folder / "generation_config.json", decoder_start_token_id=9999)
    refused("decoder_start_token_id is outside the vocabulary", "translate", folder, *ASK)


def test_a_pickle_is_never_run(copy_of, refused, tmp_path):
    class Code:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    folder = copy_of("nllb")
    torch.save({"model.shared.weight": Code()}, folder / "pytorch_model.bin")
    refused("something other than weights", "translate", folder, *ASK)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["t5", "nllb"])
def test_what_names_code_or_other_files_is_ignored_and_not_exported(name, copy_of, stock_score, tmp_path):
    folder = copy_of(name)
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code = {"AutoConfig": "custom.Config", "AutoModelForSeq2SeqLM": "custom.Model"}
    kernels = dict.fromkeys(
        ["attn_implementation", "_attn_implementation", "_attn_implementation_internal"], "a/custom"
    )
    edit(folder / "config.json", auto_map=code, transformers_weights="custom.bin", **kernels)
    code = {"AutoTokenizer": ["custom.Tokenizer", None]}
    edit(folder / "tokenizer_config.json", auto_map=code, tokenizer_file=str(folder / "custom.py"))
    (folder / "adapter_config.json").write_text('{"base_model_name_or_path": "a/custom", "peft_type": "LORA"}')
    assert score(folder) == stock_score(name)
    assert run_mt("export", folder, "--to", "transformers", "-o", tmp_path / "export").returncode == 0
    assert not (tmp_path / "ran").exists()
    assert not [path.name for path in (tmp_path / "export").iterdir() if b"custom" in path.read_bytes()]


def test_a_tokenizer_of_the_models_own_is_refused(copy_of, refused):
    folder = copy_of("m2m100")
    edit(folder / "tokenizer_config.json", tokenizer_class="SMALL100Tokenizer")
    refused("names the class SMALL100Tokenizer, which mt does not know", "translate", folder, *ASK)


def test_an_adapter_without_its_model_is_refused(refused, tmp_path):
    (tmp_path / "adapter_config.json").write_text('{"base_model_name_or_path": "a/b", "peft_type": "LORA"}')
    refused("only an adapter", "translate", tmp_path, *ASK)


@pytest.mark.parametrize("name", ["t5", "mt5", "nllb", "m2m100", "mbart50", "mbart", "marian-separate"])
def test_a_model_that_transformers_saved_again_in_shards_is_the_same(name, stock_family, stock_score, tmp_path):
    stock = stock_family(name)
    stock.model.save_pretrained(tmp_path, max_shard_size="100KB")
    stock.tokenizer.save_pretrained(tmp_path)
    assert len(list(tmp_path.glob("model-*.safetensors"))) > 1
    direction = stock.direction("en", "de")
    ours = mt.Translator.load(tmp_path, source_lang=direction.source, target_lang=direction.target)
    assert ours.score([("A dog runs.", "Ein Hund.")]) == [stock_score(name)]


def test_an_old_checkpoint_may_also_store_its_sinusoids(copy_of):
    folder = copy_of("m2m100")
    expected = score(folder)
    weights = torch.load(folder / "pytorch_model.bin")
    (folder / "pytorch_model.bin").unlink()
    torch.save(weights | {"model.encoder.embed_positions.weights": torch.zeros(130, 32)}, folder / "pytorch_model.bin")
    assert score(folder) == expected


def test_half_precision_weights_run_in_full_precision(copy_of):
    path = copy_of("t5") / "model.safetensors"
    halved = {name: tensor.bfloat16() for name, tensor in safetensors.torch.load_file(path).items()}
    safetensors.torch.save_file(halved, path)
    assert {weight.dtype for weight in load_model(path.parent).network.parameters()} == {torch.float32}


def test_the_models_own_settings_and_licence_are_read(loaded_family):
    assert [loaded_family(name).description.decoding.beam for name in ("t5", "mbart50")] == [4, 5]
    origin = loaded_family("nllb").description.origin
    assert (origin.license, origin.base_model) == ("cc-by-nc-4.0", None)  # A local path is nobody else's business.


@pytest.mark.parametrize("name", ["mt5", "nllb", "marian-separate"])
def test_the_library_prints_no_bar_and_no_advice(name, family, tmp_path, caplog, recwarn, monkeypatch):
    folder = family(name)
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    caplog.clear()
    recwarn.clear()
    said = run_mt("translate", folder, *ASK).stderr
    said += run_mt("export", folder, "--to", "ctranslate2", "-o", tmp_path).stderr
    assert [line for line in said.splitlines() if not line.startswith(("Lines to check", "Outside mt", "Wrote"))] == []
    assert (caplog.messages, recwarn.list) == ([], [])
