"""A loaded model: its description, its tokenizer, its networks, and what it can do.

Code outside `storage/` and `engines/` asks a model what it can do, and never which family it belongs to.
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from mt.errors import MtError
from mt.storage.description import ModelDescription
from mt.text.direction import Direction, only_language
from mt.text.languages import matching_labels, may_be_same_language
from mt.text.repetition import OFTEN_DOUBLED
from mt.tokenizers.base import SPACE, Tokenizer

if TYPE_CHECKING:
    from mt.model.transformer import Transformer
    from mt.storage.weights import Network

OPTIONS = ("-s", "-t")  # for each side
ANOTHER_MODEL = "Check -s and -t, or give another model."


class Ability(Enum):
    """Something that only some models can do. Each value completes the sentence "The model cannot ..."."""

    RUN_IN_TORCH = "run with the torch engine"
    RUN_IN_CTRANSLATE2 = "run with --engine ctranslate2"
    ALIGN_WORDS = "align words"
    JOIN_ENSEMBLE = "be part of an ensemble"
    PLOT = "be plotted"
    EXPORT = "be exported"
    FINE_TUNE = "be fine-tuned"
    LEND_LAYERS = "give its layers to a student"


class Kind(NamedTuple):
    """A kind of model, with the words for refusing what it cannot do."""

    name: str
    abilities: frozenset[Ability]
    advice: str = ""


TRANSFORMER = Kind("a Transformer", frozenset(Ability))
PRETRAINED = Kind(
    "a pretrained model that transformers runs",
    frozenset(Ability) - {Ability.ALIGN_WORDS, Ability.PLOT, Ability.LEND_LAYERS},
    "Only a model with mt's own architecture can. To get one, train a student with --teacher.",
)
ENSEMBLE = Kind(
    "an ensemble",
    frozenset({Ability.RUN_IN_TORCH, Ability.ALIGN_WORDS, Ability.LEND_LAYERS}),
    "An ensemble can translate, score and be evaluated, with the torch engine. "
    "For anything else, give one of its models.",
)
CTRANSLATE2_EXPORT = Kind(
    "a CTranslate2 model",
    frozenset({Ability.RUN_IN_CTRANSLATE2}),
    "Translate or evaluate it with --engine ctranslate2. For anything else, give the model that it was exported from.",
)


@dataclass(frozen=True)
class Model:
    """Nothing changes a model, so any number of engines and threads may share it."""

    description: ModelDescription
    tokenizer: Tokenizer
    networks: "tuple[Network, ...]"
    """The torch modules: one, several in an ensemble, or none in an export that only another library can read."""
    kind: Kind = TRANSFORMER
    folder: Path | None = None
    """The folder of such an export."""

    def can(self, ability: Ability) -> bool:
        return ability in self.kind.abilities

    def require(self, ability: Ability) -> None:
        """Refuse, with advice, what the model cannot do."""
        if not self.can(ability):
            name = self.folder or "The model"
            raise MtError(f"{name} is {self.kind.name}, which cannot {ability.value}. {self.kind.advice}")

    @property
    def network(self) -> "Network":
        """The only network. Require an ability first, if the user chose the model."""
        (network,) = self.networks
        return network

    @property
    def transformers(self) -> "tuple[Transformer, ...]":
        """The networks, for code that looks inside our own architecture. Require such an ability first."""
        return cast("tuple[Transformer, ...]", self.networks)

    @property
    def max_length(self) -> int:
        """The most tokens that either side can have, including EOS."""
        return self.description.architecture.max_length

    @property
    def most_tokens(self) -> int:
        """The most tokens that a sentence can have, without EOS."""
        return self.max_length - 1

    @property
    def doubled_pieces(self) -> list[str]:
        """The pieces that correct text may have twice in a row."""
        recorded = self.description.doubled_pieces
        return [SPACE + word for word in OFTEN_DOUBLED] if recorded is None else recorded

    @cached_property
    def lower_case_words(self) -> frozenset[str] | None:
        recorded = self.description.lower_case_words
        return None if recorded is None else frozenset(recorded.split())

    @cached_property
    def source_word_hashes(self) -> frozenset[str] | None:
        recorded = self.description.source_word_hashes
        return None if recorded is None else frozenset(recorded.split())

    @cached_property
    def stutter_ids(self) -> frozenset[int]:
        """The pieces that are probably an error when they come twice in a row."""
        ids = self.tokenizer.ids
        return self.tokenizer.word_ids - {ids[piece] for piece in self.doubled_pieces if piece in ids}

    def direction(self, source_lang: str | None = None, target_lang: str | None = None) -> Direction:
        """Return the direction for these codes. A missing code becomes the model's language, if only one is possible.

        A direction that the model knows it cannot translate is refused.
        """
        if self.description.directions:
            fitting = self.directions_for(source_lang, target_lang)
            return Direction(
                source_lang or only_language(direction.source for direction in fitting),
                target_lang or only_language(direction.target for direction in fitting),
            )
        own = self.description.direction
        direction = Direction(source_lang or own.source, target_lang or own.target)
        self.tokenizer.require_known(direction)
        if not may_be_same_language(own.source, direction.source):
            raise MtError(f"The model does not translate from {source_lang}, only from {own.source}. {ANOTHER_MODEL}")
        if target_lang and not self.tokenizer.tag_for(direction):
            self._require_untagged_target(target_lang)
        return direction

    def _require_untagged_target(self, code: str) -> None:
        """Refuse any target but the model's own, which is the language that it writes without a tag."""
        own = self.description.target_lang
        if self.tokenizer.tags and not matching_labels(code, [own]):
            labels = ", ".join(sorted(self.tokenizer.tags))
            raise MtError(f"The model has no tag for the target language '{code}'. Give -t one of: {labels}.")
        if not may_be_same_language(own, code):
            raise MtError(f"The model does not translate into {code}, only into {own}. {ANOTHER_MODEL}")

    def require_languages(self, direction: Direction) -> None:
        """Refuse a direction that lacks a language which the model must be told. It would guess, and might mix them."""
        missing = [OPTIONS[side] for side in self.tokenizer.named_sides if not direction.language(side)]
        if missing:
            listed = ", ".join(map(str, self.description.directions))
            choices = f" Its directions are: {listed}." if listed else ""
            raise MtError(f"The model has several languages. Choose with {' and '.join(missing)}.{choices}")
        if direction.target:
            return
        if self.description.directions:
            targets = list(dict.fromkeys(each.target for each in self.directions_for(direction.source, None)))
        else:
            targets = sorted(self.tokenizer.tags)
        if len(targets) > 1:
            raise MtError(
                f"The model writes several languages. Choose one with -t: {', '.join(targets)}. "
                f"Or start each line with a tag such as >>{targets[0]}<<."
            )

    def directions_for(self, source_lang: str | None, target_lang: str | None) -> list[Direction]:
        """Return the listed directions that have these languages, and refuse the languages if there are none."""
        directions = self.description.directions
        sources = _matching_codes(source_lang, {direction.source for direction in directions})
        targets = _matching_codes(target_lang, {direction.target for direction in directions})
        fitting = [each for each in directions if each.source in sources and each.target in targets]
        if not fitting:
            asked = [f"{word} {code}" for word, code in (("from", source_lang), ("into", target_lang)) if code]
            raise MtError(
                f"The model does not translate {' '.join(asked)}. Its directions are: "
                f"{', '.join(map(str, directions))}. Choose one with -s and -t."
            )
        return fitting


def _matching_codes(code: str | None, own_codes: set[str]) -> Collection[str]:
    """Return the model's codes that `code` may mean. If a side has one language, any region of it matches."""
    only = only_language(own_codes)
    if not code or (only and may_be_same_language(only, code)):
        return own_codes
    return matching_labels(code, own_codes)
