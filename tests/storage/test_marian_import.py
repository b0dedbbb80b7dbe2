import json
import shutil
import subprocess
import sys

import pytest
import safetensors.torch
import torch
from helpers import run_mt, untrained_model
from hypothesis import example, given
from hypothesis import strategies as st

from mt.engines.starting import start_engine
from mt.settings.decoding import DecodingOptions
from mt.storage.loading import load_model
from mt.storage.model import PRETRAINED
from mt.text.direction import Direction


@pytest.fixture
def folder(marian, tmp_path):
    return shutil.copytree(marian, tmp_path / "model")


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def as_pickle(folder, weights, **options):
    (folder / "model.safetensors").unlink()
    torch.save(weights, folder / "pytorch_model.bin", **options)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"activation_function": "gelu", "scale_embedding": False},
        {"activation_function": "relu", "share_encoder_decoder_embeddings": False},
        {"share_encoder_decoder_embeddings": False, "tie_word_embeddings": False},
        {"tie_word_embeddings": False},
    ],
    ids=str,
)
def test_logits_match_transformers(build_marian, stock, tmp_path, settings):
    build_marian(tmp_path, **settings)
    assert stock(tmp_path).logit_gap(load_model(tmp_path).network) < 1e-4


@pytest.mark.parametrize("half", [False, True])
def test_an_old_pickle_with_positions_and_tied_copies(folder, stock, half):
    model = stock(folder).model
    weights = (model.half() if half else model).state_dict()
    assert {"lm_head.weight", "model.encoder.embed_positions.weight"} <= weights.keys()
    as_pickle(folder, weights, _use_new_zipfile_serialization=False)
    ours = load_model(folder).network
    assert (ours.config.tied, ours.config.positions, ours.embeddings.source.dtype) == (
        True,
        "sinusoidal",
        torch.float32,
    )
    # transformers goes by the stored sinusoids, which half precision has rounded.
    assert stock(folder).logit_gap(ours) < (2e-2 if half else 1e-4)


def test_stored_positions_that_are_not_sinusoids_are_kept(folder, stock):
    weights = stock(folder).model.state_dict()
    weights["model.encoder.embed_positions.weight"] = torch.randn(64, 16)
    as_pickle(folder, weights)
    assert stock(folder).logit_gap(load_model(folder).network) < 1e-4


def test_sharded_weights(folder, marian, stock):
    (folder / "model.safetensors").unlink()
    stock(marian).model.save_pretrained(folder, max_shard_size="10KB")
    assert len(list(folder.glob("model-*.safetensors"))) > 1
    assert stock(marian).logit_gap(load_model(folder).network) < 1e-4


def test_token_ids_match_transformers(multilingual, stock):
    theirs, ours = stock(multilingual).tokenizer, load_model(multilingual).tokenizer

    @given(
        st.text("the dog Hund äß.привет猫犬مرحبا🙂，！²…\u00a0\u200c\t▁ﬁ"), st.sampled_from(["", ">>deu<<", ">>nld<< "])
    )
    @example("The dog привет 猫 ß مرحبا >>deu<<", "")
    def check(text, tag):
        assert [*ours.encode_source([tag + text], Direction("en", ""))[0], ours.eos_id] == theirs(tag + text).input_ids
        target = theirs(text_target=text).input_ids
        assert [*ours.encode_target([text])[0], ours.eos_id] == target
        assert ours.decode(target).split() == theirs.decode(target, skip_special_tokens=True).split()

    check()


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_greedy_output_matches_transformers(marian, stock, sentences, engine):
    theirs, ours = stock(marian), start_engine(marian, engine, device="cpu")
    expected = [theirs.greedy(text, suppress_tokens=[1], min_new_tokens=1) for text in sentences]
    found = ours.search(ours.model.tokenizer.encode_untagged(sentences), DecodingOptions(beam=1))
    assert [row[0].ids for row in found] == expected
    assert len({tuple(ids) for ids in expected}) > 5
    result = run_mt("translate", marian, "--raw", "--beam", 1, "--engine", engine, *sentences)
    assert [line.split() for line in result.stdout.splitlines()] == [
        theirs.tokenizer.decode(ids).split() for ids in expected
    ]


@pytest.mark.parametrize(
    "settings", [{"activation_function": "tanh"}, {"decoder_ffn_dim": 32}, {"decoder_start_token_id": 0}], ids=str
)
def test_a_layout_that_our_transformer_lacks_runs_in_transformers(build_marian, stock, tmp_path, settings):
    texts = ["dog", "The cat"]
    theirs, ours = stock(build_marian(tmp_path, **settings)), start_engine(tmp_path, device="cpu")
    assert ours.model.kind is PRETRAINED
    found = ours.search(ours.model.tokenizer.encode_untagged(texts), DecodingOptions(beam=1))
    expected = [theirs.greedy(text, suppress_tokens=[1], min_new_tokens=1) for text in texts]
    assert [row[0].ids for row in found] == expected


def test_marian_and_our_own_models_translate_without_transformers(marian, tmp_path):
    script = (
        "import sys; sys.modules['transformers'] = sys.modules['peft'] = None; import mt\n"
        "for folder in sys.argv[1:]: mt.Translator.load(folder).translate('a')"
    )
    command = [sys.executable, "-c", script, marian, untrained_model(tmp_path)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("name", "stated", "languages"),
    [
        ("model", ("EN", "deu"), ("en", "de")),
        ("model", ("opus-mt-en", "pt_BR"), ("en", "pt_BR")),
        ("model", (None, None), ("", "")),
        ("opus-mt-fi-sv", (None, None), ("fi", "sv")),
        ("opus-mt-tc-big-en-fr", (None, None), ("en", "fr")),
        ("opus-mt-en-ROMANCE", ("en", "ROMANCE"), ("en", "")),
        ("opus-mt-gem-mul", ("gem", "mul"), ("", "")),
    ],
)
def test_languages_come_from_the_tokenizer_or_the_name(folder, name, stated, languages):
    edit(folder / "tokenizer_config.json", source_lang=stated[0], target_lang=stated[1])
    description = load_model(folder.rename(folder.with_name(name))).description
    assert (description.source_lang, description.target_lang) == languages


def test_decoding_defaults_are_the_models_own(folder):
    assert load_model(folder).description.decoding.beam == 4
    (folder / "generation_config.json").unlink()
    edit(folder / "config.json", num_beams=6, length_penalty=0.6)
    decoding = load_model(folder).description.decoding
    assert (decoding.beam, decoding.length_penalty) == (6, 0.6)


@pytest.mark.parametrize(
    ("file", "fields", "words"),
    [
        ("config.json", {"model_type": "bert"}, "is a 'bert' model"),
        ("config.json", {"model_type": "t5"}, "do not fit"),
        ("config.json", {"decoder_ffn_dim": 32}, "do not fit"),
        ("config.json", {"vocab_size": 9999}, "do not fit"),
        ("config.json", {"eos_token_id": 9999}, "eos_token_id"),
        ("config.json", {"d_model": "wide"}, "d_model"),
        ("config.json", {"d_model": 2**30}, "do not fit"),
        ("config.json", {"encoder_layers": 10**9}, "model.encoder.layers.2.self_attn.q_proj.weight is missing"),
        ("config.json", {"encoder_layers": 1}, "such as model.encoder.layers.1."),
        ("config.json", {"encoder_ffn_dim": 2**30, "decoder_ffn_dim": 2**30}, "do not fit"),
        ("generation_config.json", {"decoder_start_token_id": 9999}, "decoder_start_token_id"),
        ("tokenizer_config.json", {"separate_vocabs": True}, "target_vocab.json is missing"),
        ("vocab.json", {"<unk>": 0}, "gaps or repeats"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(folder, refused, file, fields, words):
    edit(folder / file, **fields)
    refused(words, "translate", folder, "dog")


@pytest.mark.parametrize("file", ["config.json", "vocab.json", "source.spm", "target.spm", "model.safetensors"])
@pytest.mark.parametrize("content", [None, b"", b"[1, 2]", b"version https://git-lfs.github.com/spec/v1\n"])
def test_a_missing_or_damaged_file_is_named(folder, refused, file, content):
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_bytes(content)
    refused("git lfs pull" if content and b"lfs" in content else file, "translate", folder, "dog")


def test_a_pickle_is_never_run(folder, refused, tmp_path):
    class Code:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    as_pickle(folder, {"model.shared.weight": Code()})
    refused("something other than weights", "translate", folder, "dog")
    assert not (tmp_path / "ran").exists()


def test_shards_must_be_in_the_folder(folder, refused):
    weights = (folder / "model.safetensors").rename(folder.parent / "model.safetensors")
    shards = dict.fromkeys(safetensors.torch.load_file(weights), "../model.safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    refused("in the folder itself", "translate", folder, "dog")


def test_punctuation_that_would_be_unknown_is_made_plain(build_marian, tmp_path):
    tokenizer = load_model(build_marian(tmp_path, tags=["'", '"', "-"])).tokenizer
    typeset, plain = tokenizer.encode_untagged(["the dog’s “x” – a", 'the dog\'s "x" - a'])
    assert typeset == plain


def test_a_vocabulary_of_the_target_alone_is_noticed(folder, refused):
    vocabulary = json.loads((folder / "vocab.json").read_text())
    others = {piece if piece[0] == "<" else f"ж{number}": number for piece, number in vocabulary.items()}
    (folder / "vocab.json").write_text(json.dumps(others))
    refused("seem to have a vocabulary each", "translate", folder, "dog")
