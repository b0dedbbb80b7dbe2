"""Checking that a translation has the numbers of its source, each with its sign and its magnitude.

Separators, script and order may change. A number has every *reading* that the words around it allow: `7 pm` has the
readings 7 and 19. Two numbers agree if they have a reading in common.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice, pairwise

import regex

from mt.text.characters import CJK, LETTER, UNSPACED
from mt.text.direction import Direction
from mt.text.scales import Scale, in_digits, knows_scales, scales_after
from mt.text.segment import OBJECT

DIGIT = regex.compile(r"\d")
_THOUSANDS = r"[.,'’٬ \u00a0\u2009\u202f](?=\d{3}(?!\d))|,(?=(?:\d\d,){1,6}\d{3}(?!\d))"  # India has 12,34,567
_SEPARATOR = r"[.,:٫](?=\d)"
NUMBER = regex.compile(rf"\d++(?:(?:{_THOUSANDS}|{_SEPARATOR})\d++)*+")
_NUMBER_OR_FRACTION = regex.compile(rf"(?<![^\s(+−-])(?P<point>\.)\d++(?!\.\d)|{NUMBER.pattern}")  # .5 is not 5

_SIGNS = {**dict.fromkeys("-‐‑–−－", "-"), "+": "+", "＋": "+", "±": "±"}
_SIGN = rf"[{regex.escape(''.join(_SIGNS))}]"
# After a word or a number, a hyphen is not a minus sign: COVID-19, 3-5, 20%-30%.
_LEADING_SIGN = rf"(?<!{LETTER}|[%°′″\p{{Sc}}\p{{Pe}}\p{{Pd}}+{OBJECT}]|\d\.)(?P<sign>{_SIGN})\p{{Sc}}?"
_SIGN_BEFORE = regex.compile(rf"(?<={_LEADING_SIGN}|(?<!\d ?)\p{{Sc}}(?P<sign>{_SIGN}))", regex.V1)
# These can be a dash or a minus sign: 3 -5, 3月-5月, ?-1530, a hyphen before a date, and any en dash.
_MAY_BE_DASH = regex.compile(rf"(?<=\d(?: |[{UNSPACED}\p{{Hangul}}]{{1,2}})|[?？])|.\d++[年月日]|–")
_SIGN_IN_WORDS = regex.compile(
    r"(?i)(?<=(?:\b(?:m[ií]nus|negative|moins|menos|meno|min|eksi|минус|мінус|영하|마이너스)|零下|氷点下|マイナス|负|負"
    r"|\b(?P<plus>plus|плюс)) ?)"
)
_NUMBER_IN_ITS_WORD = regex.compile(
    rf"(?:(?:{_LEADING_SIGN}\.?|(?<!\d ?)\p{{Sc}}{_SIGN}?|(?<![^\s(])\.)(?=\d))?"
    rf"(?<!{LETTER})[{LETTER}--\d]*+(?:{NUMBER.pattern}(?:–(?=\d)|[{LETTER}--\d]*+))++",
    regex.V1,
)

# "am" or "pm". Before a word, "am" can also be German for "at the".
_HALF_OF_DAY = regex.compile(r"(?i)\s?(?:(?P<half>p)\.? ?m|(?P<half>a)(?:\. ?m|m(?! \p{L}))|am)\b(?:\.(?=.))?")
_TIME = regex.compile(r"(?P<hour>0?[1-9]|1[0-2])(?P<minutes>\.[0-5]\d)?")
_ON_24_HOURS = regex.compile(r"(?P<hour>[01]?\d|2[0-4])(?P<minutes>:[0-5]\d|\.00|(?<=0\d)\.[0-5]\d)")
_HOURS = 12
_RANGE_GAP = regex.compile(r"\s?[\p{Pd}~〜～/到至]\s?\p{Sc}?|\s\p{L}{1,5}\s\p{Sc}?")  # 3-5, and 3 to 5
# In Chinese, Japanese and Korean, a small number may translate a word: May is 5月, and "two" may be 2つ.
_BEFORE_COUNTER_WORD = regex.compile(rf"\d\d? ?[{CJK}\p{{Hangul}}]")
# A scale word after a year or a name may be unrelated: "weil 2020 Millionen kamen", "weil COVID-19 Millionen traf".
_YEAR_OR_NAME = regex.compile(rf"(?:(?:1\d|20)\d\d|(?<=\p{{Lu}}-?)\d++) [^{CJK}\p{{Hangul}}]")
_USUAL_POWERS = (3, 6, 9, 12)
_LONGEST_SCALED = 18  # digits. A longer number gets no scale word.
_MOST_SCALES = 3  # scale words after one number


@dataclass(eq=False)
class _Number:
    start: int
    end: int
    """The position after the number, and after its scale word or "pm" if it has one."""
    digits: str
    """The number in ASCII digits, without thousands separators, and with a point for any other separator."""
    readings: set[str]
    """The values that it can have, without a sign."""
    signs: tuple[str, ...] = ("",)
    """The signs that it can have, the most likely first."""
    scales: list[Scale] = field(default_factory=list)
    half_of_day: str = ""
    """The first letter of "am" or "pm"."""
    ends_range: bool = False
    may_be_word: bool = False
    """Whether the other language may write it as a word."""

    def signed_readings(self) -> set[str]:
        return {sign + reading for sign in self.signs for reading in self.readings}


def words_with_numbers(text: str) -> list[tuple[int, int]]:
    """Return the position of each number, with its sign and the letters that touch it, as in -5, A4 and 3rd."""
    return [match.span() for match in _NUMBER_IN_ITS_WORD.finditer(text)]


def changed_numbers(source: str, translation: str, direction: Direction) -> tuple[list[str], list[str]]:
    """Return the numbers that the translation lacks, and the numbers that it adds."""
    wanted = _numbers_in(source, direction.source)
    written = _numbers_in(translation, direction.target)
    for numbers, other_language in ((wanted, direction.target), (written, direction.source)):
        for number in numbers:
            if number.scales and not knows_scales(other_language):
                number.readings |= _before_unknown_scale(number)
    missing, added = _unmatched(wanted, written)
    return _as_quoted(missing, source), _as_quoted(added, translation)


def unambiguous_forms(text: str, direction: Direction) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and new form of each number whose value depends on a word after it.

    The new form needs no word: 5 million becomes 5,000,000, and 7 pm becomes 19:00.
    """
    for number in _numbers_in(text, direction.source):
        if number.ends_range:  # the word belongs to both numbers of the range
            continue
        if number.half_of_day == "p":
            hour, _, minutes = number.digits.partition(".")
            yield number.start, number.end, f"{int(hour) % _HOURS + _HOURS}:{minutes or '00'}"
        elif number.scales and len(number.readings) == 1 and (value := min(number.readings)).isdecimal():
            yield number.start, number.end, in_digits(int(value), direction.target)


def has_half_of_day(text: str, number_end: int) -> bool:
    """Return whether "am" or "pm" follows the number."""
    return bool(_HALF_OF_DAY.match(text, number_end))


def _unmatched(wanted: list[_Number], written: list[_Number]) -> tuple[list[_Number], list[_Number]]:
    """Pair the numbers of both texts, and return the numbers of each text that are left over.

    The least ambiguous number chooses first, and takes the least ambiguous partner.
    """

    def ambiguity(number: _Number) -> tuple[bool, int]:
        return number.may_be_word, len(number.signed_readings())

    with_reading: dict[str, list[_Number]] = {}
    for number in sorted(written, key=ambiguity, reverse=True):
        for reading in number.signed_readings():
            with_reading.setdefault(reading, []).append(number)
    matched: set[_Number] = set()
    for number in sorted(wanted, key=ambiguity):
        partners = []
        for reading in sorted(number.signed_readings()):
            waiting = with_reading.get(reading, [])
            while waiting and waiting[-1] in matched:
                waiting.pop()
            partners += [each for each in waiting[-1:] if {each.half_of_day, number.half_of_day} != {"a", "p"}]
        if partners:
            matched |= {number, min(partners, key=ambiguity)}
    return [each for each in wanted if each not in matched], [each for each in written if each not in matched]


def _as_quoted(numbers: list[_Number], text: str) -> list[str]:
    """Return the numbers as a message quotes them, except the numbers that the other language may write as words."""
    shown = [each.signs[0] + text[each.start : each.end] for each in numbers if not each.may_be_word]
    return list(dict.fromkeys(shown))


def _numbers_in(text: str, language: str) -> list[_Number]:
    numbers: list[_Number] = []
    for found in _NUMBER_OR_FRACTION.finditer(text):
        digits = _ascii_digits(f"0{found[0]}" if found["point"] else regex.sub(_THOUSANDS, "", found[0]))
        if digits.count(".") > 1:  # a date, whose parts may change places
            for part in regex.finditer(r"\d+", text, pos=found.start(), endpos=found.end()):
                value = _ascii_digits(part[0])
                numbers.append(_Number(part.start(), part.end(), value, {value}))
            continue
        number = _Number(found.start(), found.end(), digits, {digits}, _signs_before(text, found.start()))
        _read_time(number, text)
        if len(digits) <= _LONGEST_SCALED and not number.half_of_day:
            number.scales = list(islice(scales_after(text, found.end(), language), _MOST_SCALES))
        if _YEAR_OR_NAME.match(text, found.start()):
            number.scales = [scale._replace(is_sure=False) for scale in number.scales]
        is_bare = number.signs[0] == "" and not any(scale.is_sure for scale in number.scales)
        number.may_be_word = is_bare and bool(_BEFORE_COUNTER_WORD.match(text, found.start()))
        numbers.append(number)
    numbers = [_multiplied(parts, text) for parts in _compounds(numbers, text)]
    for first, second in pairwise(numbers):
        if _RANGE_GAP.fullmatch(text, first.end, second.start):
            _share_within_range(first, second)
    return numbers


def _ascii_digits(number: str) -> str:
    """Convert digits of any script to ASCII, and any other character to a point."""
    return "".join(str(unicodedata.decimal(character, ".")) for character in number)


def _signs_before(text: str, start: int) -> tuple[str, ...]:
    if found := _SIGN_BEFORE.match(text, start):
        sign = _SIGNS[found["sign"]]
        return (sign, "") if sign == "-" and _MAY_BE_DASH.match(text, found.start("sign")) else (sign,)
    if word := _SIGN_IN_WORDS.match(text, start):
        return "", "+" if word["plus"] else "-"
    return ("",)


def _read_time(number: _Number, text: str) -> None:
    """Add the readings of a time. It may lose ":00" and a leading zero, and "pm" may become the 24-hour clock."""
    half = _HALF_OF_DAY.match(text, number.end)
    time = _TIME.fullmatch(number.digits)
    if half and time:
        number.half_of_day = (half["half"] or "").lower()
        number.end = half.end() if number.half_of_day else number.end
        number.readings |= _clock_readings(time, number.half_of_day)
    elif time := _ON_24_HOURS.fullmatch(text, number.start, number.end):
        number.readings.add(f"{int(time['hour'])}{_ascii_digits(time['minutes'])}".removesuffix(".00"))


def _clock_readings(time: regex.Match, half_of_day: str) -> set[str]:
    hour = int(time["hour"])
    if half_of_day == "p":
        hours = {hour, hour % _HOURS + _HOURS}
    else:
        hours = {hour, 0, 2 * _HOURS} if hour == _HOURS else {hour}
    minutes = time["minutes"] or ""
    return {f"{each}{minutes}".removesuffix(".00") for each in hours}


def _compounds(numbers: list[_Number], text: str) -> list[list[_Number]]:
    """Group the parts that form one number, as in 1億2000万 and "2 million 300 thousand"."""
    groups: list[list[_Number]] = []
    for number in numbers:
        if groups and len(groups[-1]) <= _MOST_SCALES and _continues(groups[-1][-1], number, text):
            groups[-1].append(number)
        else:
            groups.append([number])
    return groups


def _continues(previous: _Number, number: _Number, text: str) -> bool:
    if not previous.scales or len(number.digits) > previous.scales[-1].power:
        return False
    last = previous.scales[-1]
    gap = text[last.end : number.start]
    if gap == " ":
        return bool(number.scales) and number.scales[-1].power < last.power
    return not gap and not text[last.end - 1].isascii()  # 5m30 is a length, not a compound


def _multiplied(parts: list[_Number], text: str) -> _Number:
    """Combine the parts into one number, whose readings include the scale words."""
    number = parts[0]
    if not number.scales:
        return number
    readings = {_value(parts)}
    if len(parts) == 1:
        written = _ascii_digits(text[number.start : number.end])
        if written.count(".") == 1 and not regex.search(r"\s", text[number.start : number.end]):
            readings.add(_times_power_of_ten(written, sum(scale.power for scale in number.scales)))  # 1.234 billion
        power = 0
        for scale in number.scales:
            if not scale.is_sure:
                readings.add(_times_power_of_ten(number.digits, power) if power else number.digits)
            power += scale.power
    last = parts[-1]
    number.end = last.scales[-1].end if last.scales else last.end
    number.may_be_word &= len(parts) == 1 and len(number.scales) == 1
    number.readings = readings
    return number


def _value(parts: Sequence[_Number]) -> str:
    """Add up the parts of a number. A scale word also multiplies the smaller parts before it: 2千5百万 is 2500万."""
    terms: list[tuple[Decimal, int]] = []
    for part in parts:
        value = Decimal(part.digits)
        power = 0
        for power in (scale.power for scale in part.scales):
            while terms and terms[-1][1] < power:
                value += terms.pop()[0]
            value = value.scaleb(power)
        terms.append((value, power))
    return _times_power_of_ten(sum((value for value, _ in terms), Decimal()), 0)


def _times_power_of_ten(value: str | Decimal, power: int) -> str:
    return f"{Decimal(value).scaleb(power).normalize():f}"


def _share_within_range(first: _Number, second: _Number) -> None:
    """Add readings to the first number of a range. In "3 to 5 million" and "3-5 pm", the word applies to both."""
    if first.scales or first.half_of_day or len(first.digits) > _LONGEST_SCALED:
        return
    if second.scales:
        second.ends_range = True
        first.readings.add(_times_power_of_ten(first.digits, sum(scale.power for scale in second.scales)))
    elif second.half_of_day and (time := _TIME.fullmatch(first.digits)):
        second.ends_range = True
        first.readings |= _clock_readings(time, second.half_of_day)


def _before_unknown_scale(number: _Number) -> set[str]:
    """Return the digits that a language could write before its unknown word for a thousand, a million and so on."""
    return {_times_power_of_ten(reading, -power) for reading in number.readings for power in _USUAL_POWERS}
