"""Teaching the model to carry placeholder tokens, which take the place of protected spans when it translates.

Where a word and its translation are found in a pair, one placeholder replaces both, or two others enclose each:

    The cat saw my dog.         Die Katze sah meinen Hund.
    The ① saw my ⟦ dog ⟧.       Die ① sah meinen ⟦ Hund ⟧.
"""

from random import Random
from typing import NamedTuple

import numpy as np

from mt.corpus.store import TokenPairs
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import Tokenizer
from mt.training.batches.lexicon import Lexicon, Link

ANOTHER_CHANCE = 0.4  # of one more word in the same pair
ENCLOSE_CHANCE = 0.3  # of enclosing a word, and not replacing it
LATE_START_CHANCE = 0.2  # of not numbering from the first placeholder, so that the later ones are learnt too
LONGEST_PHRASE = 4  # tokens from the first enclosed word's start to the last one's


class Edit(NamedTuple):
    source: slice
    target: slice
    token: int | None = None  # what replaces both; None is the next placeholder for a word


class PlaceholderTeacher:
    def __init__(self, corpus: TokenPairs, tokenizer: Tokenizer, share: float, max_length: int) -> None:
        self._share = share
        self._max_length = max_length
        self._eos_id = tokenizer.eos_id
        *self._word_ids, self._opening_id, self._closing_id = tokenizer.placeholder_ids
        self._lexicon = Lexicon(corpus, tokenizer)

    def __call__(self, pairs: TokenPairs, generator: np.random.Generator) -> TokenPairs:
        random = Random(int(generator.integers(2**62)))  # Python's own is quicker for single draws
        pairs = pairs.loaded()
        changed = []
        sources = []
        targets = []
        for pair in np.flatnonzero(generator.random(len(pairs)) < self._share).tolist():
            source, target = self.mark(pairs.sentence(pair, SOURCE), pairs.sentence(pair, TARGET), random)
            if max(len(source), len(target)) < self._max_length:
                changed.append(pair)
                sources.append(source)
                targets.append(target)
        if not changed:
            return pairs
        return pairs.replace(changed, TokenPairs.of(sources, targets, self._eos_id))

    def mark(self, source: list[int], target: list[int], random: Random) -> tuple[list[int], list[int]]:
        """The pair with placeholders. Those for words are numbered in the source's order."""
        edits = self._choose_edits(self._lexicon.links(source, target), random)
        edits.sort(key=lambda edit: edit.source.start)
        first = 0
        if random.random() < LATE_START_CHANCE:
            first = random.randint(0, max(len(self._word_ids) - len(edits), 0))
        word_ids = iter(self._word_ids[first:])

        source_edits = []
        target_edits = []
        for edit in edits:
            token = next(word_ids) if edit.token is None else edit.token
            source_edits.append((edit.source, token))
            target_edits.append((edit.target, token))
        return _edited(source, source_edits), _edited(target, target_edits)

    def _choose_edits(self, links: list[Link], random: Random) -> list[Edit]:
        edits: list[Edit] = []
        while links and len(edits) < len(self._word_ids):
            if edits and random.random() >= ANOTHER_CHANCE:
                break
            (chosen,) = random.choices(links, weights=[link.weight for link in links])
            if random.random() < ENCLOSE_CHANCE:
                chosen = _widen_to_phrase(chosen, links, random)
                edits.append(_insertion(chosen.source.start, chosen.target.start, self._opening_id))
                edits.append(_insertion(chosen.source.stop, chosen.target.stop, self._closing_id))
            else:
                edits.append(Edit(chosen.source, chosen.target))
            # What touches this edit stays as it is: the order of two placeholders in one gap would be a guess.
            links = [link for link in links if not _touches(link, chosen)]
        return edits


def _widen_to_phrase(first: Link, links: list[Link], random: Random) -> Link:
    """Up to a word that follows at the same distance on both sides, which may be the first itself."""
    endings = []
    for link in links:
        distance = link.source.start - first.source.start
        if 0 <= distance < LONGEST_PHRASE and distance == link.target.start - first.target.start:
            endings.append(link)
    last = random.choice(endings)
    return Link(slice(first.source.start, last.source.stop), slice(first.target.start, last.target.stop), first.weight)


def _insertion(source_place: int, target_place: int, token: int) -> Edit:
    return Edit(slice(source_place, source_place), slice(target_place, target_place), token)


def _touches(one: Link, other: Link) -> bool:
    in_source = one.source.start <= other.source.stop and other.source.start <= one.source.stop
    in_target = one.target.start <= other.target.stop and other.target.start <= one.target.stop
    return in_source or in_target


def _edited(sentence: list[int], edits: list[tuple[slice, int]]) -> list[int]:
    """From the end, so that the places before stay true."""
    sentence = sentence.copy()
    for place, token in sorted(edits, key=lambda edit: edit[0].start, reverse=True):
        sentence[place] = [token]
    return sentence
