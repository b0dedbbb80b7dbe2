"""Imports run down the layout and never up."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "mt"
# From the bottom. A module may import from its own layer and from those before it. "__init__" is the public names.
LAYERS = [
    "version", "errors", "cancellation", "console", "devices", "files", "text", "settings", "formats", "tokenizers",
    "corpus", "model", "fast", "pretrained", "storage", "decoding", "engines", "translation", "documents", "alignment",
    "evaluation", "training", "__init__", "plots", "server", "cli", "__main__",
]  # fmt: skip


def imported_names(source, package):
    """Every name that the source imports, wherever and however it does."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):  # for import_module and its like
            name = node.value
            if name.startswith("mt.") and name.split(".")[1] in LAYERS:
                yield name


def imported_layers(source, package):
    layers = set()
    for name in imported_names(source, package):
        top, second, *_ = *name.split("."), ""
        if top == "mt":
            layers.add(second if second in LAYERS else "__init__")
    return layers


@pytest.mark.parametrize(
    ("source", "layer"),
    [
        ("import mt.cli", "cli"),
        ("import mt.cli.train as command", "cli"),
        ("from mt import cli", "cli"),
        ("from mt.cli.train import train", "cli"),
        ("from .. import cli", "cli"),
        ("from ..cli import main", "cli"),
        ("def late():\n    from mt import cli", "cli"),
        ("if TYPE_CHECKING:\n    from mt.cli import app", "cli"),
        ("import_module('mt.cli')", "cli"),
        ("__import__(f'mt.cli.{name}')", "cli"),
        ("import mt", "__init__"),
        ("from mt import Translator", "__init__"),
        ("from mt import *", "__init__"),
    ],
)
def test_every_form_of_import_is_seen(source, layer):
    assert imported_layers(source, "mt.text") == {layer}


def test_imports_run_one_way():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        allowed = LAYERS[: LAYERS.index(parts[0]) + 1]
        layers = imported_layers(path.read_text(encoding="utf-8"), ".".join(["mt", *parts[:-1]]))
        upward += [f"{path} imports {layer}" for layer in layers.difference(allowed)]
    assert not upward


def test_the_model_stands_on_torch_and_its_settings_alone():
    for path in (PACKAGE / "model").glob("*.py"):
        assert imported_layers(path.read_text(encoding="utf-8"), "mt.model") <= {"model", "settings"}
