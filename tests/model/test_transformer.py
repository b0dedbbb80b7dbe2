import math

import pytest
import torch
from helpers import random_model
from torch import nn

from mt.engines.attention import attention_maps
from mt.model.masks import padding_mask, sequence_mask, window_mask
from mt.model.positions import sinusoids
from mt.model.tokens import Tokens

SOURCES = [[3, 4, 5, 6, 7, 0], [8, 9, 0]]
TARGETS = [[19, 10, 11], [19, 12, 13, 14, 15]]


def logits(model, sources, targets):
    return model.logits(model(Tokens.padded(sources), Tokens.padded(targets)))


def as_torch_transformer(model):
    shape, ours = model.config, model.state_dict()
    reference = nn.Transformer(
        shape.d_model, shape.heads, shape.encoder_layers, shape.decoder_layers, shape.d_ff,
        dropout=0, batch_first=True, norm_first=shape.norm == "pre",
    )  # fmt: skip
    weights = {}
    for kind in ("weight", "bias"):
        for stack in ("encoder", "decoder"):
            names = {
                "self_attn.in_proj_": ["self_attention.query_key_value"],
                "self_attn.out_proj.": ["self_attention.output"],
                "norm1.": ["self_residual.norm"],
                "linear1.": ["feed_forward.expand"],
                "linear2.": ["feed_forward.output"],
                "norm2.": ["feed_forward_residual.norm"],
            }
            if stack == "decoder":
                names |= {
                    "multihead_attn.in_proj_": ["cross_attention.query", "cross_attention.key_value"],
                    "multihead_attn.out_proj.": ["cross_attention.output"],
                    "norm2.": ["cross_residual.norm"],
                    "norm3.": ["feed_forward_residual.norm"],
                }
            for layer in range(2):
                for theirs, parts in names.items():
                    joined = torch.cat([ours[f"{stack}.layers.{layer}.{part}.{kind}"] for part in parts])
                    weights[f"{stack}.layers.{layer}.{theirs}{kind}"] = joined
            if shape.norm == "pre":
                weights[f"{stack}.norm.{kind}"] = ours[f"{stack}.norm.{kind}"]
            else:
                getattr(reference, stack).norm = None  # the paper has no norm after the stack
    reference.load_state_dict(weights)
    return reference


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("norm", ["post", "pre"])
def test_logits_equal_those_of_torch(norm, training):
    model = random_model(norm=norm).train(training)
    source, target, table = Tokens.padded(SOURCES), Tokens.padded(TARGETS), model.embeddings.source
    states = as_torch_transformer(model)(
        table[source.ids] * 4 + sinusoids(6, 16),
        table[target.ids] * 4 + sinusoids(5, 16),
        tgt_mask=torch.ones(5, 5, dtype=torch.bool).triu(1),
        src_key_padding_mask=source.pairs == 0,
        memory_key_padding_mask=source.pairs == 0,
    )
    real = target.pairs > 0
    torch.testing.assert_close(logits(model, SOURCES, TARGETS)[real], (states @ table.T)[real])


@pytest.mark.parametrize("options", [{}, {"norm": "pre"}, {"positions": "learned"}, {"window": 2}])
def test_a_later_token_cannot_change_an_earlier_output(options):
    model = random_model(**options)
    first, second = (logits(model, SOURCES[:1], [[19, 3, 4, token, 6]])[0] for token in (5, 9))
    assert torch.equal(first[:3], second[:3])
    assert not torch.allclose(first[3], second[3])


def test_a_window_hides_distant_tokens():
    weights = attention_maps(random_model(window=1), SOURCES[0], TARGETS[1])
    assert (weights["encoder"][1, 0, 2] > 0).tolist() == [False, True, True, True, False, False]
    assert (weights["decoder"][1, 0, 3] > 0).tolist() == [False, False, True, True, False]
    assert weights["cross"].shape == (2, 2, 5, 6)
    assert (weights["cross"] > 0).all()
    torch.testing.assert_close(weights["cross"].sum(-1), torch.ones(2, 2, 5))


def test_masks():
    pairs = torch.tensor([[1, 1, 2, 0]])
    assert padding_mask(pairs, torch.tensor([[1, 2, 0]]))[0].int().tolist() == [
        [1, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 1],
    ]  # fmt: skip
    assert sequence_mask(3, pairs.device)[0].int().tolist() == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]
    positions = torch.arange(3)[None]
    assert window_mask(positions, positions, 1)[0].int().tolist() == [[1, 1, 0], [1, 1, 1], [0, 1, 1]]


def test_sinusoids_follow_the_formula():
    angle = 7 / 10_000 ** (2 * 3 / 16)
    assert sinusoids(8, 16)[7, [3, 11]].tolist() == pytest.approx([math.sin(angle), math.cos(angle)])
