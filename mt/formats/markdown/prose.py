"""Writing a translation as Markdown.

The meaning of a character such as `*` depends on its neighbours. So a translation is spelled in safer and safer ways,
until the parser finds exactly the source's markup in it.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mt import console
from mt.formats.markdown.inline import EMPHASES, Environment, is_one_paragraph, structure_of
from mt.formats.passages import Mark, Part, Passage
from mt.formats.unit import with_originals
from mt.text.segment import Segment, SpanKind, cover
from mt.text.spans import protected_spans
from mt.text.wrapping import join_lines, split_proportionally

_SOFT_BREAK = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]*+")
_INLINE_SYNTAX = re.compile(r"[\\`*_\[\]<&~]|!\Z")
_BLOCK_SYNTAX = re.compile(r"\A(?:\d{1,9}(?=[.)](?: |\Z))|(?=[-+=#>|:]))")  # a match ends where the backslash goes
_CAPTION_SYNTAX = re.compile(r"""(?<!\\)[`*\[\]<"'|]|\\\Z""")
_BAR = re.compile(r"(?<!\\)\|")
_HARD_BREAKS = (SpanKind.BREAK, SpanKind.LINE_BREAK)
_CLOSING_HASHES = re.compile(r"(?<= )(?=#+\Z)")


def read_lines_joined(written: str) -> str:
    """Join wrapped lines into one. The text is put between bars, so that a line break next to a mark counts too."""
    return join_lines([line for line in _SOFT_BREAK.split(f"|{written}|") if line])[1:-1]


def escape_caption(text: str) -> str:
    return _CAPTION_SYNTAX.sub(r"\\\g<0>", " ".join(text.splitlines()))


@dataclass(eq=False)
class Prose(Passage):
    """A paragraph, a heading or a table cell. In `file_text`, the margins of quotations and lists are spaces."""

    block: str = "paragraph"
    """The kind of block: `paragraph`, or `heading` or `cell`, which have only one line."""
    environment: Environment = field(default_factory=dict)
    anchors: Sequence[str] = ()
    """The anchors that links use for this heading, and that its translation would lose."""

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
        """List the markup in sorted order, as a translation may reorder it."""
        return sorted(map(str, structure_of(markdown, self.environment)))

    def _spellings(self, translation: Segment) -> Iterator[list[Part]]:
        """Yield the ways to write a translation, from the most natural to the safest."""
        wrapped = list(self._wrapped(translation))
        # New tildes are always escaped. GitHub strikes through "1~2 or 3~4", although the parser here does not.
        if translation.text.count("~") <= self.source.text.count("~"):
            yield self._spell(wrapped, is_escaped=False, uses_tags=False)
        yield self._spell(wrapped, is_escaped=True, uses_tags=False)
        one_line = list(with_originals(translation, self.marks))
        yield self._spell(one_line, is_escaped=True, uses_tags=False)
        yield self._spell(one_line, is_escaped=True, uses_tags=True)

    def _wrapped(self, translation: Segment) -> Iterator[str | Mark]:
        """Yield the texts and marks, with the source's line breaks. Text between hard breaks is wrapped alone."""
        hard = [span for span in translation.spans if span.kind in _HARD_BREAKS]
        cuts = [0, *(span.end for span in hard), len(translation.text)]
        for (start, end), (sizes, breaks) in zip(pairwise(cuts), self._source_lines(), strict=True):
            section = translation.slice(start, end)
            first, *others = split_proportionally(section, protected_spans(section), sizes)
            yield from with_originals(first, self.marks)
            for line_break, line in zip(breaks, others, strict=False):
                yield line_break
                yield from with_originals(line, self.marks)

    def _source_lines(self) -> Iterator[tuple[list[int], list[Mark]]]:
        """Yield, for each section between hard breaks, the lengths of its lines and its line breaks."""
        inside = [mark._replace(start=mark.start - self.start, end=mark.end - self.start) for mark in self.marks]
        prose = cover(self.file_text[self.start : self.end], inside)  # type: ignore[arg-type]
        cuts = [0, *(mark.end for mark in inside if mark.kind in _HARD_BREAKS), len(prose)]
        for start, end in pairwise(cuts):
            sizes = [max(len(line), 1) for line in _SOFT_BREAK.split(prose[start:end])]
            breaks = _SOFT_BREAK.finditer(prose, start, end)
            yield sizes, [Mark(self.start + each.start(), self.start + each.end(), SpanKind.MARK) for each in breaks]

    def _spell(self, pieces: Sequence[str | Mark], *, is_escaped: bool, uses_tags: bool) -> list[Part]:
        """Write the texts and marks. With `uses_tags`, emphasis is written as HTML tags."""
        parts: list[Part] = []
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(self._text(piece, is_escaped))
            elif uses_tags and piece.pair_name in EMPHASES and self.file_text[piece.start] != "<":
                parts.append(f"</{piece.pair_name}>" if piece.kind is SpanKind.CLOSE else f"<{piece.pair_name}>")
            else:
                parts.append(piece.part)
        return parts

    def _text(self, text: str, is_escaped: bool) -> str:
        """Escape the text between two marks. Its protected spans stay, as they are Markdown from the source."""
        if is_escaped:
            prose = cover(text, protected_spans(Segment(text)))
            places = [found.start() for found in _INLINE_SYNTAX.finditer(prose)]
            places += [found.end() for found in _BLOCK_SYNTAX.finditer(prose)]
            text = "\\".join(text[start:end] for start, end in pairwise([0, *sorted(set(places)), len(text)]))
        if self.block == "cell":
            return _BAR.sub(r"\\|", text)
        return _CLOSING_HASHES.sub(r"\\", text) if self.block == "heading" else text
