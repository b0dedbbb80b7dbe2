"""Teaching the model to copy what it cannot translate: names, numbers and unknown words.

The same word goes on both sides of a pair, instead of a word and its translation or at the same relative position:

    The cat saw my dog.         Die Katze sah meinen Hund.
    The Velkor saw 37 my dog.   Die Velkor sah 37 meinen Hund.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from random import Random
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from mt.corpus.store import TokenPairs
from mt.text.characters import PLACEHOLDERS
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import SPACE, Tokenizer
from mt.training.batches.augmentation import Spans, splice
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.words import Words

ANOTHER_WORD_CHANCE = 0.3  # the probability of one more word in the same pair
MOST_WORDS_IN_A_PAIR = 4
GAP_WEIGHT = 1e-3  # low, because the position of a word with a known translation is more certain than a gap

# The list of words to copy. It is too long for the model to memorise.
FEW_PAIRS = 20_000  # with more pairs, a model can translate most rare words, and should not learn to copy them
WORDS_PER_PAIR = 4
MOST_WORDS = 80_000
RARE_COUNT = 2  # the model hardly learns a word that occurs only this often
SCRIPT_SAMPLE = 200  # pairs
VOWELS = "aeiou"
CONSONANTS = "".join(letter for letter in ascii_lowercase if letter not in VOWELS)

FRAGMENTS_CHANCE = 0.8  # the probability that a name is made of word fragments, which give short pieces like real names

# How often each kind of word is in the list.
NUMBER_WEIGHT = 2.5
CODE_WEIGHT = 0.5
NAME_WEIGHT = 6
FULL_NAME_WEIGHT = 1
RARE_WEIGHT = 3
BLEND_WEIGHT = 2


class CopyInserter:
    """The augmentation that puts one of `words` on both sides of some pairs."""

    def __init__(
        self, lexicon: Lexicon, words: Sequence[str], tokenizer: Tokenizer, share: float, max_length: int
    ) -> None:
        self._lexicon = lexicon
        self._share = share
        self._max_length = max_length
        self._has_space = np.array([piece.startswith(SPACE) for piece in tokenizer.pieces])
        # Each word in two spellings: after a space, and directly after the text before it, as in Chinese.
        spaced = tokenizer.encode_target(words)
        unspaced = [ids[1:] for ids in tokenizer.encode_target([PLACEHOLDERS[0] + word for word in words])]
        self._spellings = TokenPairs.of(unspaced, spaced, tokenizer.eos_id)

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        which = np.flatnonzero(random.random(len(pairs)) < self._share)
        chosen = pairs.select(which)
        sources = self._lexicon.find_words(chosen, SOURCE)
        targets = self._lexicon.find_words(chosen, TARGET)
        free = Spans.concatenated([self._lexicon.links(sources, targets), _gaps(sources, targets)])
        taken = []
        for _ in range(MOST_WORDS_IN_A_PAIR):
            taken.append(free.draw(random))
            free = free.in_some_pairs(ANOTHER_WORD_CHANCE, random).not_touching(taken[-1])
        spans = Spans.concatenated(taken)
        return pairs.replace(which, splice(chosen, spans, self._inserts(chosen, spans, random), self._max_length))

    def _inserts(self, pairs: TokenPairs, spans: Spans, random: np.random.Generator) -> TokenPairs:
        """Draw a word for each span. On each side, it has a space before it if the text that is there has one."""
        words = random.integers(len(self._spellings), size=(len(spans.pairs), 1))
        spellings = self._has_space[pairs.tokens[pairs.starts[spans.pairs] + spans.starts]].astype(int)
        lengths = self._spellings.lengths[words, spellings] - 1  # without EOS
        return TokenPairs(self._spellings.tokens, self._spellings.starts[words, spellings], lengths)


def words_to_copy(lexicon: Lexicon, tokenizer: Tokenizer, pairs: int, seed: int) -> list[str]:
    """Return numbers, codes and invented names.

    If the corpus is small and both languages use the same script, also return rare source words and similar words.
    """
    random = Random(seed)
    rare = _rare_words(lexicon, tokenizer) if _share_a_script(lexicon.sample, tokenizer) else []
    copies_rare_words = bool(rare) and pairs < FEW_PAIRS

    def name() -> str:
        if rare and random.random() < FRAGMENTS_CHANCE:
            return _fragments(rare, random).capitalize()
        return _syllables(random).capitalize()

    weight_of_kind = {
        lambda: _number(random): NUMBER_WEIGHT,
        lambda: _code(random): CODE_WEIGHT,
        name: NAME_WEIGHT,
        lambda: f"{name()} {name()}": FULL_NAME_WEIGHT,
        lambda: random.choice(rare): RARE_WEIGHT if copies_rare_words else 0,
        lambda: _blend(rare, random): BLEND_WEIGHT if copies_rare_words else 0,
    }
    count = min(WORDS_PER_PAIR * len(lexicon.sample), MOST_WORDS)
    return [make() for make in random.choices(list(weight_of_kind), list(weight_of_kind.values()), k=count)]


def _gaps(sources: Words, targets: Words) -> Spans:
    """Pair the gap before each source word with the gap before the target word at the same relative position."""
    sources = sources.select(np.isin(sources.pairs, targets.pairs, kind="table"))
    source_firsts, source_counts = _extents(sources, sources.pairs)
    target_firsts, target_counts = _extents(targets, sources.pairs)
    shares = (np.arange(len(sources.pairs)) - source_firsts) / source_counts
    opposite = target_firsts + np.minimum(np.round(shares * target_counts).astype(int), target_counts - 1)
    starts = np.stack([sources.starts, targets.starts[opposite]], axis=1)
    return Spans(sources.pairs, starts, np.zeros_like(starts), np.full(len(starts), GAP_WEIGHT))


def _extents(words: Words, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index of the first word, and the number of words, for each of `pairs`."""
    counts = np.bincount(words.pairs)
    return (np.cumsum(counts) - counts)[pairs], counts[pairs]


def _number(random: Random) -> str:
    """Return a number without separators, because those differ between languages."""
    return str(random.randrange(10 ** random.choice((1, 2, 2, 3, 3, 4, 4, 5, 6))))


def _code(random: Random) -> str:
    """Return a code such as NGO or B52."""
    letters = "".join(random.choices(ascii_uppercase, k=random.randint(1, 4)))
    return letters + _number(random)[:3] if len(letters) < 3 else letters


def _syllables(random: Random) -> str:
    pattern = "".join(random.choices(("cv", "cvc", "v", "vc", "ccv"), (6, 3, 1, 1, 1), k=random.randint(2, 3)))
    return "".join(random.choice(VOWELS if kind == "v" else CONSONANTS) for kind in pattern)


def _blend(words: list[str], random: Random) -> str:
    """Join the start of one word to the end of another word."""
    first = random.choice(words)
    second = random.choice(words)
    return first[: random.randint(1, len(first))] + second[random.randrange(len(second)) :].lower()


def _fragments(words: list[str], random: Random) -> str:
    """Join a few letters from each of several words."""
    fragments = []
    for word in random.choices(words, k=random.randint(2, 4)):
        start = random.randrange(max(len(word) - 1, 1))
        fragments.append(word[start : start + random.randint(2, 4)])
    return "".join(fragments)


def _rare_words(lexicon: Lexicon, tokenizer: Tokenizer) -> list[str]:
    sample = lexicon.sample
    words = lexicon.sources
    _, firsts, counts = np.unique(words.keys, return_index=True, return_counts=True)
    rare = words.select(firsts[counts <= RARE_COUNT][:MOST_WORDS])
    starts = sample.starts[rare.pairs, SOURCE] + rare.starts
    bounds = zip(starts.tolist(), (starts + rare.lengths).tolist(), strict=True)
    texts = [tokenizer.decode(sample.tokens[start:stop].tolist()) for start, stop in bounds]
    return [text for text in texts if text.isalpha()]


def _share_a_script(sample: TokenPairs, tokenizer: Tokenizer) -> bool:
    """Return whether both sides use the same script. This reads the text, because a language code may not say."""
    sample = sample.select(slice(None, None, len(sample) // SCRIPT_SAMPLE + 1))
    scripts = []
    for side in (SOURCE, TARGET):
        letters = filter(str.isalpha, tokenizer.decode(sample.side(side).tolist()))
        counts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
        scripts.append(max(counts, key=counts.__getitem__, default=None))
    return scripts[SOURCE] == scripts[TARGET]
