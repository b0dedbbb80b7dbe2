"""Training speed beside Sockeye: the same pieces, architecture and batch size, in real target tokens a second.

A shared machine's speed drifts by tens of percent within minutes. So both trainers stay alive and take turns of a
second, the other being suspended, and each is timed by its own turns. Linux only.
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

from benchmarks.common import ALLOCATOR, metrics, settings
from mt.files.text import read_lines
from mt.model.config import TransformerConfig
from mt.storage.description import load_described_tokenizer
from mt.storage.reading import CONFIG
from mt.storage.weights import count_parameters

TURNS = {"cpu": 60, "cuda": 8}
# It should report as often as mt does. It loads its own prepared data with torch.load, whose default has changed.
SOCKEYE = "import sockeye.constants as c; c.MEASURE_SPEED_EVERY = 10; import sockeye.train as t; t.main()"
ENVIRONMENT = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", **ALLOCATOR}


class Trainer:
    """A process that runs only in its turns."""

    def __init__(self, command: list[object], log: Path, tokens: Callable[[], float]) -> None:
        """`tokens` says how many target tokens the process has reported so far."""
        self.log, self.tokens, self.seconds = log, tokens, 0.0
        self.reports: list[tuple[float, float]] = []
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, command)], stdout=file, stderr=file, env=os.environ | ENVIRONMENT
            )

    def turn(self) -> None:
        began = time.monotonic()
        self.process.send_signal(signal.SIGCONT)
        while time.monotonic() - began < 1:
            time.sleep(0.02)
            if self.process.poll() is not None:
                sys.exit(self.log.read_text()[-3000:])
            if (tokens := self.tokens()) > (self.reports[-1][1] if self.reports else 0):
                self.reports.append((self.seconds + time.monotonic() - began, tokens))
        self.process.send_signal(signal.SIGSTOP)
        self.seconds += time.monotonic() - began

    def warm_up(self) -> None:
        """Past loading, recording and compiling."""
        while len(self.reports) < 2:
            self.turn()
        del self.reports[:-1]

    def speed(self) -> float:
        (began, first), (ended, last) = self.reports[0], self.reports[-1]
        return (last - first) / (ended - began)


class Products:
    """fp32 matrix products of the model's own shapes, forward and backward, and nothing else."""

    def __init__(self, shape: TransformerConfig) -> None:
        width, layers = shape.d_model, shape.encoder_layers + shape.decoder_layers
        sizes = [(width, shape.vocab_size)] + [(width, 3 * width), (width, width)] * (layers + shape.decoder_layers)
        sizes += [(width, shape.d_ff), (shape.d_ff, width)] * layers
        self.inputs = [(torch.randn(512, k), torch.randn(n, k), torch.randn(512, n)) for k, n in sizes]
        self.outputs = [[part.clone() for part in product] for product in self.inputs]
        self.operations = self.seconds = 0.0

    def turn(self) -> None:
        began = time.monotonic()
        for (x, weight, slope), (to_x, to_weight, y) in zip(self.inputs * 2, self.outputs * 2, strict=True):
            torch.mm(x, weight.T, out=y)
            torch.mm(slope, weight, out=to_x)
            torch.mm(slope.T, x, out=to_weight)
            self.operations += 6 * len(x) * weight.numel()
        self.seconds += time.monotonic() - began


def compare(multi30k: Path, work: Path, device: str, preset: str, batch_tokens: int) -> None:
    run, trainers = work / f"{preset}-{batch_tokens}", []
    try:
        trainers.append(ours := start_ours(multi30k, run, device, preset, batch_tokens))
        ours.warm_up()
        shape = load_described_tokenizer(run / CONFIG)[0].architecture
        trainers.append(peer := start_sockeye(multi30k, run, shape, device, batch_tokens))
        peer.warm_up()
        products = Products(shape) if device == "cpu" else None
        for _ in range(TURNS[device]):
            for runner in filter(None, (ours, peer, products)):
                runner.turn()
        speeds = f"mt {ours.speed():,.0f}/s, Sockeye {peer.speed():,.0f}/s, {ours.speed() / peer.speed():.2f}x"
        print(f"Training {preset}, {batch_tokens} tokens a step: {speeds}", flush=True)
        if products:
            rate = products.operations / products.seconds
            peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{ours.process.pid}/status").read_text())[0])
            share = ours.speed() * 6 * count_parameters(shape) / rate
            print(f"  {share:.0%} of the matrix-product limit ({rate / 1e9:.0f} GFLOP/s), {peak * 1024 / 1e9:.2f} GB")
    finally:
        for trainer in trainers:
            trainer.process.kill()
            trainer.process.wait()


def start_ours(multi30k: Path, run: Path, device: str, preset: str, batch_tokens: int) -> Trainer:
    options = settings(
        tokenizer__vocab_size=8000, training__batch_tokens=batch_tokens, training__dropout=0.1, training__rdrop=0,
        training__subword_sampling=0, training__both_directions=0, training__validate_every=10**5,
        training__save_every=10**5, training__compile=device == "cuda", training__copying=0, training__joining=0,
    )  # fmt: skip
    command = [
        "-m", "mt", "train", "--train", multi30k / "train", "--valid", multi30k / "val", "-s", "en", "-t", "de",
        "-o", run, "-c", preset, "--steps", 10**5, "--device", device, *options,
    ]  # fmt: skip

    def tokens() -> float:
        rows = metrics(run, "loss") if (run / "metrics.jsonl").exists() else []
        return rows[-1]["target_tokens"] if rows else 0

    return Trainer(command, run.with_suffix(".log"), tokens)


def start_sockeye(multi30k: Path, run: Path, shape: TransformerConfig, device: str, batch_tokens: int) -> Trainer:
    tokenizer, lengths, files = load_described_tokenizer(run / CONFIG)[1], {}, []
    for option, name in (("-s", "train.en"), ("-t", "train.de"), ("-vs", "val.en"), ("-vt", "val.de")):
        encoded = tokenizer.encode_untagged(list(read_lines(next(multi30k.glob(f"{name}*")))))
        (run / name).write_text("".join(" ".join(map(str, ids)) + "\n" for ids in encoded))
        lengths[name] = sum(len(ids) + 1 for ids in encoded) / len(encoded)
        files += [option, run / name]
    options = f"""
        --shared-vocab --num-layers {shape.encoder_layers} --transformer-model-size {shape.d_model}
        --transformer-attention-heads {shape.heads} --transformer-feed-forward-num-hidden {shape.d_ff}
        --transformer-dropout-prepost 0.1 --embed-dropout 0.1 --transformer-dropout-attention 0
        --transformer-dropout-act 0 --label-smoothing 0.1 --batch-type word --batch-size {batch_tokens}
        --bucket-width 2 --batch-sentences-multiple-of 1 --max-updates 100000 --checkpoint-interval 100000
        --decode-and-evaluate 0 {"--use-cpu" if device == "cpu" else "--amp"}
    """
    log = run / "sockeye.log"

    def tokens() -> float:
        """It counts padded tokens. Its sentences, times their mean length, are the real ones."""
        reports = re.findall(r"\bs/sec=([\d.]+) tok/sec=[\d.]+ u/sec=([\d.]+)\t", log.read_text())
        return sum(10 * float(sentences) / float(updates) for sentences, updates in reports) * lengths["train.de"]

    return Trainer(["-c", SOCKEYE, *files, "-o", run / "sockeye", *options.split()], log, tokens)
