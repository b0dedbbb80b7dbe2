"""The life of CUDA graphs. Most tests run on an imitation of torch's faults, and the last two on a real GPU."""

import gc
import itertools
from contextlib import contextmanager, nullcontext
from unittest import mock

import pytest
import torch

from mt import MtError
from mt.fast import graphs as module
from mt.fast.graphs import FAMILY_SIZE, STREAMS, Graphs, free_gpu_memory


class FaultyCuda:
    """Its streams come in turn, and destroying a graph breaks all graphs of its stream.

    After a failed recording, random numbers fail until another recording succeeds.
    """

    def __init__(self):
        self.streams = itertools.cycle([mock.Mock() for _ in range(STREAMS)])
        self.workspaces = {}
        self.is_recording = self.generator_is_stuck = False
        self.living = 0

    def new_graph(cuda):
        class Graph:
            stream = None

            def replay(self):
                assert cuda.workspaces.get(self.stream) is self.workspace, "an illegal memory access"

            def reset(self):
                if self.stream:
                    assert not cuda.is_recording
                    cuda.workspaces.pop(self.stream, None)
                    cuda.living -= 1
                    self.stream = None

            __del__ = reset

        return Graph()

    @contextmanager
    def record(self, graph, stream, **_):
        graph.stream, graph.workspace = stream, self.workspaces.setdefault(stream, object())
        self.living += 1
        self.is_recording = self.generator_is_stuck = True
        try:
            yield
        finally:
            self.is_recording = False
        self.generator_is_stuck = False

    def rand(self, *_, **__):
        if self.generator_is_stuck and not self.is_recording:
            raise RuntimeError("Offset increment outside graph capture")
        return mock.Mock()

    def unrecordable(self):
        if self.is_recording:
            raise RuntimeError("operation not permitted\nMore")


@pytest.fixture
def cuda(monkeypatch):
    faulty = FaultyCuda()
    imitation = mock.Mock(rand=faulty.rand)
    imitation.cuda.Stream = lambda priority: next(faulty.streams)
    imitation.cuda.CUDAGraph = faulty.new_graph
    imitation.cuda.graph = faulty.record
    imitation.cuda.stream = nullcontext
    monkeypatch.setattr(module, "torch", imitation)
    monkeypatch.setattr(module, "_leases", {})
    return faulty


def nothing():
    pass


def test_dropping_a_graph_leaves_the_others_whole(cuda):
    graphs = Graphs()
    kept = graphs.record(nothing)
    for _ in range(5 * FAMILY_SIZE):
        graphs.record(nothing)()
        kept()
    assert cuda.living <= 3 * FAMILY_SIZE


def test_a_training_s_graph_outlives_more_validations_than_there_are_streams(cuda):
    training = Graphs().record(nothing)
    for _ in range(3 * STREAMS):
        Graphs().record(nothing)()
        training()
    del training
    free_gpu_memory()
    assert cuda.living == 0


def test_the_garbage_collector_destroys_no_graph_during_a_recording(cuda):
    held = [Graphs().record(nothing)]
    Graphs().record(lambda: cuda.is_recording and (held.clear(), gc.collect()))()
    assert (held, cuda.living) == ([], 2)


def test_without_a_free_stream_the_work_is_done_plainly(cuda, capsys):
    replays = [Graphs().record(nothing) for _ in range(STREAMS + 1)]
    assert [replay is nothing for replay in replays] == [False] * STREAMS + [True]
    assert "all CUDA streams are in use" in capsys.readouterr().err


def test_work_that_cannot_be_recorded_is_done_without_a_graph(cuda, capsys):
    graphs, work = Graphs(), mock.Mock(side_effect=cuda.unrecordable)
    earlier = graphs.record(nothing)
    assert [graphs.record(work), graphs.record(work)] == [work, work]
    assert work.call_count == 3  # The first also tried to record it.
    assert capsys.readouterr().err.count("could not be recorded (operation not permitted)") == 1
    assert not cuda.generator_is_stuck
    free_gpu_memory()
    earlier()


def test_a_gpu_that_does_not_recover_names_the_switch(cuda):
    module.torch.rand = mock.Mock(side_effect=RuntimeError("still broken"))
    with pytest.raises(MtError, match=r"operation not permitted.*--no-cuda-graphs"):
        Graphs().record(cuda.unrecordable)


@pytest.mark.cuda
def test_on_a_gpu_products_stay_right_while_other_graphs_are_dropped():
    left, right = torch.randn(2, 32768, 640, device="cuda", dtype=torch.bfloat16)  # Their product needs a workspace.
    expected = left.T @ right
    product = torch.empty_like(expected)
    graphs = Graphs()
    kept = graphs.record(lambda: torch.mm(left.T, right, out=product))
    for recorder in [graphs, *(Graphs() for _ in range(STREAMS + 1))]:
        recorder.record(lambda: left.T @ right)()
        free_gpu_memory()
        product.zero_()
        kept()
        torch.testing.assert_close(product, expected, atol=2, rtol=0.02)


@pytest.mark.cuda
def test_on_a_gpu_work_goes_on_after_a_failed_recording(capsys):
    total = torch.zeros((), device="cuda")
    Graphs().record(lambda: total.add_(1).item())()
    assert "could not be recorded" in capsys.readouterr().err
    Graphs().record(lambda: total.add_(1))()
    assert total.item() == 4
    assert torch.rand(1000, device="cuda").mean().item() == pytest.approx(0.5, abs=0.1)
