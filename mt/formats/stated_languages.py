"""The check that a file is labelled with the languages that are being translated."""

from mt.errors import MtError
from mt.text.direction import Direction
from mt.text.languages import language_tag, may_be_same_language

_DEFAULT_SOURCE = "en"  # the source language of a template, if neither the file nor the model names one


def require_languages(stated: Direction, translated: Direction, where: str, *, is_template: bool = False) -> None:
    """Refuse a file whose `stated` languages differ from the `translated` ones.

    A template has no translations yet, so it may name its source language as the target.
    """
    if _conflicts(stated.source, translated.source):
        raise MtError(
            f"{where} says that its source is '{stated.source}', but this translation is from '{translated.source}'. "
            "Choose a model or an -s for that language, or correct the file if it is wrong."
        )
    source = language_tag(translated.source) or language_tag(stated.source) or _DEFAULT_SOURCE
    target_repeats_source = is_template and may_be_same_language(source, stated.target)
    if _conflicts(stated.target, translated.target) and not target_repeats_source:
        raise MtError(
            f"{where} is meant for '{stated.target}', but this translation is into '{translated.target}'. "
            "Choose a model or a -t for that language, or correct the file if it is wrong."
        )


def _conflicts(label: str, code: str) -> bool:
    return bool(language_tag(label)) and not may_be_same_language(code, label)
