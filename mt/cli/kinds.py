"""Which kind of file `mt translate` is given, and whether the output's name fits it."""

from collections.abc import Collection
from pathlib import Path

from mt import console
from mt.errors import MtError, UnfillableError
from mt.files.inputs import Input
from mt.formats.documents import (
    UNFILLABLE,
    Format,
    format_of_file,
    format_of_suffix,
    is_table_without_header,
    suffix_of,
)

TEXT = "text"  # for --format
_MAY_BE_NAMED_TXT = ("po", "xliff", "srt")  # as the first release allowed


def format_of_input(file: Input, languages: Collection[str | None]) -> Format | None:
    """None for lines of text. A suffix that is one of the given languages, as in `dev.ass`, names no format."""
    suffix = suffix_of(file.name)
    can_look_inside = format_of_suffix(suffix) is not None and file.size > 0  # a pipe has no size
    head = file.head() if can_look_inside else b""
    if head and is_table_without_header(file.name, head):
        console.say(f"{file.name} has no header, so each of its cells is translated.")
        return None
    try:
        return format_of_file(file.name, head, languages)
    except UnfillableError as error:
        raise UnfillableError(f"{error} If it is plain text, give --format text.") from None


def check_output_kind(
    output: Path, given: Format | None, languages: Collection[str | None], own: Collection[str]
) -> None:
    """`own` are the suffixes that suit the output too."""
    suffix = suffix_of(output.name)
    if suffix[1:] in languages or suffix in own or (given and suffix in given.suffixes):
        return
    if given is None and suffix == ".arb":  # the code of Arabic
        return
    is_text_name = suffix == ".txt" and given is not None and given.name not in _MAY_BE_NAMED_TXT
    if format_of_suffix(suffix) or suffix in UNFILLABLE or is_text_name:
        raise MtError(
            f"{output} would not be a {suffix} file: the output is always of the same kind as the input. "
            f"Give -i a {suffix} file, or choose another name."
        )
