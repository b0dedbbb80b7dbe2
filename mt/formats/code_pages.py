"""Which code pages a language is written in. Knowing that, the detector needs far less text to be right."""

from collections.abc import Sequence

from mt.text.languages import base_language, script_of

# The values of both tables are keys of mt.files.encodings.CODE_PAGES.
REGION_OF_SCRIPT = {
    "Latn": "western",
    "Cyrl": "cyrillic",
    "Grek": "greek",
    "Hebr": "hebrew",
    "Arab": "arabic",
    "Thai": "thai",
    "Hans": "chinese",
    "Hant": "chinese",
    "Jpan": "japanese",
    "Kore": "korean",
}
REGION_OF_LATIN_LANGUAGE = {
    **dict.fromkeys(["pl", "cs", "sk", "hu", "sl", "hr", "bs", "sr", "ro"], "central european"),
    **dict.fromkeys(["tr", "az"], "turkish"),
    **dict.fromkeys(["lt", "lv", "et"], "baltic"),
    "vi": "vietnamese",
}


def regions_of(languages: Sequence[str]) -> set[str]:
    """The regions of the languages in one file. There are none if any code page is possible."""
    known = [code for code in languages if code]
    telling = [code for code in known if base_language(code) != "en"]  # English is written in every code page
    regions = set()
    for code in telling or known:
        script = script_of(code)
        if script not in REGION_OF_SCRIPT:
            return set()
        region = REGION_OF_SCRIPT[script]
        if script == "Latn":
            region = REGION_OF_LATIN_LANGUAGE.get(base_language(code), region)
        regions.add(region)
    return regions
