"""Loading a MarianMT folder into our own Transformer."""

from pathlib import Path

import torch
from torch import Tensor

from mt.model.config import TransformerConfig
from mt.model.positions import sinusoids
from mt.storage.marian import layout
from mt.storage.marian.config import (
    MarianConfig,
    has_separate_vocabularies,
    read_direction,
    read_marian_config,
    transformer_config,
    unsupported,
)
from mt.storage.model import Model
from mt.storage.published import describe, read_weights
from mt.storage.reading import CONFIG, damaged, read_tokenizer
from mt.storage.weights import MisfitError, Weights, build_transformer
from mt.tokenizers.marian import FILES
from mt.tokenizers.pretrained import LAYOUT_FILE

SINUSOID_TOLERANCE = 0.01  # Half precision changes a sinusoid by less than this.


def load_marian(folder: Path, name: str) -> Model | None:
    """Return the model, or None if it has a layout that our Transformer lacks."""
    if has_separate_vocabularies(folder) or (folder / LAYOUT_FILE).is_file():
        return None
    marian = read_marian_config(folder)
    tokenizer = read_tokenizer(folder, "marian", FILES)
    config = transformer_config(marian, tokenizer, name)
    if config is None:
        return None
    theirs = read_weights(folder)
    misfit = f"its weights do not fit {CONFIG}"
    try:
        ours = _take_weights(theirs, marian, config)
        if theirs:
            raise unsupported(name, f"it has weights that {CONFIG} does not call for, such as {min(theirs)}")
        config = _with_variants(config, ours)
        transformer = build_transformer(config, ours)
    except KeyError as error:
        raise damaged(folder, f"{misfit}, as {error.args[0]} is missing") from None
    except (MisfitError, RuntimeError, IndexError):
        raise damaged(folder, misfit) from None
    return Model(describe(folder, name, config, tokenizer, read_direction(folder, name)), tokenizer, (transformer,))


def _take_weights(theirs: Weights, marian: MarianConfig, config: TransformerConfig) -> Weights:
    """Return the weights under our names. Each one that is used is removed from `theirs`."""
    ours = _take_embeddings(theirs, marian)
    for our_name, their_names in layout.layer_names(config):
        ours[our_name] = torch.cat([theirs.pop(name) for name in their_names])
    if ours["embeddings.0"].shape != (config.vocab_size, config.d_model):  # before sinusoids of that width are made
        raise MisfitError
    ours |= _take_positions(theirs, config)
    output_bias = theirs.pop(layout.OUTPUT_BIAS, None)
    if output_bias is not None and output_bias.any():
        ours["output_bias"] = output_bias.flatten()
    return ours


def _take_embeddings(theirs: Weights, marian: MarianConfig) -> Weights:
    """Take the embedding matrices. A checkpoint may store a tied matrix under any or all of its names."""
    shared = layout.SHARED_EMBEDDING
    source, target, output = layout.EMBEDDINGS
    stored = {name: theirs.pop(name) for name in (shared, source, target, output) if name in theirs}

    def first(*choices: str) -> Tensor:
        for name in choices:
            if name in stored:
                return stored[name]
        raise KeyError(choices[0])

    if marian.share_encoder_decoder_embeddings and marian.tie_word_embeddings:
        matrices = [first(shared, source, target, output)]
    elif marian.share_encoder_decoder_embeddings:
        matrices = [first(source, shared, target), first(target, shared, source), first(output)]
    elif marian.tie_word_embeddings:
        matrices = [first(source), first(target, output), first(target, output)]
    else:
        matrices = [first(source), first(target), first(output)]
    if all(torch.equal(matrices[0], other) for other in matrices[1:]):
        matrices = matrices[:1]
    return {f"embeddings.{number}": matrix for number, matrix in enumerate(matrices)}


def _take_positions(theirs: Weights, config: TransformerConfig) -> Weights:
    """Take the position tables as learned positions, unless they are just the sinusoids, as in older checkpoints."""
    waves = sinusoids(config.max_length, config.d_model)
    tables = {}
    for our_name, their_name in layout.POSITIONS.items():
        tables[our_name] = theirs.pop(their_name, waves)[: config.max_length].float()
    if all(torch.allclose(table, waves, atol=SINUSOID_TOLERANCE) for table in tables.values()):
        return {}
    return tables


def _with_variants(config: TransformerConfig, ours: Weights) -> TransformerConfig:
    """Add the parts of the architecture that only the weights tell."""
    variants = {
        "tied": "embeddings.1" not in ours,
        "output_bias": "output_bias" in ours,
        "positions": "learned" if layout.POSITIONS.keys() <= ours.keys() else "sinusoidal",
    }
    return config.model_copy(update=variants)
