"""Finding installed fonts for the characters that a picture shows."""

import contextlib
from collections.abc import Iterator

import matplotlib
import regex
from fontTools import unicodedata
from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, fontManager

from mt.console import warn

DEFAULT = "DejaVu Sans"  # comes with matplotlib
CJK_SCRIPTS = {"Hani", "Hira", "Kana", "Hang", "Bopo"}
CJK_PUNCTUATION = regex.compile(r"[\u3000-\u30ff\uff00-\uffef]")
INVISIBLE = regex.compile(r"[\s\p{Default_Ignorable_Code_Point}]")
SHAPED = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Indic_Syllabic_Category=Consonant}]")


def families_for(text: str) -> list[str]:
    """Font families that show `text` between them. What none can show draws a warning that names a font."""
    families, missing = [DEFAULT], set(INVISIBLE.sub("", text))
    missing -= _covered(font_manager.findfont(DEFAULT), missing)
    fonts = _installed()
    while missing and (font := next(fonts, None)):
        if font.name not in families and _covered(font.fname, missing):
            # The family's usual face is the one that will be drawn, and it may not be this file.
            covered = _covered(font_manager.findfont(font_manager.FontProperties(family=[font.name])), missing)
            families += [font.name] if covered else []
            missing -= covered
    if missing:
        names = sorted({_font_to_install(character) for character in missing})
        warn(
            f"No installed font has {' '.join(sorted(missing)[:8])}, so the picture shows boxes. "
            f"Install {' and '.join(names)}, and run this again."
        )
    if matplotlib.__version_info__ < (3, 11) and SHAPED.search(text):
        warn("This matplotlib cannot join or order the letters of this script: pip install 'matplotlib>=3.11'")
    return families


def _covered(path: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or damaged
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}


def _installed() -> Iterator[FontEntry]:
    """Upright fonts, plain sans-serif ones first."""

    def usable() -> list[FontEntry]:
        # Last Resort has a box for every character.
        fonts = [font for font in fontManager.ttflist if font.style == "normal" and "Resort" not in font.name]
        return sorted(fonts, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))

    yield from usable()
    # matplotlib lists the fonts once and for all, so it would miss the one that we told the user to install.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # such as a colour font, which it cannot draw
            fontManager.addfont(path)
    yield from usable()


def _font_to_install(character: str) -> str:
    script = unicodedata.script(character)
    if script in CJK_SCRIPTS or CJK_PUNCTUATION.match(character):
        return "Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu)"
    if script.startswith("Z"):  # signs that belong to no script
        return "Symbola (fonts-symbola on Debian and Ubuntu)"
    return f"Noto Sans {unicodedata.script_name(script)} (fonts-noto-core on Debian and Ubuntu)"
