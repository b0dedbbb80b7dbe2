"""Naming the tokens of a sentence for a reader, and finding those of a word."""

import codecs
from collections.abc import Sequence

import regex

from mt.text.characters import LETTER
from mt.tokenizers.base import Tokenizer

INSIDE_WORD = f"(?<={LETTER})(?={LETTER})"
JOINED = "·"  # starts a token that goes on with the word before it
SPACE = "␣"
HIDDEN = regex.compile(r"[\p{Other}\s]")


class TokenizedSentence:
    """A sentence's tokens, and where each lies in its text."""

    def __init__(self, tokenizer: Tokenizer, ids: Sequence[int]) -> None:
        self._text = ""
        self._spans: list[tuple[int, int]] = []
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        for token in ids:
            start = len(self._text)
            spelling = tokenizer.spellings[token]
            # A special token spells nothing, and is shown under its name.
            self._text += decoder.decode(spelling) if spelling else tokenizer.pieces[token]
            # A byte that does not finish a character belongs to the character that is to come.
            end = max(len(self._text), start + 1)
            self._spans.append((start, end))
        self._text += decoder.decode(b"", final=True)

    def labels(self) -> list[str]:
        """A visible label for each token. The bytes of one character are numbered: `猫 2/3`."""
        labels = []
        for place, span in enumerate(self._spans):
            label = self._label(*span)
            byte_count = self._spans.count(span)
            if byte_count > 1:
                byte_number = place - self._spans.index(span) + 1
                label += f" {byte_number}/{byte_count}"
            labels.append(label)
        return labels

    def find(self, word: str) -> list[int]:
        """The tokens of the first place where `word` stands. A match in the same case comes before one in another."""
        whole_word = rf"(?V1)(?!{INSIDE_WORD}){regex.escape(word)}(?!{INSIDE_WORD})"
        match = regex.search(whole_word, self._text) or regex.search(whole_word, self._text, regex.IGNORECASE)
        if not word or not match:
            return []
        return [place for place, (start, end) in enumerate(self._spans) if start < match.end() and end > match.start()]

    def _label(self, start: int, end: int) -> str:
        text = self._text[start:end].strip(" ")
        label = HIDDEN.sub(_code_point, text) or SPACE
        if regex.match(INSIDE_WORD, self._text, regex.V1, pos=start):
            return JOINED + label
        return label


def _code_point(character: regex.Match[str]) -> str:
    return f"U+{ord(character[0]):04X}"
