"""Exporting a model for another library to run."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mt import console
from mt.errors import MtError, import_extra
from mt.files.writing import PARTIAL_SUFFIX
from mt.interop import folders
from mt.interop.loading import load_model
from mt.tokenizers.marian import MarianTokenizer

if TYPE_CHECKING:
    from mt.model.folder import SavedModel

QUANTIZATIONS = {"ctranslate2": ("int8", "float16", "none"), "transformers": ("float16", "none")}
LARGEST_FLOAT16 = 65504


def export(model: str | Path, to: str, output: Path, quantize: str = "none") -> None:
    """The options and the output folder are checked before the model is loaded."""
    if to not in QUANTIZATIONS:
        raise MtError(f"--to {to} is not a format. Choose {' or '.join(QUANTIZATIONS)}.")
    if quantize not in QUANTIZATIONS[to]:
        raise MtError(f"--to {to} has no --quantize {quantize}. Choose from {', '.join(QUANTIZATIONS[to])}.")
    if to == "ctranslate2":
        import_extra("ctranslate2", "ctranslate2", "--to ctranslate2")
    _require_free(output)
    saved = load_model(model)
    _require_numbers(saved, quantize)
    with _new_folder(output) as folder:
        if to == "ctranslate2":
            from mt.interop.ctranslate2_export import write_ctranslate2

            write_ctranslate2(saved, folder, quantize)
        else:
            from mt.interop.marian_export import write_marian

            write_marian(saved, folder, quantize)
        _write_tokenizer_and_description(saved, folder)
    if isinstance(saved.tokenizer, MarianTokenizer) and saved.tokenizer.tag:
        console.say(f"Outside mt, start each source with the token {saved.tokenizer.tag}.")


def _require_free(output: Path) -> None:
    """What an interrupted export left behind is in nobody's way."""
    if output.exists() and (not output.is_dir() or any(path.suffix != PARTIAL_SUFFIX for path in output.iterdir())):
        raise MtError(f"{output} exists, and an export never replaces anything. Give -o a new or empty folder.")


def _require_numbers(saved: "SavedModel", quantize: str) -> None:
    largest = [weight.detach().abs().max() for weight in saved.model.parameters()]
    if not all(value.isfinite() for value in largest):
        raise MtError("Some of the model's weights are not numbers, so it is damaged. Copy or train it again.")
    if quantize == "float16" and max(largest) > LARGEST_FLOAT16:
        raise MtError("Some of the model's weights are too large for float16. Use --quantize none.")


def _write_tokenizer_and_description(saved: "SavedModel", folder: Path) -> None:
    from mt.model.folder import describe_tokenizer

    tokenizer = MarianTokenizer.like(saved.tokenizer)
    for name, content in tokenizer.files.items():
        (folder / name).write_bytes(content)
    description = saved.description.model_copy(update={"tokenizer": describe_tokenizer(tokenizer)})
    folders.write_json(folder / folders.DESCRIPTION, description.model_dump())


@contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    """Yield a temporary folder, whose files appear in `output` once the block has finished without an error."""
    output = output.resolve()
    existed = output.is_dir()  # then it must stay: it may be a mount point, or the working directory
    partial = (output if existed else output.parent) / f".{output.name}.{os.getpid()}{PARTIAL_SUFFIX}"
    try:
        partial.mkdir(parents=True, exist_ok=True)
        yield partial
        files = sorted(partial.iterdir(), key=lambda path: path.name == folders.CONFIG)  # nothing loads without it
        for path in files:
            with path.open("rb+") as written:
                os.fsync(written.fileno())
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
