"""The sampled softmax agrees with the full softmax."""

import numpy as np
import pytest
import torch
from helpers import random_model
from steps import assert_same_training, momentum_gap, train

from mt.fast.chunked_loss import chunked_loss
from mt.fast.shortlist import Shortlist, ShortlistSampler
from mt.training.loss import plain_loss

VOCAB_SIZE = 2000
COUNTS = 10_000 // np.arange(1, VOCAB_SIZE + 1) ** 1.3  # as in text: a few pieces are common, and many never occur
LABELS = torch.tensor([0, 3, 3, 40, 1500, 7])
IS_REAL = torch.tensor([True] * 5 + [False])


def loss_and_gradient(criterion, embeddings, rdrop=0, **options):
    states = torch.randn(2 if rdrop else 1, len(LABELS), 16, generator=torch.Generator().manual_seed(0))
    loss, _ = criterion(embeddings, states.requires_grad_(), LABELS, IS_REAL, 0.1, rdrop, **options)
    return loss, torch.autograd.grad(loss, [states, embeddings.output, embeddings.output_bias])


@pytest.fixture
def embeddings():
    return random_model(vocab_size=VOCAB_SIZE, output_bias=True).embeddings


@pytest.mark.parametrize("rdrop", [0, 2])
def test_a_piece_that_stands_for_its_equals_gives_the_exact_loss(embeddings, rdrop):
    with torch.no_grad():
        embeddings.output[1600:] = embeddings.output[1600]
        embeddings.output_bias[1600:] = embeddings.output_bias[1600]
    shortlist = Shortlist(torch.arange(1601), torch.tensor([1.0] * 1600 + [400.0]))
    loss, (states, *sampled) = loss_and_gradient(chunked_loss, embeddings, rdrop, shortlist=shortlist)
    exact_loss, (exact_states, *exact) = loss_and_gradient(plain_loss, embeddings, rdrop)
    torch.testing.assert_close((loss, states), (exact_loss, exact_states), atol=1e-4, rtol=1e-4)
    for ours, whole in zip(sampled, exact, strict=True):
        torch.testing.assert_close(ours[:1600], whole[:1600], atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(ours[1600], whole[1600:].sum(dim=0), atol=1e-4, rtol=1e-4)


def test_the_mean_of_many_draws_is_the_exact_gradient(embeddings):
    sampler, random = ShortlistSampler(COUNTS, 500), np.random.default_rng(0)
    shortlists = [sampler.draw(LABELS.numpy(), random) for _ in range(200)]
    assert 400 < np.mean([len(each.ids) for each in shortlists]) < 510
    draws = [loss_and_gradient(chunked_loss, embeddings, shortlist=each)[1] for each in shortlists]
    for sampled, exact in zip(zip(*draws, strict=True), loss_and_gradient(plain_loss, embeddings)[1], strict=True):
        gap = (torch.stack(sampled).mean(dim=0) - exact).norm()
        assert gap < (sampled[0] - exact).norm() / 5
        assert gap < exact.norm() / 50


def test_a_step_samples_alike_however_its_batch_is_split():
    settings = {"architecture": {"vocab_size": VOCAB_SIZE}, "sampler": ShortlistSampler(COUNTS, 100)}
    assert_same_training(train(accumulate=3, **settings), train(**settings))
    assert momentum_gap(train(**settings), train(**settings | {"sampler": None})) > 0.01
