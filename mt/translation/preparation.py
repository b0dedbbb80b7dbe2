"""The first stage of a translation: from a text to the masked sentences that the model is given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from mt.errors import MtError
from mt.storage.model import Model
from mt.text.characters import UNPRINTABLE, is_all_caps, is_blank
from mt.text.direction import Direction
from mt.text.placeholders import WORD_PLACEHOLDERS
from mt.text.segment import Segment, Span, SpanKind, cover
from mt.text.sentences import LINE_END, Piece, Sentence, shorten, split_lines, split_sentences
from mt.text.spans import protected_spans
from mt.tokenizers.base import Tokenizer
from mt.translation.casing import UsualCase
from mt.translation.glossary import Glossary
from mt.translation.masking import MaskedSentence, Masker
from mt.translation.repair import Style

MARKUP_SIGNS = "%{}<>&`$\\"
_FEWEST_SOURCE_TOKENS = 32  # no sentence this short is cut, however short the training data was
_CONTROL = regex.compile(rf"(?!\r?\n){UNPRINTABLE.pattern}")
_COLOUR = regex.compile(r"\x1b\[[\d;]*m")  # in text that a program wrote for a terminal
_SURROGATE = regex.compile(r"\p{Cs}")


@dataclass(frozen=True)
class Request:
    """One sentence, as the model is asked to translate it."""

    sentence: Sentence
    direction: Direction
    style: Style
    masked: MaskedSentence
    terms: list[str]
    """The glossary's targets that the model has to choose by itself, as it is shown their sources."""


@dataclass
class PreparedText:
    source: Segment
    direction: Direction
    """A text that starts with a tag such as >>deu<< has that target, for each of its sentences."""
    spans: list[Span]
    pieces: list[Piece]
    requests: list[Request] = field(default_factory=list)
    """One for each sentence among the pieces."""


def clean_text(text: str) -> str:
    """Without terminal colours, and with spaces for all controls but tabs and line ends."""
    if _SURROGATE.search(text):
        raise MtError(f"{text[:60]!a} is not valid Unicode. Put it in a file, and give -i and --encoding.")
    return _CONTROL.sub(" ", _COLOUR.sub("", text))


def take_tag(source: Segment, direction: Direction, model: Model) -> tuple[Segment, Direction]:
    """The text after its language tag, and the direction that the tag asks for. Without one, both as they are."""
    label, rest = model.tokenizer.split_tag(source.text)
    if label is None or not rest.strip():
        if not is_blank(source.text):
            model.require_target(direction)
        return source, direction
    start = len(source.text) - len(rest.lstrip(" "))
    return source.slice(start, len(source.text)), model.direction(direction.source, label)


def encode_sources(tokenizer: Tokenizer, texts: Sequence[str], directions: Sequence[Direction]) -> list[list[int]]:
    """Each text for its own direction. The tokenizer is faster on many texts at once."""
    indices_of: dict[Direction, list[int]] = {}
    for index, direction in enumerate(directions):
        indices_of.setdefault(direction, []).append(index)
    encoded: list[list[int]] = [[] for _ in texts]
    for direction, indices in indices_of.items():
        group = tokenizer.encode_source([texts[index] for index in indices], direction)
        for index, ids in zip(indices, group, strict=True):
            encoded[index] = ids
    return encoded


def _usual_source_tokens(model: Model) -> int:
    """The longest source that the model translates well."""
    limit = model.most_tokens * 2 // 3  # a translation needs room to be longer than its source
    trained_on = model.description.source_length
    if not trained_on:
        return limit
    return min(limit, max(trained_on * 3 // 2, _FEWEST_SOURCE_TOKENS))  # a model fails on lengths it has never seen


class Preparer:
    """With `raw`, each line is one sentence, nothing is masked, and only what the model cannot hold is cut."""

    def __init__(self, model: Model, direction: Direction, glossary: Glossary | None, raw: bool) -> None:
        self._model = model
        self._tokenizer = model.tokenizer
        self._direction = direction
        self._glossary = glossary
        self._raw = raw
        self._masker = Masker(UsualCase(model.tokenizer, direction.source), bool(model.tokenizer.placeholder_ids))
        self._part_tokens = _usual_source_tokens(model)
        self._uncut_tokens = model.most_tokens if raw else self._part_tokens

    def prepare(self, sources: Sequence[Segment]) -> list[PreparedText]:
        texts = [self._split(source) for source in sources]
        self._cut_long_sentences(texts)
        for text in texts:
            text.requests = self._requests(text)
        return texts

    def with_terms_hidden(self, request: Request) -> Request:
        """The same sentence, with placeholder tokens for the glossary's terms too."""
        masked = self._masker.mask(request.sentence, all_caps=request.style.all_caps, hide_terms=True)
        return Request(request.sentence, request.direction, request.style, masked, terms=[])

    def _split(self, source: Segment) -> PreparedText:
        source, direction = take_tag(source.map_text(clean_text), self._direction, self._model)
        if is_blank(source.text):
            line_ends = "".join(LINE_END.findall(source.text))
            return PreparedText(source, direction, [], [Segment(line_ends)])
        if self._raw:
            return PreparedText(source, direction, [], split_lines(source.text))
        spans = protected_spans(source)
        terms = self._glossary.find(source.text, spans) if self._glossary else []
        in_order = sorted(spans + terms, key=lambda span: span.start)
        return PreparedText(source, direction, spans, split_sentences(source, in_order, direction.source))

    def _cut_long_sentences(self, texts: list[PreparedText]) -> None:
        sentences = []
        directions = []
        for text in texts:
            for sentence in _sentences(text):
                sentences.append(sentence)
                directions.append(text.direction)
        lengths = iter(self._lengths(sentences, directions))
        for text in texts:
            pieces: list[Piece] = []
            for piece in text.pieces:
                if isinstance(piece, Sentence) and next(lengths) > self._uncut_tokens:
                    pieces += self._cut(piece, text.direction)
                else:
                    pieces.append(piece)
            text.pieces = pieces

    def _cut(self, sentence: Sentence, direction: Direction) -> list[Piece]:
        def fits(part: Sentence) -> bool:
            return self._lengths([part], [direction])[0] <= self._part_tokens

        return shorten(sentence, fits, self._raw)

    def _lengths(self, sentences: list[Sentence], directions: list[Direction]) -> list[float]:
        """In tokens. A sentence with more spans than there are placeholder tokens fits no model."""
        masked = []
        for sentence in sentences:
            all_caps = not self._raw and is_all_caps(cover(sentence.text, sentence.spans, " "))
            masked.append(self._masker.mask(sentence, all_caps=all_caps, hide_terms=True))
        encoded = encode_sources(self._tokenizer, [each.text for each in masked], directions)
        lengths = []
        for each, ids in zip(masked, encoded, strict=True):
            lengths.append(len(ids) if len(each.spans) <= len(WORD_PLACEHOLDERS) else math.inf)
        return lengths

    def _requests(self, text: PreparedText) -> list[Request]:
        prose = cover(text.source.text, text.spans, " ")
        text_in_caps = is_all_caps(prose)
        banned = _banned_signs(prose, text.spans)
        requests = []
        for sentence in _sentences(text):
            protected = [span for span in sentence.spans if span.kind is not SpanKind.TERM]
            terms = [span.text for span in sentence.spans if span.kind is SpanKind.TERM]
            words = cover(sentence.text, protected, " ").strip()
            all_caps = not self._raw and (text_in_caps or is_all_caps(words))
            style = Style(text.direction.target, all_caps, words[:1].isupper(), banned)
            masked = self._masker.mask(sentence, all_caps=all_caps, hide_terms=False)
            requests.append(Request(sentence, text.direction, style, masked, terms))
        return requests


def _sentences(text: PreparedText) -> list[Sentence]:
    return [piece for piece in text.pieces if isinstance(piece, Sentence)]


def _banned_signs(prose: str, spans: list[Span]) -> str:
    """In a text with markup, the model may use only those signs of markup that the source's own prose has."""
    if not any(_is_markup(span) for span in spans):
        return ""
    return "".join(sign for sign in MARKUP_SIGNS if sign not in prose)


def _is_markup(span: Span) -> bool:
    return span.code is not None or any(sign in span.text for sign in MARKUP_SIGNS)
