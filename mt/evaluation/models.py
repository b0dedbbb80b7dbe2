"""The models under test."""

import re
from collections.abc import Sequence
from pathlib import Path

from mt.errors import MtError
from mt.settings.decoding import DecodingOptions
from mt.text.languages import base_language
from mt.translation.translator import Translator

# What a model folder is made of. Translations and reports that a user keeps there have other endings.
OWN_SUFFIXES = {".json", ".jsonl", ".safetensors", ".bin", ".model", ".spm", ".yaml", ".md"}


class Model:
    def __init__(
        self, name: str, device: str, engine: str, beam: int | None, source_lang: str | None, target_lang: str | None
    ) -> None:
        options = DecodingOptions.checked(beam=beam)
        self._translator = Translator.load(
            name, device=device, engine=engine, source_lang=source_lang, target_lang=target_lang
        )
        self.name = name
        self.source_lang, self.target_lang = self._translator.source_lang, self._translator.target_lang
        self.beam = options.with_defaults(self._translator._engine.model.description.decoding).beam
        self.files = [file for file in Path(name).glob("*") if file.suffix in OWN_SUFFIXES]

    def translate(self, sources: Sequence[str], raw: bool) -> list[str]:
        """One line for each source, though a source from a table's cell may have several."""
        translations = self._translator.translate(sources, beam=self.beam, raw=raw)
        return [re.sub(r"[\r\n]+", " ", text) for text in translations]


def require_same_languages(models: Sequence[Model]) -> None:
    for codes in ([model.source_lang for model in models], [model.target_lang for model in models]):
        if len({base_language(code) for code in codes if code}) > 1:
            listed = ", ".join(f"{model.name} is {model.source_lang}-{model.target_lang}" for model in models)
            raise MtError(f"The models have different languages: {listed}. To compare them anyway, give -s and -t.")
