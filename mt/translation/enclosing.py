"""Carrying brackets and quotes through a model like a pair of tags, if its corpus had few of them.

A word right after such a sign is spelt in other pieces than after a space. A model that has seldom seen those pieces
copies or garbles the word, which cost the Multi30k model 6 BLEU. Between two placeholders, the word keeps its pieces.
"""

from mt.text.characters import has_letters
from mt.text.enclosures import find_enclosures, own_enclosure
from mt.text.segment import Segment, Span, SpanKind, cover, in_order
from mt.text.sentences import Piece, Sentence, split_off_edges
from mt.text.typography import PLAIN_FORMS
from mt.tokenizers.base import SPACE, Tokenizer

FREQUENT_PIECES = 1000  # A vocabulary of mt lists its pieces by frequency, and a model knows the first ones well.


def with_rare_signs_as_tags(piece: Piece, tokenizer: Tokenizer, language: str, reserved: str) -> list[Piece]:
    """Make spans of a sentence's brackets and quotes, in the target language's form. `reserved` signs are syntax."""
    if not (isinstance(piece, Sentence) and tokenizer.placeholders.ids):
        return [piece]
    prose = cover(piece.text, [span for span in piece.spans if span.kind is not SpanKind.TERM])
    tag_at: dict[int, Span] = {}
    for signs, first, last in find_enclosures(cover(piece.text, piece.spans, "x")):
        is_free = signs[0] not in reserved and first not in tag_at and last not in tag_at
        has_words = has_letters(prose[first:last])  # Signs around a span alone are masked as a part of that span.
        if is_free and has_words and not _is_frequent(signs[0], tokenizer):
            own = _written_form(signs, language, tokenizer)
            tag_at[first] = Span(first, first + 1, own[0], SpanKind.OPEN, signs, ordered=True)
            tag_at[last] = Span(last, last + 1, own[1], SpanKind.CLOSE, signs, ordered=True)
    if not tag_at:
        return [piece]
    tags = [tag_at[place] for place in sorted(tag_at)]
    segment = piece.segment.edited((tag.start, tag.end, Segment(tag.text)) for tag in tags)
    return split_off_edges(piece._replace(segment=segment, spans=in_order(piece.spans, tags)))


def _written_form(signs: str, language: str, tokenizer: Tokenizer) -> str:
    """Return the language's own form of the signs if the model's corpus had it, and otherwise the source's form."""
    own = own_enclosure(signs, language)
    return own if all(map(tokenizer.has_piece, own)) else signs


def _is_frequent(sign: str, tokenizer: Tokenizer) -> bool:
    forms = (sign, PLAIN_FORMS.get(sign, sign))
    return any(tokenizer.ids.get(SPACE + form, FREQUENT_PIECES) < FREQUENT_PIECES for form in forms)
