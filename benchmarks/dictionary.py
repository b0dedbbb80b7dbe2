"""Write a two-column dictionary, to measure what a dictionary adds to a small corpus.

python -m benchmarks.dictionary DATA -s SOURCE -t TARGET > dictionary.tsv

No person made its entries. Each is a word of DATA with the translation that word alignment gives it most often.
"""

import argparse

from mt.settings.schema import DataSettings, Settings
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.short_text import ExampleMaker
from mt.training.batches.words import WordFinder
from mt.training.data import learn_tokenizer, open_corpora, tokenize

VOCAB_SIZE = 8000
MAX_LENGTH = 256


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("-s", required=True)
    parser.add_argument("-t", required=True)
    given = parser.parse_args()
    corpora = open_corpora(Settings(data=DataSettings(train=given.data, source_lang=given.s, target_lang=given.t)))
    (direction,) = corpora.directions
    tokenizer = learn_tokenizer(corpora, VOCAB_SIZE)
    lexicon = Lexicon(tokenize(corpora, direction, tokenizer, MAX_LENGTH).pairs, WordFinder(tokenizer))
    words = ExampleMaker(lexicon, tokenizer, direction).phrases(single_words=True)
    print(f"{given.s}\t{given.t}")
    for _, source, target in sorted(words):
        if source.islower():
            print(f"{source}\t{target}")


if __name__ == "__main__":
    main()
