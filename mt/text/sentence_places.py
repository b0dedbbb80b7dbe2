"""Where the sentences of a plain text are, so that a reader can be shown each beside its translation."""

from itertools import accumulate

from mt.text.segment import Conventions, Segment, in_order
from mt.text.sentences import Sentence, split_sentences
from mt.text.spans import Range, dialects_of, find_literals, partners, protected_spans
from mt.text.syntax import icu


def sentence_places(text: str, language: str) -> list[Range]:
    """Return the ranges of the sentences, in order. Each can be translated alone, and the rest of the text is kept.

    An ICU choice counts as a sentence. Sentences stay together if a link or a pair of tags begins or ends inside one
    of them, as half of a Markdown link would no longer be protected.
    """
    segment = Segment(text)
    spans = protected_spans(segment, dialects_of(text, Conventions()))
    pieces = split_sentences(segment, in_order(spans, find_literals(text, spans)), language, Conventions())
    lengths = [len(piece.text if isinstance(piece, Sentence | Segment) else piece[0]) for piece in pieces]
    partner_of = partners(spans)
    span_at = {span.start: span for span in spans}

    places = [(span.start, span.end) for span in spans if icu.HEADER.search(span.text)]
    for piece, start in zip(pieces, accumulate(lengths, initial=0), strict=False):
        if isinstance(piece, Sentence):
            own = (span_at.get(start + span.start) for span in piece.spans)
            others = [partner_of[span] for span in own if span in partner_of]
            first = min([start, *(other.start for other in others)])
            last = max([start + len(piece.text), *(other.end for other in others)])
            places.append((first, last))
    return _merged(places)


def _merged(places: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(places):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
