"""The public way to translate text."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from mt.console import Progress
from mt.decoding.engine import Engine
from mt.interop.loading import load_engine
from mt.settings.schema import DataSettings
from mt.translation.glossary import load_glossary
from mt.translation.options import Options
from mt.translation.pipeline import Pipeline


def open_engine(path: str | Path, device: str, engine: str, source_lang: str | None, target_lang: str | None) -> Engine:
    """Load a model. The language codes that are given replace its own."""
    loaded = load_engine(path, device, engine, target_lang=target_lang)
    given = {"source_lang": source_lang, "target_lang": target_lang}
    loaded.description = loaded.description.model_copy(update={name: code for name, code in given.items() if code})
    return loaded


class Translator:
    """A model, ready to translate: `Translator.load("runs/de").translate(["A dog runs."])`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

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
        return cls(open_engine(path, device, engine, source_lang, target_lang))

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
        sample: bool = False,
        top_k: int | None = None,
        top_p: float | None = None,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> list[str]:
        """One translation for each text, in order. A single string gives a list of one.

        The options are those of `mt translate`. A glossary is a file, or a mapping from source terms to target terms.
        """
        options = Options.checked(
            beam=beam, length_penalty=length_penalty, batch_size=batch_size, raw=raw,
            sample=sample, top_k=top_k, top_p=top_p, temperature=temperature, seed=seed,
        )  # fmt: skip
        languages = DataSettings(source_lang=self.source_lang, target_lang=self.target_lang)
        pipeline = Pipeline(self._engine, options, None if glossary is None else load_glossary(glossary, languages))
        lines = [texts] if isinstance(texts, str) else list(texts)
        with Progress("Translating", len(lines), "lines") as progress:
            return [best.text for best, *_ in pipeline.run(lines, progress)]
