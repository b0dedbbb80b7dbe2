"""`make bench` and `make bench-gpu`: training and decoding speed against other tools."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import decoding, files, serving, training
from benchmarks.common import Row, hardware
from mt.cli.process import tune_allocator, tune_collector

PARTS = ("training", "fixed-lengths", "files", "folder", "server")
GPU_TRAINING = [("tiny", 4096), ("base", 4096), ("base", 24576)]  # the preset, and the tokens in a step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with multi30k/ and tatoeba/")
    parser.add_argument(
        "--models", type=Path, help="a folder with multi30k*/ and tatoeba*/. Default: CORPORA/../models"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run on a CPU")
    given = parser.parse_args()
    corpora = given.corpora.resolve()
    if not (corpora / "multi30k").is_dir():
        parser.error(f"{corpora / 'multi30k'} is missing. Give the folder that has it, as in: make bench DATA=corpora")
    tune_allocator()
    tune_collector()
    print(hardware(given.device), flush=True)
    with tempfile.TemporaryDirectory() as name:
        if given.device == "cuda":
            rows = list(on_a_gpu(corpora, Path(name)))
        else:
            rows = list(on_a_cpu(corpora, given.models or corpora.parent / "models", given.only, Path(name)))
    print("", *rows, sep="\n")


def on_a_gpu(corpora: Path, work: Path) -> Iterator[Row]:
    for preset, tokens in GPU_TRAINING:
        yield training.compare_on_a_gpu(corpora / "multi30k", work / f"{preset}-{tokens}", preset, tokens)
    yield from decoding.on_a_gpu(corpora / "multi30k" / "train", work)


def on_a_cpu(corpora: Path, models: Path, parts: list[str], work: Path) -> Iterator[Row | str]:
    if "training" in parts:
        yield training.compare_on_a_cpu(corpora / "multi30k", work / "tiny", "tiny", 4096)
    if "fixed-lengths" in parts:
        yield from decoding.on_a_cpu(corpora / "multi30k" / "train", work)
    found = [max(models.glob(f"{name}*"), default=None) for name in ("multi30k", "tatoeba")]
    if None in found:
        yield f"The real models were not measured: {models} needs multi30k and tatoeba. See docs/performance.md."
        return
    multi30k, tatoeba, _ = cases = files.real_cases(corpora, *found)
    if "files" in parts:
        for case in cases:
            yield from files.against_ctranslate2(case, work / case.name)
    if "folder" in parts:
        yield files.folder_against_file(multi30k, work)
    if "server" in parts:
        yield serving.against_a_file(str(tatoeba.model), str(corpora / files.TATOEBA))


if __name__ == "__main__":
    main()
