"""Several models as one. The first gives the decoding settings."""

from collections.abc import Sequence

from mt.errors import MtError
from mt.storage.description import ModelDescription
from mt.storage.model import Model
from mt.text.direction import Direction


def ensemble_of(names: Sequence[str], models: Sequence[Model]) -> Model:
    first = models[0]
    for name, model in zip(names, models, strict=True):
        if _vocabulary(model) != _vocabulary(first):
            raise MtError(
                f"{names[0]} and {name} have different vocabularies ({len(first.tokenizer):,} and "
                f"{len(model.tokenizer):,} pieces), so they cannot be an ensemble. Train its models on the same data "
                "with the same tokenizer.vocab_size and another --seed, or fine-tune them from one model."
            )
    descriptions = [model.description for model in models]
    shortest = min(description.architecture.max_length for description in descriptions)
    architecture = first.description.architecture.model_copy(update={"max_length": shortest})
    description = first.description.model_copy(update={"architecture": architecture})
    shared = _shared_directions(names, descriptions)
    description = description.with_directions(shared)
    if not any(each.directions for each in descriptions):  # then any of its tags may be chosen, as in each model
        description = description.model_copy(update={"directions": []})
    return Model(description, first.tokenizer, tuple(model.transformer for model in models))


def _vocabulary(model: Model) -> tuple[object, ...]:
    return model.tokenizer.pieces, model.tokenizer.decoder_start_id


def _shared_directions(names: Sequence[str], descriptions: Sequence[ModelDescription]) -> list[Direction]:
    """Those that all have, with each language that any states. Fine-tuning gives one vocabulary other directions."""
    own = [description.directions or [description.direction] for description in descriptions]
    shared = own[0]
    for directions in own[1:]:
        both = [(ours, theirs) for ours in shared for theirs in directions if ours.may_be(theirs)]
        filled = (Direction(ours.source or theirs.source, ours.target or theirs.target) for ours, theirs in both)
        shared = list(dict.fromkeys(filled))
    if not shared:
        listed = "; ".join(f"{name} has {', '.join(map(str, each))}" for name, each in zip(names, own, strict=True))
        raise MtError(f"The models share no direction ({listed}), so they cannot be an ensemble.")
    return shared
