"""When the device fails, the work goes on. The CUDA calls are mocked, so this shows only what `mt` does about it."""

from unittest import mock

import pytest
import torch
from helpers import sample_lines, untrained_model
from runs import metrics, train, write_corpus

from mt import MtError, Translator
from mt.devices import choose_device
from mt.engines.torch_engine import TorchEngine
from mt.fast.graphs import Graphs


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


def test_work_that_cannot_be_recorded_is_done_without_a_graph(capsys):
    work = mock.Mock()
    with mock.patch("torch.cuda") as cuda:
        cuda.graph.return_value.__enter__.side_effect = RuntimeError("operation not permitted\nMore")
        graphs = Graphs()
        assert [graphs.record(work), graphs.record(work)] == [work, work]
    assert work.call_count == 2
    assert capsys.readouterr().err.count("could not be recorded (operation not permitted)") == 1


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
