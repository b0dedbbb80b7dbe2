"""The text of subtitles in any format: speakers' turns, sound cues, and sentences that run over several cues."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from mt.formats.unit import Unit
from mt.text.characters import DIRECTION_MARKS, NOTES, has_letters, is_all_caps
from mt.text.segment import OBJECT, Segment, Span, SpanKind, cover
from mt.text.spans import find_spans
from mt.text.wrapping import join_lines, split_proportionally

LONGEST_PAUSE = 2.0  # seconds between two cues of one sentence
MOST_CUES = 6  # the limit for one sentence, as captions without punctuation would otherwise never end one
_PUNCTUATED_SHARE = 0.25  # a file has punctuation if at least this share of its turns end a sentence

_STYLING = rf"(?:</?\w[^<>]*>|\{{\\[^{{}}]*\}}|[{DIRECTION_MARKS} ])*+"
_NAME = r"\p{Lu}[\p{Lu}\d .'#-]{1,30}+:(?!\S)"
_NEW_TURN = regex.compile(rf"{_STYLING}(?:[-‐–—{NOTES}#\[(]|>>|&gt;&gt;|{_NAME})")
_VOICE = regex.compile(r"<v[ .][^<>]*+>")  # WebVTT's tag for a speaker
# Speakers' dashes and names, brackets and the # of a song. They stay where they are, and no sentence runs across them.
_MARKERS = regex.compile(
    rf"(?<=^[{OBJECT} ]{{0,200}}|[.!?…] )(?:[-‐–—]++(?!\d)|>>)|(?<=^[{OBJECT} >‐–—-]{{0,200}}){_NAME}"
    r"|[\[\]]|^#(?= )|(?<= )#$"
)
_LEADING_SOUND = regex.compile(rf"[{OBJECT} ‐–—-]*+(\()[^()]*+(\))")
_HEAD = regex.compile(rf"{_STYLING}(?:(?:\.\.\.|…) ?)?")
_TAIL = regex.compile(rf"(?r)(?:\.\.\.|…)?{_STYLING}")
_SENTENCE_END = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}:;\]){NOTES}#–—-]['\"’”»」]?")
_MARKS_AT_START = regex.compile(f"[{DIRECTION_MARKS}]*+")
_MARKS_AT_END = regex.compile(f"(?r)[{DIRECTION_MARKS}]*+")


class Line(NamedTuple):
    number: int
    text: str


class Turn:
    """The lines that one speaker says in a cue. It has the cue's number or id, and the cue's times in seconds."""

    def __init__(self, cue: str, start: float, end: float, lines: list[Line]) -> None:
        self.cue = cue
        self.start = start
        self.end = end
        self.lines = lines
        self.translation: list[str] = []
        texts = [line.text.strip() for line in lines]
        # Right-to-left subtitles have the same marks around each line.
        self._first_marks = _common_marks([_MARKS_AT_START.match(text)[0] for text in texts])
        self._last_marks = _common_marks([_MARKS_AT_END.match(text)[0] for text in texts])
        bare = [text.removeprefix(self._first_marks).removesuffix(self._last_marks) for text in texts]
        self.text = join_lines(bare)
        self.head = _HEAD.match(self.text)[0]
        self.tail = _TAIL.match(self.text, len(self.head))[0]
        self.words = self.text[len(self.head) : len(self.text) - len(self.tail)]
        """The text without the styling and the ellipses at its edges."""

    @property
    def voices(self) -> list[str]:
        return _VOICE.findall(self.text)

    def fill(self, translation: str) -> None:
        """Store the translation in as many lines as the source has, of about equal length."""
        parts = split_proportionally(Segment(translation), find_spans(translation), [1] * len(self.lines))
        self.translation = [self._first_marks + part.text + self._last_marks for part in parts]


class Utterance:
    """One or more turns that are translated as one text."""

    def __init__(self, turns: list[Turn]) -> None:
        self.turns = turns
        text = turns[0].text if len(turns) == 1 else join_lines([turn.words for turn in turns])
        self.unit = Unit(turns[0].cue, turns[0].lines[0].number, Segment(text, _markers_in(text)))

    def fill(self, translation: Segment) -> None:
        """Divide the translation among the turns, in proportion to the lengths of their sources."""
        if len(self.turns) == 1:
            self.turns[0].fill(translation.text)
            return
        sizes = [len(turn.words) for turn in self.turns]
        parts = split_proportionally(translation, find_spans(translation.text), sizes)
        for index, turn in enumerate(self.turns):
            part = parts[min(index, len(parts) - 1)]  # if words run out, the last ones stay on the screen
            turn.fill(turn.head + part.text + turn.tail)


def turns_in(cue: str, start: float, end: float, lines: list[Line]) -> list[Turn]:
    """Split a cue at each line that begins with a voice tag, a dash, a song, a sound in brackets or a name."""
    groups: list[list[Line]] = []
    for line in lines:
        if not groups or _VOICE.match(line.text) or _NEW_TURN.match(line.text):
            groups.append([])
        groups[-1].append(line)
    return [Turn(cue, start, end, group) for group in groups]


def has_punctuation(turns: Sequence[Turn]) -> bool:
    return sum(bool(_SENTENCE_END.match(turn.words)) for turn in turns) >= _PUNCTUATED_SHARE * len(turns)


def utterances(turns: Sequence[Turn], most_cues: int = MOST_CUES) -> Iterator[Utterance]:
    """Group the turns that belong to one sentence."""
    is_punctuated = has_punctuation(turns)
    group: list[Turn] = []
    for turn in turns:
        if group and not (len(group) < most_cues and _continues_sentence(group[-1], turn, is_punctuated)):
            yield Utterance(group)
            group = []
        group.append(turn)
    if group:
        yield Utterance(group)


def to_seconds(parts: Sequence[str]) -> float:
    """Add up the parts of a time: its hours if it has any, its minutes and its seconds."""
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))


def _common_marks(marks: list[str]) -> str:
    return marks[0] if len(set(marks)) == 1 else ""


def _markers_in(text: str) -> tuple[Span, ...]:
    prose = cover(text, find_spans(text))
    places = [marker.span() for marker in _MARKERS.finditer(prose)]
    if sound := _LEADING_SOUND.match(prose):
        places += [sound.span(1), sound.span(2)]
    spans = []
    for code, (start, end) in enumerate(sorted(places)):
        spans.append(Span(start, end, text[start:end], SpanKind.BREAK, code=code))
    return tuple(spans)


def _continues_sentence(turn: Turn, following: Turn, is_punctuated: bool) -> bool:
    is_new_speaker = _NEW_TURN.match(following.text) or following.voices not in ([], turn.voices)
    if _SENTENCE_END.match(turn.words) or is_new_speaker or following.start - turn.end > LONGEST_PAUSE:
        return False
    if not all(has_letters(each.words) and not _has_tags(each.words) for each in (turn, following)):
        return False
    if is_all_caps(turn.words) != is_all_caps(following.words):  # one of them is a title or text in the picture
        return False
    if not following.words[0].isupper() or turn.words.endswith(","):
        return True
    trails_off = "…" in turn.tail or "..." in turn.tail
    return is_punctuated and not trails_off


def _has_tags(text: str) -> bool:
    """Tell whether the text has paired tags. Each cue is styled separately, so a pair must stay in one cue."""
    return any(span.kind in (SpanKind.OPEN, SpanKind.CLOSE) for span in find_spans(text))
