"""Limits on input, so that a damaged or hostile file cannot exhaust the machine. docs/data.md lists them."""

from mt.errors import MtError, TooLargeError

LINE = 1_000_000  # characters in a line, cell or segment
DOCUMENT = 64_000_000  # characters in a file or JSON value that must be in memory all at once
COLUMNS = 2_000
XML_TAGS = 1_000_000  # tags in memory at once
NESTING = 500  # elements or values inside one another
PACKAGE = 1 << 30  # bytes that a docx or xlsx file may unpack to, with its pictures
SENTENCES_TO_ALIGN = 300_000  # on one side. Each needs about 12 kB of memory.
UNPACKED_FREE = 32 << 20  # bytes that any compressed file may unpack to
UNPACKED_RATIO = 250  # further bytes for each byte of the file. Real text is 3 to 30 times larger unpacked.


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > UNPACKED_FREE + UNPACKED_RATIO * packed:
        raise TooLargeError(
            f"{name} unpacks to more than the limit of {UNPACKED_RATIO} times its size, which is too much for "
            "real text. If you trust the file, unpack it yourself."
        )


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise MtError(f"{name} has more than the limit of {COLUMNS:,} columns. Give one pair in each row.")


def line_too_long(name: str, line: int) -> MtError:
    return MtError(f"{name}, line {line}: longer than the limit of {LINE:,} characters. Put one sentence on each line.")


def document_too_large(name: str) -> MtError:
    return MtError(f"{name} is larger than the limit of {DOCUMENT:,} characters for one document. Split it.")


def too_many_sentences(name: str) -> MtError:
    return MtError(f"{name} has more than the limit of {SENTENCES_TO_ALIGN:,} sentences to align. Split it.")


def nested_too_deeply(name: str, line: int, limit: int = NESTING) -> MtError:
    return MtError(
        f"{name}, line {line}: nested deeper than the limit of {limit} levels. Look for an unclosed tag or bracket."
    )
