"""The words that a model is taught to copy. They are too many to learn by heart."""

import unicodedata
from collections import Counter
from random import Random
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from mt.corpus.store import TokenPairs
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import Tokenizer
from mt.training.batches.lexicon import Lexicon

FEW_PAIRS = 20_000  # with more, a model can translate most rare words, and should not learn to copy them
WORDS_PER_PAIR = 4
MOST_WORDS = 80_000
RARE_COUNT = 2  # a word that is seen no more often is hardly known to the model
SCRIPT_SAMPLE = 200  # pairs
VOWELS = "aeiou"
CONSONANTS = "".join(letter for letter in ascii_lowercase if letter not in VOWELS)

SCRAPS_CHANCE = 0.8  # for a name, which then has the many short pieces that real ones have

NUMBER_WEIGHT = 2.5
CODE_WEIGHT = 0.5
NAME_WEIGHT = 6
FULL_NAME_WEIGHT = 1
RARE_WEIGHT = 3
BLEND_WEIGHT = 2


def words_to_copy(lexicon: Lexicon, tokenizer: Tokenizer, pairs: int, seed: int) -> list[str]:
    """Numbers, codes and made-up names. With few pairs in one script, also words like the source's rare ones."""
    random = Random(seed)
    rare = _rare_words(lexicon, tokenizer) if _share_a_script(lexicon.sample, tokenizer) else []
    copies_rare_words = bool(rare) and pairs < FEW_PAIRS

    def name() -> str:
        return (_scraps(rare, random) if rare and random.random() < SCRAPS_CHANCE else _syllables(random)).capitalize()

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


def _number(random: Random) -> str:
    """Without separators, which differ between languages."""
    return str(random.randrange(10 ** random.choice((1, 2, 2, 3, 3, 4, 4, 5, 6))))


def _code(random: Random) -> str:
    """Such as NGO and B52."""
    letters = "".join(random.choices(ascii_uppercase, k=random.randint(1, 4)))
    return letters + _number(random)[:3] if len(letters) < 3 else letters


def _syllables(random: Random) -> str:
    pattern = "".join(random.choices(("cv", "cvc", "v", "vc", "ccv"), (6, 3, 1, 1, 1), k=random.randint(2, 3)))
    return "".join(random.choice(VOWELS if kind == "v" else CONSONANTS) for kind in pattern)


def _blend(words: list[str], random: Random) -> str:
    """The start of one word and the end of another."""
    first = random.choice(words)
    second = random.choice(words)
    return first[: random.randint(1, len(first))] + second[random.randrange(len(second)) :].lower()


def _scraps(words: list[str], random: Random) -> str:
    """A few letters from each of several words."""
    scraps = []
    for word in random.choices(words, k=random.randint(2, 4)):
        start = random.randrange(max(len(word) - 1, 1))
        scraps.append(word[start : start + random.randint(2, 4)])
    return "".join(scraps)


def _rare_words(lexicon: Lexicon, tokenizer: Tokenizer) -> list[str]:
    sample = lexicon.sample
    words = lexicon.find_words(sample, SOURCE)
    _, firsts, counts = np.unique(words.keys, return_index=True, return_counts=True)
    rare = words.select(firsts[counts <= RARE_COUNT][:MOST_WORDS])
    starts = sample.starts[rare.pairs, SOURCE] + rare.starts
    places = zip(starts.tolist(), (starts + rare.lengths).tolist(), strict=True)
    texts = [tokenizer.decode(sample.tokens[start:stop].tolist()) for start, stop in places]
    return [text for text in texts if text.isalpha()]


def _share_a_script(sample: TokenPairs, tokenizer: Tokenizer) -> bool:
    """By the text itself, as the code of a small language may not tell."""
    sample = sample.select(slice(None, None, len(sample) // SCRIPT_SAMPLE + 1))
    scripts = []
    for side in (SOURCE, TARGET):
        letters = filter(str.isalpha, tokenizer.decode(sample.side(side).tolist()))
        counts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
        scripts.append(max(counts, key=counts.__getitem__, default=None))
    return scripts[SOURCE] == scripts[TARGET]
