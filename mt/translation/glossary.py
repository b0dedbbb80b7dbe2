"""Terms that must be translated in a given way."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import regex

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.settings.schema import DataSettings
from mt.text.characters import LETTER, UNPRINTABLE, in_normal_form, is_blank, starts_with_letter
from mt.text.placeholders import PLACEHOLDERS
from mt.text.segment import Span, SpanKind

# Terms match whole words. In a script without spaces, and for signs, each character counts as a word.
_WORD = regex.compile(rf"{LETTER}+|\S\p{{M}}*", regex.V1)
_SPACES = regex.compile(rf"[ \t{PLACEHOLDERS}]+")


class Glossary:
    """Nothing changes it once it is made, so any number of calls and threads may share it."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        # For the folded words of each term: its targets, by the way its source was written. The first entry wins.
        self._targets: dict[tuple[str, ...], dict[str, str]] = {}
        self._lengths: dict[str, set[int]] = {}  # of the terms that begin with a word
        for source, target in pairs:
            self._add(_tidy(source), _tidy(target))

    def _add(self, source: str, target: str) -> None:
        if is_blank(source) or is_blank(target):
            return
        key = tuple(_fold(word) for word in _WORD.findall(source))
        self._targets.setdefault(key, {}).setdefault(source, target)
        self._lengths.setdefault(key[0], set()).add(len(key))

    def __len__(self) -> int:
        return len(self._targets)

    def find(self, text: str, protected: list[Span]) -> list[Span]:
        """The terms outside the protected spans, each with its target. Of two that overlap, the longer is kept."""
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
        for first, word in enumerate(folded):
            for length in self._lengths.get(word, ()):
                key = tuple(folded[first : first + length])
                if len(key) == length and key in self._targets:
                    start = words[first].start()
                    end = words[first + length - 1].end()
                    yield Span(start, end, self._target(key, text[start:end]), SpanKind.TERM)

    def _target(self, key: tuple[str, ...], written: str) -> str:
        """That of the entry whose case matches, or else that of the first."""
        targets = self._targets[key]
        return targets.get(written) or next(iter(targets.values()))


def _fold(word: str) -> str:
    """What is left of a word without its case. The four i's of Turkish and English count as one."""
    folded = in_normal_form("NFKC", word).casefold()
    return folded.replace("i\u0307", "i").replace("ı", "i").replace("’", "'")


def _tidy(term: str) -> str:
    return _SPACES.sub(" ", UNPRINTABLE.sub(" ", term)).strip()


def _longest_first(term: Span) -> tuple[int, int]:
    length = term.end - term.start
    return -length, term.start


def load_glossary(terms: str | Path | Mapping[str, str], settings: DataSettings) -> Glossary:
    if isinstance(terms, Mapping):
        for source, target in terms.items():
            if not isinstance(source, str) or not isinstance(target, str):
                raise MtError(f"The glossary has {source!r} for {target!r}. Give each term as a string.")
        return Glossary(terms.items())
    glossary = Glossary((pair.source, pair.target) for pair in read_pairs(str(terms), settings))
    if not glossary:
        raise MtError(f"The glossary {terms} holds no terms. Give a source term and its translation on each line.")
    return glossary


def term_pattern(target: str) -> str:
    """A pattern for a target term as whole words, in any case. It needs the flag V1."""
    before = rf"(?<!{LETTER})" if starts_with_letter(target) else ""
    after = rf"(?!{LETTER})" if starts_with_letter(target[-1]) else ""
    return f"{before}(?i:{regex.escape(target)}){after}"


def holds_terms(output: str, targets: list[str]) -> bool:
    """Whether the model chose every one of the target terms by itself. No word counts for two of them."""
    for target in sorted(targets, key=len, reverse=True):
        output, found = regex.subn(term_pattern(target), "\n", output, count=1, flags=regex.V1)
        if not found:
            return False
    return True
