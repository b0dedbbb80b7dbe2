"""Teaching the model to keep placeholder tokens, which replace protected text during translation.

Where a word and its translation are found in a pair, one placeholder replaces both, or two brackets enclose each:

    The cat saw my dog.         Die Katze sah meinen Hund.
    The ① saw my ⟦ dog ⟧.       Die ① sah meinen ⟦ Hund ⟧.
"""

import numpy as np

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import Tokenizer
from mt.training.batches.augmentation import Spans, splice
from mt.training.batches.lexicon import Lexicon

ANOTHER_WORD_CHANCE = 0.4  # the probability of one more word in the same pair
ENCLOSE_CHANCE = 0.3  # the probability of enclosing a word instead of replacing it
LATE_START_CHANCE = 0.2  # the probability of starting from a later placeholder, so that all of them are learnt
LONGEST_PHRASE = 4  # tokens from the start of the first enclosed word to the start of the last enclosed word


class PlaceholderInserter:
    """The augmentation that puts placeholder tokens on both sides of some pairs."""

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, share: float, max_length: int) -> None:
        self._lexicon = lexicon
        self._share = share
        self._max_length = max_length
        *word_ids, self._opening_id, self._closing_id = tokenizer.placeholders.ids
        self._word_ids = np.array(word_ids)

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        which = np.flatnonzero(random.random(len(pairs)) < self._share)
        chosen = pairs.select(which)
        find_words = self._lexicon.find_words
        links = self._lexicon.links(find_words(chosen, SOURCE), find_words(chosen, TARGET))
        words, phrases = self._choose(links, random)

        spans = Spans.concatenated([words, phrases.gaps_at(phrases.starts), phrases.gaps_at(phrases.stops)])
        brackets = np.repeat([self._opening_id, self._closing_id], len(phrases.pairs))
        tokens = np.concatenate([self._number(words, random), brackets])
        inserts = TokenPairs.adjoining(np.repeat(tokens, 2).astype(np.int32), np.ones_like(spans.lengths))
        return pairs.replace(which, splice(chosen, spans, inserts, self._max_length))

    def _choose(self, links: Spans, random: np.random.Generator) -> tuple[Spans, Spans]:
        """Return the words to replace and the phrases to enclose. Each round adds one span in some of the pairs."""
        words = []
        phrases = []
        for _ in self._word_ids:
            first = links.draw(random)
            encloses = random.random(len(first.pairs)) < ENCLOSE_CHANCE
            stops = np.where(encloses[:, None], _phrase_ends(first, links, random).stops, first.stops)
            taken = first._replace(lengths=stops - first.starts)
            words.append(taken.select(~encloses))
            phrases.append(taken.select(encloses))
            links = links.not_touching(taken).in_some_pairs(ANOTHER_WORD_CHANCE, random)
            links = links.select(~_may_reach(links, taken))
        replaced = Spans.concatenated(words)
        return replaced.select(np.lexsort((replaced.starts[:, SOURCE], replaced.pairs))), Spans.concatenated(phrases)

    def _number(self, words: Spans, random: np.random.Generator) -> np.ndarray:
        """Return the placeholder id for each word. The placeholders count up in the order of the source."""
        _, counts = np.unique(words.pairs, return_counts=True)
        late_starts = random.integers(len(self._word_ids) - counts + 1)
        firsts = np.where(random.random(len(counts)) < LATE_START_CHANCE, late_starts, 0)
        return self._word_ids[ranges(firsts, counts)]


def _may_reach(links: Spans, taken: Spans) -> np.ndarray:
    """Return whether a phrase that starts at each link could overlap its pair's span in `taken`."""
    distances = taken.in_pairs_of(links).starts - links.starts
    return ((distances >= 0) & (distances < LONGEST_PHRASE)).any(axis=1)


def _phrase_ends(first: Spans, links: Spans, random: np.random.Generator) -> Spans:
    """Draw the last word of each phrase: a word at the same distance from `first` on both sides, or `first` itself."""
    distances = links.starts - first.in_pairs_of(links).starts
    distance = distances[:, SOURCE]
    endings = links.select((distance >= 0) & (distance < LONGEST_PHRASE) & (distance == distances[:, TARGET]))
    return endings._replace(weights=np.ones(len(endings.pairs))).draw(random)
