"""Which encoding some bytes are in: by their BOM, by the user's word, or else by chardet."""

import codecs
import re
from collections.abc import Collection

from mt.errors import MtError

UTF8 = "utf-8"
BOMS = {
    codecs.BOM_UTF8: UTF8,
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

# The encodings that chardet may choose from, Windows' first. Given all that it knows, it picks exotic ones.
# Western text may also be Excel's "CSV (Macintosh)" or "CSV (MS-DOS)".
CODE_PAGES = {
    "western": ("cp1252", "iso8859-1", "mac-roman", "cp850"),
    "central european": ("cp1250", "iso8859-2"),
    "turkish": ("cp1254",),
    "baltic": ("cp1257",),
    "vietnamese": ("cp1258",),
    "cyrillic": ("cp1251", "koi8-r", "koi8-u", "cp866", "iso8859-5"),
    "greek": ("cp1253",),
    "hebrew": ("cp1255",),
    "arabic": ("cp1256",),
    "thai": ("cp874",),
    "chinese": ("gb18030", "big5hkscs"),
    "japanese": ("cp932", "euc_jis_2004"),
    "korean": ("cp949",),
}
MIN_CONFIDENCE = 0.01  # a real word or two score more, and random bytes less
MIN_BYTES_FOR_RARER_PAGES = 5  # outside ASCII. With fewer they win by chance: "café" scores best as Mac Roman.
SUPERSETS = {"iso8859-1": "cp1252"}  # later lines may have the quotes and dashes that Windows adds

FAMILIAR_NAMES = {"cp932": "Shift-JIS (cp932)", "euc_jis_2004": "EUC-JP", "big5hkscs": "Big5"}

# A short word in another encoding can be valid UTF-8 by chance. Neither of these is.
UTF8_ACCENT_OR_QUOTE = re.compile("[A-Za-z] ?[\xa0-\u017f]|[\xa0-\u017f][A-Za-z]|[\u2000-\u20ff]")
UTF8_CHARACTERS_BEYOND_CHANCE = 8


def codec_name(encoding: str, file: str) -> str:
    """Python's name for an encoding that the user or the file gave."""
    try:
        name = codecs.lookup(encoding).name
        "a".encode(name)  # raises for a codec that is not for text, such as hex
        if name.endswith(("idna", "punycode", "escape")):
            raise LookupError(name)
    except (LookupError, ValueError):
        raise MtError(
            f"{file} cannot be read as {encoding!r}: there is no such encoding. "
            "Give one such as utf-8, cp1252 or gb18030 with --encoding."
        ) from None
    if name in ("utf-16", "utf-32"):
        return f"{name}-le"  # the byte order of Windows, for a file with no BOM to tell it
    return name.removesuffix("-sig")


def familiar_name(encoding: str) -> str:
    if encoding.startswith("cp125"):
        return f"Windows-{encoding[2:]} ({encoding})"
    if encoding in FAMILIAR_NAMES:
        return FAMILIAR_NAMES[encoding]
    return encoding.upper().removesuffix("-LE").removesuffix("-BE")


def is_wide(encoding: str | None) -> bool:
    """Whether even ASCII letters take several bytes."""
    return encoding is not None and encoding.startswith(("utf-16", "utf-32"))


def encoding_of_bom(start: bytes) -> str | None:
    for bom, encoding in BOMS.items():
        if start.startswith(bom):
            return encoding
    return None


def detect_encoding(sample: bytes, regions: Collection[str] = ()) -> str:
    """chardet's answer. Where it has none this is UTF-8, so that decoding fails and names the line.

    `regions` are the keys of CODE_PAGES that suit the text's languages, if those are known.
    """
    import chardet

    is_scant = _count_outside_ascii(sample.decode("latin-1")) < MIN_BYTES_FOR_RARER_PAGES
    candidates = list(BOMS.values())
    for region in regions or CODE_PAGES:
        candidates += CODE_PAGES[region][:1] if is_scant else CODE_PAGES[region]
    guess = chardet.detect(sample, include_encodings=candidates, no_match_encoding=UTF8, compat_names=False)
    if guess["encoding"] is None or guess["confidence"] < MIN_CONFIDENCE:
        return UTF8
    return SUPERSETS.get(guess["encoding"], guess["encoding"])


def as_utf8(sample: bytes) -> str | None:
    """The text, if the bytes are valid UTF-8. Their last character may be cut off."""
    try:
        return codecs.getincrementaldecoder(UTF8)().decode(sample)
    except UnicodeDecodeError:
        return None


def _count_outside_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def is_plainly_utf8(sample: bytes) -> bool:
    """Whether the bytes are valid UTF-8, and not by chance."""
    text = as_utf8(sample)
    if text is None:
        return False
    return _count_outside_ascii(text) >= UTF8_CHARACTERS_BEYOND_CHANCE or bool(UTF8_ACCENT_OR_QUOTE.search(text))


def is_partly_utf8(sample: bytes) -> bool:
    """Whether most of the sample, or any line or word of it, is UTF-8.

    After one broken byte, chardet takes UTF-8 for some code page. Reading it so would garble every other line.
    """
    valid = sample.decode(UTF8, "ignore")
    broken_bytes = len(sample) - len(valid.encode())
    if _count_outside_ascii(valid) >= broken_bytes:
        return True
    return any(is_plainly_utf8(part) for part in sample.splitlines() + sample.split())
