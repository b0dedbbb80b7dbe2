"""When the device fails, the work goes on. The CUDA calls are mocked, so this shows only what `mt` does about it."""

from unittest import mock

import pytest
import torch
from graphs import CpuGraphs
from helpers import run_mt, sample_lines, untrained_model
from runs import metrics, train, write_corpus

from mt import MtError, Translator
from mt.devices import choose_device
from mt.engines.torch_engine import TorchEngine


@pytest.fixture
def room_for(monkeypatch):
    real = TorchEngine._source_tokens

    def limit(most):
        def limited(engine, sentences, *others):
            if len(sentences) > most:
                raise torch.OutOfMemoryError("CUDA out of memory.")
            return real(engine, sentences, *others)

        monkeypatch.setattr(TorchEngine, "_source_tokens", limited)

    return limit


def test_decoding_goes_on_in_smaller_batches(tmp_path, room_for, capsys):
    translator = Translator.load(untrained_model(tmp_path, max_length=32))
    sources = sample_lines("test.en")[:9]
    expected = translator.translate(sources, beam=2)
    room_for(3)
    assert translator.translate(sources, beam=2) == expected
    assert "Out of memory. Continuing with 3 sentences at a time." in capsys.readouterr().err
    room_for(0)
    with pytest.raises(MtError, match="too little memory for one sentence"):
        translator.translate(sources)


def test_so_does_validation(tmp_path, room_for):
    room_for(3)
    assert "Out of memory" in train(write_corpus(tmp_path), tmp_path / "run", "--steps", 2)
    assert metrics(tmp_path / "run", "valid_loss")


@pytest.mark.parametrize(
    ("card", "builds", "is_used"),
    [((6, 1), "sm_75 sm_90", False), ((8, 9), "sm_86", True), ((12, 0), "sm_90", False), ((12, 0), "compute_90", True)],
)
def test_a_card_without_kernels_gives_way_to_the_cpu(card, builds, is_used, capsys):
    answers = {"is_available": True, "get_device_capability": card, "get_arch_list": builds.split()}
    answers |= {"get_device_name": "Card", "current_device": 0}
    with mock.patch.multiple("torch.cuda", **{name: mock.Mock(return_value=value) for name, value in answers.items()}):
        assert choose_device("auto").type == ("cuda" if is_used else "cpu")
        assert ("no kernels for the Card" in capsys.readouterr().err) != is_used
        if not is_used:
            with pytest.raises(MtError, match="--device cpu"):
                choose_device("cuda")


def test_ctranslate2_leaves_a_gpu_whose_libraries_it_lacks(tmp_path, monkeypatch, capsys):
    ctranslate2 = pytest.importorskip("ctranslate2")
    real = ctranslate2.Translator
    on_gpu = mock.Mock(**{"translate_batch.side_effect": RuntimeError("Library libcublas.so.12 is not found")})
    model = untrained_model(tmp_path, max_length=32)
    expected = Translator.load(model, engine="ctranslate2").translate("A dog.")
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(
        ctranslate2, "Translator", lambda path, device, **more: on_gpu if device == "cuda" else real(path, **more)
    )
    assert Translator.load(model, engine="ctranslate2").translate("A dog.") == expected
    assert "libcublas.so.12 is not found). The CPU is used instead" in capsys.readouterr().err
    with pytest.raises(MtError, match=r"cannot use the GPU .* Use --engine torch"):
        Translator.load(model, engine="ctranslate2", device="cuda")


@pytest.mark.parametrize(("switch", "recorders"), [([], 1), (["--no-cuda-graphs"], 0)])
@pytest.mark.parametrize("command", ["translate", "evaluate"])
def test_decoding_graphs_have_a_switch(tmp_path, monkeypatch, command, switch, recorders):
    made = mock.Mock(side_effect=CpuGraphs)
    monkeypatch.setattr("mt.devices.choose_device", lambda _: torch.device("cuda"))
    monkeypatch.setattr("mt.engines.torch_engine.fastest_precision", lambda *_, **__: "fp32")
    monkeypatch.setattr("mt.engines.torch_engine._copied_to", lambda model, *_: model)
    monkeypatch.setattr("mt.engines.torch_engine.Graphs", made)
    (tmp_path / "test.tsv").write_text("A dog.\tEin Hund.\n")
    text = ["A dog."] if command == "translate" else ["--test", tmp_path / "test.tsv"]
    assert run_mt(command, untrained_model(tmp_path / "model", max_length=16), *text, *switch).returncode == 0
    assert made.call_count == recorders
