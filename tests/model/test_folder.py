import json

import pytest
from helpers import run_mt, untrained_model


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
