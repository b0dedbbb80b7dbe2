"""What a student starts as. Most of a translation's time goes into the decoder, so that is what it gives up."""

from dataclasses import replace
from pathlib import Path

from mt.errors import MtError
from mt.settings.schema import DecodingSettings, Settings
from mt.storage.model import Model
from mt.storage.weights import build_transformer, stored_weights
from mt.text.direction import Direction
from mt.training.fine_tuning import in_words

DECODER_LAYERS = 2  # with fewer, a step's time is mostly the output layer's anyway
DECODING = DecodingSettings(beam=1)  # a student has learnt what its teacher's search found, and needs none of its own


def as_student(settings: Settings, asked: Settings) -> Settings:
    """The settings with what a student has, unless the user chose otherwise."""
    decoding = DECODING.model_copy(update=asked.decoding.model_dump(exclude_unset=True))
    settings = settings.model_copy(update={"decoding": decoding})
    return settings.filled({"model.decoder_layers": DECODER_LAYERS, "training.tuning_pairs": 0})


def shrunk(teacher: Model, asked: Settings) -> Model | None:
    """The teacher, or an ensemble's first model, with fewer decoder layers. None if the student is to be unlike it."""
    if isinstance(teacher.weights, Path):
        return None
    whole = teacher.members[0]
    layers = asked.model.decoder_layers or min(DECODER_LAYERS, max(whole.config.decoder_layers // 2, 1))
    config = whole.config.model_copy(update={"decoder_layers": min(layers, whole.config.decoder_layers)})
    sizes = config.model_dump()
    wanted = asked.model.model_dump(exclude_unset=True, exclude_none=True)
    if any(sizes[key] != value for key, value in wanted.items()):
        return None
    if asked.tokenizer.vocab_size not in (None, config.vocab_size):
        return None

    weights = stored_weights(whole)
    for name in list(weights):
        stack, _, rest = name.partition(".")
        if stack == "decoder" and int(rest.partition(".")[0]) >= layers:
            del weights[name]
    description = teacher.description.model_copy(update={"architecture": config})
    return replace(teacher, description=description, weights=build_transformer(config, weights))


def require_directions(teacher: Model, name: str, directions: list[Direction]) -> None:
    known = teacher.description.directions or [teacher.description.direction]
    for direction in directions:
        try:
            teacher.direction(direction.source, direction.target)
        except MtError:
            raise MtError(
                f"The teacher {name} translates {in_words(known)}, and not {in_words([direction])}. "
                "Give -s and -t its languages, or give another --teacher."
            ) from None
