"""`Translator`, through which all translation goes: the commands, the server, evaluation, training and Python programs.

    translate             texts              ->  strings
    translate_segments    texts              ->  results, with scores, flags and alternatives
    translate_document    a file's bytes     ->  the translated file, and its results
    fill_documents        parsed documents   ->  the same for each, from one shared search

Each call checks its arguments and builds a `Pipeline`, which does the work.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self

from mt import console
from mt.engines.engine import Engine
from mt.engines.starting import start_engine
from mt.errors import MtError
from mt.formats.documents import Document, format_named, open_document
from mt.formats.reading import ReadOptions
from mt.formats.text import PlainTextDocument
from mt.formats.unit import Unit
from mt.settings.decoding import DecodingOptions
from mt.settings.schema import DataSettings
from mt.storage.model import Ability
from mt.text.direction import Direction
from mt.text.segment import Segment
from mt.translation.assembly import Candidate
from mt.translation.estimation import calibration_for
from mt.translation.glossary import Glossary, load_glossary
from mt.translation.memory.memory import Memories, Memory
from mt.translation.pipeline import Notices, OnProgress, Pipeline
from mt.translation.preparation import require_text
from mt.translation.results import Result, TranslatedDocument, WordLink, fill_document, result_of
from mt.translation.scoring import score_pairs

Options = Mapping[str, Any]  # values for the fields of DecodingOptions. None means that an option was not given.
Terms = str | Path | Mapping[str, str]  # a file in any corpus format, or a mapping from source terms to target terms


class Translator:
    """A model that is ready to translate: `Translator.load("runs/de").translate(["A dog runs."])`.

    No call changes a translator, so several threads may use it at once. The `source_lang` and `target_lang` of a call
    apply to that call only.
    """

    def __init__(self, engine: Engine, source_lang: str | None = None, target_lang: str | None = None) -> None:
        self._engine = engine
        self._notices = Notices()
        self._given_languages = (source_lang, target_lang)
        self._direction = engine.model.direction(source_lang, target_lang)

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        device: str = "auto",
        engine: str = "torch",
        quantize: str = "none",
        cuda_graphs: bool = True,
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> Self:
        """Load a model folder, a pretrained model's folder or Hub name, or an ensemble of these: `runs/a+runs/b`.

        The language codes choose among the model's directions, or name the languages of a model that does not state
        them. A language that the model does not translate is refused. `quantize="int8"` is faster, and nearly as good.
        """
        started = start_engine(path, engine, device, quantize, cuda_graphs=cuda_graphs)
        translator = cls(started, source_lang, target_lang)
        started.prepare_search()
        return translator

    # Translating

    def translate(
        self,
        texts: str | Iterable[str],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        glossary: Terms | Glossary | None = None,
        memory: Memories | Memory | None = None,
        **options: Any,
    ) -> list[str]:
        """Return one translation for each text, in order. A single string gives a list of one translation.

        `glossary` is a file, or a mapping from source terms to target terms. `memory` is one file or several.
        `options` are the decoding options of `mt translate`, such as `beam=8`, `length_penalty=1.2` or `raw=True`.
        """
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
        """Return a result for each text: its translation, score and alternatives, and any reasons to check it.

        `options` are the decoding options, as in `{"beam": 8, "nbest": 3}`. `progress` is called with the share of each
        finished part of the work, and the shares add up to 1. Without it, long work shows its progress on stderr.
        """
        pipeline = self._pipeline(source_lang, target_lang, options, glossary, memory, self._notices)
        units = [Unit(id="", line=0, source=Segment(text)) for text in _checked_texts(texts)]
        found = _run(pipeline, units, progress)
        return [result_of(unit.source, candidates) for unit, candidates in zip(units, found, strict=True)]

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
        """Translate the untranslated texts of a file, and return a file of the same format.

        `format` is a name such as `text`, `po` or `docx`, or a suffix. `name` is the file's name in error messages.
        A Markdown heading keeps its anchor if that is in `linked_anchors`, the anchors that other files link to.
        `encoding` and `columns` are options of `mt translate`. The other arguments are those of `translate_segments`.
        """
        direction = self._direction_of_call(source_lang, target_lang)
        reading = ReadOptions(direction, encoding=encoding, columns=columns, linked_anchors=linked_anchors)
        (translated,) = self.fill_documents(
            [open_document(format_named(format), content, name, reading)],
            source_lang=source_lang,
            target_lang=target_lang,
            options=options,
            glossary=glossary,
            memory=memory,
            progress=progress,
        )
        return translated

    def fill_documents(
        self,
        documents: Sequence[Document],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        options: Options | None = None,
        glossary: Terms | Glossary | None = None,
        memory: Memories | Memory | None = None,
        progress: OnProgress | None = None,
    ) -> Iterator[TranslatedDocument]:
        """Translate parsed documents in one search, so that small documents share batches. This is for mt's own use.

        Each document is filled, and gives its warnings, only when the caller takes it.
        """
        is_plain_text = all(isinstance(document, PlainTextDocument) for document in documents)
        self.check_options(options or {}, for_document=not is_plain_text)
        notices = Notices()  # A document gets all its warnings, whatever was translated before it.
        pipeline = self._pipeline(source_lang, target_lang, options, glossary, memory, notices)
        units = [unit for each in documents for unit in each.units]
        found = iter(_run(pipeline, units, progress))
        return (fill_document(each, list(islice(found, len(each.units))), pipeline.memory) for each in documents)

    # Examining a given translation

    def score(
        self, pairs: Iterable[tuple[str, str]], *, source_lang: str | None = None, target_lang: str | None = None
    ) -> list[float]:
        """Return the mean log-probability of a token for each pair of a source and its translation.

        This is the score that translating with `raw=True` gives.
        """
        return score_pairs(self._engine, pairs, self._direction_of_call(source_lang, target_lang))

    def word_links(
        self, source: str, translation: str, *, source_lang: str | None = None, target_lang: str | None = None
    ) -> list[WordLink]:
        """Link each translated word to the source words that the model attends to. A CTranslate2 export gives none."""
        model = self._engine.model
        if not model.can(Ability.ALIGN_WORDS):
            return []
        from mt.translation.word_links import link_words  # It imports torch, which CTranslate2 does not need.

        texts = (require_text(source, "The source"), require_text(translation, "The translation"))
        return link_words(model, *texts, self._direction_of_call(source_lang, target_lang))

    # Glossaries and translation memories

    def load_glossary(
        self,
        terms: Terms,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        encoding: str | None = None,
        columns: str | None = None,
    ) -> Glossary:
        """Read a glossary once, so that it can be given as `glossary` to any number of calls."""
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
        """Read translation memories once, so that they can be given as `memory` to any number of calls.

        If several memories contain a text, the first of them is used.
        """
        return Memory.read(data, self._data_settings(source_lang, target_lang, encoding, columns))

    # Languages and options

    @property
    def source_lang(self) -> str:
        return self._direction.source

    @property
    def target_lang(self) -> str:
        return self._direction.target

    @property
    def directions(self) -> list[tuple[str, str]]:
        """The source and target languages that the model translates, limited by the codes that were given to `load`."""
        model = self._engine.model
        if not model.description.directions:
            return [(self.source_lang, self.target_lang)]
        source, target = self._given_languages
        return [(source or each.source, target or each.target) for each in model.directions_for(source, target)]

    @property
    def target_tags(self) -> list[str]:
        """The languages that the model has a tag for, such as `deu` for `>>deu<<`."""
        return list(self._engine.model.tokenizer.tags)

    @staticmethod
    def check_options(options: Options, *, for_document: bool = False) -> None:
        """Raise the error that a call with these options would raise. No model has to be loaded for this."""
        if DecodingOptions.checked(**options).raw and for_document:
            raise MtError("--raw only works with plain text, as it would lose a document's formatting. Leave it out.")

    def beam_width(self, options: Options | None = None) -> int:
        """Return the beam width of a call with these options. It is 1 for sampling and for MBR."""
        decoding = self._decoding_options(options)
        return 1 if decoding.sample or decoding.mbr else decoding.hypotheses

    def keeps_best(self, nbest: int) -> bool:
        """Return whether asking for `nbest` translations leaves the search, and so the best translation, as it is."""
        return nbest == 1 or (nbest <= self.beam_width() and not self._engine.prunes)

    def describe_search(self, options: Options | None = None) -> str:
        """Describe the search of a call with these options, as in `beam 5` or `MBR of 32 samples`."""
        return self._decoding_options(options).summary

    def unrelated_chrf(
        self, options: Options | None = None, *, source_lang: str | None = None, target_lang: str | None = None
    ) -> float | None:
        """Return the chrF that unrelated text had in validation, to compare estimates with, if there are any."""
        direction = self._direction_of_call(source_lang, target_lang)
        calibration = calibration_for(self._engine.model, direction, self._decoding_options(options))
        return calibration.unrelated if calibration else None

    # From a call's arguments to its pipeline

    def _pipeline(
        self,
        source_lang: str | None,
        target_lang: str | None,
        options: Options | None,
        glossary: Terms | Glossary | None,
        memory: Memories | Memory | None,
        notices: Notices,
    ) -> Pipeline:
        decoding = self._decoding_options(options)
        direction = self._direction_of_call(source_lang, target_lang)
        if decoding.raw and (glossary is not None or memory is not None):
            given = "glossary" if memory is None else "memory"
            raise MtError(f"--raw turns off all text handling, the {given} included. Give only one of the two.")
        if glossary is not None and not isinstance(glossary, Glossary):
            glossary = self.load_glossary(glossary, source_lang=direction.source, target_lang=direction.target)
        if memory is not None and not isinstance(memory, Memory):
            memory = self.load_memory(memory, source_lang=direction.source, target_lang=direction.target)
        return Pipeline(self._engine, direction, decoding, glossary, memory, notices)

    def _decoding_options(self, options: Options | None) -> DecodingOptions:
        """Check the caller's options, and complete them with the model's own settings."""
        given = DecodingOptions.checked(**(options or {}))
        decoding = given.with_defaults(self._engine.model.description.decoding)
        if decoding.mbr and not given.mbr and not self._engine.can_sample:
            self._notices.warn_once(
                "mbr",
                "The model did best with MBR in validation, but only the torch engine has MBR. Using beam search.",
            )
            return decoding.model_copy(update={"mbr": False})
        return decoding

    def _direction_of_call(self, source_lang: str | None, target_lang: str | None) -> Direction:
        given_source, given_target = self._given_languages
        return self._engine.model.direction(source_lang or given_source, target_lang or given_target)

    def _data_settings(
        self, source_lang: str | None, target_lang: str | None, encoding: str | None, columns: str | None
    ) -> DataSettings:
        source_lang = source_lang or self.source_lang
        target_lang = target_lang or self.target_lang
        return DataSettings(source_lang=source_lang, target_lang=target_lang, encoding=encoding, columns=columns)


def _checked_texts(texts: object) -> list[str]:
    """Return the texts as a list. A mapping or a table is refused, because iterating over it would give its keys."""
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise MtError(f"A {type(texts).__name__} cannot be translated. Give a list of its texts.")
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return [require_text(texts, "The text")]
    return [require_text(text, f"Text {number}") for number, text in enumerate(texts, 1)]


def _run(pipeline: Pipeline, units: Sequence[Unit], progress: OnProgress | None) -> list[list[Candidate]]:
    """Run the pipeline. If the caller gave no `progress` function, show a progress bar."""
    if progress is not None:
        return pipeline.run(units, progress)
    with console.Progress("Translating", len(units), "texts") as bar:
        return pipeline.run(units, lambda share: bar.advance(share * len(units)))
