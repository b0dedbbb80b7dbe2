"""Writing a pretrained model, perhaps fine-tuned, as `transformers` stores its family."""

from pathlib import Path

import torch

from mt.pretrained.network import PretrainedNetwork
from mt.storage.model import Model
from mt.storage.publishing import write_folder
from mt.storage.weights import stored_weights
from mt.tokenizers.pretrained import PretrainedTokenizer


def write_pretrained(model: Model, network: PretrainedNetwork, folder: Path, quantize: str) -> None:
    """Write everything except the tokenizer's files."""
    tokenizer = model.tokenizer
    assert isinstance(tokenizer, PretrainedTokenizer)
    architecture = network.config
    precision = "float16" if quantize == "float16" else "float32"
    weights = {name: tensor.to(getattr(torch, precision)) for name, tensor in stored_weights(network).items()}
    tasks = {
        f"translation_{frame.direction.source}_to_{frame.direction.target}": {"prefix": frame.prompt}
        for frame in tokenizer.layout.frames
        if frame.prompt
    }
    config = {
        "model_type": architecture.model_type,
        "architectures": [architecture.family.model_class],
        "dtype": precision,
        **architecture.fields,
        "task_specific_params": tasks or None,
    }
    write_folder(model, folder, weights, config)
