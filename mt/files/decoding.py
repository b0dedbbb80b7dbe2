"""Turning bytes into text. Every file and pipe of every command goes through `decode`."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from mt import console
from mt.errors import MtError
from mt.files.inputs import BLOCK, LONGEST_CHARACTER

UTF8 = "utf-8"
BOM = "\ufeff"
# Below this confidence, chardet is often wrong: on a line with one accent, or in a language that it does not know.
LEAST_CONFIDENCE = 0.15
LEAST_CONFIDENCE_IN_CP1252 = 0.03  # Most files that are not Unicode are in this code page, so it needs less evidence.
# These would misread the curly quotes of Windows-1252, or in the case of UTF-7, ASCII that has a plus sign.
NEVER_GUESSED = ("iso8859-1", "iso8859-15", "mac-latin2", "utf-7")
MOST_ZERO_SHARE = 0.1  # Text may have a few stray zero bytes, but pictures and programs are full of them.
SEVEN_BIT_ENCODINGS = ("iso2022", "utf-7", "hz")  # These spell other letters with the bytes of ASCII.
# Bytes that are common in UTF-8, and that text in a code page almost never has. Windows-1252 shows them as Ã¤ or â€™.
UTF8_TRACE = re.compile(
    rb"""(?=[\xc2-\xef]) (?<![\x80-\xff]) (?:
        (?<=[a-z]) (?<![\x80-\xff].) [\xc3-\xc5][\x80-\xbf] (?![\x80-\xff])  # an accented letter after a small letter
      | (?: [\xc3-\xc5][\x80-\xbf] )++ (?=[a-z])                             # or before one
      | \xc2[\xa1\xa3\xbf] (?=\w)                                            # an inverted ! or ?, or a pound sign
      | \xe2\x80[\x90-\xbf]                                                  # a dash or a quotation mark
      | (?: [\xce-\xd1\xd7-\xd9][\x80-\xbf] ){4,}+ (?![\x80-\xff])           # a Greek, Cyrillic, Hebrew or Arabic word
      | (?: [\xe0-\xef][\x80-\xbf]{2} ){3,}+ (?![\x80-\xff])                 # a word in an Asian script
    )""",
    re.VERBOSE,
)
ASK_FOR_ENCODING = "Or name its encoding with --encoding, such as cp1252 (Western Windows), cp1251 or gb18030."
ENCODING_NOTICES = {
    "encoding_detected": (
        "{file} is not UTF-8, and is read as {encoding}. If that is wrong, save it as UTF-8. Or give --encoding."
    ),
    "encoding_ignored": "{file} is valid UTF-8, so it is read as UTF-8 and not as {encoding}.",
}


def _say(kind: str, **facts: str) -> None:
    console.say(ENCODING_NOTICES[kind].format(**facts))


def decode(
    blocks: Iterable[bytes],
    name: str,
    given: str | None = None,
    notify: Callable[..., None] = _say,
    on_encoding: Callable[[str], object] = lambda encoding: None,
) -> Iterator[str]:
    """Yield the text of a file in pieces, each as soon as its bytes have arrived. Only BOMs are dropped.

    `given` is the encoding that the user named, or that the file declares. A file in Unicode ignores it, because it
    may be meant for another file of the command. `notify` is called with a key of ENCODING_NOTICES and its facts.
    """
    given = given and _codec_name(given, name)
    blocks = iter(blocks)
    lines = _LineCounter()
    for block in blocks:
        if not _is_plain_ascii(block) or (given or "").startswith(SEVEN_BIT_ENCODINGS):
            break
        text = block.decode("ascii")
        lines.add(text)
        yield text
    else:
        return

    start = _with_rest_of_line(block, blocks)
    encoding = _choose_encoding(start, name, given)
    on_encoding(encoding)
    blocks = chain([start], blocks)
    if not given and not encoding.startswith("utf"):
        blocks = _without_utf8(blocks, name, lines, _first_invalid_line(start, lines))
        blocks = chain([next(blocks)], blocks)  # A file that is refused at once needs no notice.
        notify("encoding_detected", file=name, encoding=familiar_name(encoding))
    elif given and not given.startswith("utf") and encoding.startswith(UTF8):
        notify("encoding_ignored", file=name, encoding=given)
    try:
        for text in codecs.iterdecode(blocks, encoding):
            lines.add(text)
            yield text.replace(BOM, "")
    except UnicodeDecodeError as error:
        valid = error.object[: error.start].decode(encoding, "ignore")
        yield valid.replace(BOM, "")  # A pipe still gets an answer for the lines before the error.
        raise MtError(
            f"{name}, line {lines.line_after(valid)}: byte 0x{error.object[error.start]:02X} is not valid "
            f"{familiar_name(encoding)}. Repair that line, or save the file as UTF-8. {ASK_FOR_ENCODING}"
        ) from None


def familiar_name(encoding: str) -> str:
    """Return the name by which users know one of Python's codecs."""
    if encoding.startswith("cp125"):
        return f"Windows-{encoding[2:]} ({encoding})"
    return re.sub("-(LE|BE|SIG)$", "", encoding.upper())


def _choose_encoding(start: bytes, name: str, given: str | None) -> str:
    """Ask chardet. Where it is unsure, return UTF-8, so that decoding fails at a line that the message can name."""
    import chardet

    if b"\0" in start:  # This may be UTF-16 or UTF-32, which chardet needs in whole characters.
        sample = start[: len(start) - len(start) % LONGEST_CHARACTER]
    else:
        sample = b"".join(line for line in start.splitlines(keepends=True) if not line.isascii())
        if sample[:1].isascii():
            sample = b"\n" + sample  # Otherwise, chardet takes a text that starts with BMW for a BMP picture.
    guess = chardet.detect(sample, exclude_encodings=NEVER_GUESSED, no_match_encoding="ascii", compat_names=False)
    encoding = guess["encoding"] or "ascii"
    least_confidence = LEAST_CONFIDENCE_IN_CP1252 if encoding == "cp1252" else LEAST_CONFIDENCE
    is_byte_order_given = _is_wide(given) and encoding.endswith(("-le", "-be"))  # Without a BOM, it is only a guess.
    if given and (is_byte_order_given or not encoding.startswith("utf")):
        encoding = given
    elif encoding == "ascii" or guess["confidence"] < least_confidence:
        encoding = UTF8
    if start.count(0) > max(MOST_ZERO_SHARE * len(start), 2) + start.count(b"\n") and not _is_wide(encoding):
        raise MtError(
            f"{name} is not a text file, nor in any format that mt reads. "
            "If it is UTF-16, give --encoding utf-16-le or utf-16-be."
        )
    return encoding


def _without_utf8(blocks: Iterable[bytes], name: str, lines: "_LineCounter", invalid_line: int) -> Iterator[bytes]:
    """Pass on the blocks of a file whose code page was guessed, and stop at the first trace of UTF-8.

    No detector can tell UTF-8 with one broken byte from a code page, and such a guess would garble every other line.
    """
    for block in blocks:
        trace = UTF8_TRACE.search(block)
        if trace:
            line = lines.line_after(block[: trace.start()].decode("latin-1"))
            raise MtError(
                f"{name}, line {line}: {trace[0].decode(UTF8, 'replace')[:10]!r} is written in UTF-8, but "
                f"line {invalid_line} is not valid UTF-8. Repair line {invalid_line}. {ASK_FOR_ENCODING}"
            )
        yield block


def _first_invalid_line(start: bytes, lines: "_LineCounter") -> int:
    """Return the number of the first line that is not UTF-8."""
    return lines.line_after(start.decode(UTF8, "replace").partition("\ufffd")[0])


class _LineCounter:
    """Counts the lines that have been decoded, for messages."""

    def __init__(self) -> None:
        self._line_feeds = 0
        self._carriage_returns = 0  # These end the lines of a file that has no line feeds.

    def add(self, text: str) -> None:
        self._line_feeds += text.count("\n")
        self._carriage_returns += 0 if self._line_feeds else text.count("\r")

    def line_after(self, text: str) -> int:
        """Return the number of the line on which `text` would end, if it came next."""
        return 1 + (self._line_feeds + text.count("\n") or self._carriage_returns + text.count("\r"))


def _is_plain_ascii(block: bytes) -> bool:
    """Return whether the bytes read the same in any encoding, and so tell nothing about it."""
    return block.isascii() and b"\0" not in block


def _with_rest_of_line(block: bytes, following: Iterator[bytes]) -> bytes:
    """Wait for the end of the first line that is not ASCII. A pipe may pause in the middle of a character."""
    while len(block) <= BLOCK and _is_plain_ascii(block.rpartition(b"\n")[0]):
        more = next(following, b"")
        if not more:
            break
        block += more
    return block


def _is_wide(encoding: str | None) -> bool:
    """Return whether even ASCII letters take several bytes."""
    return encoding is not None and encoding.startswith(("utf-16", "utf-32"))


def _codec_name(encoding: str, file: str) -> str:
    """Return Python's name for an encoding that the user or the file gave."""
    try:
        name = codecs.lookup(encoding).name
        "a".encode(name)  # This raises for a codec that is not for text, such as hex.
        if name.endswith(("idna", "punycode", "escape")):
            raise LookupError(name)
    except (LookupError, ValueError):
        raise MtError(
            f"{file} cannot be read as {encoding!r}: there is no such encoding. "
            "Give one such as utf-8, cp1252 or gb18030 with --encoding."
        ) from None
    return f"{name}-le" if name in ("utf-16", "utf-32") else name  # Without a BOM, assume the byte order of Windows.
