"""How well and how fast `mt align` pairs sentences.

    python -m benchmarks.alignment corpora              # the documents that have a gold alignment
    python -m benchmarks.alignment corpora --scale      # time and memory, on 10,000 and on 100,000 sentences
    python -m benchmarks.alignment corpora --model runs/de    # short documents, without and with an en-de model

F1 is strict, as in Vecalign (Thompson and Koehn, 2019): a link counts only if it is exactly a gold link. Precision is
over all links, and recall over the gold links that have both sides. Each document is aligned by itself.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mt.alignment.output import LEAST_SCORE
from mt.corpus.reader import read_pairs
from mt.files.text import read_lines
from mt.settings.schema import DataSettings

Link = tuple[tuple[int, ...], tuple[int, ...]]  # the indices of the source lines and of the target lines

GOLD_SETS = {"text-berg": ("de", "fr"), "hch": ("es", "hch"), "shp": ("es", "shp")}
SIZES = (10_000, 100_000)
SHORT_SETS = {"Multi30k validation": "{}/multi30k/val", "NTREX": "{0}/ntrex/eng.txt.gz::{0}/ntrex/deu.txt.gz"}
SHORT_SIZE = 25  # sentences
SHORT_DOCUMENTS = 12
# How a corpus is made into two documents.
MISSING_SHARE = 0.04  # of each side
JOINED_SHARE = 0.08
PASSAGE_SHARE = 0.05  # The target lacks this much at its start, and the source as much in its middle.


class Run(NamedTuple):
    scores: dict[Link, float]
    seconds: float
    megabytes: float


def run_align(source: Path, target: Path, languages: Sequence[str], *options: str) -> Run:
    command = [sys.executable, "-m", "mt", "align", source, target, "-s", languages[0], "-t", languages[1]]
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = subprocess.Popen([*command, "--lines", "--json", *options], stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        if status:
            sys.exit(f"mt align failed on {source}.")
        output.seek(0)
        scores = {_link_of(record): record["score"] for record in map(json.loads, output)}
    return Run(scores, seconds, usage.ru_maxrss / 1024)


def _link_of(record: dict) -> Link:
    source, target = (tuple(line - 1 for line in record[side]) for side in ("source_lines", "target_lines"))
    return source, target


def describe(runs: Sequence[Run], golds: Sequence[set[Link]]) -> str:
    found = [
        (link, score, link in gold) for run, gold in zip(runs, golds, strict=True) for link, score in run.scores.items()
    ]
    pairs = [(score, is_right) for link, score, is_right in found if all(link)]
    gold_pairs = sum(all(link) for gold in golds for link in gold)
    precision = sum(is_right for _, _, is_right in found) / len(found)
    recall = sum(is_right for _, is_right in pairs) / gold_pairs
    kept = [is_right for score, is_right in pairs if score >= LEAST_SCORE]
    return (
        f"F1 {2 * precision * recall / (precision + recall):.3f}; "
        f"{len(kept) / len(pairs):.1%} of the pairs are kept, and {sum(kept) / len(kept):.1%} of those are right"
    )


def read_gold(path: Path) -> set[Link]:
    sides = (line.split(":")[:2] for line in read_lines(path))
    return {(tuple(json.loads(source)), tuple(json.loads(target))) for source, target in sides}


def damaged(pairs: Sequence[tuple[str, str]], seed: int = 0) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the two sides of each link, with sentences left out and joined as in real documents."""
    draw = random.Random(seed)
    passage = int(PASSAGE_SHARE * len(pairs))
    remaining = enumerate(pairs)
    for index, (source, target) in remaining:
        chance = draw.random()
        if index < passage or chance < MISSING_SHARE:
            yield [source], []
        elif 0 <= index - len(pairs) // 2 < passage or chance < 2 * MISSING_SHARE:
            yield [], [target]
        elif chance < 2 * MISSING_SHARE + JOINED_SHARE and index + 1 < len(pairs):
            _, (next_source, next_target) = next(remaining)
            sources, targets = [source, next_source], [target, next_target]
            yield ([" ".join(sources)], targets) if draw.random() < 0.5 else (sources, [" ".join(targets)])
        else:
            yield [source], [target]


def write_documents(pairs: Sequence[tuple[str, str]], size: int, paths: Sequence[Path], seed: int = 0) -> set[Link]:
    """Write two documents of about `size` lines each, and return their links."""
    documents: tuple[list[str], list[str]] = ([], [])
    gold = set()
    needed = round(size / (1 - MISSING_SHARE - JOINED_SHARE / 2 - PASSAGE_SHARE))
    for sides in damaged(pairs[:needed], seed):
        source, target = (
            tuple(range(len(lines), len(lines) + len(new))) for lines, new in zip(documents, sides, strict=True)
        )
        gold.add((source, target))
        for lines, new in zip(documents, sides, strict=True):
            lines += new
    for path, lines in zip(paths, documents, strict=True):
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return gold


def measure_quality(corpora: Path) -> None:
    for name, languages in GOLD_SETS.items():
        paths = sorted((corpora / "alignment" / name).glob("*.gold"))
        runs = [run_align(path.with_suffix(".src"), path.with_suffix(".tgt"), languages) for path in paths]
        print(f"{name}: {describe(runs, list(map(read_gold, paths)))}")


def measure_scale(corpora: Path) -> None:
    lines = zip(*(read_lines(corpora / "kftt" / f"train.{code}.gz") for code in ("en", "ja")), strict=True)
    pairs = list(islice((pair for pair in lines if all(map(str.strip, pair))), 2 * max(SIZES)))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "text.en"), Path(folder, "text.ja")]
        for size in SIZES:
            gold = write_documents(pairs, size, paths)
            run = run_align(*paths, ("en", "ja"))
            print(f"{size:,} sentences: {run.seconds:.1f} s, {run.megabytes:,.0f} MB; {describe([run], [gold])}")


def measure_model(corpora: Path, data: str, model: str) -> None:
    pairs = [pair[:2] for pair in read_pairs(data.format(corpora), DataSettings(source_lang="en", target_lang="de"))]
    golds, without_model, with_model = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "text.en"), Path(folder, "text.de")]
        for number in range(SHORT_DOCUMENTS):
            golds.append(write_documents(pairs[2 * SHORT_SIZE * number :], SHORT_SIZE, paths, seed=number))
            without_model.append(run_align(*paths, ("en", "de")))
            with_model.append(run_align(*paths, ("en", "de"), "--model", model))
    print(f"  Without a model: {describe(without_model, golds)}")
    print(f"  With {model}: {describe(with_model, golds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    if arguments.model:
        for name, data in SHORT_SETS.items():
            print(name)
            measure_model(arguments.corpora, data, arguments.model)
    elif arguments.scale:
        measure_scale(arguments.corpora)
    else:
        measure_quality(arguments.corpora)
