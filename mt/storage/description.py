"""A model's description, which is its config.json: everything except the weights and the tokenizer's files."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Discriminator, Field, Tag, ValidationError

from mt.errors import MtError
from mt.files.writing import write_atomic
from mt.model.config import TransformerConfig
from mt.pretrained.config import PretrainedConfig
from mt.settings.schema import Count, DecodingSettings, Section, first_problem
from mt.storage.calibration import Calibration, SearchKind
from mt.storage.reading import damaged, read_json, read_tokenizer, whole_file
from mt.text.direction import Direction, only_language
from mt.tokenizers.base import Tokenizer, TokenizerKind

FORMAT_VERSION = 3
EXPORT_DESCRIPTION = "mt.json"  # In an export, the other library uses the name config.json.

Calibrations = dict[str, dict[SearchKind, Calibration]]  # by direction, as in "en-de"


def _architecture_kind(value: object) -> str:
    is_pretrained = isinstance(value, PretrainedConfig) or (isinstance(value, dict) and "model_type" in value)
    return "pretrained" if is_pretrained else "own"


Architecture = Annotated[
    Annotated[TransformerConfig, Tag("own")] | Annotated[PretrainedConfig, Tag("pretrained")],
    Discriminator(_architecture_kind),
]


def works_in_fp16(architecture: Architecture) -> bool:
    return not (isinstance(architecture, PretrainedConfig) and architecture.family.is_t5)


class Origin(Section):
    """The published model that the weights descend from, in the fields of a card on the Hugging Face Hub."""

    base_model: str | None = None
    license: str | list[str] | None = None
    license_name: str | None = None
    license_link: str | None = None


class TokenizerDescription(Section):
    kind: TokenizerKind
    files: list[str]
    eos_id: int
    unk_id: int
    pad_id: int
    decoder_start_id: int

    @classmethod
    def of(cls, tokenizer: Tokenizer) -> Self:
        return cls(
            kind=tokenizer.kind,
            files=sorted(tokenizer.files),
            eos_id=tokenizer.eos_id,
            unk_id=tokenizer.unk_id,
            pad_id=tokenizer.pad_id,
            decoder_start_id=tokenizer.decoder_start_id,
        )


class ModelDescription(Section):
    format_version: int = FORMAT_VERSION
    source_lang: str
    """The source language. Like `target_lang`, it is empty if it is not known, or if there are several."""
    target_lang: str
    directions: list[Direction] = Field(default_factory=list)
    """The directions that the model was trained in. Format 1 and MarianMT do not list them."""
    architecture: Architecture
    tokenizer: TokenizerDescription
    decoding: DecodingSettings = DecodingSettings()
    source_length: Count | None = None
    """A number of tokens that nearly no training source exceeded, if that is known."""
    source_characters: str | None = None
    """The characters of the training sources, without rare variants of punctuation, if they are known."""
    lower_case_words: str | None = None
    """The words that the training sources usually wrote in lower case, with spaces between, if they are known."""
    source_word_hashes: str | None = None
    """Hashes of the words that the training sources had more than once, with spaces between, if they are known."""
    doubled_pieces: list[str] | None = None
    """The pieces that the training targets had twice in a row, if they are known. Doubling one is no stutter."""
    origin: Origin = Origin()
    calibrations: Calibrations = Field(default_factory=dict)
    """They are fitted at the end of a run, and hold only for its weights."""

    @property
    def direction(self) -> Direction:
        return Direction(self.source_lang, self.target_lang)

    @property
    def known_directions(self) -> list[Direction]:
        """The listed directions, or else the only direction, whose languages may be unknown."""
        return self.directions or [self.direction]

    def with_directions(self, directions: list[Direction]) -> Self:
        languages = {
            "source_lang": only_language(direction.source for direction in directions),
            "target_lang": only_language(direction.target for direction in directions),
        }
        return self.model_copy(update={"directions": directions, **languages})


def save_described_tokenizer(path: Path, description: ModelDescription, tokenizer: Tokenizer) -> None:
    """Write the description to `path`, and the tokenizer's files beside it."""
    for name, content in tokenizer.files.items():
        write_atomic(path.with_name(name), content)
    write_atomic(path, description.model_dump_json(indent=2) + "\n")


def load_described_tokenizer(path: Path) -> tuple[ModelDescription, Tokenizer]:
    """Read the description at `path`, and the tokenizer whose files are beside it."""
    description = load_description(path)
    stated = description.tokenizer
    if not stated.files or any(Path(name).name != name for name in stated.files):
        raise damaged(path, "tokenizer.files must name files in the folder itself")
    tokenizer = read_tokenizer(path.parent, stated.kind, stated.files, stated.decoder_start_id)
    if len(tokenizer) != description.architecture.vocab_size:
        raise damaged(
            path.with_name(stated.files[0]), f"its vocabulary of {len(tokenizer)} is not the size that {path.name} says"
        )
    if TokenizerDescription.of(tokenizer) != stated or not 0 <= stated.decoder_start_id < len(tokenizer):
        raise damaged(path, "what it says of the tokenizer does not fit the tokenizer's files")
    return description, tokenizer


def load_description(path: Path) -> ModelDescription:
    fields = read_json(whole_file(path))
    version = fields.get("format_version")
    if not isinstance(version, int):
        raise damaged(path, "it is not the JSON that mt writes")
    if version > FORMAT_VERSION:
        raise MtError(f"{path.parent} has format version {version}, from a newer mt. Upgrade mt to open it.")
    try:
        return ModelDescription.model_validate(fields | {"format_version": FORMAT_VERSION})  # 2 and 3 only add fields.
    except ValidationError as error:
        raise damaged(path, first_problem(error)) from None
