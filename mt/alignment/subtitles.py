"""The paragraphs of subtitles: the cues that belong together, with their times and without their styling."""

import html
import sys
from collections.abc import Iterator, Sequence

import regex

from mt.alignment.sentence import Line, Paragraph
from mt.formats.subtitles.cues import MOST_CUES, Turn, has_punctuation, utterances
from mt.text.characters import DIRECTION_MARKS, NOTES, is_blank
from mt.text.wrapping import join_lines

_STYLING = regex.compile(rf"</?[a-zA-Z\d][^<>]*+>|\{{\\[^{{}}]*+\}}|[{DIRECTION_MARKS}{NOTES}]")
_ELLIPSIS_AT_EDGE = regex.compile(r"^(?:\.\.\.|…) *| ?(?:\.\.\.|…)$")
_TURN_SIGN = regex.compile(r"^\s*+(?:[-‐–—]++(?!\d)|>>)")


def subtitle_paragraphs(turns: Sequence[Turn], *, joins_cues: bool) -> Iterator[Paragraph]:
    # A sentence often ends in the middle of a cue. So where signs show the ends, a limit would only cut sentences.
    most_cues = sys.maxsize if has_punctuation(turns) else MOST_CUES
    for utterance in utterances(turns, most_cues if joins_cues else 1):
        lines = [line for turn in utterance.turns for line in _timed_lines(turn, len(utterance.turns) > 1)]
        if lines:
            yield Paragraph.of_lines(lines)


def _timed_lines(turn: Turn, is_joined: bool) -> Iterator[Line]:
    """Yield the words on each line of a turn. The turn's time is divided among the lines by their lengths."""
    texts = {number: _words(text) for number, text in turn.lines}
    if is_joined:  # An ellipsis at the edge of a cue only says that the sentence continues.
        texts = {number: _ELLIPSIS_AT_EDGE.sub("", text) for number, text in texts.items()}
    texts = {number: text for number, text in texts.items() if not is_blank(text)}
    pace = (turn.end - turn.start) / len(join_lines(list(texts.values()))) if texts else 0
    start = turn.start
    for number, text in texts.items():
        yield Line(number, text, (start, start + pace * len(text)))
        start += pace * (len(text) + 1)


def _words(line: str) -> str:
    return _TURN_SIGN.sub("", html.unescape(_STYLING.sub("", line))).strip()
