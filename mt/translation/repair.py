"""From what a model wrote to text that holds every slot exactly once, whatever the model did."""

from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from mt.text.characters import LETTER, UNSPACED, capitalise, is_wide, upper
from mt.translation.glossary import term_pattern
from mt.translation.slots import WORD, Slot
from mt.translation.spans import Kind, without_spans

Item = str | Slot  # a string is a word or a sign, with the space before it

_ATOM = regex.compile(rf"\s*(?:{WORD.pattern}|\X)|\s+", regex.V1)
_LETTER = regex.compile(LETTER, regex.V1)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_OPENING = regex.compile(r"(?:^|\s)[\"'“‘„‚»¿¡\p{Ps}]+$|\p{Ps}$")
_CLOSING = regex.compile(r"[.,;:!?…\"'\p{Pe}\p{Pi}\p{Pf}]*(?:\s|$)|[。，、；：！？）」』]")


@dataclass(frozen=True)
class Style:
    language: str
    capitals: bool  # the source is all in capitals
    starts_with_capital: bool
    banned: str  # signs that the model may not add, because they would read as markup
    cautious: bool = False  # keep the source's order and surround every slot with spaces


def holds_terms(output: str, terms: list[str]) -> bool:
    """Whether the model chose every one of the glossary's terms by itself."""
    for term in sorted(terms, key=len, reverse=True):
        output, found = regex.subn(term_pattern(term), "\n", output, count=1, flags=regex.V1)
        if not found:
            return False
    return True


def repair(output: str, slots: list[Slot], terms: list[str], style: Style) -> str:
    """Put the slots in place of their marks. `terms`, which the model wrote itself, get the glossary's spelling."""
    items: list[Item] = []
    for piece in _find(output, slots, terms):
        if isinstance(piece, str):
            piece = without_spans(without_spans(piece).translate(dict.fromkeys(map(ord, style.banned))))
            piece = regex.sub("  +", " ", upper(piece, style.language) if style.capitals else piece)
            items += _ATOM.findall(piece) if slots else [piece]
        else:
            items.append(piece)
    ordered = [slot for slot in slots if slot.ordered or style.cautious]
    present = iter([slot for slot in ordered if slot in items])
    items = [next(present) if item in ordered else item for item in items]
    _remove_empty_pairs(items, slots)
    for slot in slots:
        if slot not in items:
            _insert(items, slot, slots, ordered)
    return _join(items, style).strip(" ")


def _find(output: str, slots: list[Slot], terms: list[str]) -> list[Item]:
    """Each slot takes the first free copy of its mark. Spare copies are dropped."""
    waiting: dict[str, list[Slot]] = {}
    for term in sorted(terms, key=len, reverse=True):
        waiting.setdefault(term_pattern(term), []).append(Slot(term, Kind.TERM, "", False, 0, "", ""))
    for slot in slots:
        if slot.mark:
            code = slot.mark[-1].isdigit()
            waiting.setdefault(rf"(?i:{slot.mark})(?!\d)" if code else regex.escape(slot.mark), []).append(slot)
    if not waiting:
        return [output]
    queues = list(waiting.values())
    is_text = [queue[0].kind is Kind.CHARACTER or not queue[0].mark for queue in queues]
    pieces: list[Item] = []
    text, at = "", 0
    for match in regex.finditer("|".join(f"({pattern})" for pattern in waiting), output, regex.V1):
        number = match.lastindex - 1
        text += output[at : match.start()]
        at = match.end()
        if queues[number]:
            pieces += [text, queues[number].pop(0)]
            text = ""
        else:
            text = text + match[0] if is_text[number] else text.removesuffix(" ")
    return [*pieces, text + output[at:]]


def _remove_empty_pairs(items: list[Item], slots: list[Slot]) -> None:
    """Tags that the model put around nothing are as good as lost: an empty link cannot be clicked."""
    for first, second in pairwise(slots):
        wrapped_words = first.kind is Kind.OPEN and second.kind is Kind.CLOSE and first.position < second.position
        if wrapped_words and first in items and second in items:
            inside = items[items.index(first) + 1 : items.index(second)]
            if all(isinstance(item, str) and not WORD.search(item) for item in inside):
                items[:] = [item for item in items if item not in (first, second)]


def _insert(items: list[Item], slot: Slot, slots: list[Slot], ordered: list[Slot]) -> None:
    """Place a slot that the model lost as far into the translation as it was into the source."""
    words = [at for at, item in enumerate(items) if isinstance(item, str) and WORD.search(item)]
    passed = round(slot.position * len(words))
    number = slots.index(slot)
    earlier, later = (
        [other for other in side if other.position == slot.position and other in items]
        for side in (slots[:number], slots[number:])
    )
    if earlier or later:  # no word was between them in the source
        at = items.index(earlier[-1]) + 1 if earlier else items.index(later[0])
    elif slot.kind is Kind.OPEN and words:
        at = words[min(passed, len(words) - 1)]
    elif slot.kind is Kind.CLOSE and words:
        at = words[max(passed, 1) - 1] + 1
    else:
        at = words[passed - 1] + 1 if passed else 0
    while at < len(items) and isinstance(other := items[at], Slot) and other.position < slot.position:
        at += 1
    if slot in ordered:
        rank = ordered.index(slot)
        earliest = max((items.index(other) + 1 for other in ordered[:rank]), default=0)
        latest = min((items.index(other) for other in ordered[rank:] if other in items), default=len(items))
        if slot.kind is Kind.CLOSE and not earlier:  # wrap at least a word
            earliest = next((word + 1 for word in words if word >= earliest), earliest)
        at = min(max(at, earliest), latest)
    items[at:at] = [slot] if slot.kind is Kind.CHARACTER else [" ", slot]


def _join(items: list[Item], style: Style) -> str:
    """Write the items out. The model saw a space before every mark, so the spacing around slots is decided here."""
    texts, slots = [""], []
    for item in items:
        if isinstance(item, str):
            texts[-1] += item
        else:
            slots.append(item)
            texts.append("")
    if slots:  # a mark that was moved leaves its space behind
        texts = [regex.sub(r" +(?= |[.,](?:\s|$))", "", text) for text in texts]
    line = texts[0]
    for number, (slot, following) in enumerate(zip(slots, texts[1:], strict=True)):
        if slot.kind is Kind.TERM:
            slot = replace(slot, text=_cased(slot.text, not WORD.search(line), style))
        previous = slots[number - 1] if number and not texts[number].strip() else None
        if style.cautious:
            line = f"{line.rstrip(' ')} {slot.text} {following.lstrip(' ')}"
        elif slot.kind is Kind.CHARACTER or (slot.kind is Kind.TERM and not slot.mark):
            line += slot.text + following
        else:
            left, right = _spaces(line, previous, slot, following)
            line = line.rstrip(" ") + left + slot.text + right + following.lstrip(" ")
    return line


def _cased(term: str, first: bool, style: Style) -> str:
    if style.capitals:
        return upper(term, style.language)
    return capitalise(term, style.language) if first and style.starts_with_capital and term.islower() else term


def _spaces(line: str, previous: Slot | None, slot: Slot, following: str) -> tuple[str, str]:
    """The space, or none, on each side of a slot. `previous` is the slot that `line` ends with."""
    before, after = line.rstrip(" "), following.lstrip(" ")
    left = " "
    if previous:
        opened = previous.kind is Kind.OPEN and previous.after != " "
        if opened or (previous.kind is Kind.TERM is slot.kind and is_wide(slot.text[0])):
            left = ""
    elif _OPENING.search(before[-10:]) and (slot.before != " " or before[-1] != "»"):
        left = ""
    elif slot.before and before.rpartition(" ")[2] == slot.before and not _UNSPACED.match(before[-1]):
        left = ""  # as in v{version}
    elif before[-1:] in ("-", "/", "'", "’") and slot.before.endswith(before[-1:]):
        left = ""
    right = " " if following.startswith(" ") or _LETTER.match(following) else ""
    unit = _LETTER.match(slot.after) and WORD.match(slot.after)
    if unit and (word := WORD.match(after)) and word[0] == unit[0]:
        right = ""  # as in {width}px
    if slot.kind is Kind.ADDRESS:
        return left, "" if _CLOSING.match(following) and not following.startswith(" ") else " "
    if _UNSPACED.match(before[-1:]):
        left = ""
    if _UNSPACED.match(after):
        right = ""
    if slot.kind is Kind.OPEN:
        return left, right * (slot.after == " ")
    return left * (slot.kind is not Kind.CLOSE or slot.before == " "), right
