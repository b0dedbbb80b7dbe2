"""Time to the first step, and private memory, for KFTT and for ten times KFTT. Linux only."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import hardware, settings, start_mt
from mt.files.text import read_lines


def first_step(train: Path, valid: Path, run: Path) -> str:
    options = ["-s", "ja", "-t", "en", "-o", run, "--device", "cpu", *settings(training__save_every=1)]
    began, peak = time.monotonic(), 0
    process = start_mt("train", "--train", train, "--valid", valid, *options)
    while not any(run.glob("checkpoints/step-*")):
        if process.poll() is not None:
            sys.exit(process.communicate()[1])
        status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("RssAnon"))])
        time.sleep(0.1)
    seconds = time.monotonic() - began
    process.kill()
    process.wait()
    return f"first step done and saved after {seconds:.1f} s, peak private memory {peak * 1024 / 1e9:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with kftt/{train,dev}.{ja,en}")
    parser.add_argument("--times", type=int, default=10, help="how many times larger the second corpus is; 1 skips it")
    given = parser.parse_args()
    kftt = given.corpora / "kftt"
    print(hardware("cpu"))
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        os.environ["MT_CACHE_DIR"] = str(work / "cache")
        for turn in ("first", "second"):
            print(f"KFTT, {turn} time: {first_step(kftt / 'train', kftt / 'dev', work / turn)}", flush=True)
        if given.times == 1:
            return
        for language in ("ja", "en"):
            lines = list(read_lines(next(kftt.glob(f"train.{language}*"))))
            with (work / f"large.{language}").open("w", encoding="utf-8") as file:
                for copy in range(given.times):  # a number on both sides makes each pair distinct
                    file.writelines(f"{line} {copy * len(lines) + at}\n" for at, line in enumerate(lines))
        print(f"{given.times} times KFTT: {first_step(work / 'large', kftt / 'dev', work / 'large-run')}")


if __name__ == "__main__":
    main()
