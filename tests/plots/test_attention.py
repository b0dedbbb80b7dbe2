"""`mt plot attention` and `mt plot positions`: they draw the model's real values."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from helpers import sample_tokenizer, untrained_model
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mt.decoding.hypothesis import Hypothesis
from mt.engines.attention import attention_maps
from mt.engines.torch_engine import TorchEngine
from mt.plots.attention import TokenizedSentence
from mt.storage.loading import load_model

SENTENCE, TRANSLATION = "The dog saw it", "Der Hund sah es"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return untrained_model(tmp_path_factory.mktemp("model"), encoder_layers=3, decoder_layers=2, heads=2)


@pytest.fixture
def weights(model, monkeypatch):
    """Make the model give TRANSLATION instead of nonsense, and return the attention weights for it."""
    loaded = load_model(model)
    tokenizer, network = loaded.tokenizer, loaded.network
    source, target = tokenizer.encode_untagged([SENTENCE, TRANSLATION])
    monkeypatch.setattr(TorchEngine, "search", lambda *_, **__: [[Hypothesis(target, 0)]])
    found = attention_maps(network, [*source, tokenizer.eos_id], [tokenizer.pad_id, *target])
    return {kind: tensor.detach().numpy() for kind, tensor in found.items()}


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def tokens(text):
    return TokenizedSentence(sample_tokenizer(), sample_tokenizer().encode_untagged([text])[0])


def drawn(axes):
    return (axes.images or axes.collections)[0].get_array().filled(np.nan)


def test_the_default_is_the_mean_of_each_kind(plot, model, weights):
    result = plot("attention", model, SENTENCE)
    assert (result.stdout, Image.open("out.png").format) == ("", "PNG")
    assert f"Translation: {TRANSLATION}" in result.stderr
    source, target = [*tokens(SENTENCE).labels(), "</s>"], tokens(TRANSLATION).labels()
    sides = {
        "encoder": (source, source),
        "decoder": ([*target, "</s>"], ["<s>", *target]),
        "cross": ([*target, "</s>"], source),
    }
    for axes, (kind, expected) in zip(result.figure.axes, sides.items(), strict=True):
        np.testing.assert_allclose(drawn(axes), weights[kind].mean((0, 1)), atol=1e-6)
        assert (labels(axes.yaxis), labels(axes.xaxis)) == expected
    assert not any(a.get_tightbbox().overlaps(b.get_tightbbox()) for a, b in combinations(result.figure.axes, 2))


def test_one_head_and_its_place_in_the_grid(plot, model, weights):
    cross = ("attention", model, SENTENCE, "--kind", "cross")
    (one,) = plot(*cross, "--layer", 2, "--head", 1).figure.axes
    np.testing.assert_allclose(drawn(one), weights["cross"][1, 0], atol=1e-6)
    assert one.get_title().endswith("layer 2, head 1")
    (grid,) = plot(*cross, "--layer", "all", "--head", "all").figure.axes
    queries, keys = drawn(one).shape
    cells = np.ix_(grid.get_yticks()[queries:].astype(int), grid.get_xticks()[:keys].astype(int))
    np.testing.assert_array_equal(drawn(grid)[cells], drawn(one))
    assert labels(grid.xaxis) == labels(one.xaxis) * 2


def test_what_one_word_attends_to(plot, model, weights):
    rows = tokens(SENTENCE).find("dog")
    (bars,) = plot("attention", model, SENTENCE, "--word", "dog", "--layer", 3, "--head", 2).figure.axes
    expected = weights["encoder"][2, 1, rows].mean(0)
    np.testing.assert_allclose([bar.get_height() for bar in bars.patches], expected, atol=1e-6)
    (heads,) = plot("attention", model, SENTENCE, "--word", "dog", "--layer", "all", "--head", "all").figure.axes
    np.testing.assert_allclose(drawn(heads)[labels(heads.yaxis).index("layer 3, head 2")], expected, atol=1e-6)
    titles = [axes.get_title() for axes in plot("attention", model, SENTENCE, "--word", "Hund").figure.axes]
    assert ["Decoder self" in titles[0], "Encoder-decoder" in titles[1]] == [True, True]


def test_a_translation_that_fills_the_model(plot, tmp_path):
    short = untrained_model(tmp_path / "short", max_length=16)
    (axes,) = plot("attention", short, SENTENCE, "--kind", "decoder", output="out.svg").figure.axes
    np.testing.assert_allclose(drawn(axes).sum(1), 1, atol=1e-5)
    assert "<svg" in Path("out.svg").read_text(encoding="utf-8")


def test_labels_and_words():
    assert tokens("Q 猫\x00").labels()[-4:] == ["猫 1/3", "猫 2/3", "猫 3/3", "U+0000"]
    sentence = tokens("It bit it, Qxq 猫狗")
    spelt = sentence.labels()
    assert "".join(spelt[at] for at in sentence.find("qxq")) == "Q·x·q"
    assert [spelt[at][0] for at in sentence.find("狗")] == ["狗"] * 3
    assert sentence.find("It")[0] < sentence.find("bit")[-1] < sentence.find("it")[0]
    assert sentence.find("Qx") == []


@given(st.lists(st.integers(0, 400), max_size=12))
def test_any_tokens_get_a_visible_label_each(ids):
    found = TokenizedSentence(sample_tokenizer(), ids).labels()
    assert len(found) == len(ids)
    assert all(label.strip() and label.isprintable() for label in found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" ",), "empty"),
        (("caf\udce9",), "not valid UTF-8"),
        (("dog " * 200,), "at most 100"),
        ((SENTENCE, "--layer", 3), "from 1 to 2 for this decoder"),
        ((SENTENCE, "--head", 0), "from 1 to 2"),
        ((SENTENCE, "--kind", "self"), "encoder, decoder or cross"),
        ((SENTENCE, "--word", " "), "' ' is not a word"),
        ((SENTENCE, "--word", "do"), "'do' is not a word"),
        ((SENTENCE, "--word", "dog", "--kind", "cross"), "not a word of the translation"),
        ((SENTENCE, "--device", "tpu"), "tpu"),
    ],
)
def test_refusals(plot, model, weights, arguments, message):
    result = plot("attention", model, *arguments)
    assert (result.returncode, Path("out.png").exists()) == (1, False)
    assert message in result.stderr


def test_only_pictures_are_written(plot, model):
    config = (model / "config.json").read_bytes()
    assert "not the name of a picture" in plot("positions", model, output=model / "config.json").stderr
    assert (model / "config.json").read_bytes() == config


@pytest.mark.parametrize("arguments", [("positions",), ("attention", SENTENCE), ("training",)])
def test_a_picture_replaces_no_file_of_the_model_through_a_link(plot, model, arguments):
    Path("link.png").symlink_to(model / "config.json")
    assert "also an input" in plot(arguments[0], model, *arguments[1:], output="link.png").stderr


def test_sinusoids_are_the_papers(plot, model):
    waves = [line for axes in plot("positions", model).figure.axes for line in axes.lines]
    assert len(waves) == 8
    for wave in waves:
        dimension, name = wave.get_label().removeprefix("dimension ").split(", ")
        angles = wave.get_xdata() / 10_000 ** (2 * (int(dimension) % 8) / 16)
        np.testing.assert_allclose(wave.get_ydata(), np.sin(angles) if name == "sine" else np.cos(angles), atol=1e-6)


def test_learned_positions_show_both_tables(plot, tmp_path):
    learned = untrained_model(tmp_path / "learned", positions="learned", max_length=20)
    network = load_model(learned).network
    images = [drawn(axes) for axes in plot("positions", learned).figure.axes if axes.images]
    for image, positions in zip(images, (network.source_positions, network.target_positions), strict=True):
        np.testing.assert_array_equal(image.T, positions.table.detach())
