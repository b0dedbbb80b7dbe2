"""Loading a MarianMT folder into our own Transformer."""

import warnings
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.model.positions import sinusoids
from mt.storage.description import EXPORT_DESCRIPTION, ModelDescription, TokenizerDescription, load_description
from mt.storage.marian import layout
from mt.storage.marian.config import (
    MarianConfig,
    read_decoding,
    read_direction,
    read_marian_config,
    transformer_config,
    unsupported,
)
from mt.storage.model import Model
from mt.storage.reading import CONFIG, damaged, read_tokenizer, whole_file
from mt.storage.weights import MisfitError, Weights, build_transformer
from mt.tokenizers.base import Tokenizer
from mt.tokenizers.marian import FILES

SINUSOID_TOLERANCE = 0.01  # Half precision changes a sinusoid by less than this.


def load_marian(folder: Path, name: str) -> Model:
    marian = read_marian_config(folder, name)
    tokenizer = read_tokenizer(folder, "marian", FILES)
    config = transformer_config(marian, tokenizer, name)
    theirs = _read_weights(folder)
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
    return Model(_describe(folder, name, config, tokenizer), tokenizer, (transformer,))


def _describe(folder: Path, name: str, config: TransformerConfig, tokenizer: Tokenizer) -> ModelDescription:
    described_tokenizer = TokenizerDescription.of(tokenizer)
    if (folder / EXPORT_DESCRIPTION).is_file():
        exported = load_description(folder / EXPORT_DESCRIPTION)
        return exported.model_copy(update={"architecture": config, "tokenizer": described_tokenizer})
    direction = read_direction(folder, name)
    return ModelDescription(
        source_lang=direction.source,
        target_lang=direction.target,
        architecture=config,
        tokenizer=described_tokenizer,
        decoding=read_decoding(folder),
    )


def _read_weights(folder: Path) -> Weights:
    files = layout.weight_files(folder)
    if not files:
        raise MtError(f"{folder} has neither {layout.SAFETENSORS} nor {layout.PICKLE}. Download one of them into it.")
    weights: Weights = {}
    for name in files:
        weights |= _read_shard(whole_file(folder / name))
    return weights


def _read_shard(path: Path) -> Weights:
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        with warnings.catch_warnings(action="ignore"):
            shard = torch.load(path, map_location="cpu", weights_only=True)
        return {str(name): tensor.detach() for name, tensor in shard.items()}
    except Exception:  # a broken pickle can raise nearly anything
        raise damaged(path, "it is cut short, or holds something other than weights") from None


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
