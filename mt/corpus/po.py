"""gettext PO files."""

from pathlib import Path

import polib

from mt.corpus.text import read_text


def load_po(path: Path, encoding: str | None = None) -> polib.POFile:
    return polib.pofile(read_text(path, encoding))
