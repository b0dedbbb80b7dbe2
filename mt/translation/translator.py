"""The public way to translate text."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from mt import console
from mt.console import Progress
from mt.engines.engine import Engine
from mt.engines.starting import start_engine
from mt.settings.decoding import DecodingOptions
from mt.settings.schema import DataSettings
from mt.translation.glossary import load_glossary
from mt.translation.pipeline import Pipeline


class Translator:
    """A model, ready to translate: `Translator.load("runs/de").translate(["A dog runs."])`."""

    def __init__(self, engine: Engine, source_lang: str | None = None, target_lang: str | None = None) -> None:
        self._engine = engine
        self._direction = engine.model.direction(source_lang, target_lang)

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        device: str = "auto",
        engine: str = "torch",
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> Self:
        """Open a model folder, or a MarianMT folder or Hub name. Language codes replace the model's own."""
        translator = cls(start_engine(path, engine, device), source_lang, target_lang)
        tokenizer = translator._engine.model.tokenizer
        if len(tokenizer.tags) > 1 and not tokenizer.tag_for(translator._direction):
            console.say(  # not a warning, as the text may well have its tags
                f"{path} writes several languages. Choose one with -t, or start each line with one of its tags: "
                + " ".join(sorted(tokenizer.tags.values()))
            )
        return translator

    @property
    def source_lang(self) -> str:
        return self._direction.source

    @property
    def target_lang(self) -> str:
        return self._direction.target

    def translate(
        self,
        texts: str | Iterable[str],
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        batch_size: int | None = None,
        raw: bool = False,
        glossary: str | Path | Mapping[str, str] | None = None,
        sample: bool = False,
        top_k: int | None = None,
        top_p: float | None = None,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> list[str]:
        """One translation for each text, in order. A single string gives a list of one.

        The options are those of `mt translate`. A glossary is a file, or a mapping from source terms to target terms.
        """
        options = DecodingOptions.checked(
            beam=beam, length_penalty=length_penalty, batch_size=batch_size, raw=raw,
            sample=sample, top_k=top_k, top_p=top_p, temperature=temperature, seed=seed,
        )  # fmt: skip
        languages = DataSettings(source_lang=self.source_lang, target_lang=self.target_lang)
        pipeline = Pipeline(
            self._engine, self._direction, options, None if glossary is None else load_glossary(glossary, languages)
        )
        lines = [texts] if isinstance(texts, str) else list(texts)
        with Progress("Translating", len(lines), "lines") as progress:
            return [best.text for best, *_ in pipeline.run(lines, progress)]
