"""A translator together with everything that stays the same over many calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mt.documents.summary import Summary
from mt.formats.documents import Document
from mt.text.direction import Direction
from mt.translation.glossary import Glossary
from mt.translation.memory.memory import Memory
from mt.translation.pipeline import OnProgress
from mt.translation.results import Result, TranslatedDocument
from mt.translation.translator import Options, Translator


@dataclass(eq=False)  # Services are compared by identity, so that they can be hashed.
class Service:
    """One direction of one model, with its decoding options, glossary and memory."""

    translator: Translator
    direction: Direction
    options: Options = field(default_factory=dict)
    glossary: Glossary | None = None
    memory: Memory | None = None

    @property
    def languages(self) -> dict[str, Any]:
        """The direction, as keyword arguments for a Translator's methods."""
        return {"source_lang": self.direction.source, "target_lang": self.direction.target}

    def translate_texts(self, texts: Sequence[str], progress: OnProgress | None = None) -> list[Result]:
        return self.translator.translate_segments(texts, progress=progress, **self._arguments())

    def fill_documents(
        self, documents: Sequence[Document], progress: OnProgress | None = None
    ) -> Iterator[TranslatedDocument]:
        """Translate documents in one search. They must have been opened for this service's direction."""
        return self.translator.fill_documents(documents, progress=progress, **self._arguments())

    def new_summary(self, *, lists_flagged: bool = False) -> Summary:
        glossary_size = None if self.glossary is None else len(self.glossary)
        return Summary(
            glossary_size=glossary_size,
            has_memory=self.memory is not None,
            lists_flagged=lists_flagged,
            unrelated_chrf=self.translator.unrelated_chrf(self.options, **self.languages),
        )

    def _arguments(self) -> dict[str, Any]:
        return {**self.languages, "options": self.options, "glossary": self.glossary, "memory": self.memory}
