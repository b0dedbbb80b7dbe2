"""Which file names mean plain lines of text. Any other kind of file would be ruined if it were read as lines."""

from collections.abc import Collection
from pathlib import PurePath

from mt.files.paths import plain_name
from mt.text.languages import SOURCE_CODES, TARGET_CODES, matching_labels

# The files of a corpus are named after their side, their split, or the last tool that processed them.
_SIDES = (*SOURCE_CODES, *TARGET_CODES, "ref", "hyp")
_SPLITS = ("train", "valid", "dev", "devtest", "test")
_PROCESSING = ("raw", "clean", "norm", "tok", "detok", "tc", "true", "lc", "bpe", "sp")
TEXT_SUFFIXES = frozenset(("", "txt", "text", *_SIDES, *_SPLITS, *_PROCESSING))


def is_text_name(name: str, languages: Collection[str | None]) -> bool:
    """Whether the name has no suffix, a suffix of text files, or the code of one of the languages, as `news.de` has."""
    suffix = PurePath(plain_name(name)).suffix.removeprefix(".")
    if suffix.lower() in TEXT_SUFFIXES:
        return True
    return any(matching_labels(code, [suffix]) for code in languages if code)
