"""Text to token ids and back."""

import io
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import regex
import sentencepiece

from mt.errors import MtError
from mt.text.characters import UNPRINTABLE
from mt.text.placeholders import PLACEHOLDERS

SPACE = "▁"  # how SentencePiece writes a space
EOS, UNK, PAD = "</s>", "<unk>", "<pad>"
BYTE_PIECE = regex.compile(r"<0x([0-9A-F]{2})>")


class Tokenizer(ABC):
    """A vocabulary shared by both languages, with `eos` to end a sentence and `pad` to start the decoder."""

    def __init__(self, pieces: list[str], files: dict[str, bytes]) -> None:
        self.pieces = pieces
        self.files = files  # what a model folder stores, by file name
        self.ids = {piece: number for number, piece in enumerate(pieces)}
        self.eos, self.unk, self.pad = self.ids[EOS], self.ids[UNK], self.ids[PAD]
        # Empty for a vocabulary that mt did not make.
        self.stand_ins = [self.ids[SPACE + mark] for mark in PLACEHOLDERS if SPACE + mark in self.ids]

    def __len__(self) -> int:
        return len(self.pieces)

    @classmethod
    @abstractmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        """The tokenizer whose `files` these are."""

    def aim_at(self, language: str) -> None:  # noqa: B027 (most vocabularies have one target language)
        """Encode sources so that a model with several target languages writes this one."""

    @abstractmethod
    def encode_source(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids of each text, without the end mark."""

    @abstractmethod
    def encode_target(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids of each text, without the end mark."""

    def decode(self, ids: Sequence[int]) -> str:
        """One line of text. Bytes that make no character are left out."""
        text = b"".join(self.spellings[number] for number in ids).decode(errors="ignore")
        return UNPRINTABLE.sub(" ", text).strip(" ")

    @cached_property
    def spellings(self) -> list[bytes]:
        """The UTF-8 that each piece stands for."""

        def spell(piece: str) -> bytes:
            if byte := BYTE_PIECE.fullmatch(piece):
                return bytes.fromhex(byte[1])
            return b"" if piece in (EOS, UNK, PAD) else piece.replace(SPACE, " ").encode()

        return [spell(piece) for piece in self.pieces]

    @cached_property
    def never_emitted(self) -> list[int]:
        """Ids that a search must not choose: padding, the unknown piece, line ends and other controls."""
        texts = (spelling.decode(errors="ignore") for spelling in self.spellings)
        return [self.pad, self.unk, *(number for number, text in enumerate(texts) if UNPRINTABLE.search(text))]


class JointTokenizer(Tokenizer):
    """One SentencePiece model, laid out like OPUS-MT: the end mark is id 0, and padding is the last id."""

    FILE = "tokenizer.model"

    def __init__(self, model: bytes) -> None:
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        pieces = self._processor.id_to_piece(list(range(len(self._processor))))
        super().__init__([*pieces, PAD], {self.FILE: model})

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        return cls(files[cls.FILE])

    def encode_source(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._processor.encode(list(texts))
        return [
            self._keep_space_signs(text) if SPACE in text else ids for text, ids in zip(texts, encoded, strict=True)
        ]

    encode_target = encode_source

    def _keep_space_signs(self, text: str) -> list[int]:
        """SentencePiece reads a literal ▁ as a space. Spell it in bytes, by way of a character that it never learns."""

        def as_bytes(character: str) -> str:
            return " ".join(f"<0x{byte:02X}>" for byte in character.encode())

        pieces = " ".join(self._processor.encode(text.replace(SPACE, "\U0010ffff"), out_type=str))
        return [self.ids[piece] for piece in pieces.replace(as_bytes("\U0010ffff"), as_bytes(SPACE)).split(" ")]


def train_tokenizer(sentences: Sequence[str], vocab_size: int) -> JointTokenizer:
    """Learn about `vocab_size` BPE pieces. A character without a piece is spelt in bytes, so nothing is lost."""
    characters: Counter[str] = Counter()
    for start in range(0, len(sentences), 10_000):
        characters.update("".join(sentences[start : start + 10_000]))
    # Keep the characters seen twice or more. SentencePiece accepts no coverage below 0.98.
    total = max(characters.total(), 1)
    seen_once = sum(count == 1 for count in characters.values())
    coverage = 1.0 if len(characters) < 200 else max(0.98, 1 - seen_once / total)
    reserved = 256 + len(PLACEHOLDERS) + 3
    smallest = reserved + len(characters) + max(32, len(characters) // 4)  # leaves room for some merges
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences), model_writer=model, model_type="bpe",
            vocab_size=max(vocab_size, smallest) - 1, hard_vocab_limit=False, character_coverage=coverage,
            byte_fallback=True, normalization_rule_name="identity", max_sentence_length=1 << 16,
            user_defined_symbols=[SPACE + mark for mark in PLACEHOLDERS], eos_id=0, unk_id=1, bos_id=-1, pad_id=-1,
            num_threads=1, minloglevel=2,
        )  # fmt: skip
    except RuntimeError as error:
        raise MtError(f"No tokenizer could be learnt from this text ({error}). Check it with `mt data`.") from None
    return JointTokenizer(model.getvalue())
