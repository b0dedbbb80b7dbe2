"""Terms that must be translated in a given way."""

import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import regex

from mt.corpus.reader import read_pairs
from mt.errors import MtError
from mt.settings.schema import DataSettings
from mt.text.characters import LETTER, UNPRINTABLE, is_blank
from mt.text.placeholders import PLACEHOLDERS
from mt.translation.spans import Kind, Span

# Terms match whole units: a word where the script has spaces, and a character elsewhere.
_UNIT = regex.compile(rf"{LETTER}+|\S\p{{M}}*", regex.V1)


def _key(unit: str) -> str:
    """What is left of a unit without its case. The four i's of Turkish and English count as one."""
    folded = unicodedata.normalize("NFKC", unit).casefold()
    return folded.replace("i\u0307", "i").replace("ı", "i").replace("’", "'")


def _tidy(term: str) -> str:
    return regex.sub(rf"[ \t{PLACEHOLDERS}]+", " ", UNPRINTABLE.sub(" ", term)).strip()


class Glossary:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        # The targets of each term, by the way its source was written. The first entry wins.
        self._targets: dict[tuple[str, ...], dict[str, str]] = {}
        self._lengths: dict[str, set[int]] = {}  # of the terms that begin with a unit
        for written, wanted in pairs:
            source, target = _tidy(written), _tidy(wanted)
            if not is_blank(source) and not is_blank(target):
                key = tuple(map(_key, _UNIT.findall(source)))
                self._targets.setdefault(key, {}).setdefault(source, target)
                self._lengths.setdefault(key[0], set()).add(len(key))

    def __len__(self) -> int:
        return len(self._targets)

    def find(self, text: str, spans: list[Span]) -> list[Span]:
        """The terms outside the protected spans, each with its target. Of two that overlap, the longer is kept."""
        units = list(_UNIT.finditer(text))
        keys = [_key(unit[0]) for unit in units]
        found = []
        for first, key in enumerate(keys):
            for length in self._lengths.get(key, ()):
                if first + length <= len(keys) and (targets := self._targets.get(tuple(keys[first : first + length]))):
                    start, end = units[first].start(), units[first + length - 1].end()
                    target = targets.get(text[start:end]) or next(iter(targets.values()))
                    found.append(Span(start, end, target, Kind.TERM))
        taken = {at for span in spans for at in range(span.start, span.end)}
        terms = []
        for term in sorted(found, key=lambda term: (term.start - term.end, term.start)):
            if taken.isdisjoint(range(term.start, term.end)) and not {"\n", "\t"} & set(text[term.start : term.end]):
                taken.update(range(term.start, term.end))
                terms.append(term)
        return sorted(terms)


def load_glossary(terms: str | Path | Mapping[str, str], settings: DataSettings) -> Glossary:
    if isinstance(terms, Mapping):
        return Glossary(terms.items())
    glossary = Glossary((pair.source, pair.target) for pair in read_pairs(str(terms), settings))
    if not glossary:
        raise MtError(f"The glossary {terms} holds no terms. Give a source term and its translation on each line.")
    return glossary


def term_pattern(target: str) -> str:
    """A pattern for a target term as whole words, in any case. It needs the flag V1."""
    edge = regex.compile(LETTER, regex.V1)
    before = rf"(?<!{LETTER})" if edge.match(target[0]) else ""
    after = rf"(?!{LETTER})" if edge.match(target[-1]) else ""
    return f"{before}(?i:{regex.escape(target)}){after}"
