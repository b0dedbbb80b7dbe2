"""Starting from a parent model, whose architecture cannot change, and whose tokenizer can only gain markers."""

import torch

from mt.console import warn
from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.settings.schema import ModelSettings, Settings
from mt.storage.model import Model
from mt.storage.weights import build_transformer, stored_weights
from mt.text.direction import Direction
from mt.tokenizers.base import Tokenizer

# A new marker lies near the mean of all pieces, so that it is never the likeliest. This share of their spread tells
# one from another.
NEW_MARKER_SPREAD = 0.5


def inherit(asked: Settings, parent: Model) -> Settings:
    """The settings with what the parent decides."""
    architecture = parent.transformer.config.model_dump()
    sizes = {key: architecture[key] for key in ModelSettings.model_fields}
    _refuse_conflicts(asked, sizes, len(parent.tokenizer))
    if asked.training.init_from:
        _warn_of_other_languages(asked, parent)
    decoding = parent.description.decoding.model_copy(update=asked.decoding.model_dump(exclude_unset=True))
    return asked.model_copy(update={"model": ModelSettings(**sizes), "decoding": decoding})


def _refuse_conflicts(asked: Settings, sizes: dict[str, object], vocab_size: int) -> None:
    inherited = {f"model.{key}": sizes[key] for key in sorted(asked.model.model_fields_set)}
    inherited["tokenizer.vocab_size"] = vocab_size
    wanted = asked.flat()
    for key, value in inherited.items():
        if wanted[key] not in (None, value):
            raise MtError(
                f"{key}={wanted[key]} conflicts with {asked.training.init_from}, which has {value}. "
                "Leave that setting, or its preset, out."
            )


def _warn_of_other_languages(asked: Settings, parent: Model) -> None:
    """Unless the run shares a direction with the parent, to which it may be adding others."""
    theirs = parent.description.directions or [parent.description.direction]
    ours = asked.data.directions
    for own in ours:
        unsettled = Direction(own.source, "") if parent.tokenizer.tag_for(own) else own  # a tag settles the target
        if any(map(unsettled.may_be, theirs)):
            return
    warn(f"{asked.training.init_from} translates {in_words(theirs)}, but this run is {in_words(ours)}.")


def lacks_a_language(parent: Model, directions: list[Direction]) -> bool:
    """To read or to write. A parent that does not name its languages is taken to know them all."""
    theirs = parent.description.directions or [parent.description.direction]
    for own in directions:
        reads = any(map(Direction(own.source, "").may_be, theirs))
        writes = any(map(Direction("", own.target).may_be, theirs))
        if parent.tokenizer.tags:
            writes = parent.tokenizer.tag_for(own) is not None
        if not (reads and writes):
            return True
    return False


def in_words(directions: list[Direction]) -> str:
    return ", ".join(f"{each.source or 'several languages'} to {each.target or 'several'}" for each in directions)


def config_with_vocabulary(parent: Model, tokenizer: Tokenizer) -> TransformerConfig:
    return parent.description.architecture.model_copy(update={"vocab_size": len(tokenizer), "pad_id": tokenizer.pad_id})


def with_vocabulary(parent: Model, tokenizer: Tokenizer) -> Transformer:
    """The parent's weights, for its tokenizer with more markers."""
    if len(tokenizer) == len(parent.tokenizer):
        return parent.transformer
    weights = stored_weights(parent.transformer)
    is_new = torch.tensor([piece not in parent.tokenizer.ids for piece in tokenizer.pieces])
    for name, old in weights.items():
        if name.startswith("embeddings.") or name == "output_bias":
            grown = old.new_empty(len(tokenizer), *old.shape[1:])
            grown[~is_new] = old
            grown[is_new] = old.mean(dim=0) + old.std(dim=0) * _noise(grown[is_new].shape)
            weights[name] = grown
    return build_transformer(config_with_vocabulary(parent, tokenizer), weights)


def _noise(shape: torch.Size) -> torch.Tensor:
    return NEW_MARKER_SPREAD * torch.randn(shape, generator=torch.Generator().manual_seed(0))
