"""What a Translator returns, and how it is built from the pipeline's candidates.

The fields have the names that `mt translate --json` prints.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mt.formats.documents import Document
from mt.formats.unit import Match, Translation, Unit
from mt.text.segment import Segment
from mt.translation.assembly import Candidate
from mt.translation.flags import COPIED_PLURAL, first_reason_per_flag
from mt.translation.memory.memory import Memory

Place = tuple[int, int]  # a word's position in a text: its first character, and the character after its last


@dataclass(frozen=True)
class Alternative:
    translation: str
    score: float
    flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    """The translation of one text, with all that is known about it."""

    source: str
    translation: str
    score: float
    """The mean log-probability of a token. It is 0 if the model had nothing to translate."""
    nbest: list[Alternative]
    """The best translations, starting with `translation` itself. With sampling, these are the samples."""
    flags: list[str]
    """The reasons to check the translation, the worst first. Each is a flag's name, a colon and an explanation."""
    id: str = ""
    """The name that a document gives to this text, if any."""
    line: int | None = None
    """The line of a document on which this text is. It is None for a text that is not from a document."""
    origin: str = "model"
    """Where the translation comes from: `model`, or `memory` if all of it is from the translation memory."""
    match: Match | None = None
    """The most similar entry of the translation memory, if no entry could be reused."""
    terms: list[str] = field(default_factory=list)
    """The glossary's source terms that occur in the sentences that the model translated."""
    estimate: float | None = None
    """The chrF that the translation can be expected to have, from 0 to 100, or None if that is not known."""


@dataclass(frozen=True)
class TranslatedDocument:
    content: bytes
    results: list[Result]
    """One result for each unit that was translated, in the order of the file."""


@dataclass(frozen=True)
class WordLink:
    """A link from a word of the translation to a source word that the model attended to."""

    source: Place
    translation: Place
    weight: float
    """The strength of the link. The strongest link of each translated word has the weight 1."""


def result_of(source: Segment, candidates: list[Candidate]) -> Result:
    best = candidates[0]
    return Result(
        source=source.text,
        translation=best.segment.text,
        score=best.score,
        nbest=[Alternative(candidate.segment.text, candidate.score, candidate.flags) for candidate in candidates],
        flags=best.flags,
        origin="memory" if best.is_from_memory else "model",
        match=best.match,
        terms=list(best.terms),
        estimate=best.estimate,
    )


def fill_document(
    document: Document, candidates_by_unit: Sequence[list[Candidate]], memory: Memory | None
) -> TranslatedDocument:
    """Write the best candidate for each unit into the document."""
    results = []
    translations = []
    for unit, candidates in zip(document.units, candidates_by_unit, strict=True):
        best = candidates[0]
        flags = best.flags
        if unit.is_added_plural_form and not _is_known_form(unit, best, memory):
            flags = first_reason_per_flag([*flags, COPIED_PLURAL])
        plural_forms = memory.plural_forms(unit) if memory is not None and unit.is_plural else []
        results.append(replace(result_of(unit.source, candidates), flags=flags, id=unit.id, line=unit.line))
        translations.append(Translation(best.segment, flags, best.is_from_memory, best.match, plural_forms))
    return TranslatedDocument(document.write(translations), results)


def _is_known_form(unit: Unit, best: Candidate, memory: Memory | None) -> bool:
    """Return whether the memory has this same entry. Only then is the text known for a form that the source lacks."""
    if memory is None:
        return False
    if unit.is_plural:
        return bool(memory.plural_forms(unit))
    return best.is_from_memory and memory.has_unit(unit.source, unit.id)
