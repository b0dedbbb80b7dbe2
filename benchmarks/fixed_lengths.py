"""One system of `decoding.py`, in a process of its own. In a shared one, their threads would disturb each other."""

import argparse
import os
import random
from collections.abc import Callable
from pathlib import Path
from unittest import mock

BEAM = 5
LENGTH = 16  # tokens in each source and output, including EOS
PIECES = 8000
FIRST_WORD = 300  # The pieces before it are special ones and bytes.

System = Callable[[list[list[int]]], list[int]]  # translates sources, and returns the length of each output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("folder", type=Path)
    for name in ("--batch-size", "--rounds"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--no-cuda-graphs", action="store_true")
    given = parser.parse_args()
    translate = SYSTEMS[given.system](given)
    draws = random.Random(0)
    sources = [draws.sample(range(FIRST_WORD, PIECES - 1), LENGTH - 1) for _ in range(given.batch_size)]
    lengths = set(translate(sources))
    assert lengths == {LENGTH}, f"{given.system} did other work: {lengths} tokens"
    print("warm", flush=True)
    for _ in range(given.rounds):
        translate(sources)
    os._exit(0)  # Tidying up is not to be timed.


def mt_system(given: argparse.Namespace) -> System:
    from mt.cli.process import tune_collector
    from mt.engines import starting, torch_engine
    from mt.settings.decoding import DecodingOptions

    tune_collector()
    mock.patch.object(torch_engine, "output_limit", lambda *_: LENGTH).start()
    mock.patch.object(starting, "INT8_MARGIN", None).start()  # so that it does the same work as the others
    quantize = "int8" if given.precision == "int8" else "none"
    engine = starting.start_engine(given.folder, "torch", given.device, quantize, cuda_graphs=not given.no_cuda_graphs)
    options = DecodingOptions(beam=BEAM, batch_size=given.batch_size)
    return lambda sources: [len(best.ids) + 1 for (best,) in engine.search(sources, options)]


def transformers_system(given: argparse.Namespace) -> System:
    import torch
    from transformers import MarianMTModel

    from mt.devices import DTYPES, choose_device, fastest_precision
    from mt.fast.attention import attention_kernels

    device = choose_device(given.device)
    precision = DTYPES[fastest_precision(device)] if device.type == "cuda" else torch.float32
    marian = MarianMTModel.from_pretrained(given.folder / "transformers").to(device, precision).eval()
    marian.generation_config.bad_words_ids = marian.generation_config.suppress_tokens = None  # bans would slow it

    def translate(sources: list[list[int]]) -> list[int]:
        ids = torch.tensor([[*source, marian.config.eos_token_id] for source in sources], device=device)
        with attention_kernels(device):
            return [len(row) - 1 for row in marian.generate(ids, num_beams=BEAM, max_length=LENGTH + 1).tolist()]

    return translate


def ctranslate2_system(given: argparse.Namespace) -> System:
    """The workers share the cores and the batch evenly."""
    import ctranslate2

    from mt.storage.loading import load_model

    export = given.folder / "ctranslate2"
    pieces = load_model(export).tokenizer.pieces
    threads = len(os.sched_getaffinity(0)) // given.workers
    translator = ctranslate2.Translator(
        str(export), compute_type=given.precision, inter_threads=given.workers, intra_threads=threads
    )

    def translate(sources: list[list[int]]) -> list[int]:
        results = translator.translate_batch(
            [[pieces[token] for token in source] for source in sources],
            max_batch_size=-(-len(sources) // given.workers),
            beam_size=BEAM,
            min_decoding_length=LENGTH,
            max_decoding_length=LENGTH,
        )
        return [len(each.hypotheses[0]) for each in results]

    return translate


SYSTEMS = {"mt": mt_system, "transformers": transformers_system, "ctranslate2": ctranslate2_system}

if __name__ == "__main__":
    main()
