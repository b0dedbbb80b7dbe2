"""Saving and loading a model folder. Nothing in one is ever run as code."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

import safetensors
import safetensors.torch
from pydantic import ValidationError

from mt.errors import MtError
from mt.files.writing import write_atomic
from mt.model.description import FORMAT_VERSION, ModelDescription, TokenizerDescription, first_problem
from mt.model.transformer import Transformer
from mt.tokenizers.base import JointTokenizer, Tokenizer
from mt.tokenizers.marian import MarianTokenizer

CONFIG, WEIGHTS = "config.json", "model.safetensors"
TOKENIZERS: dict[Literal["joint", "marian"], type[Tokenizer]] = {"joint": JointTokenizer, "marian": MarianTokenizer}


class SavedModel(NamedTuple):
    description: ModelDescription
    tokenizer: Tokenizer
    model: Transformer


def describe_tokenizer(tokenizer: Tokenizer) -> TokenizerDescription:
    return TokenizerDescription(
        kind=next(kind for kind, family in TOKENIZERS.items() if isinstance(tokenizer, family)),
        files=sorted(tokenizer.files),
        eos_id=tokenizer.eos,
        unk_id=tokenizer.unk,
        pad_id=tokenizer.pad,
        decoder_start_id=tokenizer.pad,
    )


def save_description(folder: Path, description: ModelDescription, tokenizer: Tokenizer) -> None:
    for name, content in tokenizer.files.items():
        write_atomic(folder / name, content)
    write_atomic(folder / CONFIG, description.model_dump_json(indent=2) + "\n")


def save_weights(folder: Path, model: Transformer) -> None:
    weights = {name: tensor.to("cpu", copy=True) for name, tensor in model.state_dict().items()}
    write_atomic(folder / WEIGHTS, safetensors.torch.save(weights))


def load_description(folder: Path) -> tuple[ModelDescription, Tokenizer]:
    path = folder / CONFIG
    try:
        fields = json.loads(_read(path))
        version = fields["format_version"]
        if version > FORMAT_VERSION:
            raise MtError(f"{folder} has format version {version}, from a newer mt. Upgrade mt to open it.")
        description = ModelDescription.model_validate(fields)
    except ValidationError as error:
        raise _damaged(path, first_problem(error)) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _damaged(path, "it is not the JSON that mt writes") from None
    names = description.tokenizer.files
    if not names or any(Path(name).name != name for name in names):
        raise _damaged(path, "tokenizer.files must name files in the folder itself")
    try:
        tokenizer = TOKENIZERS[description.tokenizer.kind].from_files({name: _read(folder / name) for name in names})
    except (RuntimeError, ValueError, KeyError):
        raise _damaged(folder / names[0], "the tokenizer cannot be read") from None
    if len(tokenizer) != description.architecture.vocab_size:
        raise _damaged(folder / names[0], f"it has {len(tokenizer)} pieces, which is not what {CONFIG} says")
    tokenizer.aim_at(description.target_lang)
    return description, tokenizer


def load_folder(folder: Path) -> SavedModel:
    """The model on the CPU, ready to translate."""
    description, tokenizer = load_description(folder)
    path, shape = folder / WEIGHTS, description.architecture
    if not path.is_file():
        raise MtError(f"{path} is missing. If the model is still training, wait for its first validation.")
    try:
        weights = safetensors.torch.load(path.read_bytes())
    except safetensors.SafetensorError as error:
        raise _damaged(path, str(error)) from None
    # Checked first, so that a wrong config.json cannot make us build an enormous model.
    if shape.parameters != sum(tensor.numel() for tensor in weights.values()):
        raise _damaged(path, f"it does not fit the architecture in {CONFIG}")
    model = Transformer(shape)
    try:
        model.load_state_dict(weights)
    except RuntimeError:
        raise _damaged(path, f"it does not fit the architecture in {CONFIG}") from None
    return SavedModel(description, tokenizer, model.eval())


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise MtError(f"{path} is missing. Give the whole folder that `mt train -o` wrote.")
    return path.read_bytes()


def _damaged(path: Path, cause: str) -> MtError:
    return MtError(f"{path} is damaged: {cause}. Copy the model folder again.")
