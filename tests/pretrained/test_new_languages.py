"""Fine-tuning into languages and letters that the parent lacks."""

import shutil

import pytest
import torch
from families import FAMILIES
from fine_tunings import crash_at, data_options, fine_tune, parent_of, recorded_pairs
from helpers import run_mt

from mt.storage.loading import load_model
from mt.storage.weights import stored_weights
from mt.text.direction import Direction

UNCHANGED = {"learning_rate": 1e-30, "steps": 1}  # The result has the weights that training starts from.


def embedding(model, piece):
    return model.network.library.get_input_embeddings().weight[model.tokenizer.ids[piece]]


def assert_trains_on_cherokee(parent, tmp_path, **training):
    data = data_options(tmp_path / "data", targets=["chr"])
    with recorded_pairs() as pairs:
        fine_tune(parent, data, tmp_path / "run", **training)
    tokenizer = load_model(tmp_path / "run").tokenizer
    assert not any(tokenizer.unk_id in [*source, *labels] for source, _, labels in pairs)
    targets = {tokenizer.decode(labels) for _, _, labels in pairs}
    assert targets <= set((tmp_path / "data" / "train.chr").read_text("utf-8").splitlines())
    assert any("Ꭱ" in target for target in targets)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_trained_on_the_very_letters_of_a_new_language(family, tmp_path):
    lora = 2 * (FAMILIES.index(family) % 2)
    assert_trains_on_cherokee(parent_of(family), tmp_path, lora=lora, stand_ins=0)


def test_so_is_a_marian_model_that_our_own_transformer_runs(tmp_path):
    assert_trains_on_cherokee(parent_of("marian"), tmp_path, stand_ins=0, subword_sampling=0, joining=0)
    assert load_model(tmp_path / "run").tokenizer.kind == "marian"


def test_a_stored_vocabulary_that_cannot_spell_the_placeholders_resumes_without_them(tmp_path, monkeypatch):
    """Earlier releases did not grow a parent's vocabulary."""
    parent = shutil.copytree(parent_of("marian"), tmp_path / "parent")
    (parent / "vocab.json").write_bytes((parent / "vocab.json").read_bytes().replace(b'"]"', b'"unused"'))
    command = (parent, data_options(tmp_path / "data"), tmp_path / "run")
    with monkeypatch.context() as patch, crash_at(1):
        patch.setattr("mt.training.setup.grown_vocabulary", lambda tokenizer, *_: tokenizer)
        fine_tune(*command, stand_ins=0.9, code=9)
    with recorded_pairs() as pairs:
        fine_tune(*command, stand_ins=0.9)
    tokenizer = load_model(tmp_path / "run").tokenizer
    assert tokenizer.pieces == load_model(parent).tokenizer.pieces
    assert pairs
    assert not any(tokenizer.unk_id in [*source, *labels] for source, _, labels in pairs)


@pytest.mark.parametrize("family", ["m2m100", "marian"])
def test_pieces_keep_their_weights_when_their_ids_move(family, tmp_path):
    data = data_options(tmp_path / "data")
    with (tmp_path / "data" / "train.de").open("a", encoding="utf-8") as file:
        file.write("Ein ᎩᏟ rennt\n")
    with (tmp_path / "data" / "train.en").open("a", encoding="utf-8") as file:
        file.write("A dog runs\n")
    fine_tune(parent_of(family), data, tmp_path / "run", **UNCHANGED)
    parent, grown = load_model(parent_of(family)), load_model(tmp_path / "run")
    rows = [grown.tokenizer.ids[piece] for piece in parent.tokenizer.pieces]
    assert rows != list(range(len(rows)))
    grown_weights = stored_weights(grown.network)
    for name, old in stored_weights(parent.network).items():
        new = grown_weights[name]
        if new.shape != old.shape:
            new = new.index_select(new.shape.index(len(grown.tokenizer)), torch.tensor(rows))
        torch.testing.assert_close(new, old, msg=name)

    options = ["-s", "en", "-t", "de", "--raw", "--beam", 1, "A dog runs", "My mother"]
    before, after = (run_mt("translate", folder, *options).stdout for folder in (parent_of(family), tmp_path / "run"))
    assert before.strip()
    assert after == before


@pytest.mark.parametrize(
    ("code", "related", "token", "relative"),
    [("chr", ["--set", "training.related=chr=fi"], "chr_Cher", "fin_Latn"), ("quz", [], "quz_Latn", "quy_Latn")],
)
def test_a_new_token_starts_from_a_named_or_a_close_relative(code, related, token, relative, tmp_path):
    log = fine_tune(
        parent_of("nllb"), data_options(tmp_path / "data", targets=[code]), tmp_path / "run", *related, **UNCHANGED
    )
    assert f"The new {token} starts from {relative}." in log
    expected = embedding(load_model(parent_of("nllb")), relative)
    torch.testing.assert_close(embedding(load_model(tmp_path / "run"), token), expected)


def test_t5_borrows_the_prompt_of_a_relative(tmp_path):
    with recorded_pairs() as pairs:
        fine_tune(parent_of("t5"), data_options(tmp_path / "data", targets=["gsw"]), tmp_path / "run", related="gsw=de")
    tokenizer = load_model(tmp_path / "run").tokenizer
    assert "translate English to German:" in tokenizer.how_to_ask(Direction("en", "gsw"))
    assert all(tokenizer.decode(source).startswith("translate English to German: ") for source, _, _ in pairs)


@pytest.mark.parametrize(
    ("related", "words"),
    [
        ("fi", "as in quz=quy"),
        ("chr=", "as in quz=quy"),
        ("hch=fi", "does not train"),
        ("chr=hch", "no language 'hch'"),
    ],
)
def test_a_wrong_relative_is_refused(related, words, tmp_path):
    data = data_options(tmp_path / "data", targets=["chr"])
    assert words in fine_tune(parent_of("nllb"), data, tmp_path / "run", related=related, code=1).splitlines()[-1]
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("family", ["t5", "nllb"])
def test_two_varieties_of_one_language_are_told_apart(family, tmp_path):
    targets = ["pt-BR", "pt-PT"]
    with recorded_pairs() as pairs:
        fine_tune(
            parent_of(family), data_options(tmp_path / "data", targets=targets), tmp_path / "run", batch_tokens=512
        )
    tokenizer = load_model(tmp_path / "run").tokenizer
    frames = {tokenizer.frame(Direction("en", code)) for code in targets}
    assert len(frames) == 2
    trained = {
        frame
        for frame in frames
        for source, inputs, _ in pairs
        if (*source[: len(frame.source_start)], *inputs[: len(frame.target_start)])
        == frame.source_start + frame.target_start
    }
    assert trained == frames


def test_custom_codes_keep_their_frame_through_a_second_training(tmp_path):
    data = data_options(tmp_path / "data", source="src", targets=["tgt"])
    fine_tune(parent_of("m2m100"), data, tmp_path / "first")
    assert "Warning: " + str(tmp_path) not in fine_tune(tmp_path / "first", data, tmp_path / "second")
    first, second = (load_model(tmp_path / name).tokenizer for name in ("first", "second"))
    assert second.pieces == first.pieces
    assert second.frame(Direction("src", "tgt")) == first.frame(Direction("src", "tgt"))
    assert run_mt("translate", tmp_path / "second", "A dog").stdout.strip()
