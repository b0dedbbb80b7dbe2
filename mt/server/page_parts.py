"""Dividing the page's text into the sentences that it shows, with what a translation keeps between them."""

from itertools import pairwise, takewhile

from mt.documents.service import Service
from mt.server.schemas import Schema
from mt.text.languages import CJK_SCRIPTS, script_of
from mt.text.sentence_places import sentence_places


class Part(Schema):
    """A sentence, with what the translation has unchanged around it: spaces, line ends, list markers and tags."""

    before: str
    sentence: str
    after: str = ""


def parts_of(text: str, service: Service) -> list[Part]:
    """Split a text into its sentences. It stays whole if it has none, or if the memory has all of it as one unit."""
    places = sentence_places(text, service.direction.source)
    if not places or (service.memory is not None and service.memory.translates(text)):
        places = [(len(text) - len(text.lstrip()), len(text.rstrip()))]
    parts = [Part(before=text[: places[0][0]], sentence=text[slice(*places[0])])]
    for (_, previous_end), (start, end) in pairwise(places):
        gap = _gap(text[previous_end:start], service.direction.target)
        parts[-1].after = "".join(takewhile(lambda character: not character.isspace(), gap))
        parts.append(Part(before=gap.removeprefix(parts[-1].after), sentence=text[start:end]))
    parts[-1].after = text[places[-1][1] :]
    return parts


def _gap(between: str, target: str) -> str:
    """Return what stands between two translated sentences. If it is only a space, Chinese and Japanese have none."""
    if between.strip(" \u3000"):
        return between
    return "" if script_of(target) in CJK_SCRIPTS else between.replace("\u3000", " ") or " "
