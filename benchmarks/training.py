"""Training speed of mt and Sockeye, in real target tokens a second, with the same pieces, model and batch size.

A shared machine's CPU drifts by tens of percent within minutes. So on a CPU the trainers take turns of one second
while the others are suspended, and each is timed only in its own turns. On a GPU each runs alone, and Sockeye is timed
with each of its likely settings, after it has seen every batch shape several times. Linux only.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import torch

from benchmarks.common import ALLOCATOR, Row, metrics, settings
from mt.files.text import read_lines
from mt.model.config import TransformerConfig
from mt.storage.description import load_described_tokenizer
from mt.storage.reading import CONFIG

CPU_TURNS = 45
CPU_TARGET = 1.62
GPU_SECONDS = 6
GPU_WARM_UP_TOKENS = 2_000_000  # nearly five epochs: TorchScript optimises a shape only when it comes again

# Narrow buckets have the least padding, and wide ones the fewest shapes.
NARROW_BUCKETS = "--bucket-width 2 --batch-sentences-multiple-of 1"
SOCKEYE_CPU_OPTIONS = f"--use-cpu {NARROW_BUCKETS}"
SOCKEYE_GPU_OPTIONS = [f"--amp {NARROW_BUCKETS}", "--amp --bucket-width 4", "--amp --bucket-width 8"]
# Like mt, it reports every ten steps, and runs without cuDNN's attention, which is slow to plan each new shape.
SOCKEYE = """
import torch, sockeye.constants, sockeye.train
sockeye.constants.MEASURE_SPEED_EVERY = 10
torch.backends.cuda.enable_cudnn_sdp(False)
sockeye.train.main()
"""
# Sockeye loads its own prepared data with torch.load, whose default has changed.
ENVIRONMENT = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", **ALLOCATOR}


class Trainer:
    """A training process, and its progress at each of its reports."""

    def __init__(self, command: list[object], log: Path, tokens: Callable[[], float]) -> None:
        """Start the process. `tokens` returns how many target tokens it has reported so far."""
        self.log, self.tokens, self.seconds = log, tokens, 0.0
        self.reports: list[tuple[float, float]] = []
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, command)], stdout=file, stderr=file, env=os.environ | ENVIRONMENT
            )

    def run(self, seconds: float) -> None:
        began = time.monotonic()
        while time.monotonic() - began < seconds:
            time.sleep(0.02)
            if self.process.poll() is not None:
                sys.exit(self.log.read_text()[-3000:])
            if (tokens := self.tokens()) > (self.reports[-1][1] if self.reports else 0):
                self.reports.append((self.seconds + time.monotonic() - began, tokens))
        self.seconds += time.monotonic() - began

    def turn(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        self.run(1)
        self.process.send_signal(signal.SIGSTOP)

    def warm_up(self, tokens: float = 0) -> None:
        """Run until loading, recording and compiling are over, and the process has trained on `tokens` tokens."""
        while len(self.reports) < 2 or self.reports[-1][1] < tokens:
            self.run(1)
        del self.reports[:-1]

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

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


def compare_on_a_cpu(multi30k: Path, run: Path, preset: str, batch_tokens: int) -> Row:
    """Time mt and Sockeye in turns.

    mt samples its softmax by default. A second run uses the full softmax, and so does the same work as Sockeye.
    """
    whole_softmax = settings(training__sampled_pieces=0)
    with ExitStack() as stack:
        ours = stack.enter_context(closing(start_ours(multi30k, run, "cpu", preset, batch_tokens)))
        ours.warm_up()
        ours.turn()
        whole = start_ours(multi30k, run.with_name("whole"), "cpu", preset, batch_tokens, whole_softmax)
        stack.enter_context(closing(whole)).warm_up()
        whole.turn()
        peer = stack.enter_context(closing(start_sockeye(multi30k, run, batch_tokens, SOCKEYE_CPU_OPTIONS)))
        peer.warm_up()
        products = Products(load_described_tokenizer(run / CONFIG)[0].architecture)
        for _ in range(CPU_TURNS):
            for runner in (peer, ours, whole, products):
                runner.turn()
        row = report(preset, batch_tokens, ours.speed(), {SOCKEYE_CPU_OPTIONS: peer.speed()})
        print(f"  mt {whole.speed():,.0f}/s with the whole softmax, {whole.speed() / peer.speed():.2f}x")
        rate = products.operations / products.seconds
        peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{ours.process.pid}/status").read_text())[0])
        print(f"  fp32 matrix products run at {rate / 1e9:.0f} GFLOP/s; mt's peak memory is {peak * 1024 / 1e9:.2f} GB")
    return row._replace(target=CPU_TARGET)


def compare_on_a_gpu(multi30k: Path, run: Path, preset: str, batch_tokens: int) -> Row:
    ours = speed_alone(start_ours(multi30k, run, "cuda", preset, batch_tokens))
    peer = {each: speed_alone(start_sockeye(multi30k, run, batch_tokens, each)) for each in SOCKEYE_GPU_OPTIONS}
    return report(preset, batch_tokens, ours, peer)


def speed_alone(trainer: Trainer, warm_up_tokens: int = GPU_WARM_UP_TOKENS) -> float:
    with closing(trainer):
        trainer.warm_up(warm_up_tokens)
        trainer.run(GPU_SECONDS)
        return trainer.speed()


def report(preset: str, batch_tokens: int, ours: float, peer_by_options: dict[str, float]) -> Row:
    best = max(peer_by_options.values())
    print(f"Training {preset}, {batch_tokens} tokens a step: mt {ours:,.0f}/s, {ours / best:.2f}x Sockeye's best")
    for options, speed in peer_by_options.items():
        print(f"  Sockeye {speed:,.0f}/s with {options}", flush=True)
    return Row(f"Training {preset}, {batch_tokens} tokens a step", ours / best, "Sockeye")


def start_ours(
    multi30k: Path, run: Path, device: str, preset: str, batch_tokens: int, more: Sequence[str] = ()
) -> Trainer:
    options = settings(
        tokenizer__vocab_size=8000, training__batch_tokens=batch_tokens, training__dropout=0.1, training__rdrop=0,
        training__subword_sampling=0, training__both_directions=0, training__validate_every=10**5,
        training__save_every=10**5, training__compile=device == "cuda", training__copying=0, training__joining=0,
        training__short_text=0,
    )  # fmt: skip
    command = [
        "-m", "mt", "train", "--train", multi30k / "train", "--valid", multi30k / "val", "-s", "en", "-t", "de",
        "-o", run, "-c", preset, "--steps", 10**5, "--device", device, *options, *more,
    ]  # fmt: skip

    def tokens() -> float:
        rows = metrics(run, "loss") if (run / "metrics.jsonl").exists() else []
        return rows[-1]["target_tokens"] if rows else 0

    return Trainer(command, run.with_suffix(".log"), tokens)


def start_sockeye(multi30k: Path, run: Path, batch_tokens: int, own_options: str) -> Trainer:
    """Start Sockeye with the tokenizer and the architecture of mt's run."""
    description, tokenizer = load_described_tokenizer(run / CONFIG)
    shape = description.architecture
    lengths, files = {}, []
    for option, name in (("-s", "train.en"), ("-t", "train.de"), ("-vs", "val.en"), ("-vt", "val.de")):
        encoded = tokenizer.encode_untagged(list(read_lines(next(multi30k.glob(f"{name}*")))))
        (run / name).write_text("".join(" ".join(map(str, ids)) + "\n" for ids in encoded))
        lengths[name] = sum(len(ids) + 1 for ids in encoded) / len(encoded)
        files += [option, run / name]
    options = f"""
        --shared-vocab --num-layers {shape.encoder_layers}:{shape.decoder_layers}
        --transformer-model-size {shape.d_model}
        --transformer-attention-heads {shape.heads} --transformer-feed-forward-num-hidden {shape.d_ff}
        --transformer-dropout-prepost 0.1 --embed-dropout 0.1 --transformer-dropout-attention 0
        --transformer-dropout-act 0 --label-smoothing 0.1 --batch-type word --batch-size {batch_tokens}
        --max-updates 100000 --checkpoint-interval 100000 --decode-and-evaluate 0 {own_options}
    """
    log = run / "sockeye.log"
    shutil.rmtree(run / "sockeye", ignore_errors=True)

    def tokens() -> float:
        """Count real tokens as sentences times their mean length, because Sockeye itself counts padding too."""
        reports = re.findall(r"\bs/sec=([\d.]+) tok/sec=[\d.]+ u/sec=([\d.]+)\t", log.read_text())
        return sum(10 * float(sentences) / float(updates) for sentences, updates in reports) * lengths["train.de"]

    return Trainer(["-c", SOCKEYE, *files, "-o", run / "sockeye", *options.split()], log, tokens)
