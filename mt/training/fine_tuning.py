"""Starting from the weights of a parent model.

The parent is the model of --init-from or, for a student, the teacher with fewer decoder layers. A run cannot change its
parent's architecture, and `vocabulary.py` can only add to its tokenizer.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

from mt.console import warn
from mt.errors import MtError
from mt.settings.schema import DecodingSettings, ModelSettings, Settings
from mt.storage.folder import digest_of_weights
from mt.storage.loading import load_model
from mt.storage.model import TRANSFORMER, Ability, Model
from mt.storage.weights import build_transformer, stored_weights
from mt.text.direction import Direction

STUDENT_DECODER_LAYERS = 2  # fewer layers save little, because the output layer then takes most of the time
STUDENT_DECODING = DecodingSettings(beam=1)  # a student learns what its teacher's search found, so greedy is enough


@dataclass
class GivenModels:
    """The models that --init-from and --teacher name. Each is loaded only once, and only if it is needed."""

    settings: Settings
    digests: dict[str, str] = field(default_factory=dict)
    """The digest of each model's weights when the run first loaded it, by the model's name."""

    @cached_property
    def teacher(self) -> Model:
        return self._load(str(self.settings.training.teacher))

    @cached_property
    def parent(self) -> Model | None:
        """Return the model whose weights the run starts from, or None to train from scratch."""
        training = self.settings.training
        if training.init_from:
            return self.teacher if training.init_from == training.teacher else self._load(training.init_from)
        return student_of(self.teacher, self.settings) if training.teacher else None

    def release_parent(self) -> None:
        """Free the parent's memory, once the run has taken its weights."""
        vars(self).pop("parent", None)

    def _load(self, name: str) -> Model:
        """Load a model, unless it has been replaced. The run would then mix the results of two different models."""
        model = load_model(name)
        digest = digest_of_weights(model)
        if self.digests.setdefault(name, digest) != digest:
            raise MtError(
                f"The model {name} has changed since this run started, and the run still needs it. "
                "Put the earlier model back, or give -o a new folder to train with the new model."
            )
        return model


def inherit(asked: Settings, parent: Model) -> Settings:
    """Return the settings with the parent's model sizes and decoding defaults."""
    parent.require(Ability.FINE_TUNE)
    architecture = parent.description.architecture
    stated = architecture.model_dump() | {"width": architecture.d_model, "feed_forward": architecture.d_ff}
    sizes = {key: stated[key] for key in ModelSettings.model_fields if key in stated}
    _refuse_conflicts(asked, sizes, len(parent.tokenizer))
    if asked.training.init_from:
        _warn_of_other_languages(asked, parent)
    decoding = parent.description.decoding.model_copy(update=asked.decoding.model_dump(exclude_unset=True))
    return asked.model_copy(update={"model": ModelSettings.model_validate(sizes), "decoding": decoding})


def lacks_a_language(parent: Model, directions: list[Direction]) -> bool:
    """Return whether the parent cannot read or write some language. If it names none, we assume that it knows all."""
    known = parent.description.known_directions
    for own in directions:
        reads = any(map(Direction(own.source, "").may_be, known))
        writes = any(map(Direction("", own.target).may_be, known))
        if not (reads and (writes or parent.tokenizer.tags) and parent.tokenizer.knows(own)):
            return True
    return False


def student_of(teacher: Model, asked: Settings) -> Model | None:
    """Return the teacher with fewer decoder layers, or None if the student cannot start from the teacher's weights.

    The decoder is the part to shrink, because translation spends most of its time there. If the teacher is an ensemble,
    its first model is used.
    """
    if not teacher.can(Ability.LEND_LAYERS):
        return None
    whole = teacher.transformers[0]
    layers = asked.model.decoder_layers or min(STUDENT_DECODER_LAYERS, max(whole.config.decoder_layers // 2, 1))
    config = whole.config.model_copy(update={"decoder_layers": min(layers, whole.config.decoder_layers)})
    sizes = config.model_dump()
    wanted = asked.model.model_dump(exclude_unset=True, exclude_none=True)
    if any(sizes[key] != value for key, value in wanted.items()):
        return None
    if asked.tokenizer.vocab_size not in (None, config.vocab_size):
        return None

    dropped = tuple(f"decoder.{number}." for number in range(layers, whole.config.decoder_layers))
    weights = {name: weight for name, weight in stored_weights(whole).items() if not name.startswith(dropped)}
    description = teacher.description.model_copy(update={"architecture": config})
    return replace(teacher, description=description, networks=(build_transformer(config, weights),), kind=TRANSFORMER)


def as_student(settings: Settings, asked: Settings) -> Settings:
    """Return the settings with a student's defaults, wherever the user gave no value."""
    decoding = STUDENT_DECODING.model_copy(update=asked.decoding.model_dump(exclude_unset=True))
    settings = settings.model_copy(update={"decoding": decoding})
    return settings.filled({"model.decoder_layers": STUDENT_DECODER_LAYERS, "training.tuning_pairs": 0})


def require_directions(teacher: Model, name: str, directions: list[Direction]) -> None:
    known = teacher.description.known_directions
    for direction in directions:
        try:
            teacher.direction(direction.source, direction.target)
        except MtError:
            raise MtError(
                f"The teacher {name} translates {_describe(known)}, and not {_describe([direction])}. "
                "Choose its languages with -s and -t, or give another --teacher."
            ) from None


def _refuse_conflicts(asked: Settings, sizes: dict[str, object], vocab_size: int) -> None:
    inherited = {
        f"model.{key}": sizes.get(key, ModelSettings().model_dump()[key])
        for key in sorted(asked.model.model_fields_set)
    }
    inherited["tokenizer.vocab_size"] = vocab_size
    wanted = asked.flat()
    for key, value in inherited.items():
        if wanted[key] not in (None, value):
            raise MtError(
                f"{key}={wanted[key]} conflicts with {asked.training.init_from}, which has {value}. "
                "Remove that setting, or the preset that contains it."
            )


def _warn_of_other_languages(asked: Settings, parent: Model) -> None:
    """Warn if the run shares no direction with its parent."""
    known = parent.description.known_directions
    directions = asked.data.directions
    for own in directions:
        to_check = Direction(own.source, "") if parent.tokenizer.tag_for(own) else own  # a tag proves the target
        if any(map(to_check.may_be, known)):
            return
    warn(f"{asked.training.init_from} translates {_describe(known)}, but this run trains {_describe(directions)}.")


def _describe(directions: list[Direction]) -> str:
    return ", ".join(f"{each.source or 'several languages'} to {each.target or 'several'}" for each in directions)
