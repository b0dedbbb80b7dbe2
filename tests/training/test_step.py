"""Each fast path of the training step against a plain one."""

import copy
import math

import numpy as np
import pytest
import torch
from graphs import CpuGraphs
from helpers import random_model
from torch.nn import functional

from mt.corpus.store import TokenPairs
from mt.fast.graphs import Graphs
from mt.model.tokens import Tokens
from mt.settings.schema import TrainingSettings
from mt.training import step
from mt.training.distributed import Ranks
from mt.training.loss import batch_loss
from mt.training.optimizer import NEWTON_SCHULZ, Optimizer
from mt.training.packing import Shape, pack, unpack
from mt.training.schedule import Clock, learning_rate
from mt.training.step import Stepper

CPU = Ranks(torch.device("cpu"))


def random_pairs(count, longest=7):
    random = np.random.default_rng(0)
    return [[random.integers(1, 19, random.integers(1, longest)).tolist() for _ in range(count)] for _ in range(2)]


BATCHES = pack(TokenPairs.of(*random_pairs(60, 11), 0), [Shape(6, 8, 8), Shape(3, 16, 16)], 19)


def gradients(model, loss):
    return torch.autograd.grad(loss, list(model.parameters()))


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("options", [{}, {"norm": "pre", "window": 1}, {"output_bias": True, "tied": False}])
def test_packed_equals_one_pair_at_a_time(options, chunked, monkeypatch):
    monkeypatch.setattr("mt.training.loss.CHUNK_TOKENS", 7)
    model, (sources, targets) = random_model(**options).train(), random_pairs(9)
    (batch,) = pack(TokenPairs.of(sources, targets, 0), [Shape(5, 16, 20)], 19)
    packed, _ = batch_loss(model, *unpack(torch.from_numpy(batch.rows), batch.shape), 0.1, 0, chunked=chunked)
    alone = 0
    for source, target in zip(sources, targets, strict=True):
        logits = model.logits(model(Tokens.padded([[*source, 0]]), Tokens.padded([[19, *target]])))[0]
        alone += functional.cross_entropy(logits, torch.tensor([*target, 0]), label_smoothing=0.1, reduction="sum")
    torch.testing.assert_close(packed, alone)
    torch.testing.assert_close(gradients(model, packed), gradients(model, alone), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("chunked", [False, True])
def test_rdrop_equals_its_definition(chunked, monkeypatch):
    monkeypatch.setattr("mt.training.loss.CHUNK_TOKENS", 8)
    model = random_model(dropout=0.3, output_bias=True).train()
    source, target, labels = unpack(torch.from_numpy(BATCHES[0].rows), BATCHES[0].shape)
    torch.manual_seed(0)
    loss, reported = batch_loss(model, source, target, labels, 0.1, 2.5, chunked=chunked)
    torch.manual_seed(0)
    twice = (Tokens(*(torch.cat([part, part]) for part in side)) for side in (source, target))
    real = target.pairs > 0
    one, two = (half[real].log_softmax(-1) for half in model.logits(model(*twice)).chunk(2))
    entropy = (
        sum(functional.cross_entropy(p, labels[real], label_smoothing=0.1, reduction="sum") for p in (one, two)) / 2
    )
    divergence = sum(functional.kl_div(p, q, log_target=True, reduction="sum") for p, q in ((one, two), (two, one))) / 2
    assert divergence > 0.1
    torch.testing.assert_close((loss, reported), (entropy + 2.5 * divergence, entropy))
    torch.testing.assert_close(
        gradients(model, loss), gradients(model, entropy + 2.5 * divergence), atol=2e-4, rtol=1e-4
    )


def plain_muon(parameter, gradient, state, rate, beta):
    state[parameter] = beta * state.get(parameter, 0) + (1 - beta) * gradient
    left, values, right = torch.linalg.svd((1 - beta) * gradient + beta * state[parameter], full_matrices=False)
    values = values / values.norm()
    for a, b, c in NEWTON_SCHULZ:
        values = a * values + b * values**3 + c * values**5
    parameter.mul_(1 - rate * 0.1).sub_(left * values @ right, alpha=rate * 0.2 * max(parameter.shape) ** 0.5)


@pytest.mark.parametrize("name", ["adamw", "muon"])
@torch.no_grad()
def test_the_flat_optimizer_equals_plain_ones(name):
    model = random_model()
    plain, average = copy.deepcopy(model), copy.deepcopy(model)
    optimizer = Optimizer(model, TrainingSettings(optimizer=name, weight_decay=0.1, average=0.9), torch.float32)
    muon = {p for key, p in plain.named_parameters() if name == "muon" and p.dim() == 2 and "embeddings" not in key}
    tables, vectors = ([p for p in plain.parameters() if p not in muon and p.dim() == dim] for dim in (2, 1))
    groups = [{"params": tables, "weight_decay": 0.1}, {"params": vectors, "weight_decay": 0}]
    if muon:
        groups[0] |= {"lr": 0.02, "weight_decay": 0.05}
        groups[1] |= {"lr": 0.001}
    adamw, momenta = torch.optim.AdamW(groups, 0.01, betas=(0.9, 0.98), eps=1e-9), {}
    optimizer.learning_rate.fill_(0.01)
    for update in range(1, 5):
        for ours, theirs in zip(model.parameters(), plain.parameters(), strict=True):
            theirs.grad = ours.grad.normal_(std=0.004 * update**2).clone()
        plain.embeddings.source.grad[19] = 0
        optimizer.update()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
        adamw.step()
        for parameter in muon:
            plain_muon(parameter, parameter.grad, momenta, 0.01, 0.85 + 0.1 * update / 10_000)
        for mean, parameter in zip(average.parameters(), plain.parameters(), strict=True):
            mean.lerp_(parameter, min(1, 2 / (0.9 * update)))
    torch.testing.assert_close(model.state_dict(), plain.state_dict(), atol=1e-4, rtol=0)
    torch.testing.assert_close(optimizer.averaged.state_dict(), average.state_dict(), atol=1e-4, rtol=0)
    assert not model.embeddings.source[19].any()


def train(ranks=CPU, stepper=None, batches=BATCHES, **settings):
    settings = TrainingSettings(**{"optimizer": "muon", "weight_decay": 0.1, "precision": "fp32"} | settings)
    stepper = Stepper(random_model().to(ranks.device), settings, ranks, **stepper or {})
    for number, batch in enumerate(batches, 1):
        stepper(batch, 0.001 * number, number)
    return stepper


def assert_same_training(first, second, tolerance=2e-3):
    """By the momentum, a sum of gradients. Adam would blow up the rounding noise in the keys' biases, which is all of
    their gradient."""
    ours, theirs = first.optimizer.momentum, second.optimizer.momentum
    assert (ours - theirs).norm() < tolerance * theirs.norm()
    torch.testing.assert_close(first.optimizer.recent, second.optimizer.recent, rtol=tolerance, atol=0)


def test_accumulation_gives_the_same_update():
    assert_same_training(train(accumulate=4), train())


@pytest.mark.parametrize("rdrop", [0, 1])
def test_replayed_steps_equal_plain_ones(rdrop):
    graphs = CpuGraphs()
    assert_same_training(train(stepper={"graphs": lambda: graphs}, accumulate=2, rdrop=rdrop), train())
    assert graphs.recorded == 3 < graphs.replayed


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_is_close_to_full(precision):
    half = train(precision=precision, batches=BATCHES[:2])
    assert half.optimizer.updates == 2
    assert not torch.equal(half.optimizer.weights, train(batches=BATCHES[:2]).optimizer.weights)
    assert_same_training(half, train(batches=BATCHES[:2]), tolerance=0.15)


@pytest.mark.cuda
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-3), ("auto", 0.05), ("fp16", 0.05)])
@pytest.mark.parametrize("compiled", [None, BATCHES[0].shape])
def test_cuda_graphs_equal_eager_steps(precision, tolerance, compiled):
    cuda = Ranks(torch.device("cuda"))
    graphed = train(cuda, {"graphs": Graphs, "compiled_shape": compiled}, precision=precision, accumulate=2)
    assert_same_training(graphed, train(cuda, precision=precision), tolerance)


def test_running_out_of_memory_shrinks_the_micro_batch_and_keeps_the_update(monkeypatch, capsys):
    expected = train()

    def greedy(model, source, *arguments, **options):
        loss, reported = batch_loss(model, source, *arguments, **options)
        if len(source.ids) > 2:
            loss.backward()  # so that there is something to clear away
            raise torch.OutOfMemoryError
        return loss, reported

    monkeypatch.setattr(step, "batch_loss", greedy)
    assert_same_training(train(), expected)
    assert "Out of memory" in capsys.readouterr().err


def test_training_goes_on_without_a_compiler(monkeypatch, capsys):
    def no_compiler(*_):
        raise RuntimeError("no C compiler")

    monkeypatch.setattr(torch, "compile", lambda *_, **__: no_compiler)
    assert_same_training(train(stepper={"compiled_shape": BATCHES[0].shape}), train())
    assert "no C compiler" in capsys.readouterr().err


def test_the_loss_compiles_as_one_graph(monkeypatch, capsys):
    real = torch.compile
    monkeypatch.setattr(
        torch, "compile", lambda work, **options: real(work, backend="eager", fullgraph=True, **options)
    )
    assert_same_training(train(stepper={"compiled_shape": BATCHES[0].shape}), train())
    assert not capsys.readouterr().err


@pytest.mark.parametrize("poison", [math.nan, math.inf])
def test_a_step_that_is_not_finite_changes_nothing(poison):
    optimizer = train(precision="fp32").optimizer
    before = {name: tensor.clone() for name, tensor in optimizer.state().items()}
    optimizer.gradients.normal_()[7] = poison
    optimizer.update()
    torch.testing.assert_close(optimizer.state(), before | {"bad_steps": torch.tensor(1.0)}, atol=0, rtol=0)


def test_the_schedules():
    paper = TrainingSettings(learning_rate=(512 * 4000) ** -0.5, schedule="inverse_sqrt", warmup_steps=4000)
    for number in (1, 2000, 4000, 90_000):
        assert learning_rate(paper, number, 0.5) == pytest.approx(512**-0.5 * min(number**-0.5, number * 4000**-1.5))
    linear = TrainingSettings(learning_rate=1)
    assert [learning_rate(linear, 9, at) for at in (0.025, 0.05, 0.525, 1)] == pytest.approx([0.5, 1, 0.5, 0])
    assert learning_rate(linear, 9, 0.5025, restarted=0.5) == pytest.approx(0.1)


def test_a_timed_schedule_ends_at_its_deadline_whatever_the_speed(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("mt.training.schedule.time.monotonic", lambda: now[0])
    clock, history = Clock(0, earlier=100), [0]
    while history[-1] < 1:
        history.append(clock.progress_after_step(history[-1], 400))
        seconds = 60 if len(history) == 2 else 0.2 if now[0] < 150 else 0.5  # compiling, and then a slower machine
        now[0] += seconds
        clock.note_step(seconds)
    assert 399 <= clock.elapsed <= 400
    assert np.diff(history).max() < 0.01
