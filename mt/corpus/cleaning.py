"""Which pairs are fit to train on."""

import re
import unicodedata


def normalise(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"[ \t\r\n]+", " ", re.sub("[\ufdd0-\ufddf\ufeff]", "", text))).strip()
