import sys

import ctranslate2
import pytest
import sentencepiece
import torch
from helpers import run_mt, untrained_model

from mt.engines.starting import start_engine
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions
from mt.settings.schema import DecodingSettings
from mt.storage.description import save_described_tokenizer
from mt.storage.folder import save_weights
from mt.storage.loading import load_model
from mt.storage.reading import CONFIG

MARIAN_LIKE = {"activation": "swish", "scale_embeddings": False, "output_bias": True, "tied": False}


def exported(folder, to, *options):
    output = folder.with_name("-".join([to, *options[1:]]))
    result = run_mt("export", folder, "--to", to, "-o", output, *options)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    return output


@pytest.fixture
def model(tmp_path):
    return untrained_model(tmp_path / "model", max_length=64)


@pytest.mark.parametrize("architecture", [{}, MARIAN_LIKE], ids=["paper", "untied"])
def test_stock_transformers_runs_an_export(tmp_path, stock, sentences, architecture):
    folder = untrained_model(tmp_path / "model", max_length=64, **architecture)
    theirs, ours = stock(exported(folder, "transformers")), start_engine(folder, device="cpu")
    assert not any(theirs.report.values())
    assert theirs.logit_gap(ours.model.network) < 1e-4
    texts = [*sentences, "مرحبا 🙂 x² ，oui !", "ﬁ\u00a0\u200c"]
    sources = ours.model.tokenizer.encode_untagged(texts)
    assert theirs.tokenizer(texts).input_ids == [[*ids, ours.model.tokenizer.eos_id] for ids in sources]
    assert theirs.tokenizer.batch_decode(sources) == texts
    found = ours.search(sources[:4], DecodingOptions(beam=1))
    assert [theirs.greedy(text) for text in texts[:4]] == [row[0].ids for row in found]


def test_stock_generate_has_our_defaults_and_bans(tmp_path, stock):
    folder = untrained_model(tmp_path / "model", max_length=32, output_bias=True)
    loaded = load_model(folder)
    tokenizer, model = loaded.tokenizer, loaded.network
    tempting = [
        tokenizer.eos_id,
        tokenizer.pad_id,
        tokenizer.unk_id,
        tokenizer.ids["<0x0A>"],
        tokenizer.placeholders.ids[0],
    ]
    model.embeddings.output_bias.data[tempting] = torch.tensor([20.0, 30, 30, 30, 30])
    save_weights(folder, model)
    decoding = DecodingSettings(beam=3, length_penalty=0.5)
    save_described_tokenizer(folder / CONFIG, loaded.description.model_copy(update={"decoding": decoding}), tokenizer)
    theirs = stock(exported(folder, "transformers"))
    assert (theirs.model.generation_config.num_beams, theirs.model.generation_config.length_penalty) == (3, 0.5)
    ids = theirs.model.generate(**theirs.tokenizer("The dog", return_tensors="pt"))[0, 1:-1].tolist()
    assert ids and not set(ids) & set(tempting)


def test_a_transformers_export_loads_back_the_same(model, sentences):
    output = exported(model, "transformers")
    before, after = load_model(model), load_model(output)
    assert after.description.model_dump(exclude={"tokenizer"}) == before.description.model_dump(exclude={"tokenizer"})
    assert after.tokenizer.placeholders.ids == before.tokenizer.placeholders.ids != ()
    texts = [*sentences[:3], "The <b>dog</b> has {count} bones.", "a▁b", ">>deu<< dog"]
    assert after.tokenizer.encode_untagged(texts) == before.tokenizer.encode_untagged(texts)
    assert run_mt("translate", output, *texts).stdout == run_mt("translate", model, *texts).stdout != ""


def test_float16_for_transformers(model, stock):
    half, full = exported(model, "transformers", "--quantize", "float16"), exported(model, "transformers")
    assert (half / "model.safetensors").stat().st_size < 0.7 * (full / "model.safetensors").stat().st_size
    assert stock(half).logit_gap(load_model(model).network) < 0.05


def log_prob_gap(output, folder, text="The dog sleeps 猫", translation="Der Hund schläft.", compute="float32"):
    """How far stock CTranslate2's log-probabilities are from ours."""
    source, target = (
        sentencepiece.SentencePieceProcessor(model_file=str(output / name)).encode(line, out_type=str)
        for name, line in (("source.spm", text), ("target.spm", translation))
    )
    theirs = ctranslate2.Translator(str(output), compute_type=compute).score_batch([source], [target])[0].log_probs
    loaded = load_model(folder)
    tokenizer, model = loaded.tokenizer, loaded.network
    source, target = tokenizer.encode_untagged([text])[0], tokenizer.encode_target([translation])[0]
    states = model(Tokens.padded([[*source, tokenizer.eos_id]]), Tokens.padded([[tokenizer.pad_id, *target]]))
    ours = model.logits(states)[0].log_softmax(-1)[range(len(target) + 1), [*target, tokenizer.eos_id]]
    return (ours - torch.tensor(theirs)).abs().max()


@pytest.mark.parametrize(
    "architecture", [{}, {"norm": "pre", "positions": "learned", "activation": "gelu"}, MARIAN_LIKE], ids=str
)
def test_stock_ctranslate2_runs_an_export(tmp_path, architecture):
    folder = untrained_model(tmp_path / "model", **architecture)
    assert log_prob_gap(exported(folder, "ctranslate2"), folder) < 1e-4


def test_quantising_shrinks_the_weights_and_keeps_the_scores(tmp_path):
    folder = untrained_model(tmp_path / "model", d_model=64, max_length=32)
    outputs = [exported(folder, "ctranslate2", "--quantize", kind) for kind in ("none", "float16", "int8")]
    full, half, small = ((output / "model.bin").stat().st_size for output in outputs)
    assert half < 0.6 * full and small < 0.4 * full
    assert log_prob_gap(outputs[1], folder) < 0.05 and log_prob_gap(outputs[2], folder) < 0.3


def test_int8_products_do_not_overflow(tmp_path):
    """Weights of one size are the worst case. It can only fail on an x86 processor without VNNI."""
    folder = untrained_model(tmp_path / "model", d_model=64, max_length=32)
    network = load_model(folder).network
    for weight in network.parameters():
        if weight.dim() == 2:
            weight.data = weight.sign() * 0.1
    save_weights(folder, network)
    assert log_prob_gap(exported(folder, "ctranslate2", "--quantize", "int8"), folder, compute="int8") < 0.1


@pytest.mark.parametrize(
    ("to", "architecture", "setting"),
    [
        ("transformers", {"norm": "pre"}, "--set model.norm=post"),
        ("transformers", {"positions": "learned"}, "--set model.positions=sinusoidal"),
        ("transformers", {"window": 3}, "--set model.window=null"),
        ("ctranslate2", {"window": 3}, "--set model.window=null"),
    ],
)
def test_what_a_target_cannot_express_is_refused(tmp_path, refused, to, architecture, setting):
    folder = untrained_model(tmp_path / "model", **architecture)
    refused(setting, "export", folder, "--to", to, "-o", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [folder]


def test_wrong_options_are_refused(model, refused, monkeypatch):
    command = ["export", model, "-o", model.with_name("out"), "--to"]
    refused("Choose ctranslate2 or transformers", *command, "onnx")
    refused("no --quantize int8", *command, "transformers", "--quantize", "int8")
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    refused("pip install '.[ctranslate2]'", *command, "ctranslate2")
    refused("pip install '.[ctranslate2]'", "translate", model, "--engine", "ctranslate2", "dog")


@pytest.mark.parametrize(("value", "words"), [(torch.nan, "not numbers"), (1e6, "too large for float16")])
def test_weights_that_cannot_be_stored_are_refused(model, refused, value, words):
    network = load_model(model).network
    network.embeddings.source.data[3, 3] = value
    save_weights(model, network)
    refused(words, "export", model, "--to", "ctranslate2", "--quantize", "float16", "-o", model.with_name("out"))


def test_nothing_is_overwritten(model, refused):
    before = {path: path.read_bytes() for path in model.iterdir()}
    for output in (model, model / "config.json", model.parent):
        refused("never replaces", "export", model, "--to", "transformers", "-o", output)
    assert {path: path.read_bytes() for path in model.iterdir()} == before


def test_an_empty_working_directory_is_filled_in_place(model, tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    assert run_mt("export", model, "--to", "transformers", "-o", ".").returncode == 0
    assert load_model(".").description.target_lang == "de"
    assert not list((tmp_path / "out").glob(".*"))


def test_a_failed_export_leaves_nothing(model, refused, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    refused("No space left", "export", model, "--to", "ctranslate2", "-o", model.with_name("out"))
    assert list(model.parent.iterdir()) == [model]


def test_a_card_of_format_1_has_paths_and_is_left_out(model):
    (model / "README.md").write_text("# Translation model\n\n## Data\n\n    Training data: 9 pairs in /home/a/corpus\n")
    assert not (exported(model, "transformers") / "README.md").exists()


def test_an_export_never_lands_on_its_model(model, tmp_path, refused):
    (tmp_path / "link").symlink_to(model)
    before = {path: path.read_bytes() for path in model.iterdir()}
    for output in (model, tmp_path / "link", model / "model.safetensors"):
        refused("never replaces", "export", model, "--to", "transformers", "-o", output)
    assert {path: path.read_bytes() for path in model.iterdir()} == before


@pytest.mark.parametrize(("to", "engine"), [("transformers", "torch"), ("ctranslate2", "ctranslate2")])
def test_an_export_refuses_a_language_that_its_model_lacks(model, refused, to, engine):
    refused("does not translate into fr", "translate", exported(model, to), "--engine", engine, "-t", "fr", "A dog")
