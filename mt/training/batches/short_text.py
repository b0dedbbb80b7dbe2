"""Teaching the model text that its corpus lacks: single words, phrases, and sentences with other signs.

Words and phrases are cut from the pairs by their word alignment. Signs go on both sides, each in its own form:

    A red car stops here.       Ein rotes Auto hält hier.
    car                         Auto
    A red car                   Ein rotes Auto
    A "red" car stops here...   Ein „rotes“ Auto hält hier...
"""

from collections import Counter, defaultdict
from random import Random
from typing import NamedTuple

import numpy as np
import regex

from mt.corpus.store import TokenPairs
from mt.text.case import lower_case_words
from mt.text.characters import capitalise, has_letters, is_wide, lower
from mt.text.closing import Sign, with_closing_sign
from mt.text.direction import SOURCE, TARGET, Direction
from mt.tokenizers.base import Tokenizer
from mt.training.batches.alignment import Phrases, extract_phrases
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.words import Words, sentences_of, spell

SIDES = (SOURCE, TARGET)
LONGEST_PHRASE = 4  # words
MOST_PHRASES = 30_000
FEWEST_SIGHTINGS = 2  # of a phrase with its translation. One sighting is too often a wrong alignment.
OPENING_WEIGHT = 5  # A phrase that opens a sentence counts this often, as it is usually in its dictionary form.
LEAST_CLOSING_SHARE = 0.03  # A phrase ends in a word that often ends a clause, and so not in "the" or "with".
FREQUENCY_POWER = 0.5  # A phrase is drawn in proportion to this power of its count, so that rare words get their turn.
CAPITALISED_SHARE = 0.3
SIGNED_PAIRS = 10_000

# The share of each kind among the added pairs.
WORD_SHARE = 0.45
PHRASE_SHARE = 0.3
SIGN_SHARE = 0.25

ENCLOSING_CHANCE = 0.75
CLOSING_CHANCE = 0.4
WHOLE_SENTENCE_CHANCE = 0.15
CLOSING_SIGNS = (Sign.NONE, Sign.NONE, Sign.QUESTION, Sign.EXCLAMATION, Sign.DOTS, Sign.COLON)
ENCLOSURES = ("()", "()", "[]", "''", "''", '""', '""')
TAUGHT_SIGNS = "".join([*ENCLOSURES, "?!:"])
QUOTES = ('""', "“”", "„“", "„”", "«»", "»«", "「」")
WIDE_BRACKETS = {"()": "（）", "[]": "［］"}


class Example(NamedTuple):
    markers: tuple[int, ...]
    """The markers of the pair that it was made from, such as a language tag."""
    source: str
    target: str


class ShortTextAdder:
    """The augmentation that adds words, phrases and sentences with other signs to the pairs."""

    def __init__(
        self, lexicon: Lexicon, tokenizer: Tokenizer, direction: Direction, share: float, *, seed: int, max_length: int
    ) -> None:
        self._share = share
        maker = ExampleMaker(lexicon, tokenizer, direction)
        words, phrases = maker.words_and_phrases()
        kinds = [(words, WORD_SHARE), (phrases, PHRASE_SHARE), (maker.signed(Random(seed)), SIGN_SHARE)]
        examples = [example for weights, _ in kinds for example in weights]
        shares = [share * np.fromiter(weights.values(), float) / max(weights.total(), 1e-9) for weights, share in kinds]
        sources = tokenizer.encode_untagged([example.source for example in examples])
        sources = [[*example.markers, *ids] for example, ids in zip(examples, sources, strict=True)]
        targets = tokenizer.encode_target([example.target for example in examples])
        self._examples = TokenPairs.of(sources, targets, tokenizer.eos_id)
        self._chances = np.concatenate(shares) * (self._examples.lengths <= max_length).all(axis=1)

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        counts = random.poisson(self._chances * self._share * len(pairs))
        added = self._examples.select(np.repeat(np.arange(len(counts)), counts))
        return TokenPairs.concatenated([pairs, added]).select(random.permutation(len(pairs) + len(added)))


class ExampleMaker:
    """Makes examples, each with a weight, from the aligned sample of a corpus."""

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, direction: Direction) -> None:
        self._tokenizer = tokenizer
        self._languages = (direction.source, direction.target)
        self._sample = lexicon.sample
        self._words = (lexicon.sources, lexicon.targets)
        self._phrases = _ending_well(extract_phrases(*self._words, lexicon.alignment, LONGEST_PHRASE), lexicon.sources)
        texts = [sentences_of(self._sample.side(side), tokenizer) for side in SIDES]
        self._lower_case = [lower_case_words(text) for text in texts]
        self._quotes = [_usual_quotes(text) for text in texts]

    def words_and_phrases(self) -> tuple[Counter[Example], Counter[Example]]:
        """Return each word and each longer phrase with its most frequent translation, in one case or in both."""
        translations: dict[tuple[tuple[int, ...], str], Counter[str]] = defaultdict(Counter)
        opening = set()
        single = set()
        for number, count, opens in self._distinct_phrases():
            source, target = (self._text_of(number, side, opens) for side in SIDES)
            if has_letters(source) and has_letters(target):
                key = (self._markers(self._pair_of(number)), source)
                translations[key][target] += count
                if opens:
                    opening.add(key)
                if self._phrases.firsts[number, SOURCE] == self._phrases.lasts[number, SOURCE]:
                    single.add(key)
        words: Counter[Example] = Counter()
        phrases: Counter[Example] = Counter()
        for key, counts in translations.items():
            ((target, count),) = counts.most_common(1)
            example = Example(*key, target)
            weights = words if key in single else phrases
            weights[example] += (1 - CAPITALISED_SHARE) * count**FREQUENCY_POWER
            if key in single or key in opening:
                weights[self._capitalised(example)] += (
                    1 if key in opening else CAPITALISED_SHARE
                ) * count**FREQUENCY_POWER
        return words, phrases

    def signed(self, random: Random) -> Counter[Example]:
        """Return pairs with a phrase in brackets or quotes, with another closing sign, or with both."""
        count = len(self._phrases.firsts)
        examples: Counter[Example] = Counter()
        for number in random.sample(range(count), min(count, SIGNED_PAIRS, len(self._sample))):
            enclosure = random.choice(ENCLOSURES) if random.random() < ENCLOSING_CHANCE else ""
            is_whole = random.random() < WHOLE_SENTENCE_CHANCE
            sign = random.choice(CLOSING_SIGNS) if not enclosure or random.random() < CLOSING_CHANCE else None
            texts = []
            for side in SIDES:
                before, phrase, after = self._split_at(number, side)
                if is_whole:
                    before, phrase, after = "", before + phrase + after, ""
                text = before + self._enclosed(phrase, enclosure, side) + after
                texts.append(text if sign is None else with_closing_sign(text, sign, self._languages[side]))
            examples[Example(self._markers(self._pair_of(number)), *(text.strip() for text in texts))] += 1
        return examples

    def _distinct_phrases(self) -> list[tuple[int, int, bool]]:
        """Return one of each distinct phrase pair, its weighted count, and whether it opens its sentences."""
        firsts, lasts = self._phrases
        opens = np.ones(len(firsts), bool)
        keys = np.zeros(len(firsts), np.uint64)
        for side, words in zip(SIDES, self._words, strict=True):
            opens &= (np.diff(words.pairs, prepend=-1) > 0)[firsts[:, side]]
            keys = keys * np.uint64(2**31 - 1) + words.keys_of_runs(firsts[:, side], lasts[:, side])
        _, numbers, counts = np.unique(keys + opens, return_index=True, return_counts=True)
        opens = opens[numbers]
        counts = counts * np.where(opens, OPENING_WEIGHT, 1)
        kept = np.argsort(-counts, kind="stable")[: min(MOST_PHRASES, int((counts >= FEWEST_SIGHTINGS).sum()))]
        return list(zip(numbers[kept].tolist(), counts[kept].tolist(), opens[kept].tolist(), strict=True))

    def _pair_of(self, number: int) -> int:
        return self._words[SOURCE].pairs[self._phrases.firsts[number, SOURCE]]

    def _markers(self, pair: int) -> tuple[int, ...]:
        marker_ids = self._tokenizer.marker_ids
        return (
            tuple(each for each in self._sample.sentence(pair, SOURCE)[:2] if each in marker_ids) if marker_ids else ()
        )

    def _split_at(self, number: int, side: int) -> tuple[str, str, str]:
        """Return the text of a sentence before one of its phrases, in it, and after it."""
        pair = self._pair_of(number)
        words = self._words[side]
        last = self._phrases.lasts[number, side]
        begin = len(self._markers(pair)) if side == SOURCE else 0
        start = words.starts[self._phrases.firsts[number, side]]
        stop = words.starts[last] + words.lengths[last]
        ids = self._sample.sentence(pair, side)
        before, phrase, after = (
            spell(part, self._tokenizer) for part in (ids[begin:start], ids[start:stop], ids[stop:])
        )
        return before, phrase, after

    def _text_of(self, number: int, side: int, opens: bool) -> str:
        """Return a phrase's text. If it opens its sentence, its first word gets its usual case."""
        phrase = self._split_at(number, side)[1].strip()
        first, space, rest = phrase.partition(" ")
        lower_case = lower(first, self._languages[side])
        return lower_case + space + rest if opens and lower_case in self._lower_case[side] else phrase

    def _capitalised(self, example: Example) -> Example:
        source_language, target_language = self._languages
        return Example(
            example.markers, capitalise(example.source, source_language), capitalise(example.target, target_language)
        )

    def _enclosed(self, phrase: str, enclosure: str, side: int) -> str:
        if not enclosure:
            return phrase
        words = phrase.lstrip()
        if enclosure == '""':
            enclosure = self._quotes[side]
        elif is_wide(words[-1:]):
            enclosure = WIDE_BRACKETS.get(enclosure, enclosure)
        return phrase.removesuffix(words) + enclosure[0] + words + enclosure[1]


def _ending_well(phrases: Phrases, sources: Words) -> Phrases:
    """Return the single words, and the longer phrases whose last word can end a clause."""
    places = np.arange(len(sources.pairs))
    types = np.unique(sources.keys, return_inverse=True)[1]
    closing_shares = np.bincount(types, ~sources.are_adjacent(places, places + 1)) / np.bincount(types)
    firsts, lasts = phrases.firsts[:, SOURCE], phrases.lasts[:, SOURCE]
    is_kept = (firsts == lasts) | (closing_shares[types[lasts]] >= LEAST_CLOSING_SHARE)
    return Phrases(phrases.firsts[is_kept], phrases.lasts[is_kept])


def _usual_quotes(text: str) -> str:
    """Return the opening and the closing quote that the text uses most."""
    signs = "".join(QUOTES)
    found = Counter(map("".join, regex.findall(rf"([{signs}])[^{signs}\n]*+([{signs}])", text)))
    return max(QUOTES, key=found.__getitem__)
