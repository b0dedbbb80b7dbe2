"""The tokenizer that mt learns: one SentencePiece BPE model for all languages."""

import io
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from mt.errors import MtError
from mt.tokenizers import placeholders
from mt.tokenizers.base import PAD, SPACE, SPECIAL_PIECES, Tokenizer

FILE = "tokenizer.model"
MARKERS_FILE = "markers.txt"  # the pieces that follow those of SentencePiece, one on each line
NEVER_LEARNT = "\U0010ffff"  # a noncharacter, which is always spelt in bytes

FIXED_PIECES = 256 + len(placeholders.RESERVED_PIECES) + len(SPECIAL_PIECES)  # There is one for each byte.
FEWEST_MERGES = 32
SMALL_ALPHABET = 200  # characters. With fewer, even one that was seen once gets a piece.
LEAST_COVERAGE = 0.98  # that SentencePiece accepts
LONGEST_SENTENCE_BYTES = 1 << 16  # SentencePiece skips longer ones
COUNTED_AT_ONCE = 10_000  # sentences
FEWEST_FOR_THREADS = 128  # texts. SentencePiece starts threads for any list, which costs as much as 30 sentences.
LEARNING_THREADS = 16  # on any machine, since the number is written into the file


class JointTokenizer(Tokenizer):
    """A tokenizer whose ids are laid out like those of OPUS-MT: EOS is 0, and padding is the last."""

    kind = "joint"
    is_word_by_word = True
    has_every_byte = True

    def __init__(self, files: Mapping[str, bytes], decoder_start_id: int | None = None) -> None:
        self._processor = read_sentencepiece(files, FILE)
        pieces = self._processor.id_to_piece(list(range(len(self._processor))))
        markers = files.get(MARKERS_FILE, b"").decode().split()
        own_files = {name: files[name] for name in (FILE, MARKERS_FILE) if name in files}
        super().__init__(own_files, [*pieces, *markers, PAD], decoder_start_id)

    def _with_markers(self, new: Sequence[str]) -> Self:
        pieces, decoder_start_id = self._pieces_with(new)
        markers = "".join(f"{piece}\n" for piece in pieces[len(self._processor) : -1])
        return type(self)({**self.files, MARKERS_FILE: markers.encode()}, decoder_start_id)

    def encode_untagged(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = encode_all(self._processor, texts)
        for number, text in enumerate(texts):
            if SPACE in text:
                encoded[number] = self._encode_with_space_signs(text)
        return encoded

    encode_target = encode_untagged

    def _encode_with_space_signs(self, text: str) -> list[int]:
        """Encode a text with a literal ▁, which SentencePiece would read as a space, so that ▁ is spelt in bytes."""
        pieces = self._processor.encode(text.replace(SPACE, NEVER_LEARNT), out_type=str)
        spelt = " ".join(pieces).replace(_byte_pieces(NEVER_LEARNT), _byte_pieces(SPACE))
        return [self.ids[piece] for piece in spelt.split(" ")]


def _byte_pieces(character: str) -> str:
    return " ".join(f"<0x{byte:02X}>" for byte in character.encode())


def encode_all(processor: SentencePieceProcessor, texts: Sequence[str], out_type: type = int) -> list[list[Any]]:
    if len(texts) < FEWEST_FOR_THREADS:
        return [processor.encode(text, out_type=out_type) for text in texts]
    return processor.encode(list(texts), out_type=out_type)


def read_sentencepiece(files: Mapping[str, bytes], name: str) -> SentencePieceProcessor:
    processor = SentencePieceProcessor()
    try:
        processor.load_from_serialized_proto(files[name])
    except (RuntimeError, ValueError, OSError):
        raise ValueError(f"{name} is not a SentencePiece model") from None
    return processor


def train_tokenizer(sentences: Sequence[str], vocab_size: int) -> JointTokenizer:
    """Learn about `vocab_size` pieces. A character without a piece is spelt in bytes, so nothing is lost."""
    characters = _count_characters(sentences)
    merges = max(FEWEST_MERGES, len(characters) // 4)
    vocab_size = max(vocab_size, FIXED_PIECES + len(characters) + merges)
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=vocab_size - 1,  # We add padding ourselves.
            hard_vocab_limit=False,  # a small corpus gives fewer pieces
            character_coverage=_coverage(characters),
            byte_fallback=True,
            normalization_rule_name="identity",  # the default would turn Chinese punctuation into ASCII
            max_sentence_length=LONGEST_SENTENCE_BYTES,
            user_defined_symbols=list(placeholders.RESERVED_PIECES),
            eos_id=0,
            unk_id=1,
            bos_id=-1,
            pad_id=-1,
            num_threads=LEARNING_THREADS,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise MtError(f"No tokenizer could be learnt from this text ({error}). Check it with `mt data`.") from None
    return JointTokenizer({FILE: model.getvalue()})


def _count_characters(sentences: Sequence[str]) -> np.ndarray:
    """Return a count for each character that occurs."""
    counts = np.zeros(sys.maxunicode + 1, np.int64)
    for start in range(0, len(sentences), COUNTED_AT_ONCE):
        text = "".join(sentences[start : start + COUNTED_AT_ONCE])
        counts += np.bincount(np.frombuffer(text.encode("utf-32-le"), "<u4"), minlength=len(counts))
    return counts[counts > 0]


def _coverage(characters: np.ndarray) -> float:
    """Return the share of the text whose characters get pieces. In a large alphabet, they must occur twice."""
    if len(characters) < SMALL_ALPHABET:
        return 1.0
    seen_once = int((characters == 1).sum())
    return max(LEAST_COVERAGE, 1 - seen_once / int(characters.sum()))
