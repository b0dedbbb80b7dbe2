"""Which encoding some bytes are in. A guess is made only when the evidence is clear."""

import codecs
import re
from collections.abc import Sequence

import regex

from mt.errors import MtError
from mt.text.languages import base_language, script_of

BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
WESTERN = ("cp1252", "mac-roman", "cp850")  # the last two are Excel's "CSV (Macintosh)" and "CSV (MS-DOS)"
LATIN_PAGES = {
    "pl cs sk hu sl hr bs sr ro": ("cp1250", "iso8859-2"),
    "tr az": ("cp1254",),
    "lt lv et": ("cp1257",),
    "vi": ("cp1258",),
}
SCRIPT_PAGES = {
    "Cyrl": ("cp1251", "koi8-r", "koi8-u", "cp866", "iso8859-5"),
    "Grek": ("cp1253",),
    "Hebr": ("cp1255",),
    "Arab": ("cp1256",),
    "Thai": ("cp874",),
    "Hans": ("gb18030", "big5hkscs"),
    "Hant": ("gb18030", "big5hkscs"),
    "Jpan": ("cp932", "euc_jis_2004"),
    "Kore": ("cp949",),
}
ALL_LATIN = [*WESTERN, *(page for pages in LATIN_PAGES.values() for page in pages)]
ALL_PAGES = [*ALL_LATIN, *(page for pages in SCRIPT_PAGES.values() for page in pages)]
FAMILIAR_NAMES = {"cp932": "Shift-JIS (cp932)", "euc_jis_2004": "EUC-JP", "big5hkscs": "Big5", "gb18030": "GB18030"}

CLEAR_MARGIN = 1.15  # how much likelier than any other reading a guess must be
FEW_BYTES = 6  # too few to judge by statistics: they must all be everyday characters
EVERYDAY = frozenset("àáãäåæçèéêëíîïñóôöøùúûüßÄÖÜÉ‘’“”„«»–—…€£°©®¿¡\xa0")
UTF8_ACCENT = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]")
# Unassigned or control characters, and symbols in the middle of a Latin word.
NONSENSE = regex.compile(
    r"[\p{Co}\p{Cn}\x01-\x08\x0e-\x19\x7f-\x9f]|[a-z][[\p{S}\p{No}¶§†‡‰¿¡„]--\p{ASCII}--[´×®™°]][a-z]", regex.V1
)


def checked(encoding: str, file: str) -> str:
    """Python's name for an encoding that the user or the file gave."""
    try:
        name = codecs.lookup(encoding).name
        if name.endswith(("idna", "punycode", "escape")) or not "a".encode(name):  # nor is hex for text files
            raise LookupError(name)
    except (LookupError, ValueError):
        raise MtError(
            f"{file} cannot be read as {encoding!r}: there is no such encoding. "
            "Give one such as utf-8, cp1252 or gb18030 with --encoding."
        ) from None
    return name.removesuffix("-sig")


def familiar_name(encoding: str) -> str:
    if encoding.startswith("cp125"):
        return f"Windows-{encoding[2:]} ({encoding})"
    return FAMILIAR_NAMES.get(encoding) or encoding.upper().replace("-LE", "").replace("-BE", "")


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a BOM shows, or that the zero bytes of UTF-16 do."""
    if named := next((name for mark, name in BOMS.items() if head.startswith(mark)), None):
        return named
    head = head[: min(len(head), 4096) & ~1]
    for name, low, high in (("utf-16-le", head[::2], head[1::2]), ("utf-16-be", head[1::2], head[::2])):
        if high.count(0) <= low.count(0):
            continue
        mostly_latin = high.count(0) > max(len(high) / 2, 1)
        if mostly_latin or ("\n" in head.decode(name, "ignore") and broken_share(head) > 0.2):
            return name
    return None


def broken_share(sample: bytes) -> float:
    """Of the characters outside ASCII, the share that is not UTF-8."""
    valid = sample.decode(errors="ignore")
    good, bad = len(valid) - len(valid.encode("ascii", "ignore")), len(sample) - len(valid.encode())
    return bad / max(good + bad, 1)


def holds_utf8(sample: bytes, rival: str) -> bool:
    """Whether part of the sample is UTF-8, beyond what text in the `rival` encoding could be by chance."""
    # In Thai and in the encodings with two bytes to a character, any short word may look like an accent.
    accents_tell = rival != "cp874" and len(b"\xb0\xa1\x88\xa1".decode(rival, "replace")) == 4
    return any(
        len(line) - len(line.decode()) >= 8 or (accents_tell and UTF8_ACCENT.search(line))
        for line in sample.splitlines()
        if not line.isascii() and not broken_share(line)
    )


def _pages_of(language: str) -> Sequence[str]:
    script = script_of(language)
    if script == "Latn":
        return next(
            (pages for codes, pages in LATIN_PAGES.items() if base_language(language) in codes.split()), WESTERN
        )
    return SCRIPT_PAGES.get(script or "", ALL_PAGES)


def _unusual_share(text: str) -> float:
    foreign = [character for character in text if not character.isascii()]
    return sum(character not in EVERYDAY for character in foreign) / max(len(foreign), 1)


def _makes_sense(text: str, page: str) -> bool:
    plain = len(text.encode("ascii", "ignore"))
    if len(text.encode(page, "ignore")) - plain < FEW_BYTES and _unusual_share(text):
        return False
    if page in ALL_LATIN and plain < 0.6 * len(text):
        return False
    return len(NONSENSE.findall(text)) <= (len(text) - plain) // 100


def legacy_encoding(sample: bytes, languages: Sequence[str]) -> str | None:
    """The encoding of some lines that are not UTF-8. None if it is unclear, or if they are damaged UTF-8."""
    import chardet

    if broken_share(sample) <= 0.5:
        return None
    # English is written in every code page, so the other language decides.
    telling = [code for code in languages if base_language(code) != "en"] or languages
    pages = {page for code in telling for page in _pages_of(code)} or set(ALL_PAGES)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=pages, no_match_encoding=min(pages), compat_names=False
    )
    likelihood = {codecs.lookup(guess["encoding"]).name: guess["confidence"] for guess in guesses if guess["encoding"]}
    readings: dict[str, str] = {}  # each different text, and the commonest page that gives it
    for page in sorted(pages, key=ALL_PAGES.index):
        try:
            text = sample.decode(page)
        except UnicodeDecodeError:
            continue
        if _makes_sense(text, page):
            first = readings.setdefault(text, page)
            likelihood[first] = max(likelihood.get(first, 0), likelihood.get(page, 0))
    if not readings:
        return None
    best, *rivals = sorted(readings.values(), key=lambda page: -likelihood[page])
    clear = likelihood[best] > CLEAR_MARGIN * max((likelihood[page] for page in rivals), default=0)
    # Quotes and currency signs tell statistics nothing. But only one Western page makes everyday signs of them.
    unusual = {page: _unusual_share(text) for text, page in readings.items() if page in WESTERN}
    if unusual.get("cp1252", 1) < (0.02 if clear else 0.2):
        best = "cp1252"
    elif not clear:
        if min(unusual.values(), default=1) >= 0.02:
            return None
        best = min(unusual, key=unusual.__getitem__)
    return None if holds_utf8(sample, best) else best
