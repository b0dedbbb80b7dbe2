"""A translation memory of a million units: the time to read it, to open it again, and what it adds to translating."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

import mt
from benchmarks.common import hardware
from mt.cli.process import tune_allocator
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings

ROUNDS = 9  # the machine's speed varies by more than the difference that is measured
SENTENCES = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="pairs to make the memory from. Some are held out, and translated")
    parser.add_argument("--units", type=int, default=1_000_000)
    given = parser.parse_args()
    tune_allocator()
    print(hardware("cpu"))
    translator = mt.Translator.load(given.model, device="cpu")
    languages = (translator.source_lang, translator.target_lang)
    read = read_pairs(given.data, DataSettings(source_lang=languages[0], target_lang=languages[1]))
    pairs = {pair.source: pair.target for pair in read}
    texts = list(pairs)[:: len(pairs) // SENTENCES][:SENTENCES]
    for text in texts:
        del pairs[text]

    with tempfile.TemporaryDirectory() as work:
        os.environ["MT_CACHE_DIR"] = work
        path = Path(work, "memory.tmx")
        write_tmx(path, list(pairs.items()), languages, given.units)
        for turn in ("First use", "From the cache"):
            began = time.perf_counter()
            memory = translator.load_memory(path)
            print(f"{turn}: {time.perf_counter() - began:.1f} s for {len(memory):,} units", flush=True)
        results = translator.translate_segments(texts, memory=memory)
        texts = [result.source for result in results if result.origin == "model"]  # a reused text would save time
        offered = sum(result.match is not None for result in results)
        without, with_memory = fastest_in_turns(
            lambda: translator.translate(texts), lambda: translator.translate(texts, memory=memory)
        )
    print(f"{len(texts)} new sentences, {offered} with a close match: {without:.2f} s without the memory")
    print(f"  and {with_memory:.2f} s with it, which is {with_memory / without - 1:+.1%}")


def write_tmx(path: Path, pairs: list[tuple[str, str]], languages: tuple[str, str], units: int) -> None:
    """Write a memory of `units` units. If there are too few pairs, they are repeated with more words."""
    with path.open("w", encoding="utf-8") as file:
        file.write("<tmx><body>\n")
        for number, pair in enumerate(islice(cycle(pairs), units)):
            word = " again" * (number // len(pairs))
            sides = zip(languages, pair, strict=True)
            variants = [f'<tuv xml:lang="{code}"><seg>{escape(text)}{word}</seg></tuv>' for code, text in sides]
            file.write(f'<tu tuid="{number}">{"".join(variants)}</tu>\n')
        file.write("</body></tmx>\n")


def fastest_in_turns(*works: Callable[[], object]) -> list[float]:
    seconds = [float("inf")] * len(works)
    for _ in range(ROUNDS):
        for index, work in enumerate(works):
            began = time.perf_counter()
            work()
            seconds[index] = min(seconds[index], time.perf_counter() - began)
    return seconds


if __name__ == "__main__":
    main()
