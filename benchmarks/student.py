"""A student compared with its teacher: speed on one core, and BLEU, both through CTranslate2 in int8. Linux only."""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import mt
from mt.corpus.reader import read_pairs
from mt.evaluation.scores import Scorer
from mt.settings.schema import DataSettings
from mt.storage.export import export

ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path)
    parser.add_argument("student", type=Path)
    parser.add_argument("data", help="pairs to translate, as for `mt evaluate --test`")
    given = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as work:
        teacher = load_int8(given.teacher, Path(work, "teacher"))
        student = load_int8(given.student, Path(work, "student"))
    languages = DataSettings(source_lang=teacher.source_lang, target_lang=teacher.target_lang)
    sources, references, *_ = zip(*read_pairs(given.data, languages, "test"), strict=True)

    searches = [
        ("Teacher", teacher, {}),
        ("Teacher", teacher, {"beam": 1}),
        ("Student", student, {}),
        ("Teacher, --raw", teacher, {"raw": True}),
        ("Student, --raw", student, {"raw": True}),
    ]
    systems = {
        f"{name}, {translator.describe_search(options)}": partial(translator.translate, sources, **options)
        for name, translator, options in searches
    }
    seconds = dict.fromkeys(systems, float("inf"))
    translations = {}
    for _ in range(ROUNDS):  # in turns, so that a change in the machine's speed affects all systems
        for name, translate in systems.items():
            began = time.perf_counter()
            translations[name] = translate()
            seconds[name] = min(seconds[name], time.perf_counter() - began)

    words = sum(len(source.split()) for source in sources)
    for name, taken in seconds.items():
        bleu = Scorer(teacher.target_lang).score(translations[name], [list(references)]).bleu
        print(f"{name}: {len(sources) / taken:,.0f} sentences/s, {words / taken:,.0f} source words/s, BLEU {bleu:.2f}")


def load_int8(model: Path, folder: Path) -> mt.Translator:
    export(model, "ctranslate2", folder, quantize="int8")
    return mt.Translator.load(folder, engine="ctranslate2", device="cpu")


if __name__ == "__main__":
    main()
