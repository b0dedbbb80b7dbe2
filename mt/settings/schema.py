"""What a user asks of a training. In `tokenizer`, `model` and `training`, None usually leaves it to the plan."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from mt.settings.budget import Budget
from mt.text.direction import Direction, directions_between

LARGEST = 10**15  # of any number. No setting needs more, and products of several stay finite.

Count = Annotated[int, Field(ge=1, le=LARGEST)]
CountOrZero = Annotated[int, Field(ge=0, le=LARGEST)]
Layers = Annotated[int, Field(ge=1, le=1000)]
Width = Annotated[int, Field(ge=1, le=2**16)]
Share = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0, le=LARGEST)]
Weight = Annotated[float, Field(ge=0, le=LARGEST)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
BeamWidth = Annotated[int, Field(ge=1, le=256)]
Norm = Literal["post", "pre"]
Positions = Literal["sinusoidal", "learned"]

MOST_POSITIONS = 4096  # far more than any sentence needs
MOST_WEIGHT = 1000  # an epoch lists each repeat of a pair in memory
WEIGHT_ENTRY = re.compile(r".+=\s*(?P<weight>[0-9]*\.?[0-9]+)")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class DataSettings(Section):
    train: list[str] = []
    """The corpora to train on."""
    valid: str | list[str] | None = None
    """Held out from the training data when not given."""
    test: str | list[str] | None = None
    """Scored once, after training."""
    source_lang: str = ""
    """One code, or several with commas between them. So is `target_lang`."""
    target_lang: str = ""
    two_way: bool = False
    """Train the reverse of each direction too."""
    mono: list[str] = []
    """Text in one language, each as LANG=FILE."""
    weights: list[str] = []
    """How many times as often as usual to see a corpus or a direction, each as DATA=WEIGHT or es-en=WEIGHT."""
    encoding: str | None = None
    columns: str | None = None

    @field_validator("train", "mono", "weights", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("source_lang", "target_lang", mode="before")
    @classmethod
    def _with_commas(cls, value: Any) -> Any:
        return ",".join(value) if isinstance(value, list) else value

    @field_validator("mono")
    @classmethod
    def _name_their_languages(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            language, _, file = entry.partition("=")
            if not (language and file):
                raise ValueError("Write the language, = and the file, as in de=news.txt")
        return entries

    @field_validator("weights")
    @classmethod
    def _end_in_numbers(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            found = WEIGHT_ENTRY.fullmatch(entry)
            if not found or not 0 < float(found["weight"]) <= MOST_WEIGHT:
                raise ValueError(f"Write a corpus or a direction, = and a number above 0 and up to {MOST_WEIGHT}")
        return entries

    @property
    def directions(self) -> list[Direction]:
        """All that are asked for. The data may lack some of them."""
        return directions_between(_codes(self.source_lang), _codes(self.target_lang), two_way=self.two_way)

    @property
    def weight_by_name(self) -> dict[str, float]:
        entries = [entry.rpartition("=") for entry in self.weights]
        return {name.strip(): float(weight) for name, _, weight in entries}

    def for_direction(self, direction: Direction) -> Self:
        """The settings with which one direction is read."""
        return self.model_copy(update={"source_lang": direction.source, "target_lang": direction.target})

    def names(self, split: str) -> list[str]:
        """The DATA arguments of `train`, `valid` or `test`."""
        given: str | list[str] | None = getattr(self, split)
        if not given:
            return []
        return [given] if isinstance(given, str) else given


def _codes(text: str) -> list[str]:
    return list(dict.fromkeys(code.strip() for code in text.split(",") if code.strip()))


class CleaningSettings(Section):
    """Which training pairs are dropped."""

    empty: bool = True
    duplicates: bool = True
    copies: bool = True
    too_long: bool = True
    ratio: bool = True
    overlap: bool = True
    """Pairs whose source is in the validation or test set."""


class TokenizerSettings(Section):
    vocab_size: Annotated[int, Field(ge=1, le=500_000)] | None = None
    """A wish: a small corpus gives fewer pieces, and a large alphabet may need more."""


class ModelSettings(Section):
    encoder_layers: Layers | None = None
    decoder_layers: Layers | None = None
    width: Width | None = None
    heads: Count | None = None
    feed_forward: Annotated[int, Field(ge=1, le=2**20)] | None = None
    norm: Norm = "post"
    positions: Positions = "sinusoidal"
    window: Count | None = None
    """Self-attention sees only this many neighbours on each side. None is the whole sentence."""
    max_length: Annotated[int, Field(ge=16, le=MOST_POSITIONS)] = 256
    """Tokens in a sentence, with its end mark."""


class TrainingSettings(Section):
    epochs: Count | None = None
    steps: Count | None = None
    minutes: Positive | None = None
    seed: Seed = 1
    init_from: str | None = None
    """The parent model. None trains from scratch."""
    teacher: str | None = None
    """The model whose translations are the targets. None learns from the corpus's own."""
    batch_tokens: Annotated[int, Field(ge=16, le=10**7)] | None = None
    """Target tokens in one update, over all devices."""
    accumulate: Count | None = None
    """Micro-batches that each device runs for one update."""
    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive | None = None
    embedding_rate: Positive | None = None
    """Beside Muon, the embeddings learn at this many times the learning rate."""
    schedule: Literal["linear", "inverse_sqrt"] = "linear"
    warmup_steps: CountOrZero | None = None
    """None warms up for a share of the budget."""
    weight_decay: Weight | None = None
    dropout: Share | None = None
    label_smoothing: Share = 0.1
    rdrop: Weight | None = None
    """Weight of the divergence between two dropout passes. 0 runs one pass."""
    sampled_pieces: CountOrZero | None = None
    """On a CPU, a step's softmax is over the batch's own pieces and about this many others. 0 takes them all."""
    clip_norm: Weight = 1.0
    average: Share = 0.1
    """The saved weights are a moving average over about this share of the run. 0 turns it off."""
    stand_ins: Share = 0.05
    """The share of pairs that get placeholder tokens, so that the model learns to carry them."""
    copying: Share | None = None
    """The share of pairs that get the same name, number or rare word on both sides."""
    joining: Share | None = None
    """The chance that a pair is joined to the one before it, which makes sentences longer than the corpus has."""
    subword_sampling: Share | None = None
    """The chance that a piece is split in two, drawn anew in each epoch."""
    both_directions: CountOrZero | None = None
    """For this many epochs at the start, half of the pairs are reversed."""
    validate_every: Count | None = None
    validations: Count | None = None
    """Validate at least this many times, however fast the machine turns out to be."""
    valid_pairs: Count | None = None
    """Validation uses at most this many pairs, evenly spread over the validation set."""
    tuning_pairs: CountOrZero | None = None
    """The validation pairs on which the `decoding` settings are chosen at the end. 0 leaves them as they are."""
    synthetic_pairs: CountOrZero | None = None
    """How many lines of `data.mono` each round of back-translation translates."""
    patience: Count | None = None
    """Stop after this many validations without a better model. None never stops early."""
    save_every: Count | None = None
    """Steps between checkpoints. None saves by the clock."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    cuda_graphs: bool = True
    compile: bool | None = None
    tensorboard: bool = False

    @property
    def budget(self) -> Budget:
        return Budget(self.epochs, self.steps, self.minutes)

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if sum(amount is not None for amount in self.budget) > 1:
            raise ValueError("give only one of epochs, steps and minutes")
        return self


class DecodingSettings(Section):
    beam: BeamWidth = 5
    length_penalty: Weight = 1.0
    length_norm: Literal["power", "gnmt"] = "power"
    """Hypotheses are ranked by log-probability over length^penalty, or over ((5 + length) / 6)^penalty."""
    mbr: bool = False
    """In place of beam search, draw samples and take the one that agrees most with the others."""
    mbr_samples: Annotated[int, Field(ge=2, le=256)] = 32

    @property
    def summary(self) -> str:
        if self.mbr:
            return f"MBR of {self.mbr_samples} samples"
        penalty = "" if self.length_penalty == 1 else f", length penalty {self.length_penalty:g}"
        return f"beam {self.beam}{penalty}"


class Settings(Section):
    data: DataSettings = DataSettings()
    cleaning: CleaningSettings = CleaningSettings()
    tokenizer: TokenizerSettings = TokenizerSettings()
    model: ModelSettings = ModelSettings()
    training: TrainingSettings = TrainingSettings()
    decoding: DecodingSettings = DecodingSettings()

    def flat(self) -> dict[str, Any]:
        """Every setting under its `section.key` name."""
        values = {}
        for section, fields in self.model_dump().items():
            for key, value in fields.items():
                values[f"{section}.{key}"] = value
        return values

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with other values for some `section.key` names."""
        tree = self.model_dump()
        for name, value in values.items():
            section, key = name.split(".")
            tree[section][key] = value
        return Settings.model_validate(tree)

    def filled(self, choices: Mapping[str, Any]) -> "Settings":
        """A copy in which the settings that are still None take their value from `choices`."""
        current = self.flat()
        return self.changed({name: value for name, value in choices.items() if current[name] is None})


def nearest_key(name: str) -> str:
    """The real `section.key` that `name` most resembles."""
    last_part = name.rpartition(".")[2]

    def likeness(key: str) -> float:
        of_whole = difflib.SequenceMatcher(None, name, key).ratio()
        of_last_part = difflib.SequenceMatcher(None, last_part, key.partition(".")[2]).ratio()
        return of_whole + 2 * of_last_part  # a user is likelier to mistake the section

    return max(Settings().flat(), key=likeness)


def first_problem(error: ValidationError) -> str:
    """What is wrong, after the name of the field if it is one field."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {cause}" if field else cause
