import json

import pytest
import safetensors.torch
import torch
from helpers import random_model, run_mt, untrained_model

from mt.storage.folder import save_weights
from mt.storage.loading import load_model
from mt.storage.weights import count_parameters


def edit_config(change):
    def edit(data):
        config = json.loads(data)
        change(config)
        return json.dumps(config).encode()

    return edit


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", lambda data: data[:-10], "model.safetensors is damaged"),
        ("model.safetensors", None, "model.safetensors is missing"),
        ("tokenizer.model", lambda data: data[:100], "tokenizer.model is damaged"),
        ("tokenizer.model", lambda _: b"", "tokenizer.model is damaged"),
        ("config.json", lambda data: data[:100], "config.json"),
        ("config.json", edit_config(lambda config: config.update(format_version=99)), "newer mt"),
        ("config.json", edit_config(lambda config: config["architecture"].update(width=10**8)), "does not fit"),
        ("config.json", edit_config(lambda config: config["architecture"].update(encoder_layers=10**9)), "not fit"),
        ("config.json", edit_config(lambda config: config["architecture"].update(feed_forward=10**9)), "not fit"),
        ("config.json", edit_config(lambda config: config["tokenizer"].update(eos_id=5)), "does not fit"),
        ("config.json", edit_config(lambda config: config["tokenizer"].update(decoder_start_id=-1)), "does not fit"),
        ("config.json", edit_config(lambda config: config["tokenizer"].update(files=["../x"])), "in the folder itself"),
    ],
)
def test_a_damaged_folder_gets_one_clear_message(tmp_path, name, damage, message):
    path = untrained_model(tmp_path) / name
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    result = run_mt("translate", tmp_path, "A dog.")
    assert result.returncode == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_weights_keep_the_names_of_format_1(tmp_path):
    model = random_model(norm="pre", positions="learned", tied=False, output_bias=True)
    save_weights(tmp_path, model)
    weights = safetensors.torch.load_file(tmp_path / "model.safetensors")
    assert "decoder.1.cross_attention.key_value.weight" in weights
    assert {name for name in weights if not name.startswith(("encoder.", "decoder."))} == {
        *("embeddings.0", "embeddings.1", "embeddings.2", "output_bias"),
        *("source_positions.table", "target_positions.table"),
        *("encoder_norm.weight", "encoder_norm.bias", "decoder_norm.weight", "decoder_norm.bias"),
    }
    assert count_parameters(model.config) == sum(tensor.numel() for tensor in weights.values())


def test_loading_draws_no_random_numbers(tmp_path):
    untrained_model(tmp_path, positions="learned")
    before = torch.get_rng_state()
    load_model(tmp_path)
    assert torch.equal(torch.get_rng_state(), before)
