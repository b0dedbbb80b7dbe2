"""Refusing to fill a file that is labelled with other languages than those that are translated."""

from mt.errors import MtError
from mt.text.direction import Direction
from mt.text.languages import language_tag, may_be_same_language

USUAL_SOURCE = "en"  # of a template, where neither it nor the model says


def require_languages(stated: Direction, translated: Direction, where: str, *, is_template: bool = False) -> None:
    """A template, which has no translations yet, may name its source language as the target."""
    if _conflicts(stated.source, translated.source):
        raise MtError(
            f"{where} says that its source is '{stated.source}', but this translation is from '{translated.source}'. "
            "Choose a model or an -s for that language, or correct the file if it is wrong."
        )
    source = language_tag(translated.source) or language_tag(stated.source) or USUAL_SOURCE
    names_its_source = is_template and may_be_same_language(source, stated.target)
    if _conflicts(stated.target, translated.target) and not names_its_source:
        raise MtError(
            f"{where} is meant for '{stated.target}', but this translation is into '{translated.target}'. "
            "Choose a model or a -t for that language, or correct the file if it is wrong."
        )


def _conflicts(label: str, code: str) -> bool:
    return bool(language_tag(label)) and not may_be_same_language(code, label)
