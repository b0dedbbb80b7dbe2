"""Decoding speed against transformers and CTranslate2: the same random weights, sources, beam and output length."""

import importlib.util
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import torch
from transformers import MarianMTModel
from transformers.utils import logging

from mt.devices import DTYPES, choose_device, fastest_precision
from mt.engines.torch_engine import TorchEngine
from mt.fast.attention import attention_kernels
from mt.model.transformer import Transformer
from mt.settings.decoding import DecodingOptions
from mt.settings.loading import load_settings
from mt.storage.description import load_described_tokenizer, save_described_tokenizer
from mt.storage.export import export
from mt.storage.folder import save_weights
from mt.storage.model import Model
from mt.storage.reading import CONFIG
from mt.training.plan.size import transformer_config

BEAM, LENGTH, ROUNDS = 5, 16, 3  # sources and outputs have LENGTH tokens, including EOS


def compare(run: Path, work: Path, device: str, preset: str, batch_sizes: list[int]) -> None:
    """Print the speed of each tool on a random model of this preset, which uses the tokenizer of `run`."""
    description, tokenizer = load_described_tokenizer(run / CONFIG)
    torch.manual_seed(0)
    logging.disable_progress_bar()
    model = Transformer(transformer_config(load_settings(preset, [], {}).model, tokenizer)).eval()
    description = description.model_copy(update={"architecture": model.config})
    folder = work / f"random-{preset}"
    save_described_tokenizer(folder / CONFIG, description, tokenizer)
    save_weights(folder, model)
    engine = TorchEngine.fastest(Model(description, tokenizer, (model,)), choose_device(device))
    export(folder, "transformers", folder / "transformers")
    precision = DTYPES[fastest_precision(choose_device(device))] if device == "cuda" else torch.float32
    marian = MarianMTModel.from_pretrained(folder / "transformers").to(device, precision).eval()
    marian.generation_config.bad_words_ids = marian.generation_config.suppress_tokens = None  # bans would slow it
    peers = {}
    if device == "cpu" and importlib.util.find_spec("ctranslate2"):
        import ctranslate2

        for name, quantize in (("fp32", "none"), ("int8", "int8")):
            export(folder, "ctranslate2", folder / name, quantize=quantize)
            peers[name] = ctranslate2.Translator(str(folder / name), intra_threads=torch.get_num_threads())

    for size in batch_sizes:
        ids = torch.randint(300, len(tokenizer) - 1, (size, LENGTH))
        ids[:, -1] = tokenizer.eos_id
        sources = ids[:, :-1].tolist()
        pieces = [[tokenizer.pieces[token] for token in source] for source in sources]

        def with_mt(sources: list[list[int]] = sources) -> list[int]:
            with mock.patch("mt.engines.torch_engine.output_limit", lambda *_: LENGTH):
                found = engine.search(sources, DecodingOptions(beam=BEAM, batch_size=len(sources)))
            return [len(best.ids) + 1 for (best,) in found]

        def with_transformers(ids: torch.Tensor = ids) -> list[int]:
            with attention_kernels(choose_device(device)):
                found = marian.generate(ids.to(device), num_beams=BEAM, max_length=LENGTH + 1).tolist()
            return [len(row) - 1 for row in found]

        def with_ctranslate2(name: str, pieces: list[list[str]] = pieces) -> Callable[[], list[int]]:
            options = {"beam_size": BEAM, "min_decoding_length": LENGTH, "max_decoding_length": LENGTH}
            return lambda: [len(one.hypotheses[0]) for one in peers[name].translate_batch(pieces, **options)]

        systems = {"mt": with_mt, "transformers": with_transformers}
        systems |= {f"CTranslate2 {name}": with_ctranslate2(name) for name in peers}
        speeds = {name: size / seconds for name, seconds in fastest_times(systems).items()}
        figures = [f"{name} {speed:,.1f} ({speeds['mt'] / speed:.2f}x)" for name, speed in speeds.items()]
        print(f"Decoding {preset}, batches of {size}, sentences/s (mt's speed-up): {', '.join(figures)}", flush=True)


def fastest_times(systems: dict[str, Callable[[], list[int]]]) -> dict[str, float]:
    """Return each system's best time. They take turns, so that a change in the machine's speed affects them all."""
    times = dict.fromkeys(systems, float("inf"))
    for _ in range(ROUNDS):
        for name, translate in systems.items():
            for _ in range(2):
                began = time.perf_counter()
                lengths = translate()
                times[name] = min(times[name], time.perf_counter() - began)
                assert set(lengths) == {LENGTH}, f"{name} did other work: {set(lengths)} tokens"
    return times
