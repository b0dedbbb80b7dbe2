"""Making the network that a run trains from a pretrained model."""

import numpy as np
import torch

from mt.fast.accelerate import use_cpu_dropout
from mt.pretrained.adapters import adapt
from mt.pretrained.config import PretrainedConfig
from mt.pretrained.network import PretrainedNetwork
from mt.settings.plan import Plan
from mt.storage.weights import Weights, build_pretrained
from mt.text.direction import SOURCE, TARGET
from mt.training.mixture import Mixture


def trained_pieces(mixture: Mixture, *, is_new_language: bool) -> list[int]:
    """Return the pieces whose embeddings are trained: the added ones and, for a new language, those that it uses.

    For languages that the parent knows, the others stay as they are. Training would push down each word that the corpus
    happens to lack.
    """
    ids = set(mixture.tokenizer.added_ids)
    if is_new_language:
        ids.update(np.unique(np.concatenate([mixture.sample(SOURCE), mixture.sample(TARGET)])).tolist())
    return sorted(ids - {mixture.tokenizer.unk_id})


def adapted_network(
    config: PretrainedConfig, weights: Weights, plan: Plan, pieces: list[int], device: torch.device
) -> PretrainedNetwork:
    """Return a network to train, whose frozen weights share the memory of `weights`."""
    network = build_pretrained(config, weights, plan.dropout)
    adapt(network.library, lora_rank=plan.lora, trained_ids=pieces, checkpointing=plan.checkpointing)
    if device.type == "cpu":
        use_cpu_dropout(network)
    return network.to(device)
