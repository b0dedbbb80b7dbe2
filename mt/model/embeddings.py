"""Section 3.4: embeddings and softmax."""

from math import sqrt

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear

from mt.model.config import TransformerConfig


class Embeddings(nn.Module):
    """The source, the target and the projection before the softmax share one matrix, unless `tied` is off."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.scale = sqrt(config.d_model) if config.scale_embeddings else 1.0
        self.matrices = nn.ParameterList()  # each [vocab_size, d_model]
        for _ in range(1 if config.tied else 3):
            matrix = torch.empty(config.vocab_size, config.d_model)
            nn.init.normal_(matrix, std=config.d_model**-0.5)  # so that a scaled embedding has a variance of 1
            nn.init.zeros_(matrix[config.pad_id])  # MarianMT needs it to be zero
            self.matrices.append(matrix)
        self.output_bias = nn.Parameter(torch.zeros(config.vocab_size)) if config.output_bias else None

    @property
    def source(self) -> Tensor:
        return self.matrices[0]

    @property
    def target(self) -> Tensor:
        return self.matrices[0 if len(self.matrices) == 1 else 1]

    @property
    def output(self) -> Tensor:
        return self.matrices[-1]

    def output_rows(self, ids: Tensor | None) -> Tensor:
        """Return the output weights of these pieces, or of all pieces."""
        return self.output if ids is None else self.output.index_select(0, ids)

    def embed_source(self, ids: Tensor) -> Tensor:
        """[rows, length] -> [rows, length, d_model]."""
        return embedding(ids, self.source) * self.scale

    def embed_target(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.target) * self.scale

    def logits(self, states: Tensor) -> Tensor:
        """[..., d_model] -> [..., vocab_size]. Their softmax is the probability of each next token."""
        return linear(states, self.output, self.output_bias)
