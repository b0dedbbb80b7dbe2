"""The words for the end of a translation, which `mt translate` prints and the page of `mt serve` shows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from mt.corpus.cores import in_chunks
from mt.documents.summary import Summary
from mt.text.verses import reference
from mt.translation.flags import is_untranslated
from mt.translation.results import Result

CHAPTERS_IN_A_ROW = 6


def document_line(results: Sequence[Result]) -> str:
    """Say how much of one document was translated."""
    if not results:
        return "Nothing in the file needed translating."
    untranslated = sum(is_untranslated(result.flags) for result in results)
    left = f" Left untranslated, wholly or in part: {untranslated:,}." if untranslated else ""
    return f"Texts translated: {len(results) - untranslated:,}.{left}"


def estimate_lines(summary: Summary) -> Iterator[str]:
    if not summary.estimate.count:
        return
    unrelated = summary.unrelated_chrf
    scale = "" if unrelated is None else f" Unrelated text scores about {unrelated:.0f}, and an exact match 100."
    yield f"Estimated quality: chrF {summary.estimate.value:.0f}.{scale}"
    for book, chapters in groupby(summary.estimate_by_chapter.items(), key=lambda item: item[0][0]):
        cells = [f"{reference(book, chapter)}: {mean.value:.0f}" for (_, chapter), mean in chapters]
        for row in in_chunks(cells, CHAPTERS_IN_A_ROW):
            yield "  " + "   ".join(row)


def reuse_lines(summary: Summary, noun: str) -> Iterator[str]:
    """Say what the memory and the glossary gave. `noun` is "Lines" or "Texts"."""
    if summary.has_memory:
        yield (
            f"{noun} from the memory: {summary.from_memory:,} of {summary.texts:,}. "
            f"With a close match there: {summary.close_matches:,}."
        )
    if summary.glossary_size is not None:
        terms = summary.matched_terms
        yield f"Glossary terms that matched: {len(terms):,} of {summary.glossary_size:,}. Matches: {terms.total():,}."
