"""The base class of all tokenizers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import regex

from mt.errors import MtError
from mt.text.characters import UNPRINTABLE
from mt.text.direction import Direction
from mt.text.languages import matching_labels, script_of
from mt.tokenizers.growing import Words
from mt.tokenizers.placeholders import SPACE, placeholders_of

TokenizerKind = Literal["joint", "marian", "pretrained"]

EOS = "</s>"
UNK = "<unk>"
PAD = "<pad>"
SPECIAL_PIECES = (EOS, UNK, PAD)
SYNTHETIC = "<synthetic>"  # This marks a source that a model wrote, by back-translation.
BYTE_PIECE = regex.compile(r"<0x([0-9A-F]{2})>")
TAG = regex.compile(r">>([^<>\s]+)<<")  # A first token such as >>deu<< tells a model which language to write.


class Frame(NamedTuple):
    """The tokens that a model expects around the text of a pair, in one direction."""

    source_start: tuple[int, ...]
    """The tokens before the source's text, such as a language tag. `encode_source` adds them."""
    source_end: tuple[int, ...]
    """The tokens after it, among which is EOS. An engine adds them."""
    target_start: tuple[int, ...]
    """The tokens that the decoder reads before it chooses one. They are not scored, and are in no hypothesis."""


class Tokenizer(ABC):
    """A vocabulary that the source and the target share. The ids of a text never include EOS."""

    kind: ClassVar[TokenizerKind]
    is_word_by_word: ClassVar[bool] = False
    """Whether encoding a text gives the same pieces as encoding each of its words in turn."""
    has_every_byte: ClassVar[bool] = False
    """Whether every text can be spelt, in bytes if need be."""
    named_sides: tuple[int, ...] = ()
    """The sides whose language every frame names. A tag does not count, because a text may bring its own."""
    has_fixed_start = True
    """Whether the decoder starts from `decoder_start_id` in every direction."""
    language_tokens: Collection[str] = ()
    """The pieces that name a language, other than tags."""

    def __init__(
        self,
        files: Mapping[str, bytes],
        pieces: Sequence[str],
        decoder_start_id: int | None,
        special_pieces: tuple[str, str, str] = SPECIAL_PIECES,
    ) -> None:
        """The decoder starts from padding, as OPUS-MT's does, unless `decoder_start_id` is given."""
        self.files = files  # A model folder stores these, by file name.
        self.pieces = tuple(pieces)
        self.ids: Mapping[str, int] = {piece: number for number, piece in enumerate(pieces)}
        self.eos_id, self.unk_id, self.pad_id = (self.ids[piece] for piece in special_pieces)
        self.decoder_start_id = self.pad_id if decoder_start_id is None else decoder_start_id
        # The piece for each label of a target language.
        self.tags = {match[1]: match[0] for match in map(TAG.fullmatch, pieces) if match}
        self.placeholders = placeholders_of(self.ids)

    def __len__(self) -> int:
        return len(self.pieces)

    def frame(self, direction: Direction) -> Frame:
        tag = self.tag_for(direction)
        return Frame((self.ids[tag],) if tag else (), (self.eos_id,), (self.decoder_start_id,))

    def knows(self, direction: Direction) -> bool:
        """Return whether the vocabulary has what it takes to ask for this direction."""
        return not self.tags or self.tag_for(direction) is not None

    def require_known(self, direction: Direction) -> None:  # noqa: B027 (most vocabularies name no languages)
        """Refuse a language that the frame would have to name, and cannot."""

    def language_token(self, code: str) -> str | None:
        return self.tag_for(Direction("", code))

    def default_relative(self, code: str) -> str | None:
        """Return the code of a language that the vocabulary has a token for, and that is close to this one."""
        return None

    def how_to_ask(self, direction: Direction) -> str | None:
        """Say how another library must frame a text in this direction, or return None if the bare text is enough."""
        tag = self.tag_for(direction)
        return tag and f"the source is `{tag} TEXT`"

    def encode_source(self, texts: Sequence[str], direction: Direction) -> list[list[int]]:
        """Return each text's ids after the start of its frame. A text's own tag replaces that start."""
        split = [self.split_tag(text) for text in texts]
        encoded = self.encode_untagged([rest for _, rest in split])
        start = self.frame(direction).source_start
        for (label, _), ids in zip(split, encoded, strict=True):
            if label:
                ids.insert(0, self.ids[self.tags[label]])
            elif ids:
                ids[:0] = start
        return encoded

    @abstractmethod
    def encode_untagged(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the ids of texts in a source language, without adding or recognising a tag."""

    @abstractmethod
    def encode_target(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the ids of texts in a target language."""

    @property
    def added_ids(self) -> list[int]:
        """The pieces that fine-tuning has added, if the tokenizer keeps a record of them."""
        return []

    def with_markers(self, markers: Sequence[str]) -> Self:
        """Return a tokenizer that also has these markers, which no text is cut into."""
        new = [marker for marker in dict.fromkeys(markers) if marker not in self.ids]
        return self._with_markers(new) if new else self

    @abstractmethod
    def _with_markers(self, new: Sequence[str]) -> Self: ...

    def with_directions(self, directions: Sequence[Direction], related: Mapping[str, str]) -> Self:
        """Return a tokenizer with a frame of its own for each direction of a training."""
        return self.with_markers(self._missing_tags(directions))

    def _missing_tags(self, directions: Sequence[Direction]) -> list[str]:
        """Return a tag for each of several targets. A parent's >>por<< cannot stand for both pt-BR and pt-PT."""
        targets = list(dict.fromkeys(direction.target for direction in directions))
        if len(targets) == 1 and not self.tags:
            return []
        tags = [self.language_token(code) for code in targets]
        return [tag_of(code) for code, tag in zip(targets, tags, strict=True) if tag is None or tags.count(tag) > 1]

    def with_words(self, sources: Words, targets: Words) -> Self:
        """Return a tokenizer that spells all these words of a corpus without <unk>."""
        sources = self._unspellable(sources, self.encode_untagged)
        targets = self._unspellable(targets, self.encode_target)
        return self._with_words(sources, targets) if sources or targets else self

    def _unspellable(self, words: Words, encode: Callable[[Sequence[str]], list[list[int]]]) -> Words:
        encoded = zip(words, encode(list(words)), strict=True)
        return {word: words[word] for word, ids in encoded if self.unk_id in ids}

    def _with_words(self, sources: Words, targets: Words) -> Self:
        """Add pieces for words that have <unk>. A vocabulary with a piece for each byte has no such words."""
        raise NotImplementedError

    def _pieces_with(self, new: Sequence[str]) -> tuple[list[str], int]:
        """Return the pieces with some more, and the id that the decoder then starts from. Padding stays the last."""
        place = len(self) - 1 if self.pieces[-1] == PAD else len(self)
        pieces = [*self.pieces[:place], *new, *self.pieces[place:]]
        return pieces, pieces.index(self.pieces[self.decoder_start_id])

    def decode(self, ids: Sequence[int]) -> str:
        """Return one line of text. Bytes that make no character are left out."""
        text = b"".join(self.spellings[number] for number in ids).decode(errors="ignore")
        return UNPRINTABLE.sub(" ", text).strip(" ")

    def tag_for(self, direction: Direction) -> str | None:
        """Return the target language's tag. Of equal matches, take the usual script, and then the first."""
        labels = matching_labels(direction.target, self.tags) if direction.target else []
        if not labels:
            return None
        script = script_of(direction.target)
        return self.tags[max(labels, key=lambda label: script_of(label) == script)]

    def split_tag(self, text: str) -> tuple[str | None, str]:
        """Return the label of the tag that the text starts with, if this vocabulary has it, and the rest of the text.

        The label can serve as a direction's target: `tag_for` then gives the same tag.
        """
        match = TAG.match(text)
        if match and match[1] in self.tags:
            return match[1], text[match.end() :]
        return None, text

    @cached_property
    def spellings(self) -> tuple[bytes, ...]:
        """The UTF-8 that each piece stands for."""
        return tuple(map(self._spell, self.pieces))

    def _spell(self, piece: str) -> bytes:
        if piece in SPECIAL_PIECES:
            return b""
        byte = BYTE_PIECE.fullmatch(piece)
        return bytes.fromhex(byte[1]) if byte else piece.replace(SPACE, " ").encode()

    @cached_property
    def marker_ids(self) -> tuple[int, ...]:
        """The pieces that stand before a source, and are not part of its text."""
        return tuple(self.ids[piece] for piece in (*self.tags.values(), SYNTHETIC) if piece in self.ids)

    def has_piece(self, character: str) -> bool:
        """Return whether a source can contain the character without byte pieces or the unknown piece."""
        (ids,) = self.encode_untagged([character])
        return self.unk_id not in ids and not any(BYTE_PIECE.fullmatch(self.pieces[number]) for number in ids)

    @cached_property
    def word_ids(self) -> frozenset[int]:
        """The pieces that are words or parts of words. A vocabulary of single letters or bytes has none."""
        has_subwords = any(len(piece.removeprefix(SPACE)) > 1 and piece[-2:].isalpha() for piece in self.pieces)
        return frozenset(self._ids_spelt_with(r"\p{L}") if has_subwords else ())

    @cached_property
    def digit_ids(self) -> tuple[int, ...]:
        return self._ids_spelt_with(r"\d")

    def _ids_spelt_with(self, pattern: str) -> tuple[int, ...]:
        search = regex.compile(pattern).search
        return tuple(number for number, text in enumerate(self.spellings) if search(text.decode(errors="ignore")))

    @cached_property
    def banned_ids(self) -> tuple[int, ...]:
        """The pieces that a search must not choose: padding, <unk>, markers, and control characters."""
        return self.pad_id, self.unk_id, *self.marker_ids, *self._ids_spelt_with(UNPRINTABLE.pattern)


def tag_of(language: str) -> str:
    """Return the tag for a language code, and refuse a code with characters that a tag cannot have."""
    label = regex.sub(r"[<>\s]", "_", language)
    if label != language:
        raise MtError(f"'{language}' cannot be the code of one of several languages. Give one such as {label}.")
    return f">>{label}<<"
