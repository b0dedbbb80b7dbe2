"""The text of a PDF, as lines. A PDF can be aligned, but not translated."""

import re
from bisect import bisect_left
from collections import Counter
from contextlib import closing
from typing import Any

import regex

from mt import console
from mt.errors import MtError
from mt.files import limits
from mt.formats.notices import listed
from mt.text.characters import has_letters, in_normal_form

MAGIC = b"%PDF-"
MARGIN_LINES = 2  # at the top and at the bottom of a page, which may be a header or a footer
NEARBY_PAGES = 2  # on each side. A header may change with the chapter, and between left and right pages.

_LINE_END = re.compile(r"\r\n|[\r\n]")
_WORD = re.compile(r"\w+(?:-\w+)*")
# PDFium joins two lines that a hyphen divides, and writes one of these marks instead of the hyphen.
_DIVIDED_WORD = re.compile(r"\b(?P<head>\w++)[\ufffe\x02\xad](?:\r\n)?(?P<tail>\w*+)(?P<signs>[^\w\s]*+)(?P<space> ?)")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdcf\ufe70-\ufefc]+")  # ligatures, and the shapes of Arabic letters
_RIGHT_TO_LEFT_WORD = regex.compile(r"(?:[\p{Bidi_Class=R}\p{Bidi_Class=AL}](?<=\p{L})\p{M}*+){2,40}")
_OUTSIDE_BASIC_PLANE = re.compile("[\U00010000-\U0010ffff]")
_NUMBER = re.compile(r"\d+")


def read_pages(content: bytes, name: str) -> list[list[str]]:
    """Return the lines of each page, without headers, footers and page numbers."""
    pages = [_lines_of(text) for text in _with_whole_words(_page_texts(content, name))]
    blank = [str(number) for number, lines in enumerate(pages, 1) if not any(map(has_letters, lines))]
    if len(blank) == len(pages):
        raise MtError(f"{name} has no text. It may be a scan: read it with an OCR program first, or type its text.")
    if blank:
        console.warn(f"{name} has no text on these pages, which may be scans: {listed(blank)}.")
    return _without_margins(pages)


def _page_texts(content: bytes, name: str) -> list[str]:
    import pypdfium2

    texts = []
    length = 0
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            for page in document:
                with closing(page):
                    texts.append(_text_of(page.get_textpage()))
                length += len(texts[-1])
                if length > limits.DOCUMENT:
                    raise limits.document_too_large(name)
    except pypdfium2.PdfiumError as error:
        raise MtError(f"{name} is not a readable PDF. {error} Save it again, with no password.") from None
    return texts


def _text_of(page: Any) -> str:
    """Return a text page's text. PDFium gives some right-to-left words backwards, which their letters' places show."""
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex

    text = page.get_text_range()
    wide = [found.start() for found in _OUTSIDE_BASIC_PLANE.finditer(text)]  # PDFium counts each of these twice.

    def middle(position: int) -> float:
        index = FPDFText_GetCharIndexFromTextIndex(page, position + bisect_left(wide, position))
        left, _, right, _ = page.get_charbox(index)
        return (left + right) / 2

    return _RIGHT_TO_LEFT_WORD.sub(lambda word: from_the_right(word[0], list(map(middle, range(*word.span())))), text)


def from_the_right(word: str, places: list[float]) -> str:
    """Put a word's letters in order from the right, each with the vowel marks that are nearest to it."""
    letters = [index for index, character in enumerate(word) if character.isalpha()]
    is_backwards = places[letters[0]] < places[letters[-1]]  # This decides for a ligature, whose letters share a place.
    letters = sorted(letters[::-1] if is_backwards else letters, key=lambda index: -places[index])
    clusters = {index: word[index] for index in letters}
    for index, character in enumerate(word):
        if index not in clusters:
            _, nearest = min((abs(places[letter] - places[index]), letter) for letter in letters)
            clusters[nearest] += character
    return "".join(clusters.values())


def _with_whole_words(pages: list[str]) -> list[str]:
    """Join each divided word, and end the line after it.

    It keeps its hyphen if the document writes it so elsewhere. If that is not known, it follows the other such words.
    """
    words = Counter(word for page in pages for word in _WORD.findall(page.lower()))

    def vote_for_joining(divided: re.Match[str]) -> int:
        head, tail = divided["head"].lower(), divided["tail"].lower()
        return bool(words[head + tail]) - bool(words[f"{head}-{tail}"])

    majority = sum(vote_for_joining(divided) for page in pages for divided in _DIVIDED_WORD.finditer(page))

    def whole(divided: re.Match[str]) -> str:
        hyphen = "" if (vote_for_joining(divided) or majority) > 0 else "-"
        return divided["head"] + hyphen + divided["tail"] + divided["signs"] + "\n" * len(divided["space"])

    return [_DIVIDED_WORD.sub(whole, page) for page in pages]


def _lines_of(text: str) -> list[str]:
    text = _PRESENTATION_FORMS.sub(lambda forms: in_normal_form("NFKC", forms[0]), text)
    return [line.strip() for line in _LINE_END.split(text) if line.strip()]


def _without_margins(pages: list[list[str]]) -> list[list[str]]:
    """Remove the lines at the top and the bottom that a page nearby has there too, whatever the numbers in them."""
    margins = [{_NUMBER.sub("0", line) for line in lines[:MARGIN_LINES] + lines[-MARGIN_LINES:]} for lines in pages]
    bodies = []
    for index, lines in enumerate(pages):
        nearby = margins[max(index - NEARBY_PAGES, 0) : index] + margins[index + 1 : index + 1 + NEARBY_PAGES]
        running = set().union(*nearby)
        below_header = _without_first(lines, running)
        bodies.append(_without_first(below_header[::-1], running)[::-1])
    return bodies


def _without_first(lines: list[str], running: set[str]) -> list[str]:
    kept = (index for index, line in enumerate(lines[:MARGIN_LINES]) if _NUMBER.sub("0", line) not in running)
    return lines[next(kept, MARGIN_LINES) :]
