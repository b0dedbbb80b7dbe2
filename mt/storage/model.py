"""A model that has been loaded."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mt.errors import MtError
from mt.storage.description import ModelDescription
from mt.text.direction import Direction
from mt.text.languages import matching_labels
from mt.tokenizers.base import Tokenizer

if TYPE_CHECKING:
    from mt.model.transformer import Transformer


@dataclass(frozen=True)
class Model:
    """Nothing changes it, so any number of engines and threads may share it."""

    description: ModelDescription
    tokenizer: Tokenizer
    weights: "Transformer | Path"
    """A path is the folder of a CTranslate2 export, whose weights only CTranslate2 can read."""

    @property
    def transformer(self) -> "Transformer":
        if isinstance(self.weights, Path):
            raise MtError(
                f"{self.weights} is a CTranslate2 model. Translate or evaluate it with --engine ctranslate2. "
                "For anything else, give the model that it was exported from."
            )
        return self.weights

    @property
    def most_tokens(self) -> int:
        """The longest sentence that it can hold. The end mark takes one more position."""
        return self.description.architecture.max_length - 1

    def direction(self, source_lang: str | None = None, target_lang: str | None = None) -> Direction:
        """The model's own direction, with the codes that are given in place of its own.

        A model with tags refuses a target language that it has no tag for.
        """
        own = self.description.direction
        direction = Direction(source_lang or own.source, target_lang or own.target)
        lacks_tag = self.tokenizer.tags and not self.tokenizer.tag_for(direction)
        if target_lang and lacks_tag and not matching_labels(target_lang, [own.target]):
            labels = ", ".join(sorted(self.tokenizer.tags))
            raise MtError(f"The model has no tag for the target language '{target_lang}'. Give -t one of: {labels}.")
        return direction
