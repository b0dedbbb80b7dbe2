"""Exporting a model for another library to run."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from mt import console
from mt.errors import MtError, import_extra
from mt.files.outputs import check_output_folder
from mt.files.writing import PARTIAL_SUFFIX, flush_to_disk
from mt.model.transformer import Transformer
from mt.storage.description import EXPORT_DESCRIPTION, TokenizerDescription, save_described_tokenizer, works_in_fp16
from mt.storage.loading import load_model
from mt.storage.locating import locate
from mt.storage.marian.export import write_marian
from mt.storage.model import Ability, Model
from mt.storage.pretrained.export import write_pretrained
from mt.storage.reading import CONFIG, MODEL_CARD
from mt.tokenizers.marian import MarianTokenizer
from mt.tokenizers.pretrained import PretrainedTokenizer

QUANTIZATIONS = {"ctranslate2": ("int8", "float16", "none"), "transformers": ("float16", "none")}
# A card that starts like this is not copied. Its run is unfinished, or is of format 1, whose cards show local paths.
BARE_CARD_START = b"# Translation model\n"


def export(name: str | Path, to: str, output: Path, quantize: str = "none") -> None:
    """Export a model. The options and the output folder are checked before the model is loaded."""
    write = _writer(to, quantize)
    check_output_folder(output)
    _require_free(output)
    model = load_model(name)
    model.require(Ability.EXPORT)
    _require_finite_weights(model, quantize)
    with _new_folder(output) as folder:
        write(model, folder, quantize)
        _write_tokenizer_and_description(model, folder)
        _copy_card(locate(name) / MODEL_CARD, folder)
    _explain_use(model)


def _copy_card(card: Path, folder: Path) -> None:
    if card.is_file() and not card.read_bytes().startswith(BARE_CARD_START):
        shutil.copyfile(card, folder / MODEL_CARD)


def _explain_use(model: Model) -> None:
    directions = model.description.directions or [model.direction()]
    for direction in directions:
        if how := model.tokenizer.how_to_ask(direction):
            console.say(f"Outside mt, for {direction}, {how}.")
    if model.description.decoding.mbr:
        console.say("The model validated best with MBR, which only mt's torch engine has. Others use beam search.")


def _writer(to: str, quantize: str) -> Callable[[Model, Path, str], None]:
    if to not in QUANTIZATIONS:
        raise MtError(f"--to {to} is not a format. Choose {' or '.join(QUANTIZATIONS)}.")
    if quantize not in QUANTIZATIONS[to]:
        raise MtError(f"--to {to} has no --quantize {quantize}. Choose from {', '.join(QUANTIZATIONS[to])}.")
    if to == "transformers":
        return _write_transformers
    import_extra("ctranslate2", "ctranslate2", "--to ctranslate2")
    from mt.storage.ctranslate2_export import write_ctranslate2

    return write_ctranslate2


def _write_transformers(model: Model, folder: Path, quantize: str) -> None:
    if isinstance(model.network, Transformer):
        write_marian(model, model.network, folder, quantize)
    else:
        write_pretrained(model, model.network, folder, quantize)


def _require_free(output: Path) -> None:
    """Refuse an output that has any content, except what an interrupted export left behind."""
    if not output.exists():
        return
    if not output.is_dir() or any(path.suffix != PARTIAL_SUFFIX for path in output.iterdir()):
        raise MtError(f"{output} exists, and an export never replaces anything. Give -o a new or empty folder.")


def _require_finite_weights(model: Model, quantize: str) -> None:
    maxima = [weight.detach().abs().max() for weight in model.network.parameters()]
    largest = torch.stack(maxima).max()
    if not largest.isfinite():
        raise MtError("Some of the model's weights are not numbers, so it is damaged. Copy or train it again.")
    if quantize == "float16" and largest > torch.finfo(torch.float16).max:
        raise MtError("Some of the model's weights are too large for float16. Use --quantize none.")
    if quantize == "float16" and not works_in_fp16(model.description.architecture):
        raise MtError("The activations of a T5 model are too large for float16. Choose another --quantize.")


def _write_tokenizer_and_description(model: Model, folder: Path) -> None:
    tokenizer = (
        model.tokenizer.for_export(model.description.direction)
        if isinstance(model.tokenizer, PretrainedTokenizer)
        else MarianTokenizer.like(model.tokenizer)
    )
    description = model.description.model_copy(update={"tokenizer": TokenizerDescription.of(tokenizer)})
    save_described_tokenizer(folder / EXPORT_DESCRIPTION, description, tokenizer)


@contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    """Yield a temporary folder, whose files appear in `output` once the block has finished without an error."""
    output = output.resolve()
    existed = output.is_dir()  # An existing folder must stay: it may be a mount point, or the working directory.
    home = output if existed else output.parent
    partial = home / f".{output.name}.{os.getpid()}{PARTIAL_SUFFIX}"
    try:
        partial.mkdir(parents=True, exist_ok=True)
        yield partial
        files = sorted(partial.iterdir(), key=lambda path: path.name == CONFIG)  # Nothing loads until this is there.
        for path in files:
            flush_to_disk(path)
        _require_free(output)
        if existed:
            for path in files:
                path.rename(output / path.name)
        else:
            partial.rename(output)
    except OSError as error:
        raise MtError(f"{output} cannot be written: {error.strerror or error}. Choose another folder.") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
