"""What every tokenizer does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Literal, Self

import regex

from mt.errors import MtError
from mt.text.characters import PLACEHOLDERS, UNPRINTABLE
from mt.text.direction import Direction
from mt.text.languages import matching_labels, script_of

Kind = Literal["joint", "marian"]

SPACE = "▁"  # how SentencePiece writes a space
EOS = "</s>"
UNK = "<unk>"
PAD = "<pad>"
SPECIAL_PIECES = (EOS, UNK, PAD)
SYNTHETIC = "<synthetic>"  # marks a source that a model wrote, by back-translation
BYTE_PIECE = regex.compile(r"<0x([0-9A-F]{2})>")
TAG = regex.compile(r">>([^<>\s]+)<<")  # a first token such as >>deu<< tells a model which language to write


class Tokenizer(ABC):
    """A vocabulary that the source and the target share. No ids that it gives include the end mark."""

    kind: ClassVar[Kind]
    is_word_by_word: ClassVar[bool] = False
    """Whether a text has the pieces of each of its words in turn, when it is split at its spaces."""

    def __init__(self, files: Mapping[str, bytes], pieces: Sequence[str], decoder_start_id: int | None) -> None:
        """The decoder starts from padding, as OPUS-MT's does, unless `decoder_start_id` is given."""
        self.files = files  # what a model folder stores, by file name
        self.pieces = tuple(pieces)
        self.ids: Mapping[str, int] = {piece: number for number, piece in enumerate(pieces)}
        self.eos_id = self.ids[EOS]
        self.unk_id = self.ids[UNK]
        self.pad_id = self.ids[PAD]
        self.decoder_start_id = self.pad_id if decoder_start_id is None else decoder_start_id
        # The piece for each label of a target language.
        self.tags = {match[1]: match[0] for match in map(TAG.fullmatch, pieces) if match}
        # Empty for a vocabulary that mt did not make.
        self.placeholder_ids = tuple(self.ids[SPACE + mark] for mark in PLACEHOLDERS if SPACE + mark in self.ids)

    def __len__(self) -> int:
        return len(self.pieces)

    def encode_source(self, texts: Sequence[str], direction: Direction) -> list[list[int]]:
        """In a vocabulary with tags, the direction's comes first, unless a text is empty or starts with its own."""
        if not self.tags:
            return self.encode_untagged(texts)
        split = [self.split_tag(text) for text in texts]
        encoded = self.encode_untagged([rest for _, rest in split])
        usual_tag = self.tag_for(direction)
        for (label, _), ids in zip(split, encoded, strict=True):
            if label:
                ids.insert(0, self.ids[self.tags[label]])
            elif usual_tag and ids:
                ids.insert(0, self.ids[usual_tag])
        return encoded

    @abstractmethod
    def encode_untagged(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of text in a source language, with no regard to tags."""

    @abstractmethod
    def encode_target(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of text in a target language."""

    def with_markers(self, markers: Sequence[str]) -> Self:
        """A tokenizer that also has these tags or marks, which no text is cut into. Padding stays the last piece."""
        new = [marker for marker in dict.fromkeys(markers) if marker not in self.ids]
        if not new:
            return self
        place = len(self) - 1 if self.pieces[-1] == PAD else len(self)
        pieces = [*self.pieces[:place], *new, *self.pieces[place:]]
        return self._with_pieces(pieces, pieces.index(self.pieces[self.decoder_start_id]))

    @abstractmethod
    def _with_pieces(self, pieces: Sequence[str], decoder_start_id: int) -> Self:
        """This tokenizer, with a vocabulary that has more markers."""

    def decode(self, ids: Sequence[int]) -> str:
        """One line of text. Bytes that make no character are left out."""
        text = b"".join(self.spellings[number] for number in ids).decode(errors="ignore")
        return UNPRINTABLE.sub(" ", text).strip(" ")

    def tag_for(self, direction: Direction) -> str | None:
        """Among equal matches, the target language's usual script wins, and then the first in the vocabulary."""
        labels = matching_labels(direction.target, self.tags) if direction.target else []
        if not labels:
            return None
        script = script_of(direction.target)
        return self.tags[max(labels, key=lambda label: script_of(label) == script)]

    def split_tag(self, text: str) -> tuple[str | None, str]:
        """The label of the tag that the text starts with, if this vocabulary has it, and the rest of the text.

        The label may be a direction's target, for which `tag_for` gives that very tag.
        """
        match = TAG.match(text)
        if match and match[1] in self.tags:
            return match[1], text[match.end() :]
        return None, text

    @cached_property
    def spellings(self) -> tuple[bytes, ...]:
        """The UTF-8 that each piece stands for."""
        return tuple(map(_spell, self.pieces))

    @cached_property
    def marker_ids(self) -> tuple[int, ...]:
        """The pieces that stand before a source, and are no part of its text."""
        return tuple(self.ids[piece] for piece in (*self.tags.values(), SYNTHETIC) if piece in self.ids)

    def has_piece(self, character: str) -> bool:
        """Whether a source can hold it, other than in bytes or as unknown."""
        (ids,) = self.encode_untagged([character])
        return self.unk_id not in ids and not any(BYTE_PIECE.fullmatch(self.pieces[number]) for number in ids)

    @cached_property
    def word_ids(self) -> frozenset[int]:
        """The pieces with a letter. Others, such as digits, dots and parts of characters, may well be doubled."""
        return frozenset(self._ids_spelt_with(r"\p{L}"))

    @cached_property
    def digit_ids(self) -> tuple[int, ...]:
        return self._ids_spelt_with(r"\d")

    def _ids_spelt_with(self, pattern: str) -> tuple[int, ...]:
        search = regex.compile(pattern).search
        return tuple(number for number, text in enumerate(self.spellings) if search(text.decode(errors="ignore")))

    @cached_property
    def banned_ids(self) -> tuple[int, ...]:
        """What a search must not choose: padding, the unknown piece, markers, line ends and other controls."""
        return self.pad_id, self.unk_id, *self.marker_ids, *self._ids_spelt_with(UNPRINTABLE.pattern)


def tag_of(language: str) -> str:
    """A code of the user's own may have characters that a tag cannot."""
    label = regex.sub(r"[<>\s]", "_", language)
    if label != language:
        raise MtError(f"'{language}' cannot be the code of one of several languages. Give one such as {label}.")
    return f">>{label}<<"


def _spell(piece: str) -> bytes:
    if piece in SPECIAL_PIECES:
        return b""
    byte = BYTE_PIECE.fullmatch(piece)
    return bytes.fromhex(byte[1]) if byte else piece.replace(SPACE, " ").encode()
