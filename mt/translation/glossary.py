"""Terms that must be translated in a given way."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import regex
import sentencex

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.settings.schema import DataSettings
from mt.text.characters import LETTER, PLACEHOLDERS, UNPRINTABLE, in_normal_form, is_blank, starts_with_letter
from mt.text.direction import Direction
from mt.text.languages import base_language
from mt.text.segment import Span, SpanKind
from mt.translation.inflection import is_form_of, stem

LONGEST_ENDING = 4  # letters. A stemmer takes more off, and would find "organ" in "organization".

# Terms match whole words. In a script without spaces, and for signs, each character counts as a word.
_WORD = regex.compile(rf"{LETTER}+|\S\p{{M}}*", regex.V1)
_SPACES = regex.compile(rf"[ \t{PLACEHOLDERS}]+")


class _Entry(NamedTuple):
    source: str
    target: str
    words: tuple[str, ...]
    """Of the source, folded."""


class Glossary:
    """Nothing changes it once it is made, so any number of calls and threads may share it."""

    def __init__(self, pairs: Iterable[tuple[str, str]], direction: Direction) -> None:
        self._language = direction.source
        self._entries: dict[tuple[str, ...], list[_Entry]] = {}  # by the stems of their words
        self._lengths: dict[str, set[int]] = {}  # of the terms that begin with a stem
        for source, target in pairs:
            self._add(_tidy(source, direction.source), _tidy(target, direction.target))

    def _add(self, source: str, target: str) -> None:
        if is_blank(source) or is_blank(target):
            return
        words = tuple(_fold(word) for word in _WORD.findall(source))
        key = tuple(stem(word, self._language) for word in words)
        self._entries.setdefault(key, []).append(_Entry(source, target, words))
        self._lengths.setdefault(key[0], set()).add(len(key))

    def __len__(self) -> int:
        return len({entry.words for entries in self._entries.values() for entry in entries})

    def find(self, text: str, protected: list[Span]) -> list[Span]:
        """The terms outside the protected spans, each with its target, and with its source as `pair_name`.

        Of two that overlap, the longer is kept.
        """
        taken: set[int] = set()
        for span in protected:
            taken.update(range(span.start, span.end))
        terms = []
        for term in sorted(self._matches(text), key=_longest_first):
            positions = range(term.start, term.end)
            written = text[term.start : term.end]
            if taken.isdisjoint(positions) and "\n" not in written and "\t" not in written:
                taken.update(positions)
                terms.append(term)
        return terms

    def _matches(self, text: str) -> Iterator[Span]:
        words = list(_WORD.finditer(text))
        folded = [_fold(word[0]) for word in words]
        stems = [stem(word, self._language) for word in folded]
        for first, word in enumerate(stems):
            for length in self._lengths.get(word, ()):
                if first + length > len(words):
                    continue
                start = words[first].start()
                end = words[first + length - 1].end()
                entries = self._entries.get(tuple(stems[first : first + length]), [])
                entry = self._choose(entries, tuple(folded[first : first + length]), text[start:end])
                if entry:
                    yield Span(start, end, entry.target, SpanKind.TERM, entry.source)

    def _choose(self, entries: list[_Entry], words: tuple[str, ...], written: str) -> _Entry | None:
        """The one whose case matches, else the first with these very words, else with other forms of them."""
        same = [entry for entry in entries if entry.words == words]
        inflected = [entry for entry in entries if all(map(self._is_inflected, words, entry.words))]
        return next(iter([entry for entry in same if entry.source == written] or same or inflected), None)

    def _is_inflected(self, word: str, base: str) -> bool:
        return len(word) - len(base) <= LONGEST_ENDING and is_form_of(word, base, self._language)


def is_written_as(written: str, term: str) -> bool:
    """As against in another of its forms."""
    return _WORD.findall(_fold(written)) == _WORD.findall(_fold(term))


def _fold(word: str) -> str:
    """What is left of a word without its case. The four i's of Turkish and English count as one."""
    folded = in_normal_form("NFKC", word).casefold()
    return folded.replace("i\u0307", "i").replace("ı", "i").replace("’", "'")


def _tidy(term: str, language: str) -> str:
    """Without the full stop or comma that it was typed with. An abbreviation keeps its own."""
    term = _SPACES.sub(" ", UNPRINTABLE.sub(" ", term)).strip().rstrip(",;。，")
    if not term.endswith(".") or "." in term[:-1]:
        return term
    ends_a_sentence = len(sentencex.segment(base_language(language), f"We saw {term} The rest follows.")) > 1
    return term[:-1].rstrip() if ends_a_sentence else term


def _longest_first(term: Span) -> tuple[int, int]:
    length = term.end - term.start
    return -length, term.start


def load_glossary(terms: str | Path | Mapping[str, str], settings: DataSettings) -> Glossary:
    direction = Direction(settings.source_lang, settings.target_lang)
    if isinstance(terms, Mapping):
        for source, target in terms.items():
            if not isinstance(source, str) or not isinstance(target, str):
                raise MtError(f"The glossary has {source!r} for {target!r}. Give each term as a string.")
        return Glossary(terms.items(), direction)
    glossary = Glossary(((pair.source, pair.target) for pair in read_pairs(str(terms), settings)), direction)
    if not glossary:
        raise MtError(f"The glossary {terms} holds no terms. Give a source term and its translation on each line.")
    return glossary


def term_pattern(target: str) -> str:
    """A pattern for a target term as whole words, in any case. It needs the flag V1."""
    before = rf"(?<!{LETTER})" if starts_with_letter(target) else ""
    after = rf"(?!{LETTER})" if starts_with_letter(target[-1]) else ""
    return f"{before}(?i:{regex.escape(target)}){after}"


def holds_terms(output: str, targets: list[str], language: str) -> bool:
    """Whether the model chose a form of every one of the target terms by itself. No word counts for two of them."""
    for target in sorted(targets, key=len, reverse=True):
        exact = regex.search(term_pattern(target), output, regex.V1)
        place = exact.span() if exact else _find_inflected(target, output, language)
        if place is None:
            return False
        output = f"{output[: place[0]]} \0 {output[place[1] :]}"
    return True


def _find_inflected(target: str, output: str, language: str) -> tuple[int, int] | None:
    bases = [_fold(word) for word in _WORD.findall(target)]
    words = list(_WORD.finditer(output))
    for first in range(len(words) - len(bases) + 1):
        own = words[first : first + len(bases)]
        if all(is_form_of(_fold(word[0]), base, language) for word, base in zip(own, bases, strict=True)):
            return own[0].start(), own[-1].end()
    return None
