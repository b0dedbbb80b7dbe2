"""How well each review flag finds bad lines. A line is bad if its chrF is in the worst quarter of its set.

A flag that the reference translations draw too is a false alarm there, so those are counted beside it.

python -m benchmarks.flags MODEL DATA [DATA ...] [--lines 2000]
"""

import argparse
from collections import Counter

import numpy as np
from sacrebleu import sentence_chrf

from mt import Translator
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.spans import without_spans
from mt.training.validation import evenly_spread
from mt.translation.flags import Flag, check_sentence, flag_of

BAD_SHARE = 0.25


def measure(translator: Translator, data: str, lines: int) -> None:
    settings = DataSettings(source_lang=translator.source_lang, target_lang=translator.target_lang)
    pairs = evenly_spread([(pair.source, pair.target) for pair in read_pairs(data, settings, "valid")], lines)
    results = translator.translate_segments([source for source, _ in pairs])
    scores = [sentence_chrf(result.translation, [pair[1]]).score for result, pair in zip(results, pairs, strict=True)]
    chrf = np.array(scores)
    is_bad = chrf <= np.quantile(chrf, BAD_SHARE)
    groups = {flag.value: [flag in map(flag_of, result.flags) for result in results] for flag in Flag}
    groups["any"] = [bool(result.flags) for result in results]
    groups["none"] = [not result.flags for result in results]
    alarms = Counter()
    for source, reference in pairs:
        prose = [" ".join(without_spans(text).split()) for text in (source, reference)]
        alarms.update(
            map(flag_of, check_sentence(*prose, 0, Direction(translator.source_lang, translator.target_lang)))
        )
    print(f"{data}\n{'Flag':<10}{'references':>11}{'lines':>7}{'chrF':>7}{'bad':>7}")
    for name, members in groups.items():
        figures = f"{chrf[members].mean():>7.1f}{is_bad[members].mean():>7.0%}" if any(members) else ""
        print(f"{name:<10}{alarms[name]:>11}{sum(members):>7}{figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data", nargs="+")
    parser.add_argument("--lines", type=int, default=2000)
    given = parser.parse_args()
    translator = Translator.load(given.model)
    for data in given.data:
        measure(translator, data, given.lines)


if __name__ == "__main__":
    main()
