"""The one way to translate: the command, evaluation and Python programs all use this class."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from mt import console
from mt.engines.engine import Engine
from mt.engines.starting import start_engine
from mt.errors import MtError
from mt.formats.documents import format_named, open_document
from mt.formats.reading import ReadOptions
from mt.formats.unit import Translation, Unit
from mt.settings.decoding import DecodingOptions
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.segment import Segment
from mt.translation.assembly import Candidate
from mt.translation.flags import COPIED_PLURAL, one_of_each
from mt.translation.glossary import Glossary, load_glossary
from mt.translation.memory.memory import Memories, Memory
from mt.translation.notices import Notices
from mt.translation.pipeline import OnProgress, Pipeline
from mt.translation.preparation import Source, require_text
from mt.translation.results import Alternative, Result, TranslatedDocument, WordLink
from mt.translation.scoring import score_pairs

Options = Mapping[str, Any]  # by the names of DecodingOptions' fields. None leaves one out.
Terms = str | Path | Mapping[str, str]  # a file in any corpus format, or target terms by source term


class Translator:
    """A model, ready to translate: `Translator.load("runs/de").translate(["A dog runs."])`.

    No call changes it, and several threads may use it at once. A call's `source_lang` and `target_lang` hold for
    that call alone.
    """

    def __init__(self, engine: Engine, source_lang: str | None = None, target_lang: str | None = None) -> None:
        self._engine = engine
        self._notices = Notices()
        self._given = (source_lang, target_lang)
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
        """Open a model folder, or a MarianMT folder or Hub name, or an ensemble of them: `runs/a+runs/b`.

        Language codes choose among the model's directions, or name those that it does not state. One that it lacks
        is refused.
        """
        return cls(start_engine(path, engine, device), source_lang, target_lang)

    @property
    def source_lang(self) -> str:
        return self._direction.source

    @property
    def target_lang(self) -> str:
        return self._direction.target

    @property
    def directions(self) -> list[tuple[str, str]]:
        """Each source and target language that it can translate, within the codes that it was loaded with."""
        model = self._engine.model
        if not model.description.directions:
            return [(self.source_lang, self.target_lang)]
        source, target = self._given
        return [(source or each.source, target or each.target) for each in model.directions_for(source, target)]

    @property
    def target_tags(self) -> list[str]:
        """The languages that it has a tag for, such as `deu` for `>>deu<<`."""
        return list(self._engine.model.tokenizer.tags)

    @staticmethod
    def check_options(options: Options, *, for_document: bool = False) -> None:
        """Raise the error that a call with these options would, without the wait for a model to load."""
        if DecodingOptions.checked(**options).raw and for_document:
            raise MtError("--raw would lose a document's inline codes. Leave it out, or translate plain text.")

    def beam_width(self, options: Options | None = None) -> int:
        """The beam of a call with these options. Where they name none, the model has its own."""
        resolved = self._resolved(options)
        return 1 if resolved.sample or resolved.mbr else resolved.hypotheses

    def describe_search(self, options: Options | None = None) -> str:
        """How a call with these options decodes, such as `beam 5` or `MBR of 32 samples`."""
        return self._resolved(options).summary

    def load_glossary(
        self,
        terms: Terms,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        encoding: str | None = None,
        columns: str | None = None,
    ) -> Glossary:
        """Read a glossary once, to give as `glossary` to any number of calls."""
        return load_glossary(terms, self._data_settings(source_lang, target_lang, encoding, columns))

    def load_memory(
        self,
        data: Memories,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        encoding: str | None = None,
        columns: str | None = None,
    ) -> Memory:
        """Open translation memories once, to give as `memory` to any number of calls. An earlier one wins."""
        return Memory(data, self._data_settings(source_lang, target_lang, encoding, columns))

    def translate(
        self,
        texts: str | Iterable[str],
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        batch_size: int | None = None,
        raw: bool = False,
        glossary: Terms | Glossary | None = None,
        memory: Memories | Memory | None = None,
        sample: bool = False,
        top_k: int | None = None,
        top_p: float | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        mbr: bool | None = None,
        mbr_samples: int | None = None,
        protect: str | Sequence[str] | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> list[str]:
        """One translation for each text, in order. A single string gives a list of one.

        The options are those of `mt translate`. A glossary is a file, or a mapping from source terms to target terms.
        A memory is a file, or several.
        """
        options = {
            "beam": beam,
            "length_penalty": length_penalty,
            "batch_size": batch_size,
            "raw": raw,
            "sample": sample,
            "top_k": top_k,
            "top_p": top_p,
            "temperature": temperature,
            "seed": seed,
            "mbr": mbr,
            "mbr_samples": mbr_samples,
            "protect": protect,
        }
        results = self.translate_segments(
            texts, source_lang=source_lang, target_lang=target_lang, options=options, glossary=glossary, memory=memory
        )
        return [result.translation for result in results]

    def translate_segments(
        self,
        texts: str | Iterable[str],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        options: Options | None = None,
        glossary: Terms | Glossary | None = None,
        memory: Memories | Memory | None = None,
        progress: OnProgress | None = None,
    ) -> list[Result]:
        """For each text: its translation, the score, the n best, and the reasons to check it.

        `options` are those of `translate` and `nbest`, as in `{"beam": 8, "nbest": 3}`. `progress` is called with each
        share of the work as it is done, and the shares add up to 1. Without it, long work shows progress on stderr.
        """
        pipeline = self._pipeline(source_lang, target_lang, options, glossary, memory)
        sources = [Source(Segment(text)) for text in _checked_texts(texts)]
        translations = _run(pipeline, sources, progress, "lines")
        return [_result(source.segment, candidates) for source, candidates in zip(sources, translations, strict=True)]

    def translate_document(
        self,
        content: bytes,
        format: str,
        *,
        name: str = "The document",
        linked_anchors: Collection[str] = (),
        encoding: str | None = None,
        columns: str | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
        options: Options | None = None,
        glossary: Terms | Glossary | None = None,
        memory: Memories | Memory | None = None,
        progress: OnProgress | None = None,
    ) -> TranslatedDocument:
        """Fill what a file leaves untranslated. `format` is a name such as `po`, `html` or `docx`, or a suffix.

        Messages call the file `name`. A heading of Markdown keeps its anchor if that is among `linked_anchors`, which
        other pages link to. The other arguments are those of `translate_segments`.
        """
        self.check_options(options or {}, for_document=True)
        pipeline = self._pipeline(source_lang, target_lang, options, glossary, memory)
        reading = ReadOptions(pipeline.direction, encoding=encoding, columns=columns, linked_anchors=linked_anchors)
        document = open_document(format_named(format), content, name, reading)
        sources = [Source(unit.source, unit.conventions, unit.id) for unit in document.units]
        results = []
        best = []
        for unit, candidates in zip(document.units, _run(pipeline, sources, progress, "texts"), strict=True):
            if _copies_a_plural_form(unit, candidates[0], pipeline.memory):
                candidates = [each._replace(flags=one_of_each([*each.flags, COPIED_PLURAL])) for each in candidates]
            results.append(replace(_result(unit.source, candidates), id=unit.id, line=unit.line))
            best.append(_translation(unit, candidates[0], pipeline.memory))
        return TranslatedDocument(document.write(best), results)

    def score(
        self, pairs: Iterable[tuple[str, str]], *, source_lang: str | None = None, target_lang: str | None = None
    ) -> list[float]:
        """For each source and its translation, the mean log-probability of a token, as a raw search reports it."""
        return score_pairs(self._engine, pairs, self._direction_of_call(source_lang, target_lang))

    def word_links(
        self, source: str, translation: str, *, source_lang: str | None = None, target_lang: str | None = None
    ) -> list[WordLink]:
        """The source words that the model attends to for each word of a translation. A CTranslate2 export has none."""
        model = self._engine.model
        if isinstance(model.weights, Path):
            return []
        from mt.translation.word_links import link_words  # it needs torch, which CTranslate2 does without

        texts = (require_text(source, "The source"), require_text(translation, "The translation"))
        return link_words(model, *texts, self._direction_of_call(source_lang, target_lang))

    def _direction_of_call(self, source_lang: str | None, target_lang: str | None) -> Direction:
        given_source, given_target = self._given
        return self._engine.model.direction(source_lang or given_source, target_lang or given_target)

    def _data_settings(
        self, source_lang: str | None, target_lang: str | None, encoding: str | None, columns: str | None
    ) -> DataSettings:
        source_lang = source_lang or self.source_lang
        target_lang = target_lang or self.target_lang
        return DataSettings(source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns)

    def _resolved(self, options: Options | None) -> DecodingOptions:
        asked = DecodingOptions.checked(**(options or {}))
        resolved = asked.with_defaults(self._engine.model.description.decoding)
        if resolved.mbr and not asked.mbr and not self._engine.can_sample:
            self._notices.engine_has_no_mbr()
            return resolved.model_copy(update={"mbr": False})
        return resolved

    def _pipeline(
        self,
        source_lang: str | None,
        target_lang: str | None,
        options: Options | None,
        glossary: Terms | Glossary | None,
        memory: Memories | Memory | None,
    ) -> Pipeline:
        resolved = self._resolved(options)
        direction = self._direction_of_call(source_lang, target_lang)
        if glossary is not None and not isinstance(glossary, Glossary):
            glossary = self.load_glossary(glossary, source_lang=direction.source, target_lang=direction.target)
        if resolved.raw and (glossary is not None or memory is not None):
            given = "glossary" if memory is None else "memory"
            raise MtError(f"--raw turns off all text handling, the {given} included. Give only one of the two.")
        if memory is not None and not isinstance(memory, Memory):
            memory = self.load_memory(memory, source_lang=direction.source, target_lang=direction.target)
        return Pipeline(self._engine, direction, resolved, glossary, memory, self._notices)


def _checked_texts(texts: object) -> list[str]:
    """A mapping or a table would give its keys."""
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise MtError(f"A {type(texts).__name__} cannot be translated. Give a list of its texts.")
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return [require_text(texts, "The text")]
    return [require_text(text, f"Text {number}") for number, text in enumerate(texts, 1)]


def _run(
    pipeline: Pipeline, sources: Sequence[Source], progress: OnProgress | None, unit: str
) -> list[list[Candidate]]:
    if progress is not None:
        return pipeline.run(sources, progress)
    with console.Progress("Translating", len(sources), unit) as bar:
        return pipeline.run(sources, lambda share: bar.advance(share * len(sources)))


def _result(source: Segment, candidates: list[Candidate]) -> Result:
    nbest = [Alternative(candidate.segment.text, candidate.score) for candidate in candidates]
    best = candidates[0]
    origin = "memory" if best.is_from_memory else "model"
    return Result(
        source.text,
        best.segment.text,
        best.score,
        nbest,
        best.flags,
        origin=origin,
        match=best.match,
        terms=list(best.terms),
    )


def _copies_a_plural_form(unit: Unit, best: Candidate, memory: Memory | None) -> bool:
    """Only a memory that has the very entry knows the forms that a source lacks."""
    if not unit.is_stand_in or memory is None:
        return unit.is_stand_in
    if unit.is_plural:
        return not memory.plural_forms(unit)
    return not (best.is_from_memory and memory.has_unit(unit.source, unit.id))


def _translation(unit: Unit, best: Candidate, memory: Memory | None) -> Translation:
    forms = memory.plural_forms(unit) if memory is not None and unit.is_plural else []
    return Translation(best.segment, best.flags, best.is_from_memory, best.match, forms)
