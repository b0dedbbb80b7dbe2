"""A model's scores, and the usual problems of a weak model: short output and loops. The baseline copies the source.

python -m benchmarks.faults MODEL DATA [--split valid]
"""

import argparse

import numpy as np
from sacrebleu import corpus_bleu, corpus_chrf

from mt import Translator
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings
from mt.text.repetition import loops
from mt.translation.flags import Flag, flag_of
from mt.translation.results import Result

COLUMNS = ("chrF", "BLEU", "length", "loops %", "in refs %", "copy chrF", "copy BLEU")


def measure(sources: list[str], results: list[Result], references: list[str]) -> list[float]:
    translations = [result.translation for result in results]
    looped = [Flag.LOOP in map(flag_of, result.flags) for result in results]  # the loop itself is cut out
    return [
        corpus_chrf(translations, [references]).score,
        corpus_bleu(translations, [references]).score,
        sum(map(len, translations)) / sum(map(len, references)),
        100 * np.mean(looped),
        100 * np.mean(list(map(loops, references))),
        corpus_chrf(sources, [references]).score,
        corpus_bleu(sources, [references]).score,
    ]


def show(name: str, figures: list[float]) -> None:
    print(f"{name:<10}" + "".join(f"{figure:>11.2f}" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    given = parser.parse_args()
    translator = Translator.load(given.model)
    print(f"{translator.describe_search()}\n{'':<10}" + "".join(f"{column:>11}" for column in COLUMNS))
    rows = []
    for source_lang, target_lang in translator.directions:
        languages = {"source_lang": source_lang, "target_lang": target_lang}
        pairs = list(read_pairs(given.data, DataSettings(**languages), given.split))
        sources = [pair.source for pair in pairs]
        rows.append(
            measure(sources, translator.translate_segments(sources, **languages), [pair.target for pair in pairs])
        )
        show(f"{source_lang}-{target_lang}", rows[-1])
    show("Mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
