"""A rough dictionary, learnt from which words occur in the same pairs."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import regex

from mt.corpus.store import TokenPairs
from mt.text.direction import SOURCE, TARGET
from mt.text.languages import UNSPACED_SCRIPTS, script_pattern
from mt.tokenizers.base import SPACE, Tokenizer

Word = tuple[int, ...]  # its pieces

# How much of the corpus is looked at: pairs, and meetings of a source token with a target token.
MOST_PAIRS = 30_000
MOST_MEETINGS = 3_000_000

FEWEST_MEETINGS = 3
LEAST_DICE = 0.3
RARE_SHARE = 1 / 200  # of the pairs. Words that are rarer all get about the same weight.
KEY_BASE = 2**32  # a meeting is one number, source word * KEY_BASE + target word, which NumPy counts quickly

OWN_WORD = script_pattern(UNSPACED_SCRIPTS)  # in these scripts, each piece counts as a word of its own
STARTS_WORD = regex.compile(rf"{SPACE}[\p{{L}}\p{{N}}]|[{OWN_WORD}]")
CONTINUES_WORD = regex.compile(rf"(?![{OWN_WORD}])[\p{{L}}\p{{M}}\p{{N}}]")


class Entry(NamedTuple):
    translation: Word
    weight: float  # higher for a rare word, which is likelier to be a content word


class Link(NamedTuple):
    """Where a word and its translation stand in a pair."""

    source: slice
    target: slice
    weight: float


class Lexicon:
    def __init__(self, corpus: TokenPairs, tokenizer: Tokenizer) -> None:
        self._starts_word = [bool(STARTS_WORD.match(piece)) for piece in tokenizer.pieces]
        self._continues_word = [bool(CONTINUES_WORD.match(piece)) for piece in tokenizer.pieces]
        self._entries = self._learn(_sample(corpus))

    def links(self, source: list[int], target: list[int]) -> list[Link]:
        """The source's words whose translation is in the target, in the source's order."""
        target_words = self._words(target)
        links = []
        for word, place in self._words(source).items():
            entry = self._entries.get(word)
            if entry and entry.translation in target_words:
                links.append(Link(place, target_words[entry.translation], entry.weight))
        return links

    def _words(self, sentence: list[int]) -> dict[Word, slice]:
        """The words that occur just once, as only their place is certain."""
        places = {}
        repeated = set()
        for start, token in enumerate(sentence):
            if not self._starts_word[token]:
                continue
            end = start + 1
            while end < len(sentence) and self._continues_word[sentence[end]]:
                end += 1
            word = tuple(sentence[start:end])
            if word in places:
                repeated.add(word)
            places[word] = slice(start, end)
        for word in repeated:
            del places[word]
        return places

    def _learn(self, corpus: TokenPairs) -> dict[Word, Entry]:
        """Words are matched one to one, in the order of Dice's coefficient: 2 |A ∩ B| / (|A| + |B|)."""
        numbers: dict[Word, int] = {}
        source_counts: Counter[int] = Counter()
        target_counts: Counter[int] = Counter()
        meetings = []
        for pair in range(len(corpus)):
            source_words = self._numbered_words(corpus.sentence(pair, SOURCE), numbers)
            target_words = self._numbered_words(corpus.sentence(pair, TARGET), numbers)
            source_counts.update(source_words)
            target_counts.update(target_words)
            keys = np.add.outer(np.array(source_words, np.int64) * KEY_BASE, np.array(target_words, np.int64))
            meetings.append(keys.ravel())

        words = list(numbers)
        entries: dict[Word, Entry] = {}
        taken = set()
        for source, target in _best_matches(np.concatenate(meetings), source_counts, target_counts):
            if words[source] not in entries and target not in taken:
                weight = 1 / (source_counts[source] + len(corpus) * RARE_SHARE)
                entries[words[source]] = Entry(words[target], weight)
                taken.add(target)
        return entries

    def _numbered_words(self, sentence: list[int], numbers: dict[Word, int]) -> list[int]:
        """A word that is new gets the next number."""
        return [numbers.setdefault(word, len(numbers)) for word in self._words(sentence)]


def _sample(corpus: TokenPairs) -> TokenPairs:
    corpus = corpus.select(slice(None, None, len(corpus) // MOST_PAIRS + 1))
    meetings = int(corpus.lengths.prod(axis=1).sum())
    return corpus.select(slice(None, None, meetings // MOST_MEETINGS + 1)).loaded()


def _best_matches(
    meetings: np.ndarray, source_counts: Counter[int], target_counts: Counter[int]
) -> list[tuple[int, int]]:
    """The source and target words that go together, the surest first."""
    keys, counts = np.unique(meetings, return_counts=True)
    is_frequent = counts >= FEWEST_MEETINGS
    dice = {}
    for key, together in zip(keys[is_frequent].tolist(), counts[is_frequent].tolist(), strict=True):
        source, target = divmod(key, KEY_BASE)
        coefficient = 2 * together / (source_counts[source] + target_counts[target])
        if coefficient >= LEAST_DICE:
            dice[source, target] = coefficient
    return sorted(dice, key=dice.__getitem__, reverse=True)
