"""MarianMT's tokenizer: a SentencePiece model for each side cuts the text, and `vocab.json` numbers the pieces."""

import json
from collections.abc import Sequence
from typing import Self

import regex
from sentencepiece import SentencePieceProcessor

from mt.text.languages import matching_labels, script_of
from mt.tokenizers.base import EOS, PAD, UNK, JointTokenizer, Tokenizer

FILES = SOURCE, TARGET, VOCABULARY = "source.spm", "target.spm", "vocab.json"
TAG = regex.compile(r">>([^<>\s]+)<<")


class MarianTokenizer(Tokenizer):
    def __init__(self, files: dict[str, bytes]) -> None:
        super().__init__(_read_pieces(files[VOCABULARY]), {name: files[name] for name in FILES})
        self._source, self._target = (_read_processor(name, files[name]) for name in (SOURCE, TARGET))
        # A model with several target languages is told which to write by a first token such as >>deu<<.
        self.tags = {match[1]: match[0] for match in map(TAG.fullmatch, self.pieces) if match}
        self.tag: str | None = None  # put in front of each source that has none
        # A vocabulary that mt made goes on telling a literal ▁ from a space after an export.
        joint = JointTokenizer(files[SOURCE]) if self.stand_ins and files[SOURCE] == files[TARGET] else None
        self._joint = joint if joint is not None and joint.pieces == self.pieces else None

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        return cls(files)

    @classmethod
    def like(cls, tokenizer: Tokenizer) -> Self:
        """The same tokenizer, in MarianMT's files."""
        if not isinstance(tokenizer, JointTokenizer):
            return cls(tokenizer.files)
        model = tokenizer.files[tokenizer.FILE]
        return cls({SOURCE: model, TARGET: model, VOCABULARY: json.dumps(tokenizer.ids, indent=0).encode()})

    def aim_at(self, language: str) -> None:
        """Among equal matches, the language's usual script wins, and then the first in the vocabulary."""
        labels = matching_labels(language, self.tags) if language else []
        best = max(labels, key=lambda label: script_of(label) == script_of(language), default=None)
        self.tag = self.tags[best] if best else None

    def encode_source(self, texts: Sequence[str]) -> list[list[int]]:
        if not self.tags:
            return self._encode(self._source, texts)
        own = [match[0] if (match := TAG.match(text)) and match[1] in self.tags else "" for text in texts]
        encoded = self._encode(self._source, [text.removeprefix(tag) for text, tag in zip(texts, own, strict=True)])
        tags = [tag or (self.tag if ids else None) for tag, ids in zip(own, encoded, strict=True)]
        return [[self.ids[tag], *ids] if tag else ids for tag, ids in zip(tags, encoded, strict=True)]

    def encode_target(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode(self._target, texts)

    def _encode(self, processor: SentencePieceProcessor, texts: Sequence[str]) -> list[list[int]]:
        if self._joint is not None:
            return self._joint.encode_source(texts)
        return [[self.ids.get(piece, self.unk) for piece in row] for row in processor.encode(list(texts), out_type=str)]


def _read_pieces(content: bytes) -> list[str]:
    try:
        ids = json.loads(content)
        pieces = sorted(ids, key=ids.get)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"{VOCABULARY} is not a JSON table of pieces and their ids") from None
    if [ids[piece] for piece in pieces] != list(range(len(pieces))):
        raise ValueError(f"the ids in {VOCABULARY} have gaps or repeats")
    if missing := [piece for piece in (EOS, UNK, PAD) if piece not in ids]:
        raise ValueError(f"{VOCABULARY} has no {missing[0]}")
    return pieces


def _read_processor(name: str, content: bytes) -> SentencePieceProcessor:
    processor = SentencePieceProcessor()
    try:
        processor.load_from_serialized_proto(content)
    except (RuntimeError, ValueError, OSError):
        raise ValueError(f"{name} is not a SentencePiece model") from None
    return processor
