"""How near a model's `estimate` is to the chrF that its translations really have, near its corpus and far from it.

    python -m benchmarks.estimate runs/de corpora

The model must translate English into German. The straight line is the simpler estimate: chrF by the mean probability
of a token, fitted on the Multi30k validation set.
"""

import argparse
from pathlib import Path

import numpy as np
from sacrebleu import sentence_chrf

from mt import Translator
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings

SETS = {
    "Multi30k test 2016": ("{}/multi30k/test_2016_flickr", slice(None)),
    "NTREX, first 300": ("{0}/ntrex/eng.txt.gz::{0}/ntrex/deu.txt.gz", slice(300)),
    "Tatoeba, every 400th": ("{}/tatoeba/deu.txt.gz", slice(None, None, 400)),
}


def translate(translator: Translator, data: str, part: slice) -> np.ndarray:
    """Return three rows: each line's mean probability of a token, its estimate, and its chrF."""
    pairs = list(read_pairs(data, DataSettings(source_lang="en", target_lang="de")))[part]
    results = translator.translate_segments([pair.source for pair in pairs])
    chrfs = [sentence_chrf(each.translation, [pair.target]).score for each, pair in zip(results, pairs, strict=True)]
    return np.array([np.exp([each.score for each in results]), [each.estimate for each in results], chrfs], float)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpora", type=Path)
    arguments = parser.parse_args()
    model = Translator.load(arguments.model)
    probabilities, _, chrfs = translate(model, f"{arguments.corpora}/multi30k/val", slice(None))
    line = np.polyfit(probabilities, chrfs, 1)
    for name, (data, part) in SETS.items():
        probabilities, estimates, chrfs = translate(model, data.format(arguments.corpora), part)
        print(
            f"{name}: chrF {chrfs.mean():.1f}, estimate {estimates.mean():.1f}, "
            f"straight line {np.polyval(line, probabilities).mean():.1f}; "
            f"mean error of a line {np.abs(estimates - chrfs).mean():.1f}, "
            f"correlation {np.corrcoef(estimates, chrfs)[0, 1]:.2f}"
        )
