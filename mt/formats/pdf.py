"""The text of a PDF, as lines. A PDF can be aligned, but not translated."""

import re
from collections import Counter
from contextlib import closing

from mt import console
from mt.errors import MtError
from mt.files import limits
from mt.formats.notices import listed
from mt.text.characters import has_letters, in_normal_form

MAGIC = b"%PDF-"
MARGIN_LINES = 2  # at the top and at the bottom of a page, which may be a header or a footer
LEAST_RUNNING_SHARE = 0.3  # of the pages that a header is on. Left and right pages often have different ones.

_LINE_END = re.compile(r"\r\n|[\r\n]")
_BREAKING_HYPHEN = re.compile("[\ufffe\x02\xad](?:\r\n)?")  # PDFium's mark where a word was split over two lines
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdcf\ufe70-\ufefc]+")  # ligatures, and the shapes of Arabic letters
_NUMBER = re.compile(r"\d+")


def read_pages(content: bytes, name: str) -> list[list[str]]:
    """Return the lines of each page, without headers, footers and page numbers."""
    pages = [_lines_of(text) for text in _page_texts(content, name)]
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
                    texts.append(page.get_textpage().get_text_range())
                length += len(texts[-1])
                if length > limits.DOCUMENT:
                    raise limits.document_too_large(name)
    except pypdfium2.PdfiumError as error:
        raise MtError(f"{name} is not a readable PDF. {error} Save it again, with no password.") from None
    return texts


def _lines_of(text: str) -> list[str]:
    text = _PRESENTATION_FORMS.sub(lambda forms: in_normal_form("NFKC", forms[0]), _BREAKING_HYPHEN.sub("", text))
    return [line.strip() for line in _LINE_END.split(text) if line.strip()]


def _without_margins(pages: list[list[str]]) -> list[list[str]]:
    """Remove the lines at the top and the bottom that many pages have, whatever the numbers in them."""
    margins = [{_NUMBER.sub("0", line) for line in lines[:MARGIN_LINES] + lines[-MARGIN_LINES:]} for lines in pages]
    counts = Counter(line for margin in margins for line in margin)
    running = {line for line, count in counts.items() if count >= max(2, LEAST_RUNNING_SHARE * len(pages))}

    def without_first(lines: list[str]) -> list[str]:
        kept = (index for index, line in enumerate(lines[:MARGIN_LINES]) if _NUMBER.sub("0", line) not in running)
        return lines[next(kept, MARGIN_LINES) :]

    return [without_first(without_first(lines)[::-1])[::-1] for lines in pages]
