"""Writing a translation as Markdown.

What a sign means there depends on its neighbours. So a translation is spelt in ever safer ways, until the parser finds
the source's markup in it and no other.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mt import console
from mt.formats.markdown.inline import EMPHASES, Environment, is_one_paragraph, structure_of
from mt.formats.passages import Part, Passage
from mt.text.segment import Segment, SpanKind, cover
from mt.text.spans import protected_spans
from mt.text.wrapping import join_lines, share_out

_SOFT_BREAK = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]*+")
_INLINE_SIGN = re.compile(r"[\\`*_\[\]<&~]|!\Z")
_BLOCK_SIGN = re.compile(r"\A(?:\d{1,9}(?=[.)](?: |\Z))|(?=[-+=#>|:]))")  # it ends where the backslash goes
_CAPTION_SIGN = re.compile(r"""(?<!\\)[`*\[\]<"'|]|\\\Z""")
_BAR = re.compile(r"(?<!\\)\|")
_HARD_BREAKS = (SpanKind.BREAK, SpanKind.LINE_BREAK)
_CLOSING_HASHES = re.compile(r"(?<= )(?=#+\Z)")


def read_lines_joined(written: str) -> str:
    """A line may end or begin at a mark, so bars stand for those."""
    return join_lines([line for line in _SOFT_BREAK.split(f"|{written}|") if line])[1:-1]


def escape_caption(text: str) -> str:
    return _CAPTION_SIGN.sub(r"\\\g<0>", " ".join(text.splitlines()))


@dataclass(eq=False)
class Prose(Passage):
    """A paragraph, a heading or a cell. In `file_text`, what continues a quotation or a list is blank."""

    block: str = "paragraph"
    """Or `heading` or `cell`, which have one line."""
    environment: Environment = field(default_factory=dict)
    anchors: Sequence[str] = ()
    """Those by which links find a heading, and which its translation would lose."""

    def parts(self, translation: Segment) -> list[Part]:
        source = self.file_text[self.start : self.end]
        structure = self._markup_of(source)
        needs_paragraph = self.block == "paragraph" and is_one_paragraph(source)
        for parts in self._spellings(translation.map_text(read_lines_joined)):
            written = "".join(part if isinstance(part, str) else self.file_text[part] for part in parts)
            if self._markup_of(written) == structure and (not needs_paragraph or is_one_paragraph(written)):
                return [*(f'<a id="{html.escape(anchor)}"></a>' for anchor in self.anchors), *parts]
        console.warn(f"{source[:40]!r} is left untranslated, as its Markdown would have been broken.")
        return [slice(self.start, self.end)]

    def _markup_of(self, markdown: str) -> list[str]:
        """In no order, as a translation may have another."""
        return sorted(map(str, structure_of(markdown, self.environment)))

    def _spellings(self, translation: Segment) -> Iterator[list[Part]]:
        wrapped = list(self._wrapped(translation))
        yield self._spelt(wrapped, is_escaped=False, has_tags=False)
        yield self._spelt(wrapped, is_escaped=True, has_tags=False)
        yield self._spelt([translation], is_escaped=True, has_tags=False)
        yield self._spelt([translation], is_escaped=True, has_tags=True)

    def _wrapped(self, translation: Segment) -> Iterator[Segment | slice]:
        """The lines, and the source's breaks between them. Each stretch between hard breaks is wrapped on its own."""
        hard = [span for span in translation.spans if span.kind in _HARD_BREAKS]
        cuts = [0, *(span.end for span in hard), len(translation.text)]
        for (start, end), (sizes, breaks) in zip(pairwise(cuts), self._source_lines(), strict=True):
            stretch = translation.slice(start, end)
            first, *others = share_out(stretch, protected_spans(stretch), sizes)
            yield first
            for line_break, line in zip(breaks, others, strict=False):
                yield from (line_break, line)

    def _source_lines(self) -> Iterator[tuple[list[int], list[slice]]]:
        inside = [mark._replace(start=mark.start - self.start, end=mark.end - self.start) for mark in self.marks]
        prose = cover(self.file_text[self.start : self.end], inside)  # type: ignore[arg-type]
        cuts = [0, *(mark.end for mark in inside if mark.kind in _HARD_BREAKS), len(prose)]
        for start, end in pairwise(cuts):
            breaks = list(_SOFT_BREAK.finditer(prose, start, end))
            starts = [start, *(each.end() for each in breaks)]
            ends = [*(each.start() for each in breaks), end]
            sizes = [max(last - first, 1) for first, last in zip(starts, ends, strict=True)]
            yield sizes, [slice(each.start() + self.start, each.end() + self.start) for each in breaks]

    def _spelt(self, lines: Sequence[Segment | slice], *, is_escaped: bool, has_tags: bool) -> list[Part]:
        parts: list[Part] = []
        for line in lines:
            if isinstance(line, slice):
                parts.append(line)
                continue
            first, *others = [self._text(text, is_escaped) for text in line.texts_between_codes()]
            parts.append(first)
            for span, following in zip(line.spans, others, strict=True):
                assert span.code is not None
                mark = self.marks[span.code]
                is_tag = has_tags and mark.pair_name in EMPHASES and self.file_text[mark.start] != "<"
                slash = "/" if mark.kind is SpanKind.CLOSE else ""
                parts += [f"<{slash}{mark.pair_name}>" if is_tag else mark.part, following]
        return parts

    def _text(self, text: str, is_escaped: bool) -> str:
        """Its protected spans are the source's own Markdown."""
        if is_escaped:
            prose = cover(text, protected_spans(Segment(text)))
            places = [sign.start() for sign in _INLINE_SIGN.finditer(prose)]
            places += [sign.end() for sign in _BLOCK_SIGN.finditer(prose)]
            text = "\\".join(text[start:end] for start, end in pairwise([0, *sorted(set(places)), len(text)]))
        if self.block == "cell":
            return _BAR.sub(r"\\|", text)
        return _CLOSING_HASHES.sub(r"\\", text) if self.block == "heading" else text
