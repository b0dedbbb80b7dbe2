"""Measure how well each review flag finds bad lines. A line is bad if its chrF is in the worst quarter of its set.

chrF hardly notices one wrong number. So false alarms are counted too: lines whose reference gets the same flag.

Multi30k has hardly any markup, so its validation set is also tried with two nouns in tags, and with one in brackets.

python -m benchmarks.flags MODEL MULTI30K_FOLDER [OTHER_DATA ...] [--lines 2000] [--raw]
"""

import argparse
from itertools import compress
from pathlib import Path

import numpy as np
from sacrebleu import sentence_chrf

from benchmarks.text_handling import NounFinder, read, replace_word
from mt import Translator
from mt.text.direction import Direction
from mt.text.spans import without_spans
from mt.training.validation import evenly_spread
from mt.translation.flags import Flag, check_sentence, flag_of

BAD_SHARE = 0.25


def with_nouns_marked(pairs, finder: NounFinder, template: str, count: int):
    for source, reference in pairs:
        nouns = finder.find(source, reference)[:count]
        for noun in nouns:
            source = replace_word(source, noun.english, template)
            reference = replace_word(reference, noun.german, template)
        if len(nouns) == count:
            yield source, reference


def measure(translator: Translator, data: str, pairs: list[tuple[str, str]], raw: bool) -> None:
    results = translator.translate_segments([source for source, _ in pairs], options={"raw": raw})
    scores = [sentence_chrf(result.translation, [pair[1]]).score for result, pair in zip(results, pairs, strict=True)]
    chrf = np.array(scores)
    is_bad = chrf <= np.quantile(chrf, BAD_SHARE)
    groups = {flag.value: [flag in map(flag_of, result.flags) for result in results] for flag in Flag}
    groups["any"] = [bool(result.flags) for result in results]
    groups["none"] = [not result.flags for result in results]
    direction = Direction(translator.source_lang, translator.target_lang)
    of_references = []
    for pair in pairs:
        prose = [" ".join(without_spans(text).split()) for text in pair]
        of_references.append(set(map(flag_of, check_sentence(*prose, 0, direction))))
    print(f"{data}\n{'Flag':<10}{'lines':>7}{'chrF':>7}{'bad':>7}{'false alarms':>14}")
    for name, members in groups.items():
        if any(members):
            alarms = sum(name in flags for flags in compress(of_references, members))
            print(f"{name:<10}{sum(members):>7}{chrf[members].mean():>7.1f}{is_bad[members].mean():>7.0%}{alarms:>14}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("multi30k", type=Path)
    parser.add_argument("data", nargs="*")
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("--raw", action="store_true", help="translate with --raw, so that errors are not repaired")
    given = parser.parse_args()
    valid = read(given.multi30k / "val")
    finder = NounFinder(read(given.multi30k / "train"), valid)
    sets = {"Multi30k": valid}
    if not given.raw:
        sets["With tags"] = list(with_nouns_marked(valid, finder, "<b>{}</b>", 2))
    sets["With brackets"] = list(with_nouns_marked(valid, finder, "({})", 1))
    sets |= {data: read(data) for data in given.data}
    translator = Translator.load(given.model)
    for name, pairs in sets.items():
        measure(translator, name, evenly_spread(pairs, given.lines), given.raw)


if __name__ == "__main__":
    main()
