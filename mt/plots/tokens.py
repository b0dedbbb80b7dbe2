"""Tokens as a reader wants them named."""

import codecs
from collections.abc import Sequence

import regex

from mt.text.characters import LETTER
from mt.tokenizers.base import Tokenizer

INSIDE_WORD = f"(?<={LETTER})(?={LETTER})"
JOINED = "·"  # starts a token that goes on with the word before it
HIDDEN = regex.compile(r"[\p{Other}\s]")


class Tokens:
    """A sentence's tokens, and where each lies in its text."""

    def __init__(self, tokenizer: Tokenizer, ids: Sequence[int]) -> None:
        self._pieces = [tokenizer.pieces[number] for number in ids]
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.text = ""
        self._spans: list[tuple[int, int]] = []
        for number, piece in zip(ids, self._pieces, strict=True):
            spelling = tokenizer.spellings[number]
            start = len(self.text)
            self.text += decoder.decode(spelling) if spelling else piece
            # A byte that does not finish a character belongs to the character that is to come.
            self._spans.append((start, max(len(self.text), start + 1)))
        self.text += decoder.decode(b"", final=True)

    def labels(self) -> list[str]:
        labels = []
        for at, (start, end) in enumerate(self._spans):
            text = self.text[start:end].strip(" ")
            label = HIDDEN.sub(lambda match: f"U+{ord(match[0]):04X}", text) or "␣"
            if regex.match(INSIDE_WORD, self.text, regex.V1, pos=start):
                label = JOINED + label
            if (count := self._spans.count((start, end))) > 1:
                label += f" {at - self._spans.index((start, end)) + 1}/{count}"
            labels.append(label)
        return labels

    def find(self, word: str) -> list[int]:
        """The tokens of the first place where `word` stands, in this case if it can be had, or else in any."""
        pattern = rf"(?V1)(?!{INSIDE_WORD}){regex.escape(word)}(?!{INSIDE_WORD})"
        match = regex.search(pattern, self.text) or regex.search(pattern, self.text, regex.IGNORECASE)
        if not match:
            return []
        return [at for at, (start, end) in enumerate(self._spans) if start < match.end() and end > match.start()]
