"""Training speed beside Sockeye: the same pieces, architecture and batch size, in real target tokens a second."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import torch

from benchmarks.common import ALLOCATOR, metrics, run_mt, settings
from mt.corpus.text import read_lines
from mt.model.description import Architecture
from mt.model.folder import load_description

# Sockeye loads its own prepared data with torch.load, whose default has changed since.
SOCKEYE = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", **ALLOCATOR}


def compare(multi30k: Path, work: Path, device: str, preset: str, batch_tokens: int, steps: int) -> None:
    run = work / f"{preset}-{batch_tokens}"
    options = settings(
        tokenizer__vocab_size=8000, training__batch_tokens=batch_tokens, training__dropout=0.1, training__rdrop=0,
        training__subword_sampling=0, training__both_directions=0, training__valid_pairs=8,
        training__validate_every=steps, training__compile=device == "cuda",
    )  # fmt: skip
    memory = run_mt(
        "train", "--train", multi30k / "train", "--valid", multi30k / "val", "-s", "en", "-t", "de", "-o", run,
        "-c", preset, "--steps", steps, "--device", device, *options,
    )  # fmt: skip
    rows = metrics(run, "loss")
    first, last = rows[len(rows) // 3], rows[-1]  # past warming up, recording and compiling
    ours = (last["target_tokens"] - first["target_tokens"]) / (last["seconds"] - first["seconds"])
    shape = load_description(run)[0].architecture
    peer = sockeye_speed(multi30k, run, shape, device, batch_tokens)
    line = (
        f"Training {preset}, {batch_tokens} tokens a step: mt {ours:,.0f}/s, Sockeye {peer:,.0f}/s, {ours / peer:.2f}x"
    )
    if device == "cpu":
        rate = product_rate(shape)
        share = ours * 6 * shape.parameters / rate
        line += f"; {share:.0%} of the matrix-product limit ({rate / 1e9:.0f} GFLOP/s); peak memory {memory:.2f} GB"
    print(line, flush=True)


def product_rate(shape: Architecture) -> float:
    """Operations a second in fp32 products of the model's own shapes, done forward and backward for five seconds."""
    width, layers = shape.width, shape.encoder_layers + shape.decoder_layers
    attentions = layers + shape.decoder_layers
    sizes = [(width, shape.vocab_size)] + [(width, 3 * width), (width, width)] * attentions
    sizes += [(width, shape.feed_forward), (shape.feed_forward, width)] * layers
    products = [(torch.randn(512, k), torch.randn(n, k), torch.randn(512, n)) for k, n in sizes]
    results = [[torch.empty_like(part) for part in product] for product in products]
    done, began = 0, time.perf_counter()
    while time.perf_counter() - began < 5:
        for (x, weight, slope), (to_x, to_weight, y) in zip(products, results, strict=True):
            torch.mm(x, weight.T, out=y)
            torch.mm(slope, weight, out=to_x)
            torch.mm(slope.T, x, out=to_weight)
            done += 6 * len(x) * weight.numel()
    return done / (time.perf_counter() - began)


def sockeye_speed(multi30k: Path, run: Path, shape: Architecture, device: str, batch_tokens: int) -> float:
    tokenizer, lengths = load_description(run)[1], {}
    for name in ("train.en", "train.de", "val.en", "val.de"):
        encoded = tokenizer.encode_source(list(read_lines(next(multi30k.glob(f"{name}*")))))
        (run / name).write_text("".join(" ".join(map(str, ids)) + "\n" for ids in encoded))
        lengths[name] = sum(len(ids) + 1 for ids in encoded) / len(encoded)
    windows = 1 if device == "cpu" else 2
    command = f"""
        -s train.en -t train.de -vs val.en -vt val.de -o sockeye --shared-vocab --num-layers {shape.encoder_layers}
        --transformer-model-size {shape.width} --transformer-attention-heads {shape.heads}
        --transformer-feed-forward-num-hidden {shape.feed_forward} --transformer-dropout-prepost 0.1 --embed-dropout 0.1
        --transformer-dropout-attention 0 --transformer-dropout-act 0 --label-smoothing 0.1 --batch-type word
        --batch-size {batch_tokens} --bucket-width 2 --batch-sentences-multiple-of 1 --max-updates 10000
        --checkpoint-interval 10000 --decode-and-evaluate 0 {"--use-cpu" if device == "cpu" else "--amp"}
    """
    process = subprocess.Popen(
        [sys.executable, "-m", "sockeye.train", *command.split()],
        cwd=run, env=os.environ | SOCKEYE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
    )  # fmt: skip
    assert process.stdout
    log, sentences_a_second = [], []
    for line in process.stdout:
        log.append(line)
        sentences_a_second += map(float, re.findall(r"\bs/sec=([\d.]+)", line))
        if len(sentences_a_second) > windows:  # its first report includes warming up
            process.kill()
            process.wait()
            return max(sentences_a_second) * lengths["train.de"]
    sys.exit("Sockeye failed:\n" + "".join(log[-20:]))
