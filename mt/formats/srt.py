"""SubRip subtitles, translated cue by cue. Everything but the words is copied.

The `srt` library is not used, because it takes a cue with a damaged timing for more text of the cue before it,
and rewrites the numbers and timings that it does read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import regex

from mt.errors import MtError
from mt.files.text import decode_document, whole_lines
from mt.formats.unit import Unit
from mt.text.characters import CJK, is_blank, is_wide
from mt.text.segment import OBJECT, Segment
from mt.text.spans import cover_spans

_TIME = r"-?\d+:\d+(?::\d+)?(?:[,.:]\d+)?"
_TIMING = regex.compile(rf"\s*{_TIME}\s*-{{1,2}}>\s*{_TIME}(?:\s.*)?")
_DAMAGED_TIMING = regex.compile(r"\s*\d+:\S* *-->")
# After any styling: a dash, a song, a sound in brackets, or a name in capitals.
_NEW_SPEAKER = regex.compile(rf"{OBJECT}*(?:[-–—♪\[(]|>>|\p{{Lu}}[\p{{Lu}} .]+:)")
_PLACE_TO_BREAK = regex.compile(rf" +|(?<=[{CJK}])(?=[[{CJK}]&&\p{{L}}])", regex.V1)


@dataclass
class _Turn:
    """What one speaker says in a cue. It is translated as one text."""

    line: int
    lines: list[str]


@dataclass
class _Cue:
    number: str  # its line in the file, which may be missing
    timing: str
    turns: list[_Turn] = field(default_factory=list)

    def add_text(self, text: str, line: int) -> None:
        if self.turns and not _NEW_SPEAKER.match(cover_spans(text)):
            self.turns[-1].lines.append(text.strip())
        else:
            self.turns.append(_Turn(line, [text.strip()]))


class SrtDocument:
    def __init__(self, content: bytes, name: str, encoding: str | None = None) -> None:
        self._cues = _parse(whole_lines([decode_document(content, name, encoding)], name), name)
        self.target_langs: set[str] = set()
        self.units: list[Unit] = []
        for cue in self._cues:
            for turn in cue.turns:
                self.units.append(Unit(cue.number.strip(), turn.line, Segment(_unwrap(turn.lines))))

    def write(self, translations: Sequence[Segment], target_lang: str) -> bytes:
        remaining = iter(translations)
        lines = []
        for cue in self._cues:
            if cue.number:
                lines.append(cue.number)
            lines.append(cue.timing)
            for turn in cue.turns:
                lines += _wrap(next(remaining).text, len(turn.lines))
            lines.append("")
        return ("\n".join(lines) + "\n").encode()


def _parse(text: str, name: str) -> list[_Cue]:
    """Timings divide the cues. Blank lines do not, because real files lack them or have them inside a cue."""
    cues: list[_Cue] = []
    cue_number = ""
    lines = text.split("\n")
    for line_number, (line, next_line) in enumerate(pairwise([*lines, ""]), 1):
        if is_blank(line):
            continue
        if line.strip().isdigit() and _TIMING.fullmatch(next_line):
            cue_number = line
        elif _TIMING.fullmatch(line):
            cues.append(_Cue(cue_number, line))
            cue_number = ""
        elif cues and not _DAMAGED_TIMING.match(line):
            cues[-1].add_text(line, line_number)
        else:
            raise MtError(
                f"{name}, line {line_number}: {line[:60]!r} is not part of a subtitle. Each one needs a number, "
                "a timing such as 00:00:01,000 --> 00:00:02,500, and its text."
            )
    if not cues:
        raise MtError(f"{name} holds no subtitles.")
    return cues


def _unwrap(lines: list[str]) -> str:
    """A line break inside a cue is only layout, and the model needs the whole phrase."""
    text = lines[0]
    for line in lines[1:]:
        if not (is_wide(text[-1]) and is_wide(line[0])):
            text += " "
        text += line
    return text


def _wrap(text: str, line_count: int) -> list[str]:
    """Up to `line_count` lines of about equal length, never broken inside a tag."""
    places = [match.start() for match in _PLACE_TO_BREAK.finditer(cover_spans(text))]
    breaks = set()
    if places:
        for line in range(1, line_count):
            breaks.add(_nearest(places, len(text) * line / line_count))
    return [text[start:end].strip() for start, end in pairwise([0, *sorted(breaks), len(text)])]


def _nearest(places: list[int], wanted: float) -> int:
    return min(places, key=lambda place: abs(place - wanted))
