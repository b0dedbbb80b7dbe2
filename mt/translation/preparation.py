"""The first stage of a translation: from a text to the masked sentences that the model is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import regex

from mt.errors import MtError
from mt.settings.decoding import DecodingOptions
from mt.storage.model import Model
from mt.text.characters import COLOUR, CONTROL, SURROGATE, WORD_PLACEHOLDERS, is_all_caps, is_blank
from mt.text.direction import Direction
from mt.text.literals import find_literals, literal_spans, matches_of
from mt.text.numbers import unambiguous_forms, words_with_numbers
from mt.text.segment import Conventions, Segment, Span, SpanKind, cover, in_order, join_segments
from mt.text.sentences import LINE_END, Piece, Reused, Sentence, shorten, split_lines, split_sentences
from mt.text.spans import dialects_of, keeps_order, protected_spans
from mt.text.syntax import icu
from mt.text.syntax.directives import DIALECTS, Dialect
from mt.text.wrapping import Paragraph, unwrap
from mt.tokenizers.base import Tokenizer
from mt.translation.alphabet import Alphabet
from mt.translation.casing import UsualCase
from mt.translation.glossary import Glossary
from mt.translation.masking import MaskedSentence, Masker
from mt.translation.memory.memory import Memory
from mt.translation.menu_keys import MenuKey, take_menu_key
from mt.translation.repair import Style

MARKUP_SIGNS = "%{}<>&`$\\"
_FEWEST_SOURCE_TOKENS = 32  # no sentence this short is cut, however short the training data was
_CONTROL = regex.compile(CONTROL)
_COLOUR = regex.compile(COLOUR)


class Source(NamedTuple):
    segment: Segment
    conventions: Conventions = Conventions()
    id: str = ""


@dataclass(frozen=True)
class Request:
    """One sentence, as the model is asked to translate it."""

    sentence: Sentence
    direction: Direction
    style: Style
    masked: MaskedSentence
    terms: list[str]
    """The glossary's targets that the model has to choose by itself, as it is shown their sources."""

    @property
    def prose(self) -> str:
        """The sentence's own words: without spans and terms."""
        return " ".join(cover(self.sentence.text, self.sentence.spans, " ").split())


class PreparedChoice(NamedTuple):
    source: Segment
    frame: icu.Choice
    branches: list["PreparedText"]


@dataclass(eq=False)  # each is told from the others by its identity
class PreparedText:
    source: Segment
    """Without its menu key, and with each paragraph on one line."""
    direction: Direction
    """A text that starts with a tag such as >>deu<< has that target, for each of its sentences."""
    pieces: list[Piece]
    spans: list[Span] = field(default_factory=list)
    """Its markup."""
    literals: list[Span] = field(default_factory=list)
    dialects: tuple[Dialect, ...] = ()
    keeps_open_end: bool = False
    """A sentence without a full stop gets none."""
    menu_key: MenuKey | None = None
    paragraphs: list[Paragraph] = field(default_factory=list)
    """Empty unless it was wrapped."""
    choices: dict[str, PreparedChoice] = field(default_factory=dict)
    """By the text of the span that each is."""
    requests: list[Request] = field(default_factory=list)
    """One for each sentence among the pieces."""

    def with_branches(self) -> Iterator["PreparedText"]:
        """The branches of its choices at any depth, each before the text that holds it, and then itself."""
        for choice in self.choices.values():
            for branch in choice.branches:
                yield from branch.with_branches()
        yield self


def require_text(text: object, name: str) -> str:
    """`name` says which of the caller's values this is."""
    if not isinstance(text, str):
        raise MtError(f"{name} is {repr(text)[:60]}, which is no text. Give a string, and '' for one that is missing.")
    if not text.isascii() and SURROGATE.search(text):
        raise MtError(f"{text[:60]!a} is not valid Unicode. Put it in a file, and give -i and --encoding.")
    return text


def clean_text(text: str) -> str:
    """Without terminal colours, and with spaces for all controls but tabs and line ends."""
    return text if text.isprintable() else _CONTROL.sub(" ", _COLOUR.sub("", text))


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

    def __init__(
        self,
        model: Model,
        direction: Direction,
        glossary: Glossary | None,
        memory: Memory | None,
        options: DecodingOptions,
    ) -> None:
        self._model = model
        self._tokenizer = model.tokenizer
        self._direction = direction
        self._glossary = glossary
        self._memory = memory
        self._raw = options.raw
        self._patterns = [regex.compile(pattern) for pattern in options.protect]
        self._alphabet = Alphabet(model, direction.source)
        self._masker = Masker(
            UsualCase(model.tokenizer, direction.source),
            None if self._raw else self._alphabet,
            knows_placeholders=bool(model.tokenizer.placeholder_ids),
        )
        self._part_tokens = _usual_source_tokens(model)
        self._uncut_tokens = model.most_tokens if self._raw else self._part_tokens

    def prepare(self, sources: Sequence[Source]) -> list[PreparedText]:
        texts = [self._split(source) for source in sources]
        all_texts = [each for text in texts for each in text.with_branches()]
        for text in all_texts:
            text.requests = self._requests(text)
        self._cut_long_sentences(all_texts)
        return texts

    def with_terms_hidden(self, request: Request) -> Request:
        """The same sentence, with placeholder tokens for the glossary's terms too."""
        masked = self._masker.mask(request.sentence, all_caps=request.style.all_caps, hide_terms=True)
        return replace(request, masked=masked, terms=[])

    def with_numbers_hidden(self, request: Request) -> Request:
        """The same sentence, with placeholder tokens for its numbers, and for the terms that a new try might lose."""
        sentence = _with_unambiguous_numbers(request.sentence, request.direction)
        places = words_with_numbers(cover(sentence.text, sentence.spans))
        numbers = literal_spans(sentence.text, places, sentence.spans)
        sentence = sentence._replace(spans=in_order(sentence.spans, numbers))
        style = replace(request.style, hides_numbers=True)
        return self.with_terms_hidden(replace(request, sentence=sentence, style=style))

    def _split(self, source: Source) -> PreparedText:
        segment, conventions, _ = source
        if not conventions.is_message:
            segment = segment.map_text(clean_text)
        segment, direction = take_tag(segment, self._direction, self._model)
        if is_blank(segment.text):
            return PreparedText(segment, direction, [Segment("".join(LINE_END.findall(segment.text)))])
        if self._raw:
            return PreparedText(segment, direction, split_lines(segment.text))
        text = self._split_text(segment, direction, dialects_of(segment.text, conventions), conventions.is_message)
        text.keeps_open_end |= conventions.may_be_heading
        return text

    def _split_text(
        self, segment: Segment, direction: Direction, dialects: tuple[Dialect, ...], is_message: bool
    ) -> PreparedText:
        spans = protected_spans(segment, dialects)
        kept = self._with_user_literals(segment, spans)
        plain, menu_key = take_menu_key(segment, kept, self._alphabet.is_one_piece, is_message=is_message)
        paragraphs: list[Paragraph] = []
        if is_message and "\n" in plain.text:
            plain, paragraphs = unwrap(plain, self._with_user_literals(plain, protected_spans(plain, dialects)))
        if plain is not segment:
            spans = protected_spans(plain, dialects)

        literals = find_literals(plain.text, spans, self._patterns)
        protected = in_order(spans, literals)
        if self._glossary:
            protected = in_order(protected, self._glossary.find(plain.text, protected))
        prose = cover(plain.text, protected, " ").replace("|", " ")  # a bar parts fields, so no model is shown one
        unreadable = self._alphabet.unreadable_words(prose)
        protected = in_order(protected, literal_spans(plain.text, unreadable, protected))

        pieces = split_sentences(plain, protected, direction.source, is_message=is_message)
        if self._memory is not None and direction == self._direction:
            pieces = [_or_reused(piece, self._memory, dialects) for piece in pieces]
        text = PreparedText(plain, direction, pieces, spans, literals, dialects, is_message, menu_key, paragraphs)
        if DIALECTS["icu"] in dialects:
            self._add_choices(text)
        return text

    def _with_user_literals(self, segment: Segment, spans: list[Span]) -> list[Span]:
        return in_order(spans, literal_spans(segment.text, matches_of(self._patterns, segment.text), spans))

    def _add_choices(self, text: PreparedText) -> None:
        for span in text.spans:
            source = text.source.slice(span.start, span.end)
            frame = icu.parse_choice(cover(source.text, source.spans))
            if frame and span.text not in text.choices:
                parts = [source.slice(branch.start, branch.end) for branch in frame.branches]
                branches = [self._split_text(part, text.direction, text.dialects, is_message=True) for part in parts]
                text.choices[span.text] = PreparedChoice(source, frame, branches)

    def _cut_long_sentences(self, texts: list[PreparedText]) -> None:
        requests = [request for text in texts for request in text.requests]
        fitting = iter(self._fit(requests, self._uncut_tokens))
        for text in texts:
            fits = [next(fitting) for _ in text.requests]
            if all(fits):
                continue
            too_long = {
                id(request.sentence): request for request, fit in zip(text.requests, fits, strict=True) if not fit
            }
            pieces: list[Piece] = []
            for piece in text.pieces:
                pieces += self._cut(too_long[id(piece)]) if id(piece) in too_long else [piece]
            text.pieces = pieces
            text.requests = self._requests(text)

    def _cut(self, whole: Request) -> list[Piece]:
        def fits(part: Sentence) -> bool:
            masked = self._masker.mask(part, all_caps=whole.style.all_caps, hide_terms=False)
            return self._fit([replace(whole, sentence=part, masked=masked)], self._part_tokens)[0]

        return shorten(whole.sentence, fits, self._raw)

    def _fit(self, requests: list[Request], most_tokens: int) -> list[bool]:
        """A sentence with more spans than there are placeholder tokens fits no model."""
        texts = [request.masked.text for request in requests]
        encoded = encode_sources(self._tokenizer, texts, [request.direction for request in requests])
        fits = []
        for request, ids in zip(requests, encoded, strict=True):
            spans = len(request.masked.spans) + len(request.terms)
            fits.append(len(ids) <= most_tokens and spans <= len(WORD_PLACEHOLDERS))
        return fits

    def _requests(self, text: PreparedText) -> list[Request]:
        prose = cover(text.source.text, in_order(text.spans, text.literals), " ")
        text_in_caps = is_all_caps(prose)
        banned = _banned_signs(prose, text)
        curls_apostrophes = any(dialect.quotes_with_apostrophe for dialect in text.dialects)
        requests = []
        for sentence in (piece for piece in text.pieces if isinstance(piece, Sentence)):
            protected = [span for span in sentence.spans if span.kind is not SpanKind.TERM]
            terms = [span.text for span in sentence.spans if span.kind is SpanKind.TERM]
            words = cover(sentence.text, protected, " ").strip()
            all_caps = not self._raw and (text_in_caps or is_all_caps(words))
            style = Style(text.direction.target, all_caps, words[:1].isupper(), banned, curls_apostrophes)
            masked = self._masker.mask(sentence, all_caps=all_caps, hide_terms=False)
            requests.append(Request(sentence, text.direction, style, masked, terms))
        return requests


def _with_unambiguous_numbers(sentence: Sentence, direction: Direction) -> Sentence:
    """A model that cannot see a number cannot convert it, so it must not be left to translate its "million" or "pm"."""
    parts = []
    position = 0
    for start, end, form in unambiguous_forms(cover(sentence.text, sentence.spans), direction):
        parts += [sentence.slice(position, start), Sentence(Segment(form), [])]
        position = end
    parts.append(sentence.slice(position, len(sentence.text)))
    spans = join_segments(Segment(part.text, tuple(part.spans)) for part in parts).spans
    return sentence._replace(segment=join_segments(part.segment for part in parts), spans=list(spans))


def _or_reused(piece: Piece, memory: Memory, dialects: tuple[Dialect, ...]) -> Piece:
    """A sentence's translation must have the same markup, as the whole text is checked for that."""
    if not isinstance(piece, Sentence):
        return piece
    translation = memory.translation_of(piece.segment, dialects)
    if translation is None:
        return piece
    is_alike = _markup_of(translation, dialects) == _markup_of(piece.segment, dialects)
    return Reused(translation) if is_alike else piece


def _markup_of(segment: Segment, dialects: tuple[Dialect, ...]) -> tuple[list[str], list[str]]:
    spans = protected_spans(segment, dialects)
    return sorted(span.text for span in spans), [span.text for span in spans if keeps_order(span)]


def _banned_signs(prose: str, text: PreparedText) -> str:
    """In a text with markup, the model may use only those signs of markup that the source's own prose has."""
    signs = "".join(dialect.signs for dialect in text.dialects)
    if text.keeps_open_end:  # it is a file's, and a program or a template would trip over a stray brace
        signs += "{}"
    if any(_is_markup(span) for span in text.spans):
        signs += MARKUP_SIGNS
    if any(span.text == '\\"' for span in text.spans):
        signs += '"'
    if text.menu_key:
        signs += text.menu_key.marker
    bar = "|" if text.keeps_open_end or "|" in prose else ""  # it would add a field, or a form to Vue's plural
    return "".join(sign for sign in signs if sign not in prose) + bar


def _is_markup(span: Span) -> bool:
    return span.code is not None or any(sign in span.text for sign in MARKUP_SIGNS)
