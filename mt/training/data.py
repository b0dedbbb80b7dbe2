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
from mt.tokenizers.base import Tokenizer
from mt.tokenizers.joint import FILE, JointTokenizer, train_tokenizer

CACHE_VERSION = 1  # raise it when the same inputs would give another tokenizer or store
TOKENIZER_PAIRS, TOKENIZER_BYTES = 300_000, 24_000_000  # more text takes longer, and hardly changes the pieces


def open_corpus(settings: Settings) -> Corpus:
    data, cleaning = settings.data, settings.cleaning
    key = fingerprint(data, cleaning) or uuid.uuid4()
    return Corpus.open(cached_folder("corpus", key, lambda folder: prepare_corpus(data, cleaning, folder)))


def learn_tokenizer(corpus: Corpus, vocab_size: int) -> Tokenizer:
    def build(folder: Path) -> None:
        say("Learning the tokenizer.")
        sample = list(islice(corpus.pairs(), 0, None, corpus.size // TOKENIZER_PAIRS + 1))
        size = sum(len(text.encode()) for pair in sample for text in pair)
        sentences = [text for pair in sample[:: size // TOKENIZER_BYTES + 1] for text in pair]
        (folder / FILE).write_bytes(train_tokenizer(sentences, vocab_size).files[FILE])

    folder = cached_folder("tokenizer", (CACHE_VERSION, corpus.digest, vocab_size), build)
    return JointTokenizer({FILE: (folder / FILE).read_bytes()})


def tokenize(
    corpus: Corpus, tokenizer: Tokenizer, direction: Direction, max_length: int
) -> tuple[TokenPairs, list[int]]:
    """The pairs that the model can hold, and the numbers of those that are too long for it."""
    files = [hashlib.sha256(content).hexdigest() for _, content in sorted(tokenizer.files.items())]
    key = CACHE_VERSION, corpus.digest, files, tokenizer.tag_for(direction)
    encoders = partial(tokenizer.encode_source, direction=direction), tokenizer.encode_target
    folder = cached_folder(
        "tokens", key, lambda to: write_store(to, corpus.pairs(), corpus.size, encoders, tokenizer.eos_id)
    )
    pairs = TokenPairs.open(folder)
    too_long = (pairs.lengths > max_length).any(axis=1)
    if too_long.all():
        raise MtError(f"Every pair has over {max_length} tokens. Split the text into sentences, one on each line.")
    return pairs.select(np.flatnonzero(~too_long)), np.flatnonzero(too_long).tolist()


def save_dropped(run: Path, corpus: Corpus, too_long: list[int]) -> None:
    with atomic_path(run / corpus.dropped_file.name) as partial:
        shutil.copyfile(corpus.dropped_file, partial)
        if too_long:
            with partial.open("a", encoding="utf-8", newline="") as file:
                file.writelines(corpus.dropped_lines(too_long, "too_many_tokens"))
