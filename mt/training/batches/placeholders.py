"""Teaching the model to keep placeholder tokens, which replace protected text during translation.

Where a word and its translation are found in a pair, one placeholder replaces both, or two brackets enclose each:

    The cat saw my dog.         Die Katze sah meinen Hund.
    The ① saw my ⟦ dog ⟧.       Die ① sah meinen ⟦ Hund ⟧.

A parent's vocabulary has no such tokens. It learns the text that stands for them: X1 and square brackets.
"""

import numpy as np

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import Tokenizer
from mt.tokenizers.placeholders import taught_placeholders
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
        self._spellings = _spellings(tokenizer)
        self._words = len(self._spellings) - 2

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        which = np.flatnonzero(random.random(len(pairs)) < self._share)
        chosen = pairs.select(which)
        find_words = self._lexicon.find_words
        links = self._lexicon.links(find_words(chosen, SOURCE), find_words(chosen, TARGET))
        words, phrases = self._choose(links, random)

        spans = Spans.concatenated([words, phrases.gaps_at(phrases.starts), phrases.gaps_at(phrases.stops)])
        brackets = np.repeat([self._words, self._words + 1], len(phrases.pairs))
        inserts = self._spellings.select(np.concatenate([self._number(words, random), brackets]))
        return pairs.replace(which, splice(chosen, spans, inserts, self._max_length))

    def _choose(self, links: Spans, random: np.random.Generator) -> tuple[Spans, Spans]:
        """Return the words to replace and the phrases to enclose. Each round adds one span in some of the pairs."""
        words = []
        phrases = []
        for _ in range(self._words):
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
        """Return the number of the placeholder for each word. The placeholders count up in the order of the source."""
        _, counts = np.unique(words.pairs, return_counts=True)
        late_starts = random.integers(self._words - counts + 1)
        firsts = np.where(random.random(len(counts)) < LATE_START_CHANCE, late_starts, 0)
        return ranges(firsts, counts)


def can_teach_placeholders(tokenizer: Tokenizer) -> bool:
    """Return whether the vocabulary has words to replace, and can spell what replaces them."""
    has_words = bool(tokenizer.word_ids or tokenizer.placeholders.ids)
    return has_words and tokenizer.unk_id not in _spellings(tokenizer).tokens


def _spellings(tokenizer: Tokenizer) -> TokenPairs:
    """Return the tokens of each placeholder for a word, and then of the two brackets, on both sides and without EOS."""
    placeholders = tokenizer.placeholders
    texts = taught_placeholders(placeholders)
    sides = [tokenizer.encode_untagged(texts), tokenizer.encode_target(texts)]
    if not placeholders.ids:  # A closing bracket touches its word, so it has no space before it.
        for spellings in sides:
            spellings[-1] = [tokenizer.ids[texts[-1]]] if texts[-1] in tokenizer.ids else spellings[-1]
    spelt = TokenPairs.of(sides[SOURCE], sides[TARGET], tokenizer.eos_id)
    return TokenPairs(spelt.tokens, spelt.starts, spelt.lengths - 1)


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
