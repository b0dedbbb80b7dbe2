"""A few training steps of a random model, and whether two ways of taking them agree."""

import numpy as np
import pytest
import torch
from helpers import plan, random_model

from mt.corpus.store import TokenPairs
from mt.training.batches.packing import BatchShape, pack
from mt.training.step import TrainStep

CPU = torch.device("cpu")


def random_pairs(count, longest=7):
    random = np.random.default_rng(0)
    return [[random.integers(1, 19, random.integers(1, longest)).tolist() for _ in range(count)] for _ in range(2)]


BATCHES = pack(TokenPairs.of(*random_pairs(60, 11), 0), [BatchShape(6, 8, 8), BatchShape(3, 16, 16)], 19)


def new_step(device=CPU, sampler=None, architecture=None, **settings):
    model = random_model(dropout=settings.get("dropout", 0), **architecture or {}).to(device)
    return TrainStep(model, plan(**settings), usual_shape=BATCHES[0].shape, sampler=sampler)


def train(device=CPU, batches=BATCHES, **settings):
    train_step = new_step(device, **settings)
    for number, batch in enumerate(batches, 1):
        train_step(batch, 0.001 * number, number)
    return train_step.update


def momentum_gap(first, second):
    """Return the relative difference between two momenta, which are sums of gradients.

    The weights would be a bad measure: the gradient of a key's bias is only rounding noise, and Adam magnifies it.
    """
    ours, theirs = first.optimizer.momentum.cpu(), second.optimizer.momentum.cpu()
    return (ours - theirs).norm() / theirs.norm()


def assert_same_training(first, second, tolerance=2e-3):
    assert momentum_gap(first, second) < tolerance
    assert first.monitor.take_mean_loss() == pytest.approx(second.monitor.take_mean_loss(), rel=tolerance)
