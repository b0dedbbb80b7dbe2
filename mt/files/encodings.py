"""Which encoding some bytes are in. chardet says."""

import codecs
import re
from collections.abc import Collection

from mt.errors import MtError

UTF8 = "utf-8"
UNICODE = (UTF8, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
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
NO_MATCH = "ascii"  # what chardet is to answer when no candidate fits
BYTES_FOR_RARER_PAGES = 5  # outside ASCII. With fewer they win by chance: "café" scores best as Mac Roman.
LEAST_CONFIDENCE = 0.01  # a real word or two score more, and random bytes less
LONGEST_CHARACTER = 4  # bytes, in any encoding
UTF8_ACCENT_OR_QUOTE = re.compile(rb"[A-Za-z]\xc3[\x80-\xbf][a-z]|[a-z]{2}\xc3[a-z .,]|\xe2\x80")  # whole or cut
FAMILIAR_NAMES = {"cp932": "Shift-JIS (cp932)", "euc_jis_2004": "EUC-JP", "big5hkscs": "Big5"}


def choose_encoding(sample: bytes, named: str | None, regions: Collection[str]) -> str:
    """`regions` are the keys of CODE_PAGES that suit the text's languages, if those are known.

    Unicode wins over the `named` encoding, which may be meant for another of a command's files. Where chardet cannot
    tell, the answer is UTF-8, so that decoding fails at a line that the message can name.
    """
    import chardet

    is_scant = _outside_ascii(sample.decode("latin-1")) < BYTES_FOR_RARER_PAGES
    candidates = [NO_MATCH, *UNICODE]
    for region in regions or CODE_PAGES:
        candidates += CODE_PAGES[region][:1] if is_scant else CODE_PAGES[region]
    guess = chardet.detect(sample, include_encodings=candidates, no_match_encoding=NO_MATCH, compat_names=False)
    detected = guess["encoding"]
    if is_wide(named) and detected in ("utf-16-le", "utf-16-be"):
        detected = None  # without a BOM, the byte order is only a guess
    if detected in UNICODE:
        return detected
    if named:
        return named
    if detected in (None, NO_MATCH) or guess["confidence"] < LEAST_CONFIDENCE or _is_broken_utf8(sample):
        return UTF8
    return "cp1252" if detected == "iso8859-1" else detected  # later lines may have the quotes that Windows adds


def _is_broken_utf8(sample: bytes) -> bool:
    """After one broken byte, chardet takes UTF-8 for some code page. Reading it so would garble every other line."""
    sound = sample.decode(UTF8, "ignore")
    sound_characters = _outside_ascii(sound)
    broken_bytes = len(sample) - len(sound.encode())
    is_mostly_sound = sound_characters > 0 and broken_bytes <= max(sound_characters, LONGEST_CHARACTER)
    return is_mostly_sound or bool(UTF8_ACCENT_OR_QUOTE.search(sample))


def _outside_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def is_wide(encoding: str | None) -> bool:
    """Whether even ASCII letters take several bytes."""
    return encoding is not None and encoding.startswith(("utf-16", "utf-32"))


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
    return name


def familiar_name(encoding: str) -> str:
    if encoding.startswith("cp125"):
        return f"Windows-{encoding[2:]} ({encoding})"
    return FAMILIAR_NAMES.get(encoding) or re.sub("-(LE|BE|SIG)$", "", encoding.upper())
