"""Measure how often `mt serve` names a text's language rightly, wrongly, or not at all.

The texts are sentences of the corpora's validation sets, and the translated messages of a folder of PO files that is
laid out as LANGUAGE/LC_MESSAGES/*.po. The server is taken to have English, German, Spanish and Arabic.

python -m benchmarks.detection corpora LOCALE_FOLDER
"""

import argparse
import random
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

import polib

from mt.files.text import read_lines
from mt.server.detection import UNDETERMINED, Detector
from mt.text.languages import base_language, script_of

SERVED = ["en", "de", "es", "ar"]
LACKING = ["bzd", "cni", "hch", "shp", "chr", "ckb"]  # py3langid does not know these.
TEXTS = 100  # of each source
FEWEST_WORDS = 3
SENTENCES_IN_A_PARAGRAPH = 5


def sources(corpora: Path, locales: Path):
    """Yield the language and the sentences of each source."""
    for path in [*corpora.glob("multi30k/val.*"), *corpora.glob("americasnlp/*/dev.*"), *corpora.glob("chren/dev.*")]:
        yield path.name.split(".")[1], list(read_lines(path))
    for folder in sorted(locales.glob("*/LC_MESSAGES")):
        code = folder.parent.name
        entries = [entry for path in sorted(folder.glob("*.po")) for entry in polib.pofile(path).translated_entries()]
        whole = [entry for entry in entries if entry.msgid.endswith(".") and len(entry.msgid.split()) >= FEWEST_WORDS]
        sentences = [entry.msgstr for entry in whole if entry.msgstr not in ("", entry.msgid)]
        is_in_usual_script = "@" not in code and script_of(code) == script_of(base_language(code))
        if is_in_usual_script and len(sentences) >= TEXTS:
            yield base_language(code), sentences


def outcome(detector: Detector, text: str, language: str) -> str:
    detected = detector.detect([text])
    if detected is UNDETERMINED:
        return "cannot tell"
    if base_language(detected.language) == language:
        return "right"
    return "taken for a served language" if detected.language in SERVED else "taken for another"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("locales", type=Path)
    given = parser.parse_args()
    detector = Detector(SimpleNamespace(languages=SERVED, sources=SERVED))
    counts = defaultdict(Counter)
    languages = defaultdict(set)
    for language, sentences in sources(given.corpora, given.locales):
        group = "served" if language in SERVED else "lacking" if language in LACKING else "not served"
        languages[group].add(language)
        chosen = random.Random(1).sample(sentences, TEXTS)
        for size in (1, SENTENCES_IN_A_PARAGRAPH):
            texts = [" ".join(chosen[start : start + size]) for start in range(0, TEXTS, size)]
            counts[group, size].update(outcome(detector, text, language) for text in texts)
    for (group, size), count in counts.items():
        shares = ", ".join(f"{name} {number / count.total():.1%}" for name, number in count.most_common())
        print(f"{len(languages[group])} languages, {group}, {size} sentences at a time: {shares}")


if __name__ == "__main__":
    main()
