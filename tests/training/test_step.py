"""Each fast path of the training step against a plain one."""

import copy
import math

import numpy as np
import pytest
import torch
from graphs import CpuGraphs
from helpers import plan, random_model
from steps import BATCHES, assert_same_training, random_pairs, train
from torch.nn import functional

from mt.corpus.store import TokenPairs
from mt.fast.attention import FusedAttention
from mt.fast.chunked_loss import chunked_loss
from mt.model.tokens import Tokens
from mt.training import step
from mt.training.batches.packing import BatchShape, pack, unpack
from mt.training.loss import batch_loss, plain_loss
from mt.training.plan.device import state_bytes
from mt.training.run.checkpoint import TrainingState, load_checkpoint, save_checkpoint
from mt.training.schedule import Clock, learning_rate
from mt.training.update.optimizer import NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS
from mt.training.update.update import FP16_FIRST_SCALE, WeightUpdate


def gradients(model, loss):
    return torch.autograd.grad(loss, list(model.parameters()))


@pytest.mark.parametrize("criterion", [plain_loss, chunked_loss])
@pytest.mark.parametrize("options", [{}, {"norm": "pre", "window": 1}, {"output_bias": True, "tied": False}])
def test_packed_equals_one_pair_at_a_time(options, criterion, monkeypatch):
    monkeypatch.setattr("mt.fast.chunked_loss.CHUNK_TOKENS", 7)
    model, (sources, targets) = random_model(**options).train(), random_pairs(9)
    (batch,) = pack(TokenPairs.of(sources, targets, 0), [BatchShape(5, 16, 20)], 19)
    packed, _ = batch_loss(
        model, *unpack(torch.from_numpy(batch.rows), batch.shape), smoothing=0.1, rdrop=0, criterion=criterion
    )
    alone = 0
    for source, target in zip(sources, targets, strict=True):
        logits = model.logits(model(Tokens.padded([[*source, 0]]), Tokens.padded([[19, *target]])))[0]
        alone += functional.cross_entropy(logits, torch.tensor([*target, 0]), label_smoothing=0.1, reduction="sum")
    torch.testing.assert_close(packed, alone)
    torch.testing.assert_close(gradients(model, packed), gradients(model, alone), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("criterion", [plain_loss, chunked_loss])
def test_rdrop_equals_its_definition(criterion, monkeypatch):
    monkeypatch.setattr("mt.fast.chunked_loss.CHUNK_TOKENS", 8)
    model = random_model(dropout=0.3, output_bias=True).train()
    source, target, labels = unpack(torch.from_numpy(BATCHES[0].rows), BATCHES[0].shape)
    torch.manual_seed(0)
    loss, reported = batch_loss(model, source, target, labels, smoothing=0.1, rdrop=2.5, criterion=criterion)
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
    for a, b, c in [NEWTON_SCHULZ] * NEWTON_SCHULZ_STEPS:
        values = a * values + b * values**3 + c * values**5
    parameter.mul_(1 - rate * 0.1).sub_(left * values @ right, alpha=rate * 0.2 * max(parameter.shape) ** 0.5)


@pytest.mark.parametrize("name", ["adamw", "muon"])
@torch.no_grad()
def test_the_flat_optimizer_equals_plain_ones(name):
    model = random_model()
    plain, average = copy.deepcopy(model), copy.deepcopy(model)
    optimizer = WeightUpdate(model, plan(optimizer=name, average=0.9))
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
        optimizer()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
        adamw.step()
        for parameter in muon:
            plain_muon(parameter, parameter.grad, momenta, 0.01, 0.85 + 0.1 * update / 10_000)
        for mean, parameter in zip(average.parameters(), plain.parameters(), strict=True):
            mean.lerp_(parameter, min(1, 2 / (0.9 * update)))
    torch.testing.assert_close(model.state_dict(), plain.state_dict(), atol=1e-4, rtol=0)
    torch.testing.assert_close(optimizer.average.model.state_dict(), average.state_dict(), atol=1e-4, rtol=0)
    assert not model.embeddings.source[19].any()


def test_frozen_parameters_are_neither_updated_nor_copied():
    model = random_model()
    model.embeddings.requires_grad_(False)
    before = copy.deepcopy(model)
    update = WeightUpdate(model, plan())
    update.learning_rate.fill_(0.01)
    update.parameters.gradients.normal_()
    update()
    changed = {name for name, value in model.state_dict().items() if not value.equal(before.state_dict()[name])}
    assert changed == {name for name, parameter in model.named_parameters() if parameter.requires_grad}
    assert update.average.model.embeddings.source is model.embeddings.source
    assert not [name for name in update.state() if "embeddings" in name]


def test_without_dropout_accumulation_gives_the_same_update():
    assert_same_training(train(accumulate=4), train())


def test_with_dropout_accumulation_changes_the_draws_but_not_their_mean():
    def mean_gradient(seeds, **settings):
        updates = [train(batches=BATCHES[:1], dropout=0.1, clip_norm=0, seed=seed, **settings) for seed in seeds]
        return torch.stack([update.optimizer.momentum for update in updates]).mean(dim=0)

    def gap(seeds):
        whole = mean_gradient(seeds)
        return (mean_gradient(seeds, accumulate=3) - whole).norm() / whole.norm()

    assert gap(range(25)) < gap([0]) / 3  # independent noise would shrink by a factor of 5


@pytest.mark.parametrize("rdrop", [0, 1])
def test_replayed_steps_equal_plain_ones(rdrop, monkeypatch):
    graphs = CpuGraphs()
    monkeypatch.setattr(step, "Graphs", lambda: graphs)
    assert_same_training(train(cuda_graphs=True, accumulate=2, rdrop=rdrop), train())
    assert graphs.recorded == 3 < graphs.replayed


def test_the_parts_that_a_gpu_uses_can_be_replayed(monkeypatch):
    expected = train()
    monkeypatch.setattr(step, "Graphs", CpuGraphs)
    monkeypatch.setattr("mt.fast.accelerate.CpuAttention", FusedAttention)
    assert_same_training(train(cuda_graphs=True), expected)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_is_close_to_full(precision):
    half = train(precision=precision, batches=BATCHES[:2])
    assert half.updates == 2
    assert not torch.equal(half.parameters.weights, train(batches=BATCHES[:2]).parameters.weights)
    assert_same_training(half, train(batches=BATCHES[:2]), tolerance=0.15)


@pytest.mark.cuda
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-3), ("bf16", 0.05), ("fp16", 0.05)])
@pytest.mark.parametrize("compiled", [False, True])
def test_cuda_graphs_equal_eager_steps(precision, tolerance, compiled):
    cuda = torch.device("cuda")
    graphed = train(cuda, cuda_graphs=True, compile=compiled, precision=precision, accumulate=2)
    assert_same_training(graphed, train(cuda, precision=precision), tolerance)


@pytest.mark.cuda
def test_steps_on_a_gpu_equal_those_on_a_cpu():
    assert_same_training(train(torch.device("cuda"), cuda_graphs=True), train(), tolerance=0.01)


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


@pytest.mark.parametrize("poison", [math.nan, math.inf])
def test_a_step_that_is_not_finite_changes_nothing(poison):
    optimizer = train()
    before = {name: tensor.clone() for name, tensor in optimizer.state().items()}
    optimizer.parameters.gradients.normal_()[7] = poison
    optimizer()
    torch.testing.assert_close(optimizer.state(), before | {"bad_steps": torch.tensor(1.0)}, atol=0, rtol=0)


def test_a_checkpoint_keeps_the_loss_scale_of_fp16_and_of_no_other_precision(tmp_path):
    def resumed_scale(saved, precision):
        save_checkpoint(tmp_path, saved.state(), TrainingState())
        update = WeightUpdate(random_model(), plan(precision=precision))
        assert load_checkpoint(tmp_path, update.state())
        return update.loss_scale.value

    half = WeightUpdate(random_model(), plan(precision="fp16"))
    half.parameters.gradients.fill_(math.inf)
    half()
    assert resumed_scale(half, "fp16") == half.loss_scale.value == FP16_FIRST_SCALE / 2
    assert resumed_scale(half, "fp32") == 1
    without_scale = WeightUpdate(random_model(), plan())  # as in a checkpoint of an earlier release
    assert resumed_scale(without_scale, "fp16") == FP16_FIRST_SCALE


def test_muon_keeps_no_variance_and_loads_a_checkpoint_that_has_one(tmp_path):
    state = train().state()
    of_layers = [name for name in state if name.startswith(("momentum.encoder.", "momentum.decoder."))]
    unused = {name.replace("momentum", "variance"): state[name].clone() for name in of_layers if state[name].dim() == 2}
    assert unused
    assert not unused.keys() & state.keys()
    save_checkpoint(tmp_path, state | unused, TrainingState())
    resumed = WeightUpdate(random_model(), plan()).state()
    assert load_checkpoint(tmp_path, resumed)
    torch.testing.assert_close(resumed, state, atol=0, rtol=0)
    assert not load_checkpoint(tmp_path, WeightUpdate(random_model(decoder_layers=1), plan()).state())


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
@pytest.mark.parametrize("architecture", [{}, {"decoder_layers": 3, "tied": False, "positions": "learned"}])
def test_the_memory_check_counts_what_an_update_keeps(optimizer, architecture):
    model = random_model(**architecture)
    update = WeightUpdate(model, plan(optimizer=optimizer))
    kept = [update.parameters.gradients, *(tensor for tensor in update.state().values() if tensor.dim())]
    assert state_bytes(model.config, optimizer) == sum(tensor.nbytes for tensor in kept)


def test_the_schedules():
    paper = plan(learning_rate=(512 * 4000) ** -0.5, schedule="inverse_sqrt", warmup_steps=4000)
    for number in (1, 2000, 4000, 90_000):
        assert learning_rate(paper, number, 0.5) == pytest.approx(512**-0.5 * min(number**-0.5, number * 4000**-1.5))
    linear = plan(learning_rate=1)
    assert [learning_rate(linear, 9, at) for at in (0.025, 0.05, 0.525, 1)] == pytest.approx([0.5, 1, 0.5, 0])
    assert learning_rate(linear, 9, 0.5025, restarted_at=0.5) == pytest.approx(0.1)


def test_a_timed_schedule_ends_at_its_deadline_whatever_the_speed(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("mt.training.schedule.time.monotonic", lambda: now[0])
    clock, history = Clock(0, earlier=100), [0]
    while history[-1] < 1:
        history.append(clock.progress_after_step(history[-1], 400))
        seconds = 60 if len(history) == 2 else 0.2 if now[0] < 150 else 0.5  # compiling, and then a slower machine
        now[0] += seconds
        clock.end_step()
    assert 399 <= clock.elapsed <= 400
    assert np.diff(history).max() < 0.01
