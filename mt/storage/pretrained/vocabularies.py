"""Giving a MarianMT model one vocabulary, if it has one for each language. The model computes the same as before."""

from pathlib import Path
from typing import Any

import torch

from mt.storage.marian import layout
from mt.storage.reading import damaged, read_json, whole_file
from mt.storage.weights import MisfitError, Weights
from mt.tokenizers import library
from mt.tokenizers.base import UNK
from mt.tokenizers.marian import SOURCE, TARGET

# The logit of a piece that only the source has. It is never chosen, and label smoothing can still take its mean.
UNWRITTEN_LOGIT = -30.0


def join_vocabularies(
    folder: Path, files: dict[str, bytes], fields: dict[str, Any], weights: Weights
) -> tuple[dict[str, bytes], dict[str, Any], Weights]:
    """Return the tokenizer's files, the config and the weights. The target's pieces keep their ids."""
    source_ids = _read_ids(folder / library.VOCABULARY)
    target_ids = _read_ids(folder / library.TARGET_VOCABULARY)
    pieces = list(dict.fromkeys([*sorted(target_ids, key=target_ids.__getitem__), *source_ids]))
    joined = dict(weights)
    try:
        source_rows = [source_ids.get(piece, source_ids[UNK]) for piece in pieces]
        joined[layout.SOURCE_EMBEDDING] = weights[layout.SOURCE_EMBEDDING][source_rows]
        more = len(pieces) - len(target_ids)
        for name in weights.keys() & {layout.TARGET_EMBEDDING, layout.OUTPUT_EMBEDDING}:
            joined[name] = torch.nn.functional.pad(weights[name], (0, 0, 0, more))
        bias = weights.get(layout.OUTPUT_BIAS, torch.zeros(1, len(target_ids)))
        joined[layout.OUTPUT_BIAS] = torch.nn.functional.pad(bias, (0, more), value=UNWRITTEN_LOGIT)
    except LookupError:
        raise MisfitError from None

    own_files = {name: files[name] for name in (library.CONFIG, SOURCE, TARGET) if name in files}
    own_files[library.VOCABULARY] = library.as_json({piece: number for number, piece in enumerate(pieces)})
    own_files = library.with_config(own_files, separate_vocabs=False, added_tokens_decoder={})
    return own_files, fields | {"vocab_size": len(pieces), "decoder_vocab_size": len(pieces)}, joined


def _read_ids(path: Path) -> dict[str, int]:
    ids = read_json(whole_file(path))
    if not all(isinstance(number, int) for number in ids.values()) or sorted(ids.values()) != list(range(len(ids))):
        raise damaged(path, "its ids have gaps or repeats")
    return ids
