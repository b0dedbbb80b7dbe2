"""`--quantize int8`: its products against exact ones, and the commands with it."""

import json

import pytest
import torch
from helpers import SAMPLE, run_mt, sample_lines, untrained_model
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import linear

from mt import Translator
from mt.engines.starting import start_engine
from mt.fast.int8 import int8_linear, int8_logits
from mt.fast.onednn import has_onednn
from mt.settings.decoding import DecodingOptions

pytestmark = pytest.mark.skipif(not has_onednn(), reason="oneDNN's integer products need an x86 processor")


@pytest.fixture(autouse=True)
def small_matrices_too(monkeypatch):
    monkeypatch.setattr("mt.fast.int8.FEWEST_WEIGHTS", 0)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return untrained_model(tmp_path_factory.mktemp("model"), max_length=24)


@settings(max_examples=15)
@given(st.integers(1, 9), st.integers(8, 200), st.integers(20, 90), st.booleans())
def test_a_product_is_near_the_exact_one_at_any_size_of_row(rows, inputs, outputs, has_bias):
    generator = torch.Generator().manual_seed(inputs)
    x = torch.randn(rows, inputs, generator=generator) * 100.0 ** torch.arange(rows)[:, None]
    weight = torch.randn(outputs, inputs, generator=generator)
    bias = torch.randn(outputs, generator=generator) if has_bias else None
    exact = linear(x, weight, bias)
    errors = (int8_linear(weight, bias)(x) - exact).double().norm(dim=1) / exact.double().norm(dim=1)
    assert 0 < errors.max() < 0.03


def test_zeros_and_the_largest_values_are_exact():
    weight, bias = torch.ones(3, 64) * torch.tensor([[1.0], [-1], [0]]), torch.arange(3.0)
    x = torch.ones(3, 64) * torch.tensor([[0.0], [5], [-5]])
    torch.testing.assert_close(int8_linear(weight, bias)(x), linear(x, weight, bias))


def test_the_output_layer_withstands_what_its_pieces_share():
    """As in T5, the pieces' vectors have a large mean, and columns of very different sizes."""
    generator = torch.Generator().manual_seed(0)
    sizes = torch.logspace(-1, 1, 64)
    weight = (torch.randn(500, 64, generator=generator) + 10) * sizes
    x = torch.randn(20, 64, generator=generator) / sizes / 4
    exact = linear(x, weight).log_softmax(dim=1)
    careful, plain = (
        (make(weight, None)(x).log_softmax(dim=1) - exact).abs().mean() for make in (int8_logits, int8_linear)
    )
    assert careful < 0.03 < 0.3 < plain


@pytest.mark.parametrize("name", ["ours", "t5", "nllb"])
def test_a_line_does_not_depend_on_its_neighbours_in_any_digit(name, model, family, two_threads):
    """The smallest difference could round another way in the next layer, and grow from there."""
    engine = start_engine(model if name == "ours" else family(name), quantize="int8")
    direction = engine.model.direction("en", "de")
    encoded = engine.model.tokenizer.encode_source(sample_lines("test.en")[:12], direction)
    sources = [ids[: 1 + 2 * number] for number, ids in enumerate(encoded)]
    options = DecodingOptions(beam=3)
    together = engine.search(sources, options, direction=direction)
    assert together[::3] == [engine.search([source], options, direction=direction)[0] for source in sources[::3]]
    exact = engine.score(sources, [best.ids for (best,) in together], direction)
    assert [best.score for (best,) in together] == pytest.approx(exact, abs=0.15)
    assert [best.score for (best,) in together] != pytest.approx(exact, abs=1e-4)


def test_all_of_the_n_best_are_found(model):
    translator = Translator.load(model, quantize="int8")
    (result,) = translator.translate_segments("The dog runs.", options={"nbest": 5, "raw": True})
    assert len(result.nbest) == 5
    assert [translator.keeps_best(2), Translator.load(model).keeps_best(2)] == [False, True]


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_translate_and_evaluate_agree_and_the_score_says_int8(model, tmp_path, engine):
    for language in ("en", "de"):
        (tmp_path / f"test.{language}").write_text("\n".join(sample_lines(f"test.{language}")[:6]) + "\n")
    options = ["--quantize", "int8", "--engine", engine]
    printed, exact = (
        run_mt("translate", model, "-i", tmp_path / "test.en", "--json", *each).stdout
        for each in (options, options[2:])
    )
    assert printed != exact
    scored = run_mt("evaluate", model, "--test", tmp_path / "test", "-o", tmp_path / "out.de", *options)
    assert f"{engine}, int8" in scored.stdout
    translations = [json.loads(line)["translation"] for line in printed.split("\n")[:-1]]
    assert (tmp_path / "out.de").read_text().split("\n")[:-1] == translations


def test_a_conversion_is_cached_until_the_weights_change(tmp_path, monkeypatch):
    from safetensors.torch import load_file, save_file

    from mt.storage import ctranslate2_export

    conversions = []
    real = ctranslate2_export.write_ctranslate2
    monkeypatch.setenv("MT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(
        ctranslate2_export,
        "write_ctranslate2",
        lambda *given, quantize: (conversions.append(quantize), real(*given, quantize)),
    )
    folder = untrained_model(tmp_path / "model")
    for quantize in ("int8", "int8", "none", "none"):
        start_engine(folder, "ctranslate2", quantize=quantize)
    weights = load_file(folder / "model.safetensors")
    save_file({name: 2 * each for name, each in weights.items()}, folder / "model.safetensors")
    start_engine(folder, "ctranslate2", quantize="int8")
    assert conversions == ["int8", "none", "int8"]


def test_what_int8_cannot_do_is_refused(model, tmp_path, refused, monkeypatch):
    refused("There is no --quantize int4", "translate", model, "Hi", "--quantize", "int4")
    refused("There is no --quantize int4", "serve", model, "--port", 0, "--quantize", "int4")
    refused("runs on the CPU", "translate", model, "Hi", "--quantize", "int8", "--device", "cuda")
    reference = SAMPLE / "test.de"
    refused("--quantize applies to a MODEL", "evaluate", "--hyp", reference, "--ref", reference, "--quantize", "int8")
    run_mt("export", model, "--to", "ctranslate2", "-o", tmp_path / "exact")
    refused(
        "not exported as int8", "translate", tmp_path / "exact", "Hi", "--engine", "ctranslate2", "--quantize", "int8"
    )
    monkeypatch.setattr("mt.fast.onednn.has_onednn", lambda: False)
    refused("needs --engine ctranslate2", "translate", model, "Hi", "--quantize", "int8")
