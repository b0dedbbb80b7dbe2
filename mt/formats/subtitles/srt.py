"""SubRip (SRT) subtitles. Everything except the words is copied.

The `srt` library is not used, because it reads a cue with a damaged timing as more text of the previous cue, and
because it rewrites the numbers and timings.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from mt.errors import MtError
from mt.files.text import decode_document, line_end_of, whole_lines
from mt.formats.reading import ReadOptions
from mt.formats.subtitles.cues import Line, Turn, to_seconds, turns_in, utterances
from mt.formats.unit import Translation
from mt.text.characters import is_blank

_TIME = r"-?(?P<{0}>\d{{1,9}})(?: ?[:：] ?(?P<{0}>\d{{1,9}})){{1,2}}(?: ?[,.:，] ?(?P<{0}_fraction>\d{{1,9}}))?"
_ARROW = r"\s*+(?:[-–—]{1,3} ?>|→)\s*+"
_TIMING = regex.compile(rf"\s*+{_TIME.format('start')}{_ARROW}{_TIME.format('end')}(?:\s.*)?")
_DAMAGED_TIMING = regex.compile(r"\s*+\d++ ?:[^>]*-->|\s*+\d\d?:\d\d:\d\d[,.]\d{3}|.*-->\s*+\d++:\d")


class _Cue(NamedTuple):
    number: str  # the line above the timing, or "" if the cue has no number
    timing: regex.Match
    lines: list[Line]

    def turns(self) -> list[Turn]:
        return turns_in(self.number.strip(), self._seconds("start"), self._seconds("end"), self.lines)

    def _seconds(self, which: str) -> float:
        return to_seconds(self.timing.captures(which)) + float(f"0.{self.timing[f'{which}_fraction'] or 0}")


class SrtDocument:
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        text = decode_document(content, name, options.encoding)
        self._line_end = line_end_of(text)
        self._cues = [(cue, cue.turns()) for cue in _parse(whole_lines([text], name), name)]
        self.turns = [turn for _, turns in self._cues for turn in turns]
        self._utterances = list(utterances(self.turns))
        self.units = [utterance.unit for utterance in self._utterances]

    def write(self, translations: Sequence[Translation]) -> bytes:
        for utterance, translation in zip(self._utterances, translations, strict=True):
            utterance.fill(translation.segment)
        lines = []
        for cue, turns in self._cues:
            if cue.number:
                lines.append(cue.number)
            lines.append(cue.timing[0])
            for turn in turns:
                lines += turn.translation
            lines.append("")
        return "".join(line + self._line_end for line in lines).encode()


def _parse(text: str, name: str) -> list[_Cue]:
    """Split the text into cues at its timings. Real files lack blank lines between cues, or have them inside one."""
    cues: list[_Cue] = []
    cue_number = ""
    for line_number, (line, next_line) in enumerate(pairwise([*text.split("\n"), ""]), 1):
        if is_blank(line):
            continue
        timing = _TIMING.fullmatch(line)
        if line.strip().isdigit() and _TIMING.fullmatch(next_line):
            cue_number = line
        elif timing:
            cues.append(_Cue(cue_number, timing, []))
            cue_number = ""
        elif cues and not _DAMAGED_TIMING.match(line):
            cues[-1].lines.append(Line(line_number, line))
        else:
            raise MtError(
                f"{name}, line {line_number}: {line[:60]!r} is not part of a subtitle. Each subtitle needs a number, "
                "a timing such as 00:00:01,000 --> 00:00:02,500, and its text."
            )
    if not cues:
        raise MtError(f"{name} contains no subtitles.")
    return cues
