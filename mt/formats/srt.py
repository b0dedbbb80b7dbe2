"""Translating SubRip subtitles, cue by cue. Everything but the words is copied."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import regex

from mt.errors import MtError
from mt.files.text import read_text
from mt.text.characters import CJK, is_blank, is_wide
from mt.translation.spans import cover, find_spans

_TIME = r"-?\d+:\d+(?::\d+)?(?:[,.:]\d+)?"
_TIMING = regex.compile(rf"\s*{_TIME}\s*-{{1,2}}>\s*{_TIME}(?:\s.*)?")
_SPEAKER = regex.compile(r"\ufffc*(?:[-–—♪\[(]|>>|\p{Lu}[\p{Lu} .]+:)")  # begins a line that must stay its own
_LINE_BREAK = regex.compile(rf" +|(?<=[{CJK}])(?=[[{CJK}]&&\p{{L}}])", regex.V1)


@dataclass
class _Cue:
    head: list[str]  # its number and its timing
    turns: list[list[str]] = field(default_factory=list)  # the lines of each speaker


class Subtitles:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.languages: set[str] = set()
        self._cues: list[_Cue] = []
        lines = read_text(path, encoding).split("\n")
        timed = [bool(_TIMING.fullmatch(line)) for line in lines] + [False]
        for number, line in enumerate(lines):
            numbered = line.strip().isdigit() and timed[number + 1]
            if is_blank(line) or numbered:
                continue
            if timed[number]:
                has_number = number and lines[number - 1].strip().isdigit()
                self._cues.append(_Cue(lines[number - 1 if has_number else number : number + 1]))
            elif not self._cues or regex.match(r"\s*\d+:\S* *-->", line):
                raise MtError(
                    f"{path}, line {number + 1}: {line[:60]!r} is not part of a subtitle. Each one needs a number, "
                    "a timing such as 00:00:01,000 --> 00:00:02,500, and its text."
                )
            elif (turns := self._cues[-1].turns) and not _SPEAKER.match(cover(line, find_spans(line), "\ufffc")):
                turns[-1].append(line.strip())
            else:
                turns.append([line.strip()])
        if not self._cues:
            raise MtError(f"{path} holds no subtitles.")
        self.sources = [_unwrap(turn) for cue in self._cues for turn in cue.turns]

    def fill(self, translations: list[str], language: str) -> str:
        remaining = iter(translations)
        lines = []
        for cue in self._cues:
            lines += [*cue.head, *(line for turn in cue.turns for line in _wrap(next(remaining), len(turn))), ""]
        return "".join(f"{line}\n" for line in lines)


def _unwrap(lines: list[str]) -> str:
    """A line break inside a cue is only layout, and the model needs the whole phrase."""
    text = lines[0]
    for line in lines[1:]:
        text += line if is_wide(text[-1]) and is_wide(line[0]) else f" {line}"
    return text


def _wrap(text: str, count: int) -> list[str]:
    """Up to `count` lines of about equal length, never broken inside a tag."""
    breaks = [match.start() for match in _LINE_BREAK.finditer(cover(text, find_spans(text), "\ufffc"))]
    wanted = [len(text) * line / count for line in range(1, count)] if breaks else []
    chosen = sorted({min(breaks, key=lambda at: abs(at - place)) for place in wanted})
    return [text[start:end].strip() for start, end in pairwise([0, *chosen, len(text)])]
