"""One seed of the `multi30k` preset, scored as the papers do: on lower-cased, tokenised text."""

import argparse
import tempfile
import time
from pathlib import Path

import mt
from benchmarks.common import hardware, metrics, run_mt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with multi30k/tok/{train,val,test_2016_flickr}.{en,de}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    given = parser.parse_args()
    data = given.corpora / "multi30k" / "tok"
    with tempfile.TemporaryDirectory() as run:
        began = time.monotonic()
        run_mt(
            "train", "-c", "multi30k", "--train", data / "train", "--valid", data / "val",
            "-o", run, "--minutes", given.minutes, "--seed", given.seed, "--device", given.device,
        )  # fmt: skip
        seconds, epochs = time.monotonic() - began, metrics(Path(run), "loss")[-1]["epoch"]
        print(f"{hardware(given.device)}\nSeed {given.seed}: {epochs:.1f} epochs in {seconds:.0f} s")
        for name in ("val", "test_2016_flickr"):
            scores = mt.evaluate(run, test=data / name, tokenize="none", raw=True, device=given.device)
            print(f"{name}: BLEU {scores['systems'][0]['bleu']:.2f}  {scores['signatures']['bleu']}")


if __name__ == "__main__":
    main()
