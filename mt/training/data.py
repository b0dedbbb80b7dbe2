"""From the user's files to token ids. The result of each stage is cached."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mt.console import say
from mt.corpus.corpus import DROPPED_FILE, Corpora
from mt.corpus.prepare import fingerprint, prepare_corpora
from mt.corpus.store import TokenPairs
from mt.corpus.tokenizing import write_store
from mt.errors import MtError
from mt.files.cache import cached_folder
from mt.files.writing import atomic_path
from mt.settings.schema import Settings
from mt.text.direction import SOURCE, TARGET, Direction
from mt.tokenizers import joint
from mt.tokenizers.base import Tokenizer

CACHE_VERSION = 3  # increase it when the same inputs would give another tokenizer or store

# Limits on the text that the tokenizer is learnt from. More text takes longer, and hardly changes the pieces.
TOKENIZER_PAIRS = 300_000
TOKENIZER_BYTES = 24_000_000
TOKENIZER_LINES_PER_PAIR = 2  # more monolingual text would leave few pieces for the other language


class Tokenized(NamedTuple):
    pairs: TokenPairs  # those that are short enough for the model
    too_long: np.ndarray  # the indices of the other pairs


def open_corpora(settings: Settings) -> Corpora:
    data = settings.data
    side = mono_side(settings)
    key = fingerprint(data, settings.cleaning, side) or uuid.uuid4()  # text from a pipe has no fingerprint
    folder = cached_folder("corpus", key, partial(prepare_corpora, data, settings.cleaning, mono_side=side))
    return Corpora.open(folder)


def mono_side(settings: Settings) -> int:
    """Return the side that monolingual text is on: the source with a teacher, and otherwise the target."""
    return SOURCE if settings.training.teacher else TARGET


def learn_tokenizer(corpora: Corpora, vocab_size: int) -> Tokenizer:
    def build(folder: Path) -> None:
        say("Learning the tokenizer.")
        tokenizer = joint.train_tokenizer(_tokenizer_text(corpora), vocab_size)
        (folder / joint.FILE).write_bytes(tokenizer.files[joint.FILE])

    folder = cached_folder("tokenizer", (CACHE_VERSION, corpora.digest, vocab_size), build)
    return joint.JointTokenizer({joint.FILE: (folder / joint.FILE).read_bytes()})


def tokenize(corpora: Corpora, direction: Direction, tokenizer: Tokenizer, max_length: int) -> Tokenized:
    corpus = corpora.of(direction)

    def build(folder: Path) -> None:
        write_store(folder, corpora.pairs(direction), corpus.size, tokenizer, direction)

    files = [hashlib.sha256(tokenizer.files[name]).hexdigest() for name in sorted(tokenizer.files)]
    key = (CACHE_VERSION, corpus.digest, direction == corpus.direction, files, tokenizer.frame(direction))
    pairs = TokenPairs.open(cached_folder("tokens", key, build))
    is_too_long = (pairs.lengths > max_length).any(axis=1)
    if is_too_long.all():
        raise MtError(f"Every pair has over {max_length} tokens. Split the text into sentences, one on each line.")
    return Tokenized(pairs.select(np.flatnonzero(~is_too_long)), np.flatnonzero(is_too_long))


def save_dropped(folder: Path, corpora: Corpora, tokenized: Mapping[Direction, Tokenized]) -> int:
    """Write every pair that is not trained on to a file, and return how many of them have too many tokens."""
    count = 0
    with atomic_path(folder / DROPPED_FILE) as path, path.open("wb") as file:
        for corpus in corpora.parallel:
            with corpus.dropped_file.open("rb") as dropped:
                shutil.copyfileobj(dropped, file)
            too_long = tokenized[corpus.direction].too_long.tolist()
            file.writelines(corpus.dropped_lines(too_long, "too_many_tokens"))
            count += len(too_long)
    return count


def _tokenizer_text(corpora: Corpora) -> list[str]:
    """Sample each corpus and monolingual text up to the same limit, so a small language gets its share of pieces."""
    count = len(corpora.parallel) + len(corpora.monolingual)
    sentences = []
    for corpus in corpora.parallel:
        sentences += _spread(corpus.rows(), corpus.size, TOKENIZER_PAIRS // count, TOKENIZER_BYTES // count)
        sentences += [sentence for pair in corpus.finishing for sentence in pair]
    for text in corpora.monolingual:
        most_lines = min(TOKENIZER_PAIRS // count, TOKENIZER_LINES_PER_PAIR * corpora.size)
        sentences += _spread(text.rows(), text.size, most_lines, TOKENIZER_BYTES // count)
    return sentences


def _spread(rows: Iterator[bytes], count: int, most_rows: int, most_bytes: int) -> list[str]:
    """Return the sentences of evenly spaced rows. In a row, each sentence ends with a tab or a line feed."""
    chosen = list(islice(rows, 0, None, count // most_rows + 1))
    size = sum(len(row) - row.count(b"\t") - 1 for row in chosen)
    return [sentence for row in chosen[:: size // most_bytes + 1] for sentence in row[:-1].decode().split("\t")]
