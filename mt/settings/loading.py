"""Reading settings from a preset or a YAML file, `--set` and the command's own options, in that order."""

import difflib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from mt.errors import MtError
from mt.files.text import read_text
from mt.settings.schema import Settings, nearest_key

BUDGETS = ("training.epochs", "training.steps", "training.minutes")
MAX_CONFIG_CHARACTERS = 100_000
Layer = dict[str, tuple[Any, str]]  # `section.key`: its value, and where it was given


def presets() -> list[str]:
    return sorted(Path(file.name).stem for file in files("mt.presets").iterdir() if file.name.endswith(".yaml"))


def load_settings(config: str | Path | None, overrides: Iterable[str], given: Mapping[str, Any]) -> Settings:
    """`given` maps `section.key` to a value, or to None for an option that was left out."""
    options: Layer = {key: (value, "The options") for key, value in given.items() if value is not None}
    merged: Layer = {}
    for layer in (_read_config(str(config)) if config else {}, dict(map(_read_override, overrides)), options):
        if any(layer.get(key, (None,))[0] is not None for key in BUDGETS):  # a budget replaces one of any unit
            merged = {key: entry for key, entry in merged.items() if key not in BUDGETS}
        merged |= layer
    known = Settings().flat()
    tree: dict[str, dict[str, Any]] = {}
    for key, (value, place) in merged.items():
        if key not in known:
            raise MtError(f"{place}: there is no setting '{key}'. Did you mean '{nearest_key(key)}'?")
        section, name = key.split(".")
        tree.setdefault(section, {})[name] = value
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        problem = error.errors()[0]
        key, cause = ".".join(map(str, problem["loc"][:2])), problem["msg"].removeprefix("Value error, ")
        if key not in merged:
            raise MtError(f"In the {key} settings, {cause}.") from None
        value, place = merged[key]
        shown = "empty" if value is None else repr(str(value)[:80])
        raise MtError(f"{place}: {key} cannot be {shown}. {cause}.") from None


def dump_settings(settings: Settings) -> str:
    return yaml.safe_dump(settings.model_dump(), sort_keys=False, allow_unicode=True)


def _read_config(config: str) -> Layer:
    if config in presets() and not Path(config).is_file():
        text = files("mt.presets").joinpath(f"{config}.yaml").read_text(encoding="utf-8")
    elif Path(config).exists():
        text = read_text(Path(config))
    else:
        nearest = difflib.get_close_matches(config, presets(), n=1)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else f"The presets are {', '.join(presets())}."
        raise MtError(f"'{config}' is neither a file nor a preset. {hint}")
    if len(text) > MAX_CONFIG_CHARACTERS:
        raise MtError(f"{config} has over {MAX_CONFIG_CHARACTERS:,} characters, so it is not a settings file.")
    layer: Layer = {}

    def entries(node: yaml.Node) -> Iterable[tuple[str, yaml.Node, str]]:
        if not isinstance(node, yaml.MappingNode):
            raise MtError(f"{config}, line {node.start_mark.line + 1}: write each setting as `key: value`.")
        for key, value in node.value:
            place = f"{config}, line {key.start_mark.line + 1}"
            yield str(_plain(key, place)), value, place

    root = _compose(text, config)
    for section, body, place in entries(root) if root else ():
        if isinstance(body, yaml.MappingNode):
            found = [(f"{section}.{key}", node, place) for key, node, place in entries(body)]
        else:
            found = [] if section in Settings.model_fields and not body.value else [(section, body, place)]
        for key, node, place in found:
            if key in layer:
                raise MtError(f"{place}: {key} is given twice. Remove one.")
            layer[key] = _plain(node, place), place
    return layer


def _read_override(override: str) -> tuple[str, tuple[Any, str]]:
    key, equals, value = (part.strip() for part in override.partition("="))
    if not equals:
        raise MtError(f"--set {override}: write it as section.key=value, such as training.dropout=0.3.")
    node = _compose(value, "--set") if value.startswith(("[", "'", '"')) or value in ("", "null", "~") else None
    return key, (_plain(node, "--set") if node else value or None, "--set")


def _compose(text: str, name: str) -> yaml.Node | None:
    try:
        return yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise MtError(
            f"{name}{line}: this is not valid YAML ({error.problem}). Write `key: value`, with plain spaces."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise MtError(f"{name} is not YAML text. Save the settings as plain text.") from None


def _plain(node: yaml.Node, place: str) -> Any:
    """Values stay text until they are validated: YAML itself would read Norwegian's code, `no`, as False."""
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if isinstance(node, yaml.SequenceNode) and all(isinstance(item, yaml.ScalarNode) for item in node.value):
        return [item.value for item in node.value]
    raise MtError(f"{place}: this is nested too deeply. A setting is one value, or a list of values.")
