"""Teaching the model to carry placeholder tokens, which take the place of protected spans when it translates.

Where a word and its translation are found in a pair, one placeholder replaces both, or two others enclose each:

    The cat saw my dog.         Die Katze sah meinen Hund.
    The ① saw my ⟦ dog ⟧.       Die ① sah meinen ⟦ Hund ⟧.
"""

import numpy as np

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import Tokenizer
from mt.training.batches.editing import Places, splice
from mt.training.batches.lexicon import Lexicon

ANOTHER_CHANCE = 0.4  # of one more word in the same pair
ENCLOSE_CHANCE = 0.3  # of enclosing a word, and not replacing it
LATE_START_CHANCE = 0.2  # of not numbering from the first placeholder, so that the later ones are learnt too
LONGEST_PHRASE = 4  # tokens from the first enclosed word's start to the last one's


class PlaceholderTeacher:
    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, share: float, max_length: int) -> None:
        self._lexicon = lexicon
        self._share = share
        self._max_length = max_length
        *word_ids, self._opening_id, self._closing_id = tokenizer.placeholder_ids
        self._word_ids = np.array(word_ids)

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        which = np.flatnonzero(random.random(len(pairs)) < self._share)
        chosen = pairs.select(which)
        find_words = self._lexicon.find_words
        links = self._lexicon.links(find_words(chosen, SOURCE), find_words(chosen, TARGET))
        words, phrases = self._choose(links, random)

        places = Places.concatenated([words, phrases.gaps_at(phrases.starts), phrases.gaps_at(phrases.stops)])
        brackets = np.repeat([self._opening_id, self._closing_id], len(phrases.pairs))
        tokens = np.concatenate([self._number(words, random), brackets])
        inserts = TokenPairs.adjoining(np.repeat(tokens, 2).astype(np.int32), np.ones_like(places.lengths))
        return pairs.replace(which, splice(chosen, places, inserts, self._max_length))

    def _choose(self, links: Places, random: np.random.Generator) -> tuple[Places, Places]:
        """The words to replace and the phrases to enclose. Each round finds one more in some of the pairs."""
        words = []
        phrases = []
        for _ in self._word_ids:
            first = links.draw(random)
            encloses = random.random(len(first.pairs)) < ENCLOSE_CHANCE
            stops = np.where(encloses[:, None], _phrase_ends(first, links, random).stops, first.stops)
            taken = first._replace(lengths=stops - first.starts)
            words.append(taken.select(~encloses))
            phrases.append(taken.select(encloses))
            links = links.clear_of(taken).in_some_pairs(ANOTHER_CHANCE, random)
            links = links.select(~_may_reach(links, taken))
        replaced = Places.concatenated(words)
        return replaced.select(np.lexsort((replaced.starts[:, SOURCE], replaced.pairs))), Places.concatenated(phrases)

    def _number(self, words: Places, random: np.random.Generator) -> np.ndarray:
        """The placeholder of each word. They count up in the source's order."""
        _, counts = np.unique(words.pairs, return_counts=True)
        late_starts = random.integers(len(self._word_ids) - counts + 1)
        firsts = np.where(random.random(len(counts)) < LATE_START_CHANCE, late_starts, 0)
        return self._word_ids[ranges(firsts, counts)]


def _may_reach(links: Places, taken: Places) -> np.ndarray:
    """Whether a phrase that starts at a link could reach across its pair's place in `taken`."""
    distances = taken.beside(links).starts - links.starts
    return ((distances >= 0) & (distances < LONGEST_PHRASE)).any(axis=1)


def _phrase_ends(first: Places, links: Places, random: np.random.Generator) -> Places:
    """In each pair, a word that follows the first at the same distance on both sides. It may be the first itself."""
    distances = links.starts - first.beside(links).starts
    distance = distances[:, SOURCE]
    endings = links.select((distance >= 0) & (distance < LONGEST_PHRASE) & (distance == distances[:, TARGET]))
    return endings._replace(weights=np.ones(len(endings.pairs))).draw(random)
