"""The speed table of `make check-gpu`. It needs no corpus and no peer for training, and takes a few minutes."""

import argparse
import random
import string
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks import decoding, training
from benchmarks.common import hardware
from mt.devices import choose_device

# The preset, the tokens in a step, and the tokens a second that we aim for on an H100.
TRAINING = [("tiny", 24576, 2_000_000), ("base", 24576, 900_000)]
REHEARSED_TRAINING = [("tiny", 512, 2_000_000)]
REHEARSED_DECODING = [decoding.Case("tiny", 2, 2)]

# The made-up corpus has about the sizes of Multi30k.
PAIRS = {"train": 30_000, "val": 100}
WORDS = 10_000
WORDS_IN_A_LINE = (6, 18)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda", help="cpu only rehearses, at small sizes")
    device = parser.parse_args().device
    is_rehearsal = choose_device(device).type == "cpu"
    print(hardware(device), flush=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_made_up_corpus(work)
        for preset, tokens, aim in REHEARSED_TRAINING if is_rehearsal else TRAINING:
            trainer = training.start_ours(work, work / preset, device, preset, tokens)
            speed = training.speed_alone(trainer, 0 if is_rehearsal else training.GPU_WARM_UP_TOKENS)
            print(f"Training {preset}, {tokens} tokens a step: {speed:,.0f}/s. The aim is {aim:,}.", flush=True)
        cases = REHEARSED_DECODING if is_rehearsal else decoding.GPU_CASES
        for row in decoding.on_a_gpu(work / "train", work, device, cases):
            print(row)


def write_made_up_corpus(folder: Path) -> None:
    """Write random words, as frequent as Zipf's law has them, and a word-for-word translation."""
    draws = random.Random(0)
    words = ["".join(draws.choices(string.ascii_lowercase, k=draws.randint(3, 7))) for _ in range(2 * WORDS)]
    frequencies = list(accumulate(1 / rank for rank in range(1, WORDS + 1)))
    for split, count in PAIRS.items():
        lengths = [draws.randint(*WORDS_IN_A_LINE) for _ in range(count)]
        lines = [draws.choices(range(WORDS), cum_weights=frequencies, k=length) for length in lengths]
        for language, first in (("en", 0), ("de", WORDS)):
            text = "".join(" ".join(words[first + number] for number in line) + "\n" for line in lines)
            (folder / f"{split}.{language}").write_text(text)


if __name__ == "__main__":
    main()
