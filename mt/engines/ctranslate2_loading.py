"""Opening a model in CTranslate2: converting it if need be, and choosing a device on which it works."""

import os
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2

from mt.console import warn
from mt.errors import MtError, first_line
from mt.files.cache import cached_folder
from mt.storage.model import Model
from mt.version import VERSION

WORKERS = 2  # batches at once. On 2 cores, this is about 1.5 times as fast as two threads on one batch.
MOST_THREADS = 8
FAILURES = (RuntimeError, ValueError, IndexError, MemoryError)


def open_translator(model: Model, device: str, quantize: str) -> Any:
    """Return a `ctranslate2.Translator` for the model."""
    if device not in ("auto", "cpu", "cuda"):
        raise MtError(f"--engine ctranslate2 has no device '{device}'. Choose auto, cpu or cuda.")
    has_gpu = device != "cpu" and ctranslate2.get_cuda_device_count() > 0
    if device == "cuda" and not has_gpu:
        raise MtError("CTranslate2 finds no cuda device. Use --device cpu, or check the install.")
    folder = model.folder or _converted(model, quantize)
    on_gpu = _open_on_gpu(model, folder, is_required=device == "cuda") if has_gpu else None
    translator = _open_on_cpu(folder) if on_gpu is None else on_gpu
    if model.folder and quantize != "none" and not translator.compute_type.startswith(quantize):
        raise MtError(
            f"{folder} was not exported as {quantize}. Leave out --quantize, or give the model that was exported."
        )
    return translator


def _converted(model: Model, quantize: str) -> Path:
    """Return a folder in the cache. The modules that are imported here import torch, which an export does not need."""
    from mt.storage.ctranslate2_export import write_ctranslate2
    from mt.storage.weights import stored_weights

    weights = [zlib.crc32(each.contiguous().numpy().data) for each in stored_weights(model.network).values()]
    key = (VERSION, ctranslate2.__version__, quantize, model.description, model.tokenizer.pieces, weights)
    return cached_folder("ctranslate2", key, partial(write_ctranslate2, model, quantize=quantize))


def _open_on_gpu(model: Model, folder: Path, *, is_required: bool) -> Any:
    """Return None if the GPU cannot translate. CTranslate2 looks for its own cuBLAS only at the first product."""
    sentence = [model.tokenizer.pieces[model.tokenizer.eos_id]]
    try:
        translator = ctranslate2.Translator(str(folder), "cuda")
        translator.translate_batch([sentence], target_prefix=[sentence], max_decoding_length=2)
    except FAILURES as error:
        problem = f"CTranslate2 cannot use the GPU ({first_line(error)})."
        if is_required:
            raise MtError(f"{problem} Use --engine torch, or --device cpu.") from None
        warn(f"{problem} The CPU is used instead. To use the GPU, give --engine torch.")
        return None
    return translator


def _open_on_cpu(folder: Path) -> Any:
    threads = _threads()
    workers = min(WORKERS, max(threads, 1))
    try:
        return ctranslate2.Translator(str(folder), "cpu", inter_threads=workers, intra_threads=threads // workers)
    except FAILURES as error:
        raise MtError(f"CTranslate2 cannot load {folder}: {error}. Export the model again.") from None


def _threads() -> int:
    """Return the number of threads. With 0, CTranslate2 obeys OMP_NUM_THREADS, or takes four on any machine."""
    if "OMP_NUM_THREADS" in os.environ or not hasattr(os, "sched_getaffinity"):
        return 0
    return min(len(os.sched_getaffinity(0)), MOST_THREADS)
