"""Whether a translation has the numbers of its source. Their separators, script and order may change."""

import unicodedata
from collections import Counter
from collections.abc import Iterator

import regex

from mt.text.characters import CJK, LETTER

DIGIT = regex.compile(r"\d")
_THOUSANDS = r"[.,'’٬ \u00a0\u2009\u202f](?=\d{3}(?!\d))"
_SEPARATOR = r"[.,:٫](?=\d)"
NUMBER = regex.compile(rf"\d++(?:(?:{_THOUSANDS}|{_SEPARATOR})\d++)*+")
_NUMBER_IN_ITS_WORD = regex.compile(rf"(?<!{LETTER})[{LETTER}--\d]*+(?:{NUMBER.pattern}[{LETTER}--\d]*+)++", regex.V1)

_MYRIADS = regex.compile(r"\d ?[百千万萬亿億兆천만억조]")  # 5 million is 500万
_TWELVE_HOUR_CLOCK = regex.compile(r"(?i)\d ?[ap]\.?m\b")  # 7 pm is 19 Uhr
_COUNTED = regex.compile(rf"(?<!\d)\d\d?(?= ?[{CJK}\p{{Hangul}}])")  # May is 5月, and "two" may be 2つ
_HOURS = 12


def words_with_numbers(text: str) -> Iterator[tuple[int, int]]:
    """Where each number is, with the letters that touch it, as in A4 and 3rd."""
    return (match.span() for match in _NUMBER_IN_ITS_WORD.finditer(text))


def changed_numbers(source: str, translation: str) -> tuple[list[str], list[str]]:
    """The numbers that the translation lacks, and those that it adds."""
    both = f"{source}\n{translation}"
    if not DIGIT.search(both):
        return [], []
    has_myriads = bool(_MYRIADS.search(both))
    has_clock = bool(_TWELVE_HOUR_CLOCK.search(both))

    def count(text: str) -> Counter[str]:
        numbers = _numbers_in(text)
        if has_myriads:
            numbers = (number.replace(".", "").strip("0") for number in numbers)
        if has_clock:
            numbers = map(_on_twelve_hour_clock, numbers)
        return Counter(numbers)

    wanted = count(source)
    written = count(translation)
    may_be_words = count("\n".join(_COUNTED.findall(translation)))
    were_words = count("\n".join(_COUNTED.findall(source)))
    return list(wanted - written - were_words), list(written - wanted - may_be_words)


def _numbers_in(text: str) -> Iterator[str]:
    """In ASCII, without separators of thousands, and with a point for any other."""
    for number in NUMBER.findall(text):
        plain = regex.sub(r"\D", ".", regex.sub(_THOUSANDS, "", number))
        plain = DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], 0)), plain)
        parts = plain.split(".")
        is_date = len(parts) > 2  # its parts may change places
        yield from parts if is_date else [plain]


def _on_twelve_hour_clock(time: str) -> str:
    hour, point, minutes = time.removesuffix(".00").partition(".")
    return f"{int(hour) % _HOURS}{point}{minutes}" if 0 < len(hour) <= 2 else time
