"""Writing what every folder for `transformers` has, whatever its family: the weights and the two configs."""

from pathlib import Path
from typing import Any

from mt import console
from mt.storage.model import Model
from mt.storage.published import GENERATION_CONFIG, SAFETENSORS
from mt.storage.reading import CONFIG
from mt.storage.weights import Weights, write_tensors
from mt.tokenizers.base import Tokenizer
from mt.tokenizers.library import as_json


def write_folder(model: Model, folder: Path, weights: Weights, config: dict[str, Any]) -> None:
    write_tensors(folder / SAFETENSORS, weights, metadata={"format": "pt"})
    (folder / CONFIG).write_bytes(as_json(config))
    (folder / GENERATION_CONFIG).write_bytes(as_json(_generation_config(model)))
    if model.description.decoding.length_norm == "gnmt":
        console.warn("transformers has no decoding.length_norm=gnmt. Its beam search divides by length^penalty.")


def special_ids(tokenizer: Tokenizer) -> dict[str, int]:
    return {
        "pad_token_id": tokenizer.pad_id,
        "decoder_start_token_id": tokenizer.decoder_start_id,
        "eos_token_id": tokenizer.eos_id,
        "forced_eos_token_id": tokenizer.eos_id,
    }


def _generation_config(model: Model) -> dict[str, Any]:
    """Return the settings that make `generate` search as we do. A model with one target language needs no argument."""
    tokenizer = model.tokenizer
    decoding = model.description.decoding
    starts = {tokenizer.frame(direction).target_start for direction in model.description.known_directions}
    # `generate` also suppresses a token that it was told to force.
    may_be_forced = {tokenizer.ids[token] for token in tokenizer.language_tokens}
    fields: dict[str, Any] = {
        **special_ids(tokenizer),
        "num_beams": decoding.beam,
        "max_length": model.max_length,
        "suppress_tokens": sorted({*tokenizer.banned_ids, *tokenizer.placeholders.ids} - may_be_forced),
        "begin_suppress_tokens": [tokenizer.eos_id],  # a translation has at least one token
    }
    if len(starts) == 1:
        fields |= dict(zip(("decoder_start_token_id", "forced_bos_token_id"), starts.pop(), strict=False))
    if decoding.beam > 1:  # greedy search warns of a penalty
        fields["length_penalty"] = decoding.length_penalty
    return fields
