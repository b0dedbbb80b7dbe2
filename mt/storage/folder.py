"""The model folder that `mt train` writes."""

import hashlib
from pathlib import Path

import safetensors
import safetensors.torch

from mt.errors import MtError
from mt.files.writing import write_atomic
from mt.model.transformer import Transformer
from mt.storage.description import load_described_tokenizer
from mt.storage.model import Model
from mt.storage.reading import CONFIG, CTRANSLATE2_WEIGHTS, damaged, whole_file
from mt.storage.weights import MisfitError, build_transformer, stored_weights

WEIGHTS = "model.safetensors"


def save_weights(folder: Path, model: Transformer) -> None:
    # The tensors are copied, because safetensors refuses tensors that share memory.
    weights = {name: tensor.to("cpu", copy=True) for name, tensor in stored_weights(model).items()}
    write_atomic(folder / WEIGHTS, safetensors.torch.save(weights))


def load_folder(folder: Path) -> Model:
    description, tokenizer = load_described_tokenizer(folder / CONFIG)
    path = folder / WEIGHTS
    if not path.is_file():
        raise MtError(f"{path} is missing. If the model is still training, wait for its first validation.")
    try:
        weights = safetensors.torch.load(whole_file(path).read_bytes())
        transformer = build_transformer(description.architecture, weights)
    except safetensors.SafetensorError as error:
        raise damaged(path, str(error)) from None
    except MisfitError:
        raise damaged(path, f"it does not fit the architecture in {CONFIG}") from None
    return Model(description, tokenizer, (transformer,))


def digest_of_weights(model: Model) -> str:
    """Return a hash that changes whenever a weight of the model changes."""
    if model.folder:
        with (model.folder / CTRANSLATE2_WEIGHTS).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256()
    for network in model.networks:
        for _, tensor in sorted(stored_weights(network).items()):
            digest.update(tensor.contiguous().numpy().data)
    return digest.hexdigest()
