"""Adding the letters that a parent model cannot spell to its tokenizer's files, with frequent pieces that have them.

Every new piece has a new letter in it, so text that the parent could spell is cut exactly as before. The pieces go into
the subword model itself. As "added tokens" they would be cut out first, and the rest of their word would gain a space.
"""

import io
import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from mt.tokenizers.placeholders import SPACE

Words = Mapping[str, int]  # how often each word occurs

WORDS_PER_MERGE = 50  # With fewer words for each, a piece is seen too rarely for its embedding to be learnt.
MOST_MERGES = 2000
# SentencePiece's trainer skips a word that is much longer or has this sign, and fails if it has skipped all.
LONGEST_WORD = 1000  # characters. In a script without spaces, a word is a whole sentence.
TRAINERS_UNKNOWN = "▅"
RANK_STEP = 1e-6  # of a score. It is about the smallest difference that fp32 can hold.


def grown_sentencepiece(model: bytes, words: Words) -> tuple[bytes, list[str]]:
    """Return a SentencePiece model that can spell the words, and the pieces that may need an id."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    processor = SentencePieceProcessor(model_proto=model)
    proto = ModelProto.FromString(model)
    new = _new_pieces(words, processor.normalize, {piece.piece for piece in proto.pieces})
    lowest = min(piece.score for piece in proto.pieces)
    for rank, piece in enumerate(new):
        proto.pieces.add(piece=piece, score=_score(lowest, rank))
    grown = proto.SerializeToString()
    used = SentencePieceProcessor(model_proto=grown).encode(list(words), out_type=str)
    return grown, list(dict.fromkeys([*new, *(piece for pieces in used for piece in pieces)]))


def grown_tokenizer_json(content: bytes, words: Words) -> bytes:
    """Return a tokenizer.json that can spell the words. Every old piece keeps its id."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(content.decode())
    normalise = tokenizer.normalizer.normalize_str if tokenizer.normalizer else str
    ids = tokenizer.get_vocab()
    fields = json.loads(content)
    model = fields["model"]
    # The added tokens come after the model's pieces. They join those, or the new pieces would take their ids.
    added = sorted(ids, key=ids.__getitem__)[len(model["vocab"]) :]
    new = _new_pieces(words, normalise, ids)
    if model["type"] == "BPE":
        _extend_bpe(model, added, new)
    else:
        lowest = min(score for _, score in model["vocab"])
        model["vocab"] += [[piece, lowest] for piece in added]
        model["vocab"] += [[piece, _score(lowest, rank)] for rank, piece in enumerate(new)]
    return json.dumps(fields, ensure_ascii=False).encode()


def _score(lowest: float, rank: int) -> float:
    """Score a new piece just below the rarest old piece. A later piece scores less, so that BPE merges it later."""
    return lowest * (1 + rank * RANK_STEP)


def _extend_bpe(model: dict[str, Any], added: list[str], new: list[str]) -> None:
    vocabulary = model["vocab"]
    for piece in [*added, *new]:
        vocabulary[piece] = len(vocabulary)
    for piece in new:
        cuts = ([piece[:place], piece[place:]] for place in range(1, len(piece)))
        model["merges"] += [cut for cut in cuts if all(half in vocabulary for half in cut)]


def _new_pieces(words: Words, normalise: Callable[[str], str], known: Collection[str]) -> list[str]:
    """Return the letters that are not `known`, and then the frequent pieces that have one of them."""
    counts: Counter[str] = Counter()
    for word, count in words.items():
        for part in normalise(word).replace(SPACE, " ").split():
            counts[part] += count
    letters = {letter for word in counts for letter in word if letter not in known}
    learnt = _learn_pieces({word: count for word, count in counts.items() if not letters.isdisjoint(word)})
    return [*sorted(letters), *(piece for piece in learnt if len(piece) > 1 and not letters.isdisjoint(piece))]


def _learn_pieces(words: Words) -> list[str]:
    words = {word[:LONGEST_WORD]: count for word, count in words.items() if TRAINERS_UNKNOWN not in word}
    merges = min(sum(words.values()) // WORDS_PER_MERGE, MOST_MERGES)
    if not merges:
        return []
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in sorted(words.items())),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=len({SPACE, *"".join(words)}) + 1 + merges,  # The one more is for <unk>.
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    processor = SentencePieceProcessor(model_proto=model.getvalue())
    return processor.id_to_piece(list(range(1, len(processor))))
