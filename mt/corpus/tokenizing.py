"""Turning normalised pairs into token ids, on all cores."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path

import numpy as np

from mt.console import Progress
from mt.corpus.cores import in_chunks, map_on_all_cores
from mt.corpus.store import LENGTHS_FILE, TOKENS_FILE, TokenPairs, ranges
from mt.text.direction import Direction
from mt.tokenizers.base import Tokenizer

ENCODED_AT_ONCE = 16_384  # A chunk with more pairs would share more words, but take more memory.

Encode = Callable[[Sequence[str]], list[list[int]]]
Encoded = tuple[np.ndarray, np.ndarray]  # The concatenated ids of some texts, and the length of each text.


def write_store(
    folder: Path, pairs: Iterator[tuple[str, str]], size: int, tokenizer: Tokenizer, direction: Direction
) -> None:
    """Tokenize the pairs into the files that `TokenPairs.open` reads."""
    with (
        (folder / TOKENS_FILE).open("wb") as tokens,
        (folder / LENGTHS_FILE).open("wb") as lengths,
        Progress("Tokenizing", size, "pairs") as progress,
    ):
        for encoded in encode_in_chunks(pairs, tokenizer, direction):
            tokens.write(encoded.tokens.tobytes())
            lengths.write(encoded.lengths.tobytes())
            progress.advance(len(encoded))


def encode_in_chunks(
    pairs: Iterable[tuple[str, str]], tokenizer: Tokenizer, direction: Direction
) -> Iterator[TokenPairs]:
    """Tokenize the pairs, and yield them in chunks that have no gaps between their sentences."""
    encode = partial(_encode_pairs, tokenizer=tokenizer, direction=direction)
    return map_on_all_cores(encode, in_chunks(pairs, ENCODED_AT_ONCE))


def _encode_pairs(pairs: Sequence[tuple[str, str]], tokenizer: Tokenizer, direction: Direction) -> TokenPairs:
    sources, targets = zip(*pairs, strict=True)
    encode_targets = _encode_by_word if tokenizer.is_word_by_word else _encode_whole
    encode_sources = _encode_whole if tokenizer.tags else encode_targets  # Only a source's first word has a tag.
    source_ids, source_lengths = encode_sources(sources, partial(tokenizer.encode_source, direction=direction))
    target_ids, target_lengths = encode_targets(targets, tokenizer.encode_target)

    lengths = np.stack([source_lengths, target_lengths], axis=1).astype(np.int32) + 1
    encoded = TokenPairs.adjoining(np.full(lengths.sum(), tokenizer.eos_id, np.int32), lengths)
    source_starts, target_starts = encoded.starts.T
    encoded.tokens[ranges(source_starts, source_lengths)] = source_ids
    encoded.tokens[ranges(target_starts, target_lengths)] = target_ids
    return encoded


def _encode_whole(texts: Sequence[str], encode: Encode) -> Encoded:
    encoded = encode(texts)
    return np.fromiter(chain.from_iterable(encoded), np.int32), np.fromiter(map(len, encoded), np.int64)


def _encode_by_word(texts: Sequence[str], encode: Encode) -> Encoded:
    """Encode each distinct word once, and build the sentences from the results."""
    words = " ".join(texts).split(" ")
    number_of: dict[str, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(number_of.__getitem__, words), np.int32)  # The number of the distinct word at each place.
    ids, lengths = _encode_whole(list(number_of), encode)
    starts = np.cumsum(lengths) - lengths
    word_counts = np.array([text.count(" ") + 1 for text in texts])
    first_words = np.cumsum(word_counts) - word_counts
    return ids[ranges(starts[numbers], lengths[numbers])], np.add.reduceat(lengths[numbers], first_words)
