"""The public way to translate text."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from mt.decoding.engine import Engine, SearchOptions
from mt.interop.loading import load_engine


class Translator:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @classmethod
    def load(cls, path: str | Path, *, device: str = "auto", engine: str = "torch") -> Self:
        return cls(load_engine(path, device, engine))

    @property
    def source_lang(self) -> str:
        return self._engine.description.source_lang

    @property
    def target_lang(self) -> str:
        return self._engine.description.target_lang

    def translate(
        self,
        texts: str | Iterable[str],
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        batch_size: int | None = None,
        raw: bool = False,
        glossary: str | Path | Mapping[str, str] | None = None,
    ) -> list[str]:
        lines = [texts] if isinstance(texts, str) else list(texts)
        description, tokenizer = self._engine.description, self._engine.tokenizer
        defaults = description.decoding
        options = SearchOptions(
            beam=beam or defaults.beam,
            length_penalty=defaults.length_penalty if length_penalty is None else length_penalty,
            length_norm=defaults.length_norm,
            batch_size=batch_size,
        )
        limit = description.architecture.max_length - 1
        parts = [[ids[at : at + limit] for at in range(0, len(ids), limit)] for ids in tokenizer.encode_source(lines)]
        found = iter(self._engine.search([part for line in parts for part in line], options))
        return [" ".join(tokenizer.decode(next(found)[0].ids) for _ in line) for line in parts]
