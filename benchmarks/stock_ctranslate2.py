"""Translate a file as a user of CTranslate2 would, with nothing of mt. `files.py` runs this as the peer."""

import argparse
import os
from pathlib import Path

import ctranslate2

LOADED = "loaded"  # This line tells the benchmark that starting is over.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("export", "source", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--precision", required=True)
    parser.add_argument("--beam", type=int, required=True)
    parser.add_argument("--batch-size", type=int, required=True)
    parser.add_argument("--prompt", default="")
    given = parser.parse_args()

    encode, decode = open_tokenizer(given.export)
    # A worker for each core is about 1.5 times as fast as one worker with all the cores.
    workers = len(os.sched_getaffinity(0))
    translator = ctranslate2.Translator(
        str(given.export), compute_type=given.precision, inter_threads=workers, intra_threads=1
    )
    print(LOADED, flush=True)
    sources = [encode(given.prompt + line) for line in given.source.read_text(encoding="utf-8").splitlines()]
    results = translator.translate_batch(sources, beam_size=given.beam, max_batch_size=given.batch_size)
    given.output.write_text("".join(decode(each.hypotheses[0]) + "\n" for each in results), encoding="utf-8")


def open_tokenizer(export: Path) -> tuple:
    """Return the functions from text to pieces and back."""
    if (export / "tokenizer.json").is_file():
        from tokenizers import Tokenizer

        fast = Tokenizer.from_file(str(export / "tokenizer.json"))
        return lambda text: fast.encode(text).tokens, fast.decoder.decode
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(str(export / "source.spm"))
    return lambda text: pieces.encode(text, out_type=str), pieces.decode


if __name__ == "__main__":
    main()
