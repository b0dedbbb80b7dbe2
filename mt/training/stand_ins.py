"""Teaching the model to carry stand-ins, which take the place of placeholders and tags when it translates.

Where a word and its translation are both found in a pair, a stand-in replaces the two, or two others enclose each.
"""

from collections import Counter
from random import Random
from typing import NamedTuple

import numpy as np
import regex

from mt.corpus.store import TokenPairs
from mt.tokenizers.base import SPACE, Tokenizer

LEXICON_PAIRS, LEXICON_CELLS = 30_000, 3_000_000  # how much of the corpus the word list is learnt from
LEAST_DICE, LEAST_COUNT = 0.3, 3
ANOTHER, ENCLOSE, LATE_START = 0.4, 0.3, 0.2  # the chances of one more word, of enclosing it, of numbering from above 0
LONGEST_PHRASE = 4
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Khmer}\p{Lao}\p{Myanmar}\p{Tibetan}"
WORD_START = regex.compile(rf"{SPACE}[\p{{L}}\p{{N}}]|[{UNSPACED}]")
WORD_REST = regex.compile(rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}]")
Words = dict[tuple[int, ...], tuple[int, int]]  # a word's pieces: where it starts and ends


class Edit(NamedTuple):
    source: slice
    target: slice
    mark: int = 0  # the stand-in that replaces both; 0 until a word's has been chosen


class StandInTeacher:
    def __init__(self, corpus: TokenPairs, tokenizer: Tokenizer, share: float, max_length: int) -> None:
        self.tokenizer, self.share, self.max_length = tokenizer, share, max_length
        self._starts = [bool(WORD_START.match(piece)) for piece in tokenizer.pieces]
        self._continues = [bool(WORD_REST.match(piece)) for piece in tokenizer.pieces]
        self._lexicon = self._learn_lexicon(corpus.select(slice(None, None, len(corpus) // LEXICON_PAIRS + 1)))

    def _words(self, sentence: list[int]) -> Words:
        """The words that occur just once, as only their place is certain."""
        found: dict[tuple[int, ...], tuple[int, int] | None] = {}
        for start, token in enumerate(sentence):
            if self._starts[token]:
                end = start + 1
                while end < len(sentence) and self._continues[sentence[end]]:
                    end += 1
                word = tuple(sentence[start:end])
                found[word] = None if word in found else (start, end)
        return {word: place for word, place in found.items() if place}

    def _learn_lexicon(self, corpus: TokenPairs) -> dict[tuple[int, ...], tuple[tuple[int, ...], float]]:
        """Words that are each other's best match by Dice's coefficient, with a weight that favours content words."""
        corpus = corpus.select(slice(None, None, int(corpus.lengths.prod(axis=1).sum()) // LEXICON_CELLS + 1)).loaded()
        numbers: dict[tuple[int, ...], int] = {}
        counts: tuple[Counter[int], Counter[int]] = Counter(), Counter()
        meetings = []
        for pair in range(len(corpus)):
            sides = [
                [numbers.setdefault(w, len(numbers)) for w in self._words(corpus.sentence(pair, s))] for s in (0, 1)
            ]
            for count, side in zip(counts, sides, strict=True):
                count.update(side)
            meetings.append(np.add.outer(np.array(sides[0], np.int64) << 32, np.array(sides[1], np.int64)).ravel())
        keys, together = np.unique(np.concatenate(meetings), return_counts=True)
        often = together >= LEAST_COUNT
        matches = sorted(
            (-2 * times / (counts[0][source] + counts[1][target]), source, target)
            for source, target, times in np.stack([*np.divmod(keys[often], 2**32), together[often]], axis=1).tolist()
        )
        words, lexicon, taken = list(numbers), {}, set()
        for minus_dice, source, target in matches:
            if -minus_dice >= LEAST_DICE and words[source] not in lexicon and target not in taken:
                lexicon[words[source]] = words[target], 1 / (counts[0][source] + len(corpus) / 200)
                taken.add(target)
        return lexicon

    def __call__(self, pairs: TokenPairs, generator: np.random.Generator) -> TokenPairs:
        random = Random(int(generator.integers(2**62)))
        pairs = pairs.loaded()
        chosen, changed = [], []
        for pair in np.flatnonzero(generator.random(len(pairs)) < self.share).tolist():
            sides = self.mark(pairs.sentence(pair, 0), pairs.sentence(pair, 1), random)
            if max(map(len, sides)) < self.max_length:
                chosen.append(pair)
                changed.append(sides)
        if not changed:
            return pairs
        new = TokenPairs.of([sides[0] for sides in changed], [sides[1] for sides in changed], self.tokenizer.eos_id)
        starts, lengths = pairs.starts.copy(), pairs.lengths.copy()
        starts[chosen], lengths[chosen] = new.starts + len(pairs.tokens), new.lengths
        return TokenPairs(np.concatenate([pairs.tokens, new.tokens]), starts, lengths)

    def mark(self, source: list[int], target: list[int], random: Random) -> tuple[list[int], list[int]]:
        """The pair with stand-ins. Those for words are numbered in the source's order."""
        target_words = self._words(target)
        links = [
            (*place, *target_words[entry[0]], entry[1])
            for word, place in self._words(source).items()
            if (entry := self._lexicon.get(word)) and entry[0] in target_words
        ]
        *for_words, opening, closing = self.tokenizer.placeholder_ids
        edits: list[Edit] = []
        while links and len(edits) < len(for_words) and (not edits or random.random() < ANOTHER):
            start, end, target_start, target_end, _ = random.choices(links, [link[4] for link in links])[0]
            if random.random() < ENCLOSE:
                later = [link for link in links if 0 <= link[0] - start == link[2] - target_start < LONGEST_PHRASE]
                _, end, _, target_end, _ = random.choice(later)
                edits.append(Edit(slice(start, start), slice(target_start, target_start), opening))
                edits.append(Edit(slice(end, end), slice(target_end, target_end), closing))
            else:
                edits.append(Edit(slice(start, end), slice(target_start, target_end)))
            # What touches this edit stays as it is: the order of two stand-ins in one gap would be a guess.
            links = [
                link
                for link in links
                if (link[1] < start or link[0] > end) and (link[3] < target_start or link[2] > target_end)
            ]
        spare = max(len(for_words) - len(edits), 0)
        numbers = iter(for_words[random.randint(0, spare) if random.random() < LATE_START else 0 :])
        edits = [edit._replace(mark=edit.mark or next(numbers)) for edit in sorted(edits, key=lambda e: e.source.start)]
        for edit in reversed(edits):
            source[edit.source] = [edit.mark]
        for edit in sorted(edits, key=lambda edit: -edit.target.start):
            target[edit.target] = [edit.mark]
        return source, target
