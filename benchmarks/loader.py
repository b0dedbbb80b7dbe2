"""How many target tokens a second the loader makes on one core, with every augmentation on and with none.

python -m benchmarks.loader DATA -s SOURCES -t TARGETS
"""

import argparse
import time

import torch

from benchmarks.common import hardware
from mt.cli.process import tune_allocator
from mt.settings.plan import Plan
from mt.settings.schema import DataSettings, Settings
from mt.tokenizers.base import tag_of
from mt.training.batches.loader import Loader
from mt.training.batches.packing import choose_shapes
from mt.training.data import learn_tokenizer, open_corpora
from mt.training.mixture import Mixture
from mt.training.plan.regularisation import COPYING, JOINING, SHORT_TEXT, SUBWORD_SAMPLING

SECONDS = 5
VOCAB_SIZE = 8000
MAX_LENGTH = 256
BATCH_TOKENS = 4096
ALL_AUGMENTATION = {
    "stand_ins": 0.05,
    "short_text": SHORT_TEXT,
    "copying": COPYING,
    "joining": JOINING,
    "subword_sampling": SUBWORD_SAMPLING,
    "both_directions": 10**6,
}
RECIPES = {"No augmentation": dict.fromkeys(ALL_AUGMENTATION, 0), "All augmentation": ALL_AUGMENTATION}


def tokens_per_second(loader: Loader) -> float:
    began = time.perf_counter()
    tokens = 0
    window = 0
    while time.perf_counter() - began < SECONDS:
        tokens += sum(batch.target_tokens for batch in loader.window(window))
        window += 1
    return tokens / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("-s", required=True)
    parser.add_argument("-t", required=True)
    given = parser.parse_args()
    tune_allocator()
    torch.set_num_threads(1)
    data = DataSettings(train=given.data, source_lang=given.s, target_lang=given.t)
    corpora = open_corpora(Settings(data=data))
    tags = [tag_of(direction.target) for direction in corpora.directions]
    tokenizer = learn_tokenizer(corpora, VOCAB_SIZE).with_markers(tags)
    mixture = Mixture(corpora, data, tokenizer, MAX_LENGTH)
    shapes = choose_shapes(mixture.lengths, BATCH_TOKENS, MAX_LENGTH, torch.device("cpu"))
    print(hardware("cpu"))
    for name, recipe in RECIPES.items():
        loader = Loader(
            mixture.parts({}, backward=False), tokenizer, shapes, Plan.model_construct(**recipe), MAX_LENGTH
        )
        print(f"{name}: {tokens_per_second(loader):,.0f} target tokens a second")


if __name__ == "__main__":
    main()
