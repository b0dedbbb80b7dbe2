"""Decoding speed against transformers and CTranslate2: the same random weights, sources, beam and output length.

No system can save work by searching better here, so this compares the kernels.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch

from benchmarks.common import Row, run_mt, settings
from benchmarks.fixed_lengths import PIECES
from benchmarks.turns import race
from mt.model.transformer import Transformer
from mt.settings.loading import load_settings
from mt.storage.description import load_described_tokenizer, save_described_tokenizer
from mt.storage.export import export
from mt.storage.folder import save_weights
from mt.storage.reading import CONFIG
from mt.training.plan.size import transformer_config

TARGETS = {"float32": None, "int8": 1.0}


class Case(NamedTuple):
    preset: str
    batch_size: int
    rounds: int  # enough for a few seconds

    def __str__(self) -> str:
        return f"Fixed lengths, {self.preset}, batches of {self.batch_size}"


CPU_CASES = [Case("tiny", 32, 32), Case("tiny", 128, 8), Case("base", 32, 4)]
GPU_CASES = [Case("base", 1, 30), Case("base", 64, 30)]


def on_a_cpu(corpus: Path, work: Path) -> Iterator[Row]:
    systems = {"transformers": ["transformers"]}
    for precision in TARGETS:
        systems[f"mt {precision}"] = ["mt", "--precision", precision]
        for workers in {1, len(os.sched_getaffinity(0))}:
            options = ["--precision", precision, "--workers", workers]
            systems[f"CTranslate2 {precision} with {workers} at work"] = ["ctranslate2", *options]
    for case in CPU_CASES:
        speeds = compare(case, systems, random_model(corpus, work, case.preset, "transformers", "ctranslate2"))
        for precision, target in TARGETS.items():
            peer = f"CTranslate2 {precision}"
            best = max(speed for name, speed in speeds.items() if name.startswith(peer))
            yield Row(f"{case}, {precision}", speeds[f"mt {precision}"] / best, peer, target)


def on_a_gpu(corpus: Path, work: Path, device: str = "cuda", cases: list[Case] = GPU_CASES) -> Iterator[Row]:
    systems = {"mt": ["mt"], "mt without graphs": ["mt", "--no-cuda-graphs"], "transformers": ["transformers"]}
    systems = {name: [*options, "--device", device] for name, options in systems.items()}
    for case in cases:
        speeds = compare(case, systems, random_model(corpus, work, case.preset, "transformers"))
        yield Row(str(case), speeds["mt"] / speeds["transformers"], "transformers")


def compare(case: Case, systems: dict[str, list], folder: Path) -> dict[str, float]:
    """Print and return the sentences a second of each system."""
    size = ["--batch-size", case.batch_size, "--rounds", case.rounds]
    times = race({name: ["-m", "benchmarks.fixed_lengths", *each, folder, *size] for name, each in systems.items()})
    speeds = {name: case.rounds * case.batch_size / each.working for name, each in times.items()}
    lines = [f"{name}: {speed:,.1f}" for name, speed in speeds.items()]
    print(f"{case}, sentences/s:", *lines, sep="\n  ", flush=True)
    return speeds


def random_model(corpus: Path, work: Path, preset: str, *exports: str) -> Path:
    """Return the folder of a model whose pieces are learnt from the corpus. Its exports are inside."""
    run = work / "pieces"
    folder = work / f"random-{preset}"
    if not run.exists():
        options = settings(tokenizer__vocab_size=PIECES, training__valid_pairs=2)
        run_mt("train", "--train", corpus, "-s", "en", "-t", "de", "-o", run, "-c", "tiny", "--steps", 1, *options)
    if not folder.exists():
        description, tokenizer = load_described_tokenizer(run / CONFIG)
        torch.manual_seed(0)
        model = Transformer(transformer_config(load_settings(preset, [], {}).model, tokenizer))
        description = description.model_copy(update={"architecture": model.config})
        save_described_tokenizer(folder / CONFIG, description, tokenizer)
        save_weights(folder, model)
        for library in exports:
            export(folder, library, folder / library)
    return folder
