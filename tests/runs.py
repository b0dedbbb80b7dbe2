"""Helpers for tiny real trainings."""

import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec

from helpers import run_mt, sample_lines

MICRO = [
    "--set", "model.encoder_layers=1", "--set", "model.decoder_layers=1", "--set", "model.width=32",
    "--set", "model.max_length=48", "--set", "training.valid_pairs=10", "--set", "training.precision=fp32",
]  # fmt: skip
TWO_RANKS = ["--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
MT = ["-m", "mt"]
TORCHRUN = ["-m", "torch.distributed.run", *TWO_RANKS, *MT]


def write_corpus(folder, start=0, size=200):
    folder.mkdir(exist_ok=True)
    for language in ("en", "de"):
        lines = sample_lines(f"train.{language}")[start : start + size]
        (folder / f"corpus.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / "corpus"


def train_arguments(corpus, output, *more):
    return ["train", "--train", corpus, "-s", "en", "-t", "de", "-o", output, "--device", "cpu", *MICRO, *more]


def train(corpus, output, *more, code=0):
    result = run_mt(*train_arguments(corpus, output, *more))
    assert result.returncode == code, result.stderr
    return result.stderr


def forking_torchrun(*modules):
    """Return a launcher that imports the trainer and these modules only once, and then forks its ranks."""
    imports = ", ".join(["torch.distributed.run", "mt.training.trainer", *modules])
    forking = ["--start-method=fork", "--run-path", find_spec("mt.__main__").origin]
    return ["-c", f"import {imports}; torch.distributed.run.main()", *TWO_RANKS, *forking]


def start(arguments, launcher=MT):
    """Start `mt` in its own process."""
    command = [sys.executable, *launcher, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})


def wait_for_checkpoint(process, run, after=0):
    """Wait until the process itself has saved a checkpoint, at a step later than `after`."""

    def newest():
        return max((int(path.stem[5:]) for path in run.glob("checkpoints/step-*")), default=0)

    after = max(after, newest())
    while newest() <= after:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def metrics(run, key):
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [row for row in rows if key in row]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".mt-lock"}
