"""Teaching the model text that its corpus lacks: single words, phrases, and sentences with other signs.

Words and phrases are cut from the pairs by their word alignment. Signs go on both sides, each in its own form:

    A red car stops here.       Ein rotes Auto hält hier.
    car                         Auto
    A red car                   Ein rotes Auto
    A "red" car stops here...   Ein „rotes“ Auto hält hier...
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile
from random import Random
from typing import NamedTuple

import numpy as np
import regex

from mt.corpus.store import TokenPairs
from mt.text.case import lower_case_words
from mt.text.characters import capitalise, has_letters, lower
from mt.text.closing import Sign, with_closing_sign
from mt.text.direction import SOURCE, TARGET, Direction
from mt.text.enclosures import DOUBLE_QUOTES, own_enclosure
from mt.tokenizers.base import Tokenizer
from mt.training.batches.alignment import Phrases, align, extract_phrases
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.words import Words, sentences_of, spell

SIDES = (SOURCE, TARGET)

# The share of each kind among the added pairs.
WORD_SHARE = 0.45
PHRASE_SHARE = 0.3
SIGN_SHARE = 0.25

LONGEST_PHRASE = 4  # words
LEAST_CLOSING_SHARE = 0.03  # A word can end a clause if this share of its uses do. "The" and "with" cannot.
EARLY_WORDS = 2  # A phrase that starts among the first words is usually the subject, and so has its dictionary form.
EARLY_WEIGHT = 5  # how many sightings an early one counts as
FEWEST_SIGHTINGS = 2  # One sighting is too often a wrong alignment.
MOST_PHRASES = 30_000
FREQUENCY_POWER = 0.5  # A phrase is drawn in proportion to this power of its count, so that rare words get their turn.
CAPITALISED_SHARE = 0.4
CASE_SAMPLE = 5000  # pairs. They show the usual case of the words that start many sentences.

MOST_SIGNED_PAIRS = 10_000
ENCLOSING_CHANCE = 0.6
WHOLE_SENTENCE_CHANCE = 0.15  # the probability that the signs enclose the sentence instead of a phrase
CLOSING_CHANCE = 0.3  # the probability that a sentence with an enclosed phrase also gets another closing sign
# A sign that is listed twice is drawn twice as often.
CLOSING_SIGNS = (Sign.NONE, Sign.NONE, Sign.QUESTION, Sign.EXCLAMATION, Sign.DOTS, Sign.COLON)
ENCLOSURES = ("()", "()", "[]", "''", "''", '""', '""')
TAUGHT_SIGNS = "".join([*ENCLOSURES, "?!:"])
QUOTATION = regex.compile(r"([{0}])[^{0}\n]*+([{0}])".format("".join(DOUBLE_QUOTES)))


class Example(NamedTuple):
    markers: tuple[int, ...]
    """The markers of the pair that it was made from, such as a language tag."""
    source: str
    target: str


Weighted = dict[Example, float]


class ShortTextAdder:
    """The augmentation that adds words, phrases and sentences with other signs to the pairs."""

    def __init__(
        self, lexicon: Lexicon, tokenizer: Tokenizer, direction: Direction, share: float, *, seed: int, max_length: int
    ) -> None:
        self._share = share
        maker = ExampleMaker(lexicon, tokenizer, direction)
        kinds = [
            (maker.phrases(single_words=True), WORD_SHARE),
            (maker.phrases(single_words=False), PHRASE_SHARE),
            (dict.fromkeys(maker.signed_sentences(Random(seed)), 1.0), SIGN_SHARE),
        ]
        examples: list[Example] = []
        chances: list[float] = []
        for weights, kind_share in kinds:
            total = sum(weights.values())
            examples += weights
            chances += [kind_share * weight / total for weight in weights.values()]
        sources = tokenizer.encode_untagged([example.source for example in examples])
        sources = [[*example.markers, *ids] for example, ids in zip(examples, sources, strict=True)]
        targets = tokenizer.encode_target([example.target for example in examples])
        self._examples = TokenPairs.of(sources, targets, tokenizer.eos_id)
        self._chances = np.array(chances) * (self._examples.lengths <= max_length).all(axis=1)

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        counts = random.poisson(self._chances * self._share * len(pairs))
        added = self._examples.select(np.repeat(np.arange(len(counts)), counts))
        return TokenPairs.concatenated([pairs, added]).select(random.permutation(len(pairs) + len(added)))


class ExampleMaker:
    """Makes examples from the aligned sample of a corpus."""

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, direction: Direction) -> None:
        self._tokenizer = tokenizer
        self._languages = (direction.source, direction.target)
        self._sample = lexicon.sample
        self._words = (lexicon.sources, lexicon.targets)
        phrases = extract_phrases(*self._words, align(*self._words), LONGEST_PHRASE)
        self._phrases = _free_standing(phrases, lexicon.sources)
        self._places = np.stack([self._words[side].places()[self._phrases.firsts[:, side]] for side in SIDES], axis=1)
        few = self._sample.select(slice(None, None, len(self._sample) // CASE_SAMPLE + 1))
        texts = [sentences_of(few.side(side), tokenizer) for side in SIDES]
        self._lower_case = [lower_case_words(text) for text in texts]
        self._quotes = [_usual_quotes(text, language) for text, language in zip(texts, self._languages, strict=True)]

    def phrases(self, *, single_words: bool) -> Weighted:
        """Return each word, or each longer phrase, with its most frequent translation, with and without a capital."""
        is_single = self._phrases.firsts[:, SOURCE] == self._phrases.lasts[:, SOURCE]
        translations: dict[tuple[tuple[int, ...], str], Counter[str]] = defaultdict(Counter)
        for number, sightings in self._distinct(np.flatnonzero(is_single == single_words)):
            source, target = (self._in_usual_case(number, side) for side in SIDES)
            if has_letters(source) and has_letters(target):
                translations[self._markers(number), source][target] += sightings
        weights: Weighted = defaultdict(float)
        for (markers, source), counts in translations.items():
            ((target, sightings),) = counts.most_common(1)
            weight = sightings**FREQUENCY_POWER
            weights[Example(markers, source, target)] += (1 - CAPITALISED_SHARE) * weight
            capitalised = map(capitalise, (source, target), self._languages)
            weights[Example(markers, *capitalised)] += CAPITALISED_SHARE * weight
        return weights

    def signed_sentences(self, random: Random) -> Iterator[Example]:
        """Yield pairs with a phrase in brackets or quotes, with another closing sign, or with both."""
        count = len(self._places)
        for number in random.sample(range(count), min(count, len(self._sample), MOST_SIGNED_PAIRS)):
            signs = random.choice(ENCLOSURES) if random.random() < ENCLOSING_CHANCE else ""
            is_whole = random.random() < WHOLE_SENTENCE_CHANCE
            closing = random.choice(CLOSING_SIGNS) if not signs or random.random() < CLOSING_CHANCE else None
            texts = []
            for side in SIDES:
                before, phrase, after = (spell(ids, self._tokenizer) for ids in self._split_at(number, side))
                if is_whole:
                    text = self._enclosed(before + phrase + after, signs, side)
                else:
                    text = before + self._enclosed(phrase, signs, side) + after
                texts.append(text if closing is None else with_closing_sign(text, closing, self._languages[side]))
            yield Example(self._markers(number), *(text.strip() for text in texts))

    def _distinct(self, numbers: np.ndarray) -> Iterator[tuple[int, int]]:
        """Yield the first of each distinct pair of phrases among these, with its weighted sightings."""
        firsts, lasts = self._phrases
        source_keys, target_keys = (
            self._words[side].keys_of_runs(firsts[numbers, side], lasts[numbers, side]) for side in SIDES
        )
        _, indices, kinds = np.unique(source_keys - 2 * target_keys, return_index=True, return_inverse=True)
        is_early = (self._places[numbers] < EARLY_WORDS).all(axis=1)
        sightings = np.bincount(kinds, np.where(is_early, EARLY_WEIGHT, 1)).astype(int)
        kept = np.argsort(-sightings, kind="stable")[:MOST_PHRASES]
        kept = kept[sightings[kept] >= FEWEST_SIGHTINGS]
        return zip(numbers[indices[kept]].tolist(), sightings[kept].tolist(), strict=True)

    def _sentence(self, number: int, side: int) -> list[int]:
        return self._sample.sentence(self._words[SOURCE].pairs[self._phrases.firsts[number, SOURCE]], side)

    def _markers(self, number: int) -> tuple[int, ...]:
        return tuple(takewhile(self._tokenizer.marker_ids.__contains__, self._sentence(number, SOURCE)))

    def _split_at(self, number: int, side: int) -> tuple[list[int], list[int], list[int]]:
        """Return the pieces of a sentence before one of its phrases, in it, and after it, without any markers."""
        words = self._words[side]
        last = self._phrases.lasts[number, side]
        start = words.starts[self._phrases.firsts[number, side]]
        stop = words.starts[last] + words.lengths[last]
        ids = self._sentence(number, side)
        before = [each for each in ids[:start] if each not in self._tokenizer.marker_ids]
        return before, ids[start:stop], ids[stop:]

    def _in_usual_case(self, number: int, side: int) -> str:
        """Return a phrase's text, without the capital that it may have only for starting its sentence."""
        phrase = spell(self._split_at(number, side)[1], self._tokenizer).strip()
        if self._places[number, side]:
            return phrase
        first, space, rest = phrase.partition(" ")
        lower_case = lower(first, self._languages[side])
        return lower_case + space + rest if lower_case in self._lower_case[side] else phrase

    def _enclosed(self, text: str, signs: str, side: int) -> str:
        if not signs:
            return text
        own = self._quotes[side] if signs in DOUBLE_QUOTES else own_enclosure(signs, self._languages[side])
        words = text.lstrip()
        return text.removesuffix(words) + own[0] + words + own[1]


def _free_standing(phrases: Phrases, sources: Words) -> Phrases:
    """Return the single words, and the longer phrases that could stand alone.

    Such a phrase ends where a clause can end. It starts early in its sentence, or where a clause can end: after "with"
    or "the", a phrase may have a form that only they explain.
    """
    indices = np.arange(len(sources.pairs))
    types = np.unique(sources.keys, return_inverse=True)[1]
    closing_shares = np.bincount(types, ~sources.are_adjacent(indices, indices + 1)) / np.bincount(types)
    can_close = closing_shares[types] >= LEAST_CLOSING_SHARE
    firsts, lasts = phrases.firsts[:, SOURCE], phrases.lasts[:, SOURCE]
    starts_well = (sources.places()[firsts] < EARLY_WORDS) | can_close[firsts - 1]
    is_kept = (firsts == lasts) | (starts_well & can_close[lasts])
    return Phrases(phrases.firsts[is_kept], phrases.lasts[is_kept])


def _usual_quotes(text: str, language: str) -> str:
    """Return the opening and the closing quote that the text uses most, or else those of its language."""
    found = Counter(map("".join, QUOTATION.findall(text)))
    return max([own_enclosure(DOUBLE_QUOTES[0], language), *DOUBLE_QUOTES], key=found.__getitem__)
