"""Compiled steps against plain ones, and the change from one to the other."""

import shutil
import subprocess
import sys
from unittest import mock

import pytest
import torch
from graphs import CpuGraphs
from steps import BATCHES, assert_same_training, new_step, train
from torch._dynamo.utils import counters

from mt.fast.attention import FusedAttention
from mt.training import compiling, step
from mt.training.compiling import SECONDS_NEEDED_WITH_CACHE, SECONDS_NEEDED_WITHOUT_CACHE, BackgroundCompiler


@pytest.fixture(autouse=True)
def nothing_compiled():
    torch.compiler.reset()
    counters.clear()


@pytest.fixture
def traced(monkeypatch):
    """Make compiling only trace, which is quick, and return the graphs that it finds."""
    graphs = []
    real = torch.compile

    def keep(graph, _inputs):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(torch, "compile", lambda work, **options: real(work, backend=keep, fullgraph=True, **options))
    return graphs


@pytest.mark.skipif(not shutil.which("g++"), reason="torch's compiler needs one for C++")
def test_a_training_switches_to_the_code_that_its_helper_compiled_and_stays_the_same(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    # torch's cache keys name the first module in sys.modules that has imported torch. That must not be a test module.
    for name in [name for name in sys.modules if name.rpartition(".")[2].startswith("test_")]:
        monkeypatch.delitem(sys.modules, name)
    train_step = new_step(compile=True, compile_in_background=True, accumulate=2)
    batches = 2 * BATCHES
    with BackgroundCompiler(train_step) as compiler:
        for number, batch in enumerate(batches, 1):
            if number == 2:
                assert not train_step.is_compiled
                assert compiler._helper.wait() == 0
            compiler.switch_if_done(SECONDS_NEEDED_WITH_CACHE)
            train_step(batch, 0.001 * number, number)
    assert train_step.is_compiled
    assert counters["inductor"]["fxgraph_cache_hit"] > counters["inductor"]["fxgraph_cache_miss"] == 0
    assert_same_training(train_step.update, train(batches=batches))


@pytest.mark.parametrize("architecture", [{}, {"norm": "pre", "window": 1}])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-3), ("bf16", 0.15)])
def test_each_kind_of_layer_and_the_loss_are_one_graph_each(precision, tolerance, architecture, traced, monkeypatch):
    settings = {"architecture": architecture, "rdrop": 1, "batches": BATCHES[:2]}
    expected = train(**settings)
    monkeypatch.setattr("mt.fast.accelerate.CpuAttention", FusedAttention)
    assert_same_training(train(compile=True, precision=precision, **settings), expected, tolerance)
    assert len(traced) == 3


@pytest.mark.parametrize(("norm", "dtype"), [("post", torch.bfloat16), ("pre", torch.float32)])
def test_only_a_post_norm_stream_is_narrowed(norm, dtype, traced):
    train(compile=True, precision="bf16", architecture={"norm": norm}, batches=BATCHES[:1])
    for layer in traced[:2]:
        (output,) = layer.graph.output_node().args[0]
        assert output.meta["example_value"].dtype == dtype


def test_graphs_are_recorded_again_when_compiled_code_takes_over(monkeypatch):
    graphs = CpuGraphs()
    monkeypatch.setattr(step, "Graphs", lambda: graphs)
    monkeypatch.setattr(torch, "compile", lambda work, **_: work)
    train_step = new_step(cuda_graphs=True)
    for number in (1, 2, 3, 4):
        if number == 3:
            train_step.compile()
        train_step(BATCHES[0], 0.001 * number, number)
    assert (graphs.recorded, graphs.replayed) == (4, 4)
    assert_same_training(train_step.update, train(batches=4 * BATCHES[:1]))


@pytest.mark.parametrize(
    ("status", "seconds_left", "is_compiled"),
    [
        (0, SECONDS_NEEDED_WITH_CACHE - 1, False),
        (1, SECONDS_NEEDED_WITHOUT_CACHE - 1, False),
        (1, SECONDS_NEEDED_WITHOUT_CACHE, True),
    ],
)
def test_a_training_waits_for_the_compiler_only_if_enough_time_is_left(status, seconds_left, is_compiled, monkeypatch):
    helper = subprocess.Popen([sys.executable, "-c", f"raise SystemExit({status})"])
    helper.wait()
    monkeypatch.setattr(compiling, "_start_helper", lambda _: helper)
    train_step = new_step(compile=True, compile_in_background=True)
    with BackgroundCompiler(train_step) as compiler:
        compiler.switch_if_done(seconds_left)
    assert train_step.is_compiled == is_compiled


def test_the_helper_starts_again_when_memory_halves_the_shape(monkeypatch):
    warmed = []

    def start(train_step):
        warmed.append(train_step.usual_micro_batch.rows)
        return mock.Mock(**{"poll.return_value": None})

    monkeypatch.setattr(compiling, "_start_helper", start)
    train_step = new_step(compile=True, compile_in_background=True)
    with BackgroundCompiler(train_step) as compiler:
        compiler.switch_if_done(1000)
        train_step._halve_micro_batches(warmed[0])
        compiler.switch_if_done(1000)
        compiler.switch_if_done(1000)
    assert warmed == [3, 2]


def test_the_helper_ends_with_the_training():
    with BackgroundCompiler(new_step(compile=True, compile_in_background=True)) as compiler:
        helper = compiler._helper
        assert helper.poll() is None
    assert helper.poll() is not None


@pytest.mark.parametrize("fails_at_once", [False, True])
def test_training_goes_on_without_a_compiler(fails_at_once, monkeypatch, capsys):
    def no_compiler(*_, **__):
        raise RuntimeError("no C compiler")

    monkeypatch.setattr(torch, "compile", no_compiler if fails_at_once else lambda *_, **__: no_compiler)
    assert_same_training(train(compile=True), train())
    assert "no C compiler" in capsys.readouterr().err
