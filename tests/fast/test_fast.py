"""Each fast part gives the same result as the plain one."""

import pytest
import torch
from helpers import random_model
from hypothesis import given, settings
from hypothesis import strategies as st

from mt.fast.accelerate import CpuDropout, accelerate
from mt.fast.attention import CpuAttention, FusedAttention, attention_kernels
from mt.fast.vocabulary import LogSoftmaxBuffer, top_k, top_k_of_sums
from mt.model.tokens import Tokens

SOURCES = [[3, 4, 5, 6, 7, 0], [8, 9, 0]]
TARGETS = [[19, 10, 11], [19, 12, 13, 14, 15]]


def states_and_gradients(model):
    target = Tokens.padded(TARGETS, model.device)
    with attention_kernels(model.device):
        states = model(Tokens.padded(SOURCES, model.device), target)[target.is_real]
    gradients = torch.autograd.grad(model.logits(states).sin().sum(), list(model.parameters()))
    return [tensor.cpu() for tensor in (states, *gradients)]


@pytest.mark.parametrize("kernel", [CpuAttention, FusedAttention])
@pytest.mark.parametrize("options", [{}, {"norm": "pre", "window": 1}])
def test_each_attention_kernel_equals_the_papers(kernel, options, monkeypatch):
    """A CPU can run the kernel that GPUs use, too."""
    monkeypatch.setattr("mt.fast.accelerate.CpuAttention", kernel)
    plain = random_model(**options)
    fast = accelerate(plain)
    assert sum(isinstance(module, kernel) for module in fast.modules()) == 6
    assert not any(isinstance(module, kernel) for module in plain.modules())
    torch.testing.assert_close(states_and_gradients(fast), states_and_gradients(plain), atol=1e-4, rtol=1e-4)


@pytest.mark.cuda
def test_attention_on_a_gpu_equals_the_papers_on_a_cpu():
    fast = accelerate(random_model().cuda())
    torch.testing.assert_close(states_and_gradients(fast), states_and_gradients(random_model()), atol=2e-3, rtol=2e-3)


def test_dropout_drops_its_share_keeps_the_mean_and_follows_its_generator():
    generator = torch.Generator().manual_seed(1)
    dropout, ones = CpuDropout(0.3, generator), torch.ones(301, 333)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.09, abs=0.01)
    generator.manual_seed(1)
    assert torch.equal(dropout(ones), first)
    assert torch.equal(dropout.eval()(ones), ones)


@torch.no_grad()
def test_the_buffered_softmax_equals_the_plain_one():
    model = random_model(output_bias=True, tied=False)
    log_softmax = LogSoftmaxBuffer(model.embeddings, rows=5)
    for rows in (5, 2):
        states = torch.randn(rows, 16)
        found = log_softmax(states)
        torch.testing.assert_close(found[:, :20], model.logits(states).log_softmax(-1))
        assert found[:, 20:].isneginf().all()


@settings(max_examples=30)
@given(st.integers(1, 3000) | st.integers(4, 50).map(lambda blocks: 64 * blocks), st.integers(1, 6))
def test_top_k_equals_that_of_torch(size, k):
    values = torch.randn(6, size, generator=torch.Generator().manual_seed(size))
    values[0, -1] = 9
    assert all(map(torch.equal, top_k(values, k), values.topk(min(k, size))))


@settings(max_examples=30)
@given(st.integers(1, 500) | st.integers(1, 30).map(lambda blocks: 64 * blocks), st.integers(1, 6))
def test_the_top_k_of_sums_equals_that_of_torch(size, k):
    generator = torch.Generator().manual_seed(size)
    offsets, values = torch.randn(3, k, generator=generator), torch.randn(7, size, generator=generator)
    rows = torch.randint(7, (3, k), generator=generator)
    offsets[0, 1:] = -torch.inf
    best, places = top_k_of_sums(offsets, values, rows, k)
    sums = (offsets[:, :, None] + values[rows]).flatten(1)
    assert torch.equal(best, sums.topk(k).values)
    assert torch.equal(best, sums.gather(1, places))
