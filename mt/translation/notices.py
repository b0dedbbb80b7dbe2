"""What a Translator warns of."""

import threading
from collections.abc import Hashable, Iterable

from mt import console
from mt.storage.model import Model
from mt.text.direction import Direction
from mt.text.languages import SOURCE_CODES, TARGET_CODES, base_language, language_named, matching_labels

_NO_SINGLE_LANGUAGE = ("", "mul", *SOURCE_CODES, *TARGET_CODES)  # `mul` is ISO's code for several languages


class Notices:
    """Those that any call may draw are given once, since a pipe or a server makes a call for each line."""

    def __init__(self) -> None:
        self._given: set[Hashable] = set()
        self._lock = threading.Lock()

    def output_reached_limit(self, source: str, most_tokens: int) -> None:
        self._warn_once(
            "limit",
            f"The translation of {source[:40]!r} reached the model's limit of {most_tokens} tokens, "
            "and may be unfinished. Others may too.",
        )

    def engine_has_no_mbr(self) -> None:
        self._warn_once(
            "mbr", "The model validated best with MBR, which only the torch engine has. This is beam search."
        )

    def check_direction(self, model: Model, direction: Direction) -> None:
        """Codes that are given are accepted, as a model's own may be wrong. More often, it is the wrong model."""
        own = model.description.direction
        reads_source = model.description.directions or _may_be(own.source, direction.source)  # it refuses any other
        if reads_source and written_language(model, direction) == direction.target:
            return
        self._warn_once(
            direction,
            f"The model translates {own}, not {direction}. The codes that you gave do not change which languages it "
            "reads and writes.",
        )

    def _warn_once(self, topic: Hashable, message: str) -> None:
        with self._lock:
            if topic in self._given:
                return
            self._given.add(topic)
        console.warn(message)


def written_language(model: Model, direction: Direction) -> str:
    """The direction's target, unless the model is known to write another language."""
    own = model.description.target_lang
    if model.description.directions or model.tokenizer.tag_for(direction) or _may_be(own, direction.target):
        return direction.target
    return own


def _may_be(own_code: str, given_code: str) -> bool:
    return own_code in _NO_SINGLE_LANGUAGE or bool(matching_labels(given_code, [own_code]))


def check_document_languages(named_in_file: Iterable[str], direction: Direction) -> None:
    """A template may name its source language as the target."""
    expected = {base_language(direction.source), base_language(direction.target)}
    for named in sorted(named_in_file):
        if direction.target and language_named(named) and base_language(named) not in expected:
            console.warn(f"The file is meant for '{named}', but the model translates into '{direction.target}'.")


def check_target_is_chosen(model: Model, direction: Direction, name: str) -> None:
    """This is no warning, as the text may well have its tags."""
    tags = model.tokenizer.tags
    if len(tags) > 1 and not model.description.directions and not model.tokenizer.tag_for(direction):
        console.say(
            f"{name} writes several languages. Choose one with -t, or start each line with one of its tags: "
            + " ".join(sorted(tags.values()))
        )
