"""What several test files share."""

import contextlib
import io
import subprocess
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path
from unittest import mock

import torch

from mt.cli import main
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.storage.description import ModelDescription, TokenizerDescription, save_described_tokenizer
from mt.storage.folder import save_weights
from mt.storage.reading import CONFIG
from mt.tokenizers.joint import train_tokenizer

SAMPLE = Path(str(files("mt.sample")))


def run_mt(*arguments, stdin=b""):
    """Run the `mt` command in this process, which spares each call the import of torch."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    source = io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin)), encoding="utf-8")
    code = 0
    with (
        mock.patch.object(sys, "argv", ["mt", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", source),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
            if isinstance(code, str):
                print(code, file=err)
                code = 1
    return subprocess.CompletedProcess(arguments, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def short_translations():
    """Return a context in which a search ends after a few tokens. A random model would write on to the usual limit."""
    return mock.patch("mt.decoding.hypothesis.MOST_LENGTH_RATIO", 0)


def sample_lines(name):
    return (SAMPLE / name).read_text(encoding="utf-8").splitlines()


@cache
def sample_tokenizer():
    return train_tokenizer(sample_lines("valid.en") + sample_lines("valid.de"), 500)


def random_model(seed=0, dropout=0.0, **architecture):
    """A small model in which every parameter is random, biases and norms too."""
    torch.manual_seed(seed)
    shape = {"vocab_size": 20, "encoder_layers": 2, "decoder_layers": 2, "d_model": 16, "heads": 2, "d_ff": 24}
    shape |= architecture
    model = Transformer(TransformerConfig(pad_id=shape["vocab_size"] - 1, **shape), dropout)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if not name.startswith("embeddings.matrices"):
                parameter += 0.2 * torch.randn_like(parameter)
    return model.eval()


def plan(**settings):
    """A whole plan, in which whatever is not given is as plain as it can be."""
    plainest = {
        "steps": 100, "batch_tokens": 512, "accumulate": 1, "learning_rate": 0.01, "weight_decay": 0.1, "dropout": 0,
        "rdrop": 0, "subword_sampling": 0, "both_directions": 0, "validate_every": 100, "valid_pairs": 10,
        "copying": 0, "joining": 0, "tuning_pairs": 0, "synthetic_pairs": 0, "embedding_rate": 2,
        "sampled_pieces": 0, "precision": "fp32", "cuda_graphs": False, "compile": False,
    }  # fmt: skip
    return Plan(**plainest | settings)


def untrained_model(folder, source_lang="en", target_lang="de", **architecture):
    """A model folder with random weights."""
    tokenizer = sample_tokenizer()
    model = random_model(vocab_size=len(tokenizer), **architecture)
    description = ModelDescription(
        source_lang=source_lang,
        target_lang=target_lang,
        architecture=model.config,
        tokenizer=TokenizerDescription.of(tokenizer),
    )
    save_described_tokenizer(Path(folder) / CONFIG, description, tokenizer)
    save_weights(Path(folder), model)
    return Path(folder)
