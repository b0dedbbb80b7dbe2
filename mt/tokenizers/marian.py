"""MarianMT's tokenizer: a SentencePiece model for each side cuts the text, and `vocab.json` numbers the pieces."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

from sentencepiece import SentencePieceProcessor

from mt.text.typography import PLAIN_FORMS
from mt.tokenizers import joint
from mt.tokenizers.base import SPECIAL_PIECES, Tokenizer
from mt.tokenizers.growing import Words, grown_sentencepiece
from mt.tokenizers.joint import JointTokenizer, encode_all, read_sentencepiece

SOURCE = "source.spm"
TARGET = "target.spm"
VOCABULARY = "vocab.json"
FILES = (SOURCE, TARGET, VOCABULARY)


class MarianTokenizer(Tokenizer):
    kind = "marian"

    def __init__(self, files: Mapping[str, bytes], decoder_start_id: int | None = None) -> None:
        pieces = _read_pieces(files[VOCABULARY])
        super().__init__({name: files[name] for name in FILES}, pieces, decoder_start_id)
        self._source = read_sentencepiece(files, SOURCE)
        self._target = read_sentencepiece(files, TARGET)
        self._original = self._exported_tokenizer()

    @classmethod
    def like(cls, tokenizer: Tokenizer) -> Self:
        """Return the same tokenizer in MarianMT's files."""
        files = tokenizer.files
        if joint.FILE in files:
            files = {SOURCE: files[joint.FILE], TARGET: files[joint.FILE], VOCABULARY: _vocabulary(tokenizer.pieces)}
        return cls(files, tokenizer.decoder_start_id)

    def _with_markers(self, new: Sequence[str]) -> Self:
        return self._grown(self.files, new)

    def _with_words(self, sources: Words, targets: Words) -> Self:
        files = dict(self.files)
        needed: list[str] = []
        for name, words, plain_forms in zip((SOURCE, TARGET), (sources, targets), self._plain_forms, strict=True):
            plain = {word.translate(plain_forms): count for word, count in words.items()}
            files[name], pieces = grown_sentencepiece(files[name], plain)
            needed += pieces
        return self._grown(files, [piece for piece in dict.fromkeys(needed) if piece not in self.ids])

    def _grown(self, files: Mapping[str, bytes], new: Sequence[str]) -> Self:
        pieces, decoder_start_id = self._pieces_with(new)
        return type(self)({**files, VOCABULARY: _vocabulary(pieces)}, decoder_start_id)

    def encode_untagged(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode(self._source, texts)

    def encode_target(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode(self._target, texts)

    def _encode(self, processor: SentencePieceProcessor, texts: Sequence[str]) -> list[list[int]]:
        if self._original is not None:
            return self._original.encode_untagged(texts)
        plain_forms = self._plain_forms[processor is self._target]
        encoded = []
        for pieces in encode_all(processor, [text.translate(plain_forms) for text in texts], str):
            encoded.append([self.ids.get(piece, self.unk_id) for piece in pieces])
        return encoded

    @cached_property
    def _plain_forms(self) -> list[dict[int, str]]:
        """For each side, replacements for the punctuation that would be <unk>. OPUS-MT was trained with these."""
        tables = []
        for processor in (self._source, self._target):
            pieces = processor.encode(list(PLAIN_FORMS), out_type=str)
            unknown = [sign for sign, own in zip(PLAIN_FORMS, pieces, strict=True) if not set(own) <= self.ids.keys()]
            tables.append({ord(sign): PLAIN_FORMS[sign] for sign in unknown})
        return tables

    def share_without_id(self) -> float:
        """Return the share of the source's pieces that vocab.json lacks."""
        pieces = self._source.id_to_piece(list(range(len(self._source))))
        return sum(piece not in self.ids for piece in pieces) / len(pieces)

    def _exported_tokenizer(self) -> JointTokenizer | None:
        """Return our own tokenizer, if these files are an export of it. It can tell a literal ▁ from a space."""
        if not self.placeholders.ids or self.files[SOURCE] != self.files[TARGET]:
            return None
        markers = [self.pieces[number] for number in sorted(self.marker_ids)]
        original = JointTokenizer({joint.FILE: self.files[SOURCE]}).with_markers(markers)
        return original if original.pieces == self.pieces else None


def _vocabulary(pieces: Sequence[str]) -> bytes:
    return json.dumps({piece: number for number, piece in enumerate(pieces)}, indent=0).encode()


def _read_pieces(content: bytes) -> list[str]:
    try:
        ids = json.loads(content)
        pieces = sorted(ids, key=ids.get)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"{VOCABULARY} is not a JSON table of pieces and their ids") from None
    if [ids[piece] for piece in pieces] != list(range(len(pieces))):
        raise ValueError(f"the ids in {VOCABULARY} have gaps or repeats")
    for piece in SPECIAL_PIECES:
        if piece not in ids:
            raise ValueError(f"{VOCABULARY} has no {piece}")
    return pieces
