"""The tokenizer of a pretrained model. `transformers` cuts the text, and we add the frame of each direction."""

import json
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import regex
from pydantic import Field

from mt.settings.schema import Count, Section
from mt.text.direction import Direction
from mt.tokenizers import library
from mt.tokenizers.base import SPACE, Frame, Tokenizer
from mt.tokenizers.framing import Framing, NamedFrame, TokensAfterTheText, framing_of
from mt.tokenizers.growing import Words, grown_sentencepiece, grown_tokenizer_json
from mt.tokenizers.marian import SOURCE, TARGET

LAYOUT_FILE = "mt_tokenizer.json"
UNUSED = "<unused_row_{}>"  # Most models have a few more embeddings than their tokenizer has pieces.
NOT_TEXT = regex.compile(r"▁?<(?:extra_id|unused_row)_\d+>|<s>|<mask>")  # Not every tokenizer calls these special.
BYTE_VALUES = 256
ANY_WORD = "a"  # It stands for a text, to show how the prompt before one is cut.


class Layout(Section):
    """What the library's files do not say."""

    size: Count  # the model's number of embeddings
    eos_piece: str
    frames: list[NamedFrame] = Field(default_factory=list)
    """The frames of the directions that the model lists. Other directions follow the family's rule."""
    added: list[str] = Field(default_factory=list)
    """The pieces that fine-tuning has added."""


class PretrainedTokenizer(Tokenizer):
    kind = "pretrained"

    def __init__(self, files: Mapping[str, bytes], decoder_start_id: int | None = None, opened: Any = None) -> None:
        """`opened` is the library's tokenizer for these files, if the caller has it already. Opening one is slow."""
        self._library = library.open_tokenizer(files) if opened is None else opened
        self._lock = threading.Lock()  # The library switches between a source's and a target's mode.
        self.layout = Layout.model_validate_json(files[LAYOUT_FILE])
        special = (self.layout.eos_piece, self._library.unk_token, self._library.pad_token)
        super().__init__(dict(files), pieces_of(self._library, self.layout.size), decoder_start_id, special)
        self.framing: Framing = framing_of(self._library, self.pieces, self.layout.eos_piece, self.layout.frames)
        self.named_sides = self.framing.named_sides
        self.has_fixed_start = not isinstance(self.framing, TokensAfterTheText)
        self.language_tokens = self.framing.tokens
        self._frames: dict[Direction, Frame] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.files, self.decoder_start_id)

    # Text and ids

    def encode_untagged(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode("text", texts)

    def encode_target(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode("text_target" if TARGET in self.files else "text", texts)  # Only MarianMT has two models.

    def _encode(self, argument: str, texts: Sequence[str]) -> list[list[int]]:
        if not texts:
            return []
        encoded = zip(self._cut(argument, texts), texts, strict=True)
        return [self._as_plain_text(argument, ids, text) for ids, text in encoded]

    def _cut(self, argument: str, texts: Sequence[str], **options: bool) -> list[list[int]]:
        options |= {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
        with self._lock:
            return self._library(**{argument: list(texts)}, **options)["input_ids"]

    def _as_plain_text(self, argument: str, ids: list[int], text: str) -> list[int]:
        """Spell out a `</s>` or a `deu_Latn` in the user's text, so that it cannot steer the model.

        Any other reserved id stands for an unknown letter. For MADLAD-400, the library gives that the id of EOS.
        """
        reserved = self._reserved_ids.intersection(ids)
        if not reserved:
            return ids
        if any(self.pieces[number].lstrip(SPACE) in text for number in reserved):
            # This keeps the spaces around the name. Some tokenizers then overlook their ordinary added tokens too.
            (ids,) = self._cut(argument, [text], split_special_tokens=True)
        spelt = {}
        for number in self._reserved_ids.intersection(ids):  # The subword model itself may have such a piece.
            piece = self.pieces[number]
            is_in_text = ids.count(number) <= text.count(piece.lstrip(SPACE))
            spelt[number] = [self.ids.get(letter, self.unk_id) for letter in piece] if is_in_text else [self.unk_id]
        return [plain for number in ids for plain in spelt.get(number, [number])]

    @cached_property
    def marker_ids(self) -> tuple[int, ...]:
        special = [token.content for token in self._library.added_tokens_decoder.values() if token.special]
        pieces = {*special, *self.tags.values(), *self.framing.tokens, *filter(NOT_TEXT.fullmatch, self.pieces)}
        ids = {self.ids[piece] for piece in pieces if piece in self.ids}
        return tuple(sorted(ids - {self.eos_id, self.unk_id, self.pad_id}))

    @cached_property
    def _reserved_ids(self) -> frozenset[int]:
        return frozenset({*self.marker_ids, self.eos_id, self.unk_id, self.pad_id})

    def _spell(self, piece: str) -> bytes:
        if self.ids[piece] in self._reserved_ids:
            return b""
        is_byte = type(self._library).__name__ == "ByT5Tokenizer" and len(piece) == 1 and ord(piece) < BYTE_VALUES
        return bytes([ord(piece)]) if is_byte else super()._spell(piece)

    # Languages

    def frame(self, direction: Direction) -> Frame:
        if direction not in self._frames:
            named = self.framing.frame(direction)
            self._frames[direction] = super().frame(direction) if named is None else self._in_ids(named)
        return self._frames[direction]

    def _in_ids(self, frame: NamedFrame) -> Frame:
        source_start = self._prompt_ids(frame.prompt) + [self.ids[piece] for piece in frame.source_start]
        target_start = [self.ids[piece] for piece in frame.target_start] or [self.decoder_start_id]
        return Frame(tuple(source_start), tuple(self.ids[piece] for piece in frame.source_end), tuple(target_start))

    def _prompt_ids(self, prompt: str) -> list[int]:
        """Return the ids that come before a text's own. Only for ByT5 is the space after the prompt one of them."""
        prompted, bare = self._cut("text", [" ".join([*prompt.split(), ANY_WORD]), ANY_WORD])
        return prompted[: -len(bare)]

    def knows(self, direction: Direction) -> bool:
        return self.framing.knows(direction) and super().knows(direction)

    def require_known(self, direction: Direction) -> None:
        self.framing.require_known(direction)

    def language_token(self, code: str) -> str | None:
        return self.framing.token(code) or super().language_token(code)

    def default_relative(self, code: str) -> str | None:
        return self.framing.relative(code)

    def how_to_ask(self, direction: Direction) -> str | None:
        named = self.framing.frame(direction)
        return super().how_to_ask(direction) if named is None else str(named)

    def for_export(self, direction: Direction) -> Self:
        """Return this tokenizer with the model's own languages as the library's defaults, where it can name them."""
        languages = {}
        for field, code in (("src_lang", direction.source), ("tgt_lang", direction.target)):
            token = self.framing.token(code)
            label = (token or "").strip("_") if library.VOCABULARY in self.files else token  # M2M-100 takes bare codes.
            if token and hasattr(self._library, field) and label in getattr(self._library, "lang_code_to_id", [label]):
                languages[field] = label
        return type(self)(library.with_config(self.files, **languages), self.decoder_start_id, self._library)

    # Growing

    @property
    def added_ids(self) -> list[int]:
        return [self.ids[piece] for piece in self.layout.added]

    def with_directions(self, directions: Sequence[Direction], related: Mapping[str, str]) -> Self:
        frames = self.framing.frames_for(directions, related)
        if not frames:
            return super().with_directions(directions, related)
        grown = self.with_markers(list(self.framing.tokens_for(directions).values()))
        layout = grown.layout.model_copy(update={"frames": frames})
        return type(self)(with_layout(grown.files, layout), grown.decoder_start_id, grown._library)

    def _with_markers(self, new: Sequence[str]) -> Self:
        opened = library.open_tokenizer(self.files)
        opened.add_tokens(list(new), special_tokens=True)
        return self._grown(library.files_of(opened))

    def _with_words(self, sources: Words, targets: Words) -> Self:
        files = library.files_of(self._library)  # This turns a bare SentencePiece model into a tokenizer.json.
        both = {word: sources.get(word, 0) + targets.get(word, 0) for word in {**sources, **targets}}
        if library.VOCABULARY not in files:
            files[library.TOKENIZER] = grown_tokenizer_json(files[library.TOKENIZER], both)
            return self._grown({name: files[name] for name in (library.CONFIG, library.TOKENIZER)})
        pieces = []
        for name, words in ((SOURCE, sources), (TARGET, targets), (library.JOINT_MODEL, both)):
            if name in files:
                files[name], needed = grown_sentencepiece(files[name], words)
                pieces += needed
        return self._grown(_with_vocabulary_entries(files, pieces))

    def _grown(self, files: Mapping[str, bytes]) -> Self:
        """Return the tokenizer of these files, which have all our pieces and some more. Ids may have moved."""
        opened = library.open_tokenizer(files)
        new = [piece for piece in _library_pieces(opened).values() if piece not in self.ids]
        layout = self.layout.model_copy(update={"size": len(self) + len(new), "added": self.layout.added + new})
        start_id = pieces_of(opened, layout.size).index(self.pieces[self.decoder_start_id])
        return type(self)(with_layout(files, layout), start_id, opened)


def with_layout(files: Mapping[str, bytes], layout: Layout) -> dict[str, bytes]:
    return {**files, LAYOUT_FILE: layout.model_dump_json(indent=2).encode()}


def pieces_of(opened: Any, size: int) -> list[str]:
    """Return a name for each of the model's embeddings."""
    by_id = _library_pieces(opened)
    if len(by_id) > size or max(by_id) >= size:
        raise ValueError(f"its tokenizer has {max(by_id) + 1:,} pieces, but the model has only {size:,} embeddings")
    unused = map(UNUSED.format, range(size))
    return [by_id.get(number) or next(unused) for number in range(size)]


def _library_pieces(opened: Any) -> dict[int, str]:
    ids = opened.get_vocab() | getattr(opened, "lang_token_to_id", {})  # M2M-100 keeps its languages apart.
    return dict(sorted((number, piece) for piece, number in ids.items()))


def _with_vocabulary_entries(files: dict[str, bytes], pieces: Sequence[str]) -> dict[str, bytes]:
    """Give each piece an id in vocab.json. The added tokens come after its last id, so they move up."""
    ids = json.loads(files[library.VOCABULARY])
    old_size = len(ids)
    for piece in pieces:
        ids.setdefault(piece, len(ids))
    added = library.config_of(files).get("added_tokens_decoder", {})
    moved = {int(number) + (len(ids) - old_size) * (int(number) >= old_size): each for number, each in added.items()}
    files.pop(library.ADDED_TOKENS, None)  # It only repeats the config.
    return library.with_config({**files, library.VOCABULARY: library.as_json(ids)}, added_tokens_decoder=moved)
