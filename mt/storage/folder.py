"""The model folder that `mt train` writes."""

import hashlib
from pathlib import Path

import safetensors
import safetensors.torch

from mt.errors import MtError
from mt.pretrained.config import PretrainedConfig
from mt.storage.description import Architecture, load_described_tokenizer
from mt.storage.model import PRETRAINED, TRANSFORMER, Kind, Model
from mt.storage.reading import CONFIG, CTRANSLATE2_WEIGHTS, damaged, whole_file
from mt.storage.weights import MisfitError, Network, build_network, stored_weights, write_tensors

WEIGHTS = "model.safetensors"


def save_weights(folder: Path, model: Network) -> None:
    write_tensors(folder / WEIGHTS, stored_weights(model))


def load_folder(folder: Path) -> Model:
    description, tokenizer = load_described_tokenizer(folder / CONFIG)
    path = folder / WEIGHTS
    if not path.is_file():
        raise MtError(f"{path} is missing. If the model is still training, wait for its first validation.")
    network = load_network(path, description.architecture)
    return Model(description, tokenizer, (network,), kind_of(description.architecture))


def kind_of(architecture: Architecture) -> Kind:
    return PRETRAINED if isinstance(architecture, PretrainedConfig) else TRANSFORMER


def load_network(path: Path, architecture: Architecture) -> Network:
    try:
        # The file is read and not mapped, as a run or a user may replace it while the model is in use.
        return build_network(architecture, safetensors.torch.load_file(whole_file(path), backend="pread"))
    except safetensors.SafetensorError as error:
        raise damaged(path, str(error)) from None
    except MisfitError:
        raise damaged(path, f"it does not fit the architecture in {CONFIG}") from None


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
