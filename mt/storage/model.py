"""A model that has been loaded."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mt.errors import MtError
from mt.storage.description import ModelDescription
from mt.text.direction import Direction, only_language
from mt.text.languages import matching_labels, may_be_same_language
from mt.text.repetition import OFTEN_DOUBLED
from mt.tokenizers.base import SPACE, Tokenizer

if TYPE_CHECKING:
    from mt.model.transformer import Transformer

ANOTHER_MODEL = "Check -s and -t, or give another model."


@dataclass(frozen=True)
class Model:
    """Nothing changes it, so any number of engines and threads may share it."""

    description: ModelDescription
    tokenizer: Tokenizer
    weights: "Transformer | tuple[Transformer, ...] | Path"
    """Several are an ensemble. A path is the folder of a CTranslate2 export, which only CTranslate2 can read."""

    @property
    def transformer(self) -> "Transformer":
        if isinstance(self.weights, Path):
            raise MtError(
                f"{self.weights} is a CTranslate2 model. Translate or evaluate it with --engine ctranslate2. "
                "For anything else, give the model that it was exported from."
            )
        if isinstance(self.weights, tuple):
            raise MtError(
                "An ensemble can translate, score and be evaluated, with the torch engine. "
                "For anything else, give one of its models."
            )
        return self.weights

    @property
    def members(self) -> "tuple[Transformer, ...]":
        """The models of an ensemble, or the only one."""
        return self.weights if isinstance(self.weights, tuple) else (self.transformer,)

    @property
    def most_tokens(self) -> int:
        """The longest sentence that it can hold. The end mark takes one more position."""
        return self.description.architecture.max_length - 1

    @property
    def doubled_pieces(self) -> list[str]:
        recorded = self.description.doubled_pieces
        return [SPACE + word for word in OFTEN_DOUBLED] if recorded is None else recorded

    @cached_property
    def stutter_ids(self) -> frozenset[int]:
        """The pieces whose doubling is likely to be a fault."""
        ids = self.tokenizer.ids
        return self.tokenizer.word_ids - {ids[piece] for piece in self.doubled_pieces if piece in ids}

    def direction(self, source_lang: str | None = None, target_lang: str | None = None) -> Direction:
        """The codes that are given, and for a side without one, the model's language if that leaves no choice.

        A model refuses a direction that it knows it lacks.
        """
        if self.description.directions:
            fitting = self.directions_for(source_lang, target_lang)
            return Direction(
                source_lang or only_language(direction.source for direction in fitting),
                target_lang or only_language(direction.target for direction in fitting),
            )
        own = self.description.direction
        direction = Direction(source_lang or own.source, target_lang or own.target)
        if not may_be_same_language(own.source, direction.source):
            raise MtError(f"The model does not translate from {source_lang}, only from {own.source}. {ANOTHER_MODEL}")
        if target_lang and not self.tokenizer.tag_for(direction):
            self._require_untagged_target(target_lang)
        return direction

    def _require_untagged_target(self, code: str) -> None:
        """Without a tag, a model writes its own target language."""
        own = self.description.target_lang
        if self.tokenizer.tags and not matching_labels(code, [own]):
            labels = ", ".join(sorted(self.tokenizer.tags))
            raise MtError(f"The model has no tag for the target language '{code}'. Give -t one of: {labels}.")
        if not may_be_same_language(own, code):
            raise MtError(f"The model does not translate into {code}, only into {own}. {ANOTHER_MODEL}")

    def require_target(self, direction: Direction) -> None:
        """A model that writes several languages would guess, and may mix them."""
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
        """Those of a model that lists its directions which have these languages. There is at least one."""
        directions = self.description.directions
        sources = _standing_for(source_lang, {direction.source for direction in directions})
        targets = _standing_for(target_lang, {direction.target for direction in directions})
        fitting = [each for each in directions if each.source in sources and each.target in targets]
        if not fitting:
            asked = [f"{word} {code}" for word, code in (("from", source_lang), ("into", target_lang)) if code]
            raise MtError(
                f"The model does not translate {' '.join(asked)}. Its directions are: "
                f"{', '.join(map(str, directions))}. Choose one with -s and -t."
            )
        return fitting


def _standing_for(code: str | None, own_codes: set[str]) -> Collection[str]:
    """Which of a side's codes a given one may mean. The only language of a side may be given for any region."""
    only = only_language(own_codes)
    if not code or (only and may_be_same_language(only, code)):
        return own_codes
    return matching_labels(code, own_codes)
