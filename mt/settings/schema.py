"""The settings of a training.

In the sections `tokenizer`, `model` and `training`, None usually means that `mt.training.plan` chooses the value.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from mt.text.direction import Direction, directions_between

LARGEST = 10**15  # the limit for any number. No setting needs more, and a product of several stays finite.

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
ONE_OR_SEVERAL = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Texts = Annotated[list[str], ONE_OR_SEVERAL]

MOST_POSITIONS = 4096  # far more than any sentence needs
MOST_WEIGHT = 1000  # an epoch lists each repeat of a pair in memory
WEIGHT_ENTRY = re.compile(r".+=\s*(?P<weight>[0-9]*\.?[0-9]+)")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class DataSettings(Section):
    train: Texts = []
    """The corpora to train on."""
    valid: str | list[str] | None = None
    """The validation data. If it is not given, some training pairs are held out."""
    test: str | list[str] | None = None
    """The test data, which is scored once, after training."""
    source_lang: str = ""
    """A language code, or several codes with commas between them. `target_lang` has the same form."""
    target_lang: str = ""
    two_way: bool = False
    """Whether to train the reverse of each direction too."""
    finish_on_valid: bool = False
    """Whether the end of the run also trains on most of the validation pairs."""
    mono: Texts = []
    """Files of monolingual text, each written as LANG=FILE."""
    weights: Texts = []
    """Factors for how often a corpus or a direction is seen, each written as DATA=WEIGHT or es-en=WEIGHT."""
    encoding: str | None = None
    columns: str | None = None

    @field_validator("source_lang", "target_lang", mode="before")
    @classmethod
    def _join_codes(cls, value: Any) -> Any:
        return ",".join(value) if isinstance(value, list) else value

    @field_validator("mono")
    @classmethod
    def _require_language(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            language, _, file = entry.partition("=")
            if not (language and file):
                raise ValueError("Write the language, = and the file, as in de=news.txt")
        return entries

    @field_validator("weights")
    @classmethod
    def _require_weight(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            found = WEIGHT_ENTRY.fullmatch(entry)
            if not found or not 0 < float(found["weight"]) <= MOST_WEIGHT:
                raise ValueError(f"Write a corpus or a direction, = and a number above 0 and up to {MOST_WEIGHT}")
        return entries

    @property
    def directions(self) -> list[Direction]:
        """Return every direction that the user asked for. The data may lack some of them."""
        return directions_between(_codes(self.source_lang), _codes(self.target_lang), two_way=self.two_way)

    @property
    def weight_by_name(self) -> dict[str, float]:
        entries = [entry.rpartition("=") for entry in self.weights]
        return {name.strip(): float(weight) for name, _, weight in entries}

    def for_direction(self, direction: Direction) -> Self:
        return self.model_copy(update={"source_lang": direction.source, "target_lang": direction.target})

    def names(self, split: str) -> list[str]:
        """Return the DATA arguments of the split `train`, `valid` or `test`."""
        given: str | list[str] | None = getattr(self, split)
        if not given:
            return []
        return [given] if isinstance(given, str) else given


def _codes(text: str) -> list[str]:
    return list(dict.fromkeys(code.strip() for code in text.split(",") if code.strip()))


class CleaningSettings(Section):
    """The rules that drop training pairs. False turns a rule off."""

    empty: bool = True
    duplicates: bool = True
    copies: bool = True
    too_long: bool = True
    ratio: bool = True
    overlap: bool = True
    """Whether to drop the pairs whose source is in the validation set or the test set."""


class TokenizerSettings(Section):
    vocab_size: Annotated[int, Field(ge=1, le=500_000)] | None = None
    """The wanted number of pieces. A small corpus gives fewer, and a large alphabet may need more."""


class ModelSettings(Section):
    encoder_layers: Layers | None = None
    decoder_layers: Layers | None = None
    width: Width | None = None
    heads: Count | None = None
    feed_forward: Annotated[int, Field(ge=1, le=2**20)] | None = None
    norm: Norm = "post"  # Pre-norm scores about the same, and cannot be exported for MarianMT.
    positions: Positions = "sinusoidal"
    window: Count | None = None
    """The number of neighbours on each side that self-attention sees. None means the whole sentence."""
    max_length: Annotated[int, Field(ge=16, le=MOST_POSITIONS)] = 256
    """The maximum number of tokens in a sentence, including EOS."""


class Budget(NamedTuple):
    """How long a run may train. At most one of the three fields is given."""

    epochs: int | None = None
    steps: int | None = None
    minutes: float | None = None

    @property
    def is_given(self) -> bool:
        return any(self)

    @property
    def unit(self) -> str:
        return next(unit for unit in self._fields if getattr(self, unit))

    @property
    def amount(self) -> float:
        return getattr(self, self.unit)

    def share_spent(self, *, epochs: float, steps: int, seconds: float) -> float:
        spent = {"epochs": epochs, "steps": steps, "minutes": seconds / 60}
        return spent[self.unit] / self.amount

    def is_within(self, other: "Budget") -> bool:
        """Return whether this budget has the same unit as `other`, and is not larger."""
        return self.unit == other.unit and self.amount <= other.amount


class TrainingSettings(Section):
    epochs: Count | None = None
    steps: Count | None = None
    minutes: Positive | None = None
    seed: Seed = 1
    init_from: str | None = None
    """The parent model to fine-tune. None trains from scratch."""
    teacher: str | None = None
    """The model whose translations replace the corpus's targets. None trains on the corpus as it is."""
    related: Texts = []
    """For languages that the parent lacks, the language of the parent to start from, each written as NEW=KNOWN."""
    lora: Annotated[int, Field(ge=0, le=1024)] | None = None
    """The rank of the LoRA adapters that are trained in a pretrained model's layers. 0 trains the layers whole."""
    checkpointing: bool | None = None
    """Whether a pretrained model computes its activations again in the backward pass, instead of keeping them."""
    memory: Positive | None = None
    """The gigabytes of memory that fine-tuning a pretrained model may use. None takes what is free."""
    batch_tokens: Annotated[int, Field(ge=16, le=10**7)] | None = None
    """The number of target tokens in one update, over all devices."""
    accumulate: Count | None = None
    """The number of micro-batches that each device runs for one update."""
    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive | None = None
    embedding_rate: Positive | None = None
    """The factor on the learning rate for the embeddings. AdamW uses it only for a pretrained model."""
    schedule: Literal["linear", "inverse_sqrt"] = "linear"
    warmup_steps: CountOrZero | None = None
    """The number of steps in which the learning rate rises to its peak. None uses a fixed share of the budget."""
    weight_decay: Weight | None = None
    dropout: Share | None = None
    label_smoothing: Share = 0.1
    rdrop: Weight | None = None
    """The weight of R-Drop's divergence between two passes with different dropout. 0 runs only one pass."""
    sampled_pieces: CountOrZero | None = None
    """The number of pieces that the softmax samples on a CPU, besides those in the batch. 0 uses the full softmax."""
    clip_norm: Weight = 1.0
    average: Share = 0.1
    """The share of the run that the moving average of the weights covers. 0 saves the latest weights instead."""
    stand_ins: Share = 0.05
    """The share of pairs that get placeholder tokens, so that the model learns to keep placeholders."""
    short_text: Share | None = None
    """The number of words, phrases and sentences with other signs that are added, as a share of the pairs."""
    copying: Share | None = None
    """The share of pairs that get the same name, number or rare word on both sides."""
    joining: Share | None = None
    """The probability that a pair is joined to the previous pair, so that the model sees longer sentences."""
    subword_sampling: Share | None = None
    """The probability that a piece is split in two. The pieces to split are drawn again in each epoch."""
    both_directions: CountOrZero | None = None
    """The number of epochs at the start in which half of the pairs are reversed."""
    match_styles: bool | None = None
    """Whether the last part of the run prefers the training pairs whose style is that of the validation text."""
    validate_every: Count | None = None
    """The number of steps between validations."""
    validations: Count | None = None
    """The minimum number of validations in a run, whatever the speed of the machine."""
    valid_pairs: Count | None = None
    """The maximum number of pairs that a validation uses. They are spread evenly over the validation set."""
    tuning_pairs: CountOrZero | None = None
    """The number of validation pairs on which the `decoding` settings are tuned at the end. 0 turns tuning off."""
    synthetic_pairs: CountOrZero | None = None
    """The number of lines of `data.mono` that each round of back-translation translates."""
    patience: Count | None = None
    """The number of validations without a better model after which training stops. None never stops early."""
    save_every: Count | None = None
    """The number of steps between checkpoints. None saves about once a minute."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    cuda_graphs: bool = True
    compile: bool | None = None
    tensorboard: bool = False

    @field_validator("related")
    @classmethod
    def _require_two_languages(cls, entries: list[str]) -> list[str]:
        if not all(all(entry.partition("=")) for entry in entries):
            raise ValueError("Write the new language, = and a language of the parent, as in quz=quy")
        return entries

    @property
    def related_by_code(self) -> dict[str, str]:
        entries = [entry.partition("=") for entry in self.related]
        return {new.strip(): known.strip() for new, _, known in entries}

    @property
    def budget(self) -> Budget:
        return Budget(self.epochs, self.steps, self.minutes)

    @model_validator(mode="after")
    def _require_one_budget(self) -> Self:
        if sum(amount is not None for amount in self.budget) > 1:
            raise ValueError("give only one of epochs, steps and minutes")
        return self


class DecodingSettings(Section):
    beam: BeamWidth = 5
    length_penalty: Weight = 1.0
    length_norm: Literal["power", "gnmt"] = "power"
    """What a log-probability is divided by to rank hypotheses: length^penalty, or ((5 + length) / 6)^penalty."""
    mbr: bool = False
    """Whether to draw samples instead of using beam search, and take the sample that agrees most with the others."""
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
        """Return every setting under its `section.key` name."""
        values = {}
        for section, fields in self.model_dump().items():
            for key, value in fields.items():
                values[f"{section}.{key}"] = value
        return values

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """Return a copy with new values for some `section.key` names."""
        tree = self.model_dump()
        for name, value in values.items():
            section, key = name.split(".")
            tree[section][key] = value
        return Settings.model_validate(tree)

    def filled(self, choices: Mapping[str, Any]) -> "Settings":
        """Return a copy in which the settings that are still None take their values from `choices`."""
        current = self.flat()
        return self.changed({name: value for name, value in choices.items() if current[name] is None})


def first_problem(error: ValidationError) -> str:
    """Describe the first problem of a validation error. The field's name comes first, if the problem has one."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {cause}" if field else cause
