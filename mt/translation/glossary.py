"""Glossaries: terms that must be translated in a given way, and finding them in a text, also when inflected."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import regex
import sentencex
import snowballstemmer
from langcodes import Language

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.settings.schema import DataSettings
from mt.text.characters import LETTER, PLACEHOLDERS, UNPRINTABLE, in_normal_form, is_blank, starts_with_letter
from mt.text.direction import Direction
from mt.text.languages import base_language, language_named
from mt.text.segment import Span, SpanKind

LONGEST_ENDING = 4  # letters. A stemmer removes longer endings, and would find "organ" in "organization".
CACHED_WORDS = 50_000
# Without a stemmer, an inflected form is a base of at least this many letters, followed by a short ending.
SHORTEST_BASE = 5
LONGEST_GUESSED_ENDING = 3
_STEMMER_NAMES = {"nb": "norwegian", "nn": "norwegian", "st": "sesotho"}

# Terms match whole words. Each punctuation mark, and each character of a script without spaces, counts as a word.
_WORD = regex.compile(rf"{LETTER}+|\S\p{{M}}*", regex.V1)
_SPACES = regex.compile(rf"[ \t{PLACEHOLDERS}]+")


class _Entry(NamedTuple):
    source: str
    target: str
    words: tuple[str, ...]
    """The words of the source term, case-folded."""


class Glossary:
    """Source terms and their translations. It never changes, so any number of calls and threads may share it."""

    def __init__(self, pairs: Iterable[tuple[str, str]], direction: Direction) -> None:
        self._language = direction.source
        self._entries: dict[tuple[str, ...], list[_Entry]] = {}  # by the stems of their words
        self._lengths: dict[str, set[int]] = {}  # the lengths of the terms, by their first stem
        for source, target in pairs:
            self._add(_tidy(source, direction.source), _tidy(target, direction.target))

    def _add(self, source: str, target: str) -> None:
        if is_blank(source) or is_blank(target):
            return
        words = tuple(_fold(word) for word in _WORD.findall(source))
        key = tuple(_stem(word, self._language) for word in words)
        self._entries.setdefault(key, []).append(_Entry(source, target, words))
        self._lengths.setdefault(key[0], set()).add(len(key))

    def __len__(self) -> int:
        return len({entry.words for entries in self._entries.values() for entry in entries})

    def find(self, text: str, protected: list[Span]) -> list[Span]:
        """Find the terms outside the protected spans. Of two terms that overlap, the longer is kept.

        Each span has the target term as its `text`, and the source term as its `pair_name`.
        """
        taken: set[int] = set()
        for span in protected:
            taken.update(range(span.start, span.end))
        terms = []
        longest_first = sorted(self._matches(text), key=lambda term: (term.start - term.end, term.start))
        for term in longest_first:
            positions = range(term.start, term.end)
            written = text[term.start : term.end]
            if taken.isdisjoint(positions) and "\n" not in written and "\t" not in written:
                taken.update(positions)
                terms.append(term)
        return terms

    def _matches(self, text: str) -> Iterator[Span]:
        words = list(_WORD.finditer(text))
        folded = [_fold(word[0]) for word in words]
        stems = [_stem(word, self._language) for word in folded]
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
        """Choose the entry that matches exactly, or else one that differs in case, or else one that is inflected."""
        same = [entry for entry in entries if entry.words == words]
        exact = [entry for entry in same if entry.source == written]
        inflected = [entry for entry in entries if all(map(self._is_inflected, words, entry.words))]
        return next(iter(exact + same + inflected), None)

    def _is_inflected(self, word: str, base: str) -> bool:
        return len(word) - len(base) <= LONGEST_ENDING and _is_form_of(word, base, self._language)


def load_glossary(terms: str | Path | Mapping[str, str], settings: DataSettings) -> Glossary:
    """Make a glossary from a mapping, or from a file in any corpus format."""
    direction = Direction(settings.source_lang, settings.target_lang)
    if isinstance(terms, Mapping):
        for source, target in terms.items():
            if not isinstance(source, str) or not isinstance(target, str):
                raise MtError(f"The glossary has {source!r} for {target!r}. Give each term as a string.")
        return Glossary(terms.items(), direction)
    glossary = Glossary(((pair.source, pair.target) for pair in read_pairs(str(terms), settings)), direction)
    if not glossary:
        raise MtError(f"The glossary {terms} contains no terms. Give a source term and its translation on each line.")
    return glossary


def contains_terms(output: str, targets: list[str], language: str) -> bool:
    """Return whether the output contains a form of every target term. No word counts for two terms."""
    for target in sorted(targets, key=len, reverse=True):
        exact = regex.search(term_pattern(target), output, regex.V1)
        place = exact.span() if exact else _find_inflected(target, output, language)
        if place is None:
            return False
        output = f"{output[: place[0]]} \0 {output[place[1] :]}"
    return True


def term_pattern(target: str) -> str:
    """Return a pattern that matches a target term as whole words, in any case. It needs the flag `regex.V1`."""
    before = rf"(?<!{LETTER})" if starts_with_letter(target) else ""
    after = rf"(?!{LETTER})" if starts_with_letter(target[-1]) else ""
    return f"{before}(?i:{regex.escape(target)}){after}"


def is_written_as(written: str, term: str) -> bool:
    """Return whether `written` is the term itself, in any case, and not an inflected form of it."""
    return _WORD.findall(_fold(written)) == _WORD.findall(_fold(term))


def _fold(word: str) -> str:
    """Case-fold a word. The dotted and the dotless i of Turkish count as the same letter."""
    folded = in_normal_form("NFKC", word).casefold()
    return folded.replace("i\u0307", "i").replace("ı", "i").replace("’", "'")


def _tidy(term: str, language: str) -> str:
    """Clean a term, and remove a full stop or comma at its end. An abbreviation keeps its full stop."""
    term = _SPACES.sub(" ", UNPRINTABLE.sub(" ", term)).strip().rstrip(",;。，")
    if not term.endswith(".") or "." in term[:-1]:
        return term
    ends_a_sentence = len(sentencex.segment(base_language(language), f"We saw {term} The rest follows.")) > 1
    return term[:-1].rstrip() if ends_a_sentence else term


def _find_inflected(target: str, output: str, language: str) -> tuple[int, int] | None:
    bases = [_fold(word) for word in _WORD.findall(target)]
    words = list(_WORD.finditer(output))
    for first in range(len(words) - len(bases) + 1):
        candidate = words[first : first + len(bases)]
        if all(_is_form_of(_fold(word[0]), base, language) for word, base in zip(candidate, bases, strict=True)):
            return candidate[0].start(), candidate[-1].end()
    return None


@lru_cache(maxsize=CACHED_WORDS)
def _stem(word: str, language: str) -> str:
    """Return the stem that all forms of a lower-case word share. Other words may have the same stem."""
    name = _stemmer_name(language)
    if name is None:
        return word[:SHORTEST_BASE]
    return snowballstemmer.stemmer(name).stemWord(word)  # a stemmer cannot be shared by threads


def _is_form_of(word: str, base: str, language: str) -> bool:
    """Return whether `word` is an inflected form of `base`. Both must be in lower case.

    A shorter word with the same stem is usually a different word: Kellner is not a form of Kellnerin.
    """
    if len(word) < len(base) and word != base[:-1]:
        return False
    if _stem(word, language) != _stem(base, language):
        return False
    return bool(_stemmer_name(language)) or (word.startswith(base) and len(word) <= len(base) + LONGEST_GUESSED_ENDING)


@cache
def _stemmer_name(language: str) -> str | None:
    """Return the name of the language's Snowball stemmer, or None. Snowball has about 30 languages."""
    code = base_language(language_named(language) or "und")
    name = _STEMMER_NAMES.get(code) or Language.get(code).language_name().lower()
    return name if name in snowballstemmer.algorithms() else None
