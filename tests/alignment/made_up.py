"""Two made-up languages that share no word, and documents in them whose true links are known."""

import json
from random import Random

from helpers import run_mt

from mt.alignment.aligner import DocumentPair, align
from mt.alignment.sentence import Sentence

WORDS = 300
_SPELLING = Random(0)
SOURCE_WORDS = ["".join(_SPELLING.choices("abcdefghijklm", k=_SPELLING.randint(3, 8))) for _ in range(WORDS)]
TARGET_WORDS = ["".join(_SPELLING.choices("nopqrstuvwxyz", k=_SPELLING.randint(3, 8))) for _ in range(WORDS)]


def sentence_pairs(count, seed=0, lengths=(3, 20)):
    """Return sentences with their word-for-word translations. Words are as unevenly used as in real text."""
    random = Random(seed)
    weights = [1 / rank for rank in range(5, WORDS + 5)]
    drawn = [random.choices(range(WORDS), weights, k=random.randint(*lengths)) for _ in range(count)]
    return [
        tuple(
            " ".join(words[number] for number in numbers).capitalize() + "." for words in (SOURCE_WORDS, TARGET_WORDS)
        )
        for numbers in drawn
    ]


def damaged(pairs, every=9):
    """Return the two sides of each link. Now and then a sentence is missing, or two are joined."""
    links = []
    remaining = iter(pairs)
    for index, (source, target) in enumerate(remaining, 1):
        kind = index // every % 4 if index % every == 0 else None
        if kind in (0, 1):
            links.append(([source], []) if kind else ([], [target]))
        elif kind in (2, 3) and (following := next(remaining, None)):
            sources, targets = [source, following[0]], [target, following[1]]
            links.append(([" ".join(sources)], targets) if kind == 2 else (sources, [" ".join(targets)]))
        else:
            links.append(([source], [target]))
    return links


def sides_of(links):
    return [[text for link in links for text in link[side]] for side in (0, 1)]


def found_links(sources, targets):
    documents = DocumentPair(*([Sentence(text, (1,)) for text in texts] for texts in (sources, targets)))
    (links,) = align([documents])
    return [([sources[i] for i in link.source], [targets[j] for j in link.target]) for link in links]


def share_found(links):
    """Align the two sides of these links, and return the share of the pairs that come back exactly."""
    found = {(tuple(sources), tuple(targets)) for sources, targets in found_links(*sides_of(links))}
    pairs = [(tuple(sources), tuple(targets)) for sources, targets in links if sources and targets]
    return sum(pair in found for pair in pairs) / len(pairs)


def records(source, target, *options):
    done = run_mt("align", source, target, "-s", "en", "-t", "de", "--json", *options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]
