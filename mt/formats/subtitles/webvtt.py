"""WebVTT subtitles. Only the text of the cues changes.

No library is used, because the existing ones rewrite the rest of the file, and drop parts of it.
"""

import re
from collections.abc import Iterator, Sequence

from mt.errors import MtError
from mt.files.text import decode_document, line_end_of
from mt.formats.passages import LINE_END, Edit, TextDocument, line_starts
from mt.formats.reading import ReadOptions
from mt.formats.subtitles.cues import Line, Turn, to_seconds, turns_in, utterances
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


class WebVttDocument(TextDocument):
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        text = decode_document(content, name, options.encoding)
        if not text.lstrip().startswith("WEBVTT"):
            raise MtError(
                f"{name}, line 1: a WebVTT file begins with WEBVTT. If it is SubRip, end its name with .srt. "
                "Or give --format srt."
            )
        blocks = _blocks(text)
        self._starts = line_starts(text)
        super().__init__(content, text, [], self._language_edits(blocks[0], language_tag(options.direction.target)))
        self._line_end = line_end_of(text)
        self.turns = [turn for block in blocks for turn in _turns(block, name)]
        self._utterances = list(utterances(self.turns))
        self.units = [utterance.unit for utterance in self._utterances]

    def write(self, translations: Sequence[Translation]) -> bytes:
        edits = []
        for utterance, translation in zip(self._utterances, translations, strict=True):
            if translation.segment.text == utterance.unit.source.text:
                continue
            utterance.fill(translation.segment)
            for turn in utterance.turns:
                first, last = turn.lines[0], turn.lines[-1]
                end = self._starts[last.number - 1] + len(last.text)
                written = self._line_end.join(map(_escape, turn.translation))
                edits.append(Edit(self._starts[first.number - 1], end, [written]))
        return self.with_edits(edits)

    def _language_edits(self, header: list[Line], language: str) -> Iterator[Edit]:
        for line in header:
            if language and (found := _LANGUAGE.match(line.text)):
                start = self._starts[line.number - 1]
                yield Edit(start + found.start("label"), start + found.end("label"), [language])


def _blocks(text: str) -> list[list[Line]]:
    """Split the text into blocks. An empty line ends a block, and so does a second timing, as in a video player."""
    blocks: list[list[Line]] = [[]]
    for number, line in enumerate(LINE_END.split(text), 1):
        if not line or (_TIMING.fullmatch(line) and not _is_only_an_id(blocks[-1])):
            blocks.append([])
        if blocks[-1] or not is_blank(line):
            blocks[-1].append(Line(number, line))
    return [block for block in blocks if block]


def _is_only_an_id(block: list[Line]) -> bool:
    return len(block) == 1 and not _TIMING.fullmatch(block[0].text) and not _NO_CUE.match(block[0].text)


def _turns(block: list[Line], name: str) -> list[Turn]:
    if _NO_CUE.match(block[0].text.lstrip()):
        return []
    has_id = _ARROW not in block[0].text and len(block) > 1
    timing = _TIMING.fullmatch(block[has_id].text)
    payload = [line for line in block[has_id + 1 :] if not is_blank(line.text)]
    invalid = [line for line in payload if _ARROW in line.text] if timing else [block[has_id]]
    if invalid or not timing:
        raise MtError(
            f"{name}, line {invalid[0].number}: {invalid[0].text[:60]!r} is not part of a cue. Each cue needs a "
            "timing such as 00:00:01.000 --> 00:00:02.500, and then its text, with no empty line in it."
        )
    cue = block[0].text.strip() if has_id else ""
    return turns_in(cue, _seconds(timing["start"]), _seconds(timing["end"]), payload)


def _seconds(time: str) -> float:
    return to_seconds(time.replace(",", ".").split(":"))


def _escape(line: str) -> str:
    """Escape a translated line, except for its tags and entities, which come from the source."""
    prose = cover(line, find_spans(line))
    escaped = "".join(_ESCAPES.get(visible, character) for character, visible in zip(line, prose, strict=True))
    return escaped.replace(_ARROW, "--&gt;")
