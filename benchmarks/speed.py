"""`make bench` and `make bench-gpu`: training and decoding speed against other tools."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import decoding, training
from benchmarks.common import hardware
from mt.cli.process import tune_allocator

# Training: preset, tokens a step. Decoding: preset, batch sizes.
TRAINING = {"cpu": [("tiny", 4096)], "cuda": [("tiny", 4096), ("base", 4096), ("base", 24576)]}
DECODING = {"cpu": [("tiny", [32, 128]), ("base", [32])], "cuda": [("base", [1, 64])]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with multi30k/{train,val}.{en,de}")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    given = parser.parse_args()
    multi30k = given.corpora.resolve() / "multi30k"
    if not multi30k.is_dir():
        parser.error(f"{multi30k} is missing. Give the folder that contains it, as in: make bench DATA=corpora")
    tune_allocator()
    print(hardware(given.device), flush=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        compare = training.compare_on_a_cpu if given.device == "cpu" else training.compare_on_a_gpu
        for preset, batch_tokens in TRAINING[given.device]:
            compare(multi30k, work / f"{preset}-{batch_tokens}", preset, batch_tokens)
        for preset, sizes in DECODING[given.device]:
            decoding.compare(work / "tiny-4096", work, given.device, preset, sizes)


if __name__ == "__main__":
    main()
