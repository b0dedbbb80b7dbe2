"""The first stage of a translation: from a text to the masked sentences that the model is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import regex

from mt.cancellation import check_cancelled
from mt.errors import MtError
from mt.formats.unit import MESSAGE, Unit
from mt.settings.decoding import DecodingOptions
from mt.storage.model import Model
from mt.text.characters import COLOUR, CONTROL, SURROGATE, WORD_PLACEHOLDERS, is_all_caps, is_blank
from mt.text.closing import may_lack_full_stop
from mt.text.direction import Direction, indices_by_direction
from mt.text.segment import Conventions, Segment, Span, SpanKind, cover, in_order
from mt.text.sentences import LINE_END, Piece, Reused, Sentence, split_lines, split_long_sentence, split_sentences
from mt.text.spans import dialects_of, find_literals, literal_spans, matches_of, protected_spans
from mt.text.syntax import icu
from mt.text.syntax.directives import DIALECTS, Dialect
from mt.text.wrapping import Paragraph, unwrap
from mt.tokenizers.base import Tokenizer
from mt.translation.alphabet import Alphabet
from mt.translation.enclosing import with_rare_signs_as_tags
from mt.translation.glossary import Glossary
from mt.translation.masking import MaskedSentence, Masker, with_numbers_protected
from mt.translation.memory.memory import Memory
from mt.translation.repair import RepairOptions
from mt.translation.truecasing import Truecaser
from mt.translation.ui_strings import MenuKey, take_menu_key

MARKUP_CHARACTERS = "%{}<>&`$\\"
_FEWEST_SOURCE_TOKENS = 32  # a shorter sentence is never split, however short the training sentences were
_CONTROL = regex.compile(CONTROL)
_COLOUR = regex.compile(COLOUR)


@dataclass(frozen=True)
class PreparedSentence:
    source: Sentence
    direction: Direction
    repair_options: RepairOptions
    masked: MaskedSentence
    terms: list[str]
    """The target terms that the model should write by itself, because it sees their source terms unmasked."""
    may_gain_full_stop: bool
    """Whether it may be a whole sentence although it has no closing sign, because its language writes none."""

    @property
    def prose(self) -> str:
        """The source without its spans and terms."""
        return " ".join(cover(self.source.text, self.source.spans, " ").split())


class PreparedChoice(NamedTuple):
    """An ICU choice, whose branches are translated as separate texts."""

    source: Segment
    parsed: icu.Choice
    branches: list["PreparedText"]


@dataclass(eq=False)  # compared and hashed by identity
class PreparedText:
    """A text that is split into sentences, with everything needed to put its translation together."""

    source: Segment
    """The text without its language tag and menu key, and with each paragraph on one line."""
    direction: Direction
    """The direction for all its sentences. A language tag such as >>deu<< at the start sets the target."""
    pieces: list[Piece]
    spans: list[Span] = field(default_factory=list)
    """Its markup."""
    literals: list[Span] = field(default_factory=list)
    dialects: tuple[Dialect, ...] = ()
    may_be_label: bool = False
    """Whether it is from a file that has labels or headings. These never gain a full stop, in any language."""
    menu_key: MenuKey | None = None
    paragraphs: list[Paragraph] = field(default_factory=list)
    """How it was wrapped. The list is empty if it was not."""
    choices: dict[str, PreparedChoice] = field(default_factory=dict)
    """Its ICU choices, by their source text."""
    sentences: list[PreparedSentence] = field(default_factory=list)
    """The model's input for each `Sentence` among the pieces."""

    def with_branches(self) -> Iterator["PreparedText"]:
        """Yield the branches of its choices at any depth, each before the text that contains it, and then itself."""
        for choice in self.choices.values():
            for branch in choice.branches:
                yield from branch.with_branches()
        yield self


class Preparer:
    """Splits texts into sentences and masks them, for one call of a Translator.

    With `--raw`, each line is one sentence, nothing is masked, and only a line over the model's limit is split.
    """

    def __init__(
        self,
        model: Model,
        direction: Direction,
        glossary: Glossary | None,
        memory: Memory | None,
        options: DecodingOptions,
    ) -> None:
        self._model = model
        self._direction = direction
        self._glossary = glossary
        self._memory = memory
        self._raw = options.raw
        self._patterns = [regex.compile(pattern) for pattern in options.protect]
        self._alphabet = Alphabet(model, direction.source)
        truecaser = Truecaser(model, direction.source)
        self._masker = Masker(truecaser, None if self._raw else self._alphabet, model.tokenizer.placeholders)
        self._part_tokens = _usual_source_tokens(model)
        self._unsplit_tokens = model.most_tokens if self._raw else self._part_tokens

    def prepare(self, units: Sequence[Unit]) -> list[PreparedText]:
        texts = [self._split(unit) for unit in units]
        all_texts = [each for text in texts for each in text.with_branches()]
        for text in all_texts:
            text.sentences = self._masked_sentences(text)
        self._split_long_sentences(all_texts)
        return texts

    def encode(self, sentences: list[PreparedSentence]) -> list[list[int]]:
        texts = [sentence.masked.text for sentence in sentences]
        return encode_sources(self._model.tokenizer, texts, [sentence.direction for sentence in sentences])

    def with_terms_masked(self, sentence: PreparedSentence) -> PreparedSentence:
        masked = self._masker.mask(sentence.source, all_caps=sentence.repair_options.all_caps, mask_terms=True)
        return replace(sentence, masked=masked, terms=[])

    def with_numbers_masked(self, sentence: PreparedSentence) -> PreparedSentence:
        """Mask the numbers, and also the terms, because a retry might lose them."""
        source = with_numbers_protected(sentence.source, sentence.direction)
        options = replace(sentence.repair_options, numbers_are_masked=True)
        return self.with_terms_masked(replace(sentence, source=source, repair_options=options))

    def _split(self, unit: Unit) -> PreparedText:
        check_cancelled()
        segment = unit.source
        conventions = unit.conventions
        if not conventions.is_ui_string:
            segment = segment.map_text(clean_text)
        segment, direction = take_tag(segment, self._direction, self._model)
        if is_blank(segment.text):
            return PreparedText(segment, direction, [Segment("".join(LINE_END.findall(segment.text)))])
        if self._raw:
            return PreparedText(segment, direction, split_lines(segment.text))
        text = self._split_text(segment, direction, dialects_of(segment.text, conventions), conventions)
        text.may_be_label |= conventions.may_be_heading
        return text

    def _split_text(
        self, segment: Segment, direction: Direction, dialects: tuple[Dialect, ...], conventions: Conventions
    ) -> PreparedText:
        """Find the text's protected spans and terms, and split it into sentences."""
        is_ui_string = conventions.is_ui_string
        spans = protected_spans(segment, dialects)
        kept = self._with_user_literals(segment, spans)
        plain, menu_key = take_menu_key(segment, kept, self._alphabet.is_one_piece, is_ui_string=is_ui_string)
        paragraphs: list[Paragraph] = []
        if is_ui_string and "\n" in plain.text:
            plain, paragraphs = unwrap(plain, self._with_user_literals(plain, protected_spans(plain, dialects)))
        if plain is not segment:
            spans = protected_spans(plain, dialects)

        literals = find_literals(plain.text, spans, self._patterns)
        protected = in_order(spans, literals)
        if self._glossary is not None:
            protected = in_order(protected, self._glossary.find(plain.text, protected))
        prose = cover(plain.text, protected, " ").replace("|", " ")  # | separates fields, so the model never sees it
        unreadable = self._alphabet.unreadable_words(prose)
        protected = in_order(protected, literal_spans(plain.text, unreadable, protected))

        pieces = split_sentences(plain, protected, direction.source, conventions)
        if self._memory is not None and direction == self._direction:
            pieces = [_or_reused(piece, self._memory, dialects) for piece in pieces]
        reserved = "'" if any(dialect.quotes_with_apostrophe for dialect in dialects) else ""
        tokenizer = self._model.tokenizer
        pieces = [
            each for piece in pieces for each in with_rare_signs_as_tags(piece, tokenizer, direction.target, reserved)
        ]
        text = PreparedText(plain, direction, pieces, spans, literals, dialects, is_ui_string, menu_key, paragraphs)
        if DIALECTS["icu"] in dialects:
            self._add_choices(text)
        return text

    def _with_user_literals(self, segment: Segment, spans: list[Span]) -> list[Span]:
        """Add the matches of the user's `--protect` patterns to the spans."""
        return in_order(spans, literal_spans(segment.text, matches_of(self._patterns, segment.text), spans))

    def _add_choices(self, text: PreparedText) -> None:
        for span in text.spans:
            source = text.source.slice(span.start, span.end)
            parsed = icu.parse_choice(cover(source.text, source.spans))
            if parsed and span.text not in text.choices:
                parts = [source.slice(branch.start, branch.end) for branch in parsed.branches]
                branches = [self._split_text(part, text.direction, text.dialects, MESSAGE) for part in parts]
                text.choices[span.text] = PreparedChoice(source, parsed, branches)

    def _split_long_sentences(self, texts: list[PreparedText]) -> None:
        sentences = [sentence for text in texts for sentence in text.sentences]
        too_long = {id(sentence.source): sentence for sentence in self._too_long(sentences, self._unsplit_tokens)}
        for text in texts:
            if any(id(sentence.source) in too_long for sentence in text.sentences):
                pieces: list[Piece] = []
                for piece in text.pieces:
                    pieces += self._split_long_sentence(too_long[id(piece)]) if id(piece) in too_long else [piece]
                text.pieces = pieces
                text.sentences = self._masked_sentences(text)

    def _split_long_sentence(self, sentence: PreparedSentence) -> list[Piece]:
        def fits(part: Sentence) -> bool:
            masked = self._masker.mask(part, all_caps=sentence.repair_options.all_caps, mask_terms=False)
            return not self._too_long([replace(sentence, source=part, masked=masked)], self._part_tokens)

        return split_long_sentence(sentence.source, fits, self._raw)

    def _too_long(self, sentences: list[PreparedSentence], most_tokens: int) -> list[PreparedSentence]:
        """Return the sentences with more than `most_tokens` tokens, or with more spans than there are placeholders."""
        too_long = []
        for sentence, ids in zip(sentences, self.encode(sentences), strict=True):
            spans = len(sentence.masked.spans) + len(sentence.terms)
            if len(ids) > most_tokens or spans > len(WORD_PLACEHOLDERS):
                too_long.append(sentence)
        return too_long

    def _masked_sentences(self, text: PreparedText) -> list[PreparedSentence]:
        check_cancelled()
        prose = cover(text.source.text, in_order(text.spans, text.literals), " ")
        text_in_caps = is_all_caps(prose)
        banned = _banned_characters(prose, text)
        curls_apostrophes = any(dialect.quotes_with_apostrophe for dialect in text.dialects)
        sentences = []
        for source in (piece for piece in text.pieces if isinstance(piece, Sentence)):
            protected = [span for span in source.spans if span.kind is not SpanKind.TERM]
            terms = [span.text for span in source.spans if span.kind is SpanKind.TERM]
            words = cover(source.text, protected, " ").strip()
            all_caps = not self._raw and (text_in_caps or is_all_caps(words))
            options = RepairOptions(text.direction.target, all_caps, words[:1].isupper(), banned, curls_apostrophes)
            masked = self._masker.mask(source, all_caps=all_caps, mask_terms=False)
            writes_no_stops = may_lack_full_stop(words) or not self._alphabet.has_full_stops
            may_gain_full_stop = writes_no_stops and not (text.may_be_label or source.unfinished)
            sentences.append(PreparedSentence(source, text.direction, options, masked, terms, may_gain_full_stop))
        return sentences


def require_text(text: object, name: str) -> str:
    """Return `text` if it is a valid string, and otherwise raise an error that calls it `name`."""
    if not isinstance(text, str):
        raise MtError(f"{name} is {repr(text)[:60]}, which is not a string. Give a string, or '' for a missing text.")
    if not text.isascii() and SURROGATE.search(text):
        raise MtError(f"{text[:60]!a} is not valid Unicode. Put it in a file, and give -i and --encoding.")
    return text


def clean_text(text: str) -> str:
    """Remove terminal colour codes, and replace control characters other than tabs and line ends with spaces."""
    return text if text.isprintable() else _CONTROL.sub(" ", _COLOUR.sub("", text))


def take_tag(source: Segment, direction: Direction, model: Model) -> tuple[Segment, Direction]:
    """Remove any language tag such as >>deu<< from the start, and return the text and the direction to translate in."""
    label, rest = model.tokenizer.split_tag(source.text)
    if label is None or not rest.strip():
        if not is_blank(source.text):
            model.require_languages(direction)
        return source, direction
    start = len(source.text) - len(rest.lstrip(" "))
    return source.slice(start, len(source.text)), model.direction(direction.source, label)


def encode_sources(tokenizer: Tokenizer, texts: Sequence[str], directions: Sequence[Direction]) -> list[list[int]]:
    """Tokenize each text for its own direction. Texts are grouped, because the tokenizer is faster on many at once."""
    encoded: list[list[int]] = [[] for _ in texts]
    for direction, indices in indices_by_direction(directions).items():
        group = tokenizer.encode_source([texts[index] for index in indices], direction)
        for index, ids in zip(indices, group, strict=True):
            encoded[index] = ids
    return encoded


def _usual_source_tokens(model: Model) -> int:
    """Return the length in tokens of the longest source that the model translates well."""
    limit = model.most_tokens * 2 // 3  # a translation needs room to be longer than its source
    trained_on = model.description.source_length
    if not trained_on:
        return limit
    return min(limit, max(trained_on * 3 // 2, _FEWEST_SOURCE_TOKENS))  # a model fails on lengths it has never seen


def _or_reused(piece: Piece, memory: Memory, dialects: tuple[Dialect, ...]) -> Piece:
    """Replace a sentence with its translation from the memory, if there is one."""
    if not isinstance(piece, Sentence):
        return piece
    translation = memory.translation_of_sentence(piece.segment, dialects)
    return piece if translation is None else Reused(translation)


def _banned_characters(prose: str, text: PreparedText) -> str:
    """Return the markup characters that the model may not write. Any that the source's prose has are allowed."""
    characters = "".join(dialect.special_characters for dialect in text.dialects)
    if text.may_be_label:  # the text is from a file, where a stray brace could break a program or a template
        characters += "{}"
    if any(_is_markup(span) for span in text.spans):
        characters += MARKUP_CHARACTERS
    if any(span.text == '\\"' for span in text.spans):
        characters += '"'
    if text.menu_key:
        characters += text.menu_key.marker
    bar = "|" if text.may_be_label or "|" in prose else ""  # | would add a field, or a form to a Vue plural
    return "".join(character for character in characters if character not in prose) + bar


def _is_markup(span: Span) -> bool:
    return span.code is not None or any(character in span.text for character in MARKUP_CHARACTERS)
