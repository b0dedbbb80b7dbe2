"""From the user's files to token ids, by way of the cache."""

import hashlib
import shutil
import uuid
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from mt.console import say
from mt.corpus.prepare import Corpus, fingerprint, prepare_corpus
from mt.corpus.store import TokenPairs, write_store
from mt.errors import MtError
from mt.files.cache import cached_folder
from mt.files.writing import atomic_path
from mt.settings.schema import Settings
from mt.text.direction import Direction
from mt.tokenizers import joint
from mt.tokenizers.base import Tokenizer

CACHE_VERSION = 1  # raise it when the same inputs would give another tokenizer or store

# What the tokenizer is learnt from. More text takes longer, and hardly changes the pieces.
TOKENIZER_PAIRS = 300_000
TOKENIZER_BYTES = 24_000_000


def open_corpus(settings: Settings) -> Corpus:
    key = fingerprint(settings.data, settings.cleaning) or uuid.uuid4()  # what came through a pipe is never found again
    folder = cached_folder("corpus", key, partial(prepare_corpus, settings.data, settings.cleaning))
    return Corpus.open(folder)


def learn_tokenizer(corpus: Corpus, vocab_size: int) -> Tokenizer:
    def build(folder: Path) -> None:
        say("Learning the tokenizer.")
        tokenizer = joint.train_tokenizer(_tokenizer_text(corpus), vocab_size)
        (folder / joint.FILE).write_bytes(tokenizer.files[joint.FILE])

    folder = cached_folder("tokenizer", (CACHE_VERSION, corpus.digest, vocab_size), build)
    return joint.JointTokenizer({joint.FILE: (folder / joint.FILE).read_bytes()})


def _tokenizer_text(corpus: Corpus) -> list[str]:
    """Both sides of pairs that are spread evenly over the corpus."""
    pairs = list(islice(corpus.pairs(), 0, None, corpus.size // TOKENIZER_PAIRS + 1))
    size = sum(len(source.encode()) + len(target.encode()) for source, target in pairs)
    sentences: list[str] = []
    for pair in pairs[:: size // TOKENIZER_BYTES + 1]:
        sentences += pair
    return sentences


def tokenize(
    corpus: Corpus, tokenizer: Tokenizer, direction: Direction, max_length: int
) -> tuple[TokenPairs, list[int]]:
    """The pairs that the model can hold, and the numbers of those that are too long for it."""

    def build(folder: Path) -> None:
        write_store(folder, corpus.pairs(), corpus.size, tokenizer, direction)

    files = [hashlib.sha256(tokenizer.files[name]).hexdigest() for name in sorted(tokenizer.files)]
    key = (CACHE_VERSION, corpus.digest, files, tokenizer.tag_for(direction))
    pairs = TokenPairs.open(cached_folder("tokens", key, build))
    is_too_long = (pairs.lengths > max_length).any(axis=1)
    if is_too_long.all():
        raise MtError(f"Every pair has over {max_length} tokens. Split the text into sentences, one on each line.")
    return pairs.select(np.flatnonzero(~is_too_long)), np.flatnonzero(is_too_long).tolist()


def save_dropped(folder: Path, corpus: Corpus, too_long: list[int]) -> None:
    with atomic_path(folder / corpus.dropped_file.name) as copy:
        shutil.copyfile(corpus.dropped_file, copy)
        if too_long:
            with copy.open("a", encoding="utf-8", newline="") as file:
                file.writelines(corpus.dropped_lines(too_long, "too_many_tokens"))
