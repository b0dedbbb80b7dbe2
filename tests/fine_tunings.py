"""Helpers for tiny real fine-tunings of the models in `families.py`."""

import json
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import families
import torch
from helpers import run_mt, sample_lines, short_translations

from mt.training.batches.packing import unpack
from mt.training.step import TrainStep

CHEROKEE = str.maketrans("ueh", "ᎤᎡᎭ")
QUICK = {"precision": "fp32", "valid_pairs": 2, "tuning_pairs": 0, "batch_tokens": 128}
VALID_PAIRS = 4


@cache
def _scratch():
    return tempfile.TemporaryDirectory()  # It is deleted when Python exits.


@cache
def parent_of(family, layers=1):
    """Return a model's folder, which tests share and must not change."""
    if family == "marian":
        return _usual_marian()
    is_t5 = family.endswith("t5") or family == "madlad"
    sizes = ("num_layers", "num_decoder_layers") if is_t5 else ("encoder_layers", "decoder_layers")
    return families.build(family, Path(_scratch().name) / f"{family}-{layers}", **dict.fromkeys(sizes, layers))


def _usual_marian():
    """Return a model in the layout of OPUS-MT, which our own Transformer runs."""
    size = len(json.loads((parent_of("marian-odd") / "vocab.json").read_bytes()))
    config = {
        "vocab_size": size, "decoder_vocab_size": size, "decoder_start_token_id": size - 1, "decoder_ffn_dim": 48,
        "decoder_attention_heads": 2, "activation_function": "swish",
    }  # fmt: skip
    folder = families.build("marian-odd", Path(_scratch().name) / "marian", **config)
    (folder / "added_tokens.json").unlink()
    return folder


def _lines(code, count):
    """Return short lines. Any language other than English and German is German, partly in Cherokee letters."""
    lines = [" ".join(line.split()[:4]) for line in sample_lines(f"valid.{'en' if code == 'en' else 'de'}")]
    lines = [line.translate(families.UNKNOWN) for line in lines[:count]]
    return lines if code in ("en", "de") else [line.translate(CHEROKEE) for line in lines]


def data_options(folder, source="en", targets=("de",), count=60):
    """Write a corpus, and return the options that train on it."""
    folder.mkdir(exist_ok=True)
    for number, code in enumerate((source, *targets)):
        lines = _lines("en" if code == source else code, VALID_PAIRS + count)
        lines = [line + "!" * (number - 1) for line in lines]  # No two targets have the same text.
        (folder / f"valid.{code}").write_text("\n".join(lines[:VALID_PAIRS]) + "\n", encoding="utf-8")
        (folder / f"train.{code}").write_text("\n".join(lines[VALID_PAIRS:]) + "\n", encoding="utf-8")
    return ["--train", folder / "train", "--valid", folder / "valid", "-s", source, "-t", ",".join(targets)]


def arguments(parent, data, run, *more, **training):
    sets = [
        word
        for key, value in (QUICK | {"steps": 2} | training).items()
        for word in ("--set", f"training.{key}={value}")
    ]
    return ["train", "--init-from", parent, *data, "-o", run, "--set", "decoding.beam=1", *sets, *more]


def fine_tune(parent, data, run, *more, code=0, **training):
    """Return the log. The keywords are settings of the `training` section."""
    with short_translations():
        result = run_mt(*arguments(parent, data, run, *more, **training))
    assert result.returncode == code, result.stderr
    return result.stderr


@contextmanager
def recorded_pairs():
    """Yield a list that gains the source, the decoder's input and the labels of each pair that is trained on."""
    pairs = []
    real = TrainStep.__call__

    def record(step, batch, *others):
        source, target, labels = unpack(torch.from_numpy(batch.rows), batch.shape)
        for row, numbers in enumerate(target.pairs):
            for number in range(1, numbers.max() + 1):
                own_source = source.ids[row, source.pairs[row] == number]
                pairs.append(
                    [
                        ids.tolist()
                        for ids in (own_source, target.ids[row, numbers == number], labels[row, numbers == number])
                    ]
                )
        real(step, batch, *others)

    with mock.patch.object(TrainStep, "__call__", record):
        yield pairs


def crash_at(number):
    """Return a context in which training exits with the code 9 before this step."""
    real = TrainStep.__call__
    return mock.patch.object(TrainStep, "__call__", lambda *given: exit(9) if given[-1] == number else real(*given))
