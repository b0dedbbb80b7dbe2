"""WebVTT subtitles. Only the text of the cues changes.

No library is used, because the existing ones rewrite the rest of the file, and drop parts of it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mt.errors import MtError
from mt.files.text import decode_document, line_end_of
from mt.formats.passages import LINE_END, Edit, TextDocument, line_starts
from mt.formats.reading import ReadOptions
from mt.formats.subtitles.cues import Turn, starts_turn, to_seconds, utterances
from mt.formats.unit import Translation
from mt.text.characters import is_blank
from mt.text.languages import language_tag
from mt.text.segment import cover
from mt.text.spans import find_spans

_ARROW = "-->"
_TIME = r"(?:\d{1,9}:)?\d\d?:\d\d?[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*(?P<start>{_TIME})\s*{_ARROW}\s*(?P<end>{_TIME})(?:\s.*)?")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_LANGUAGE = re.compile(r"Language: *(?P<label>\S+)")
_ESCAPES = {"&": "&amp;", "<": "&lt;"}


class _Line(NamedTuple):
    number: int
    start: int
    text: str


class WebVttDocument(TextDocument):
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        text = decode_document(content, name, options.encoding)
        if not text.lstrip().startswith("WEBVTT"):
            raise MtError(f"{name}, line 1: a WebVTT file begins with WEBVTT. For SubRip, give --format srt.")
        blocks = list(_blocks(text))
        super().__init__(content, text, [], _language_edits(blocks[0], language_tag(options.direction.target)))
        self._line_end = line_end_of(text)
        self._lines_of = {turn: lines for block in blocks for turn, lines in _turns(block, name)}
        self._utterances = list(utterances(list(self._lines_of)))
        self.units = [utterance.unit for utterance in self._utterances]

    def write(self, translations: Sequence[Translation]) -> bytes:
        edits = []
        for utterance, translation in zip(self._utterances, translations, strict=True):
            if translation.segment.text == utterance.unit.source.text:
                continue
            utterance.fill(translation.segment)
            for turn in utterance.turns:
                first, last = self._lines_of[turn][0], self._lines_of[turn][-1]
                written = self._line_end.join(map(_escape, turn.translation))
                edits.append(Edit(first.start, last.start + len(last.text), [written]))
        return self.with_edits(edits)


def _blocks(text: str) -> Iterator[list[_Line]]:
    """Split the text into blocks. An empty line ends a block, and so does a second timing, as in a video player."""
    lines = [
        _Line(number, *line) for number, line in enumerate(zip(line_starts(text), LINE_END.split(text), strict=True), 1)
    ]
    for is_empty, group in groupby(lines, lambda line: not line.text):
        block: list[_Line] = []
        for line in () if is_empty else group:
            if _TIMING.fullmatch(line.text) and block and (len(block) > 1 or _ends_a_block(block[0])):
                yield block
                block = []
            if block or not is_blank(line.text):
                block.append(line)
        if block:
            yield block


def _ends_a_block(line: _Line) -> bool:
    return bool(_TIMING.fullmatch(line.text) or _NO_CUE.match(line.text))


def _turns(block: list[_Line], name: str) -> Iterator[tuple[Turn, list[_Line]]]:
    """Yield the turns of a block, each with its lines. A block that is not a cue has none."""
    if _NO_CUE.match(block[0].text.lstrip()):
        return
    has_id = _ARROW not in block[0].text and len(block) > 1
    timing = _TIMING.fullmatch(block[has_id].text)
    payload = [line for line in block[has_id + 1 :] if not is_blank(line.text)]
    invalid = [line for line in payload if _ARROW in line.text] if timing else [block[has_id]]
    if invalid or not timing:
        raise MtError(
            f"{name}, line {invalid[0].number}: {invalid[0].text[:60]!r} is not part of a cue. Each cue needs a "
            "timing such as 00:00:01.000 --> 00:00:02.500, and then its text, with no empty line in it."
        )
    turns: list[list[_Line]] = []
    for line in payload:
        if not turns or starts_turn(line.text):
            turns.append([])
        turns[-1].append(line)
    cue = block[0].text.strip() if has_id else ""
    for lines in turns:
        times = (_seconds(timing["start"]), _seconds(timing["end"]))
        yield Turn(cue, lines[0].number, *times, [line.text.strip() for line in lines]), lines


def _seconds(time: str) -> float:
    return to_seconds(time.replace(",", ".").split(":"))


def _language_edits(header: list[_Line], language: str) -> Iterator[Edit]:
    for line in header:
        found = _LANGUAGE.match(line.text)
        if found and language:
            yield Edit(line.start + found.start("label"), line.start + found.end("label"), [language])


def _escape(line: str) -> str:
    """Escape a translated line, except for its tags and entities, which come from the source."""
    prose = cover(line, find_spans(line))
    escaped = "".join(_ESCAPES.get(visible, character) for character, visible in zip(line, prose, strict=True))
    return escaped.replace(_ARROW, "--&gt;")
