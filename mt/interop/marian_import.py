"""Loading a MarianMT folder into our own model class."""

import warnings
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from mt.errors import MtError
from mt.interop import folders, marian_config
from mt.interop.marian_names import EMBEDDINGS, OUTPUT_BIAS, POSITIONS, SHARED, layer_names
from mt.model.description import Architecture, ModelDescription
from mt.model.folder import SavedModel, describe_tokenizer
from mt.model.positions import sinusoids
from mt.model.transformer import Transformer

Weights = dict[str, Tensor]
ROUNDING = 0.01  # more than half precision changes a sinusoid


def load_marian(folder: Path, name: str) -> SavedModel:
    config = marian_config.read_config(folder, name)
    tokenizer = folders.read_tokenizer(folder)
    shape = marian_config.architecture(config, tokenizer, name)
    defaults = marian_config.read_defaults(folder, name)
    theirs = _read_weights(folder)
    misfit = f"its weights do not fit {folders.CONFIG}"
    try:
        ours = _take_embeddings(theirs, config)
        for our_name, names in layer_names(shape):
            ours[our_name] = torch.cat([theirs.pop(name) for name in names])
        # Checked before anything is built, so that a wrong config.json cannot make us build an enormous model.
        if ours["embeddings.0"].shape != (shape.vocab_size, shape.width):
            raise folders.damaged(folder, misfit)
        ours |= _take_positions(theirs, shape)
        if (bias := theirs.pop(OUTPUT_BIAS, None)) is not None and bias.any():
            ours["output_bias"] = bias.flatten()
        if theirs:
            raise marian_config.unsupported(
                name, f"it has weights that {folders.CONFIG} does not call for, such as {min(theirs)}"
            )
        positions = "learned" if POSITIONS.keys() <= ours.keys() else "sinusoidal"
        found = {"tied": "embeddings.1" not in ours, "output_bias": "output_bias" in ours, "positions": positions}
        shape = shape.model_copy(update=found)
        if shape.parameters != sum(tensor.numel() for tensor in ours.values()):
            raise folders.damaged(folder, misfit)
        model = Transformer(shape)
        model.load_state_dict(ours)
    except KeyError as error:
        raise folders.damaged(folder, f"{misfit}, as {error.args[0]} is missing") from None
    except (RuntimeError, IndexError):
        raise folders.damaged(folder, misfit) from None
    description = ModelDescription(architecture=shape, tokenizer=describe_tokenizer(tokenizer), **defaults)
    return SavedModel(description, tokenizer, model.eval())


def _read_weights(folder: Path) -> Weights:
    first = next((folder / name for name in folders.MARIAN_WEIGHTS if (folder / name).is_file()), None)
    if first is None:
        raise MtError(f"{folder} has neither model.safetensors nor pytorch_model.bin. Download one of them into it.")
    weights: Weights = {}
    for name in folders.weight_files(first):
        path = folders.whole_file(folder / name)
        try:
            with warnings.catch_warnings(action="ignore"):
                if path.suffix == ".safetensors":
                    shard = safetensors.torch.load_file(path)
                else:
                    shard = torch.load(path, map_location="cpu", weights_only=True)
            weights |= {str(key): tensor.detach() for key, tensor in shard.items()}
        except Exception:  # a broken pickle can raise nearly anything
            raise folders.damaged(path, "it is cut short, or holds something other than weights") from None
    return weights


def _take_embeddings(theirs: Weights, config: marian_config.MarianConfig) -> Weights:
    """A checkpoint may store a tied matrix under any or all of its names."""
    stored = {name: theirs.pop(name) for name in (SHARED, *EMBEDDINGS) if name in theirs}

    def first(*names: str) -> Tensor:
        return stored[next((name for name in names if name in stored), names[0])]

    source, target, output = EMBEDDINGS
    if config.share_encoder_decoder_embeddings and config.tie_word_embeddings:
        matrices = [first(SHARED, *EMBEDDINGS)]
    elif config.share_encoder_decoder_embeddings:
        matrices = [first(source, SHARED, target), first(target, SHARED, source), first(output)]
    elif config.tie_word_embeddings:
        matrices = [first(source), first(target, output), first(target, output)]
    else:
        matrices = [first(source), first(target), first(output)]
    if all(torch.equal(matrices[0], other) for other in matrices[1:]):
        matrices = matrices[:1]
    return {f"embeddings.{number}": matrix for number, matrix in enumerate(matrices)}


def _take_positions(theirs: Weights, shape: Architecture) -> Weights:
    """Older checkpoints store the sinusoids. Tables that hold anything else are kept, as learned positions."""
    waves = sinusoids(shape.max_length, shape.width)
    tables = {ours: theirs.pop(name, waves)[: shape.max_length].float() for ours, name in POSITIONS.items()}
    return {} if all(torch.allclose(table, waves, atol=ROUNDING) for table in tables.values()) else tables
