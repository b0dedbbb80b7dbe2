"""Pretrained models in `mt` beside `transformers`, on a CPU. Each part takes from 5 to 15 minutes. Linux only.

decode          t5-small as it is, against `generate`
tune            t5-small on 2,000 pairs for 5 minutes, against `Seq2SeqTrainer`
large           the speed and memory of training a random model of NLLB-600M's size, against `Seq2SeqTrainer`
new-language    t5-small on Spanish to Wixarika, against training from nothing
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import sacrebleu

import mt
from benchmarks.common import hardware, metrics, run_mt, start_mt
from mt.cli.process import tune_allocator
from mt.files.text import read_lines

T5 = "google-t5/t5-small"
PROMPT = ("--prefix", "translate English to German: ")
BEAM = 4  # as t5-small's config.json says
SMALL_PAIRS = 2000
NEWS_LINES = 200
TUNING_MINUTES = 5
SHORT_SECONDS = 30  # for a peer whose speed alone is wanted
LARGE_STEPS = 12
LARGE_TOKENIZER_LINES = 10_000
NEW_LANGUAGE_MINUTES = 5


class Bench:
    """Plain copies of the corpora, in a folder that also takes the runs."""

    def __init__(self, corpora: Path, folder: Path) -> None:
        self.corpora = corpora
        self.folder = folder
        for language, news in (("en", "eng"), ("de", "deu")):
            self._copy(f"multi30k/train.{language}", f"small.{language}", SMALL_PAIRS)
            self._copy(f"multi30k/test_2016_flickr.{language}", f"test.{language}")
            self._copy(f"ntrex/{news}.txt", f"news.{language}", NEWS_LINES)

    def lines(self, name: str, count: int | None = None) -> list[str]:
        return list(islice(read_lines(next(self.corpora.glob(f"{name}*"))), count))

    def _copy(self, name: str, copy: str, count: int | None = None) -> None:
        (self.folder / copy).write_text("".join(f"{line}\n" for line in self.lines(name, count)), encoding="utf-8")

    def text(self, name: str) -> list[str]:
        return list(read_lines(self.folder / name))

    def bleu(self, translations: list[str], name: str) -> float:
        return sacrebleu.corpus_bleu(translations, [self.text(f"{name}.de")]).score

    def ours(self, model: str | Path, name: str, **options: object) -> tuple[float, float]:
        """Return mt's BLEU on a set, and its sentences a second."""
        translator = mt.Translator.load(model, device="cpu", source_lang="en", target_lang="de")
        sources = self.text(f"{name}.en")
        began = time.monotonic()
        translations = translator.translate(sources, **options)
        return self.bleu(translations, name), len(sources) / (time.monotonic() - began)

    def theirs(self, model: str | Path, name: str) -> tuple[float, float]:
        result = peer("translate", model, self.folder / f"{name}.en", self.folder / "output", *PROMPT, "--beam", BEAM)
        return self.bleu(self.text("output"), name), result["sentences_per_second"]

    def train_peer(self, model: str | Path, seconds: float, *options: object) -> dict[str, float]:
        return peer("train", model, self.folder / "small.en", self.folder / "small.de", "--seconds", seconds, *options)

    def training_arguments(self, parent: str | Path) -> list[object]:
        data = ["--train", self.folder / "small", "--valid", self.corpora / "multi30k" / "val", "-s", "en", "-t", "de"]
        return ["train", *data, "--init-from", parent, "-o", self.folder / "ours", "--device", "cpu"]


def peer(*arguments: object) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.pretrained.peer", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout.splitlines()[-1])


def training_speed(run: Path) -> float:
    last = metrics(run, "loss")[-1]
    return last["target_tokens"] / last["seconds"]


def decode(bench: Bench) -> None:
    results = {
        "generate": bench.theirs(T5, "test"),
        "mt": bench.ours(T5, "test"),
        "mt --raw": bench.ours(T5, "test", raw=True),
    }
    for name, (bleu, speed) in results.items():
        print(f"{name}: BLEU {bleu:.2f}, {speed:.1f} sentences/s, {speed / results['generate'][1]:.2f}x")
    print(f"mt on the news: BLEU {bench.ours(T5, 'news')[0]:.2f}")


def tune(bench: Bench) -> None:
    """The peer spends all of its minutes on steps. Those of mt also cover starting, validating and saving."""
    began = time.monotonic()
    run_mt(*bench.training_arguments(T5), "--minutes", TUNING_MINUTES)
    seconds = time.monotonic() - began
    usual = bench.train_peer(T5, 60 * TUNING_MINUTES, *PROMPT, "--output", bench.folder / "theirs")
    speeds = {"ours": training_speed(bench.folder / "ours"), "theirs": usual["target_tokens_per_second"]}
    in_bf16 = bench.train_peer(T5, SHORT_SECONDS, *PROMPT, "--bf16")["target_tokens_per_second"]
    for name, title in (("ours", f"mt, in {seconds:.0f} s"), ("theirs", "Seq2SeqTrainer")):
        # The same search translates with both, so that only the training differs.
        test, news = (bench.ours(bench.folder / name, each, beam=BEAM)[0] for each in ("test", "news"))
        ratio = speeds[name] / speeds["theirs"]
        print(f"{title}: {speeds[name]:.0f} target tokens/s, {ratio:.2f}x; BLEU {test:.2f}, and {news:.2f} on the news")
    print(f"Seq2SeqTrainer in bf16: {in_bf16:.0f} target tokens/s")


def large(bench: Bench) -> None:
    from benchmarks.pretrained.large import build_large

    parent = bench.folder / "parent"
    lines = [line for side in ("en", "de") for line in bench.lines(f"multi30k/train.{side}", LARGE_TOKENIZER_LINES)]
    build_large(parent, lines)
    process = start_mt(*bench.training_arguments(parent), "--steps", LARGE_STEPS)
    assert process.stderr is not None
    log = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log)
    speed = training_speed(bench.folder / "ours")
    print(f"mt: {speed:.0f} target tokens/s, {usage.ru_maxrss * 1024 / 1e9:.1f} GB, with validating and saving")
    for options in ((), ("--bf16",), ("--bf16", "--lora")):
        result = bench.train_peer(parent, SHORT_SECONDS, "--languages", "eng_Latn", "deu_Latn", *options)
        theirs = result["target_tokens_per_second"]
        title = " ".join(["Seq2SeqTrainer", *options])
        print(f"{title}: {theirs:.0f} target tokens/s, {result['peak_gb']:.1f} GB; mt is {speed / theirs:.2f}x")


def new_language(bench: Bench) -> None:
    data = bench.corpora / "americasnlp" / "hch"
    for title, options in (("From nothing", ()), ("From t5-small", ("--init-from", T5))):
        run = bench.folder / title
        run_mt(
            "train", "--train", data / "train", "--valid", data / "dev", "-s", "es", "-t", "hch", "-o", run,
            "--minutes", NEW_LANGUAGE_MINUTES, "--device", "cpu", *options,
        )  # fmt: skip
        scores = mt.evaluate(run, test=data / "test", device="cpu")["systems"][0]
        search = mt.Translator.load(run, device="cpu").describe_search()
        epochs = metrics(run, "loss")[-1]["epoch"]
        print(f"{title}: {epochs:.1f} epochs; test chrF {scores['chrf']:.1f}, BLEU {scores['bleu']:.1f} ({search})")


PARTS = {"decode": decode, "tune": tune, "large": large, "new-language": new_language}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help="a folder with multi30k, ntrex and americasnlp")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    given = parser.parse_args()
    tune_allocator()
    print(hardware("cpu"))
    for part in given.parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Bench(given.corpora, Path(folder)))


if __name__ == "__main__":
    main()
