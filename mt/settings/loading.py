"""Reading settings: first from a preset or a YAML file, then from `--set`, and then from the command's options."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from mt.errors import MtError
from mt.files.paths import DASH, refuse_link_loop
from mt.files.text import read_text
from mt.settings.schema import Settings

BUDGETS = ("training.epochs", "training.steps", "training.minutes")
MAX_CONFIG_CHARACTERS = 100_000
LONGEST_VALUE_SHOWN = 80  # the characters of a value that a message shows
YAML_NULL = "tag:yaml.org,2002:null"


class Given(NamedTuple):
    """A setting's value before it is validated."""

    value: Any
    place: str  # where the user gave it, for error messages


GivenSettings = dict[str, Given]  # by `section.key`


def load_settings(config: str | Path | None, overrides: Iterable[str], given: Mapping[str, Any]) -> Settings:
    """Return the validated settings. A later source overrides an earlier source.

    `given` contains the command's options by `section.key`. None means that the user left the option out.
    """
    from_config = _read_config(_config_text(str(config)), str(config)) if config else {}
    from_overrides = dict(_read_override(override) for override in overrides)
    from_options = {key: Given(value, "The options") for key, value in given.items() if value is not None}
    merged: GivenSettings = {}
    for source in (from_config, from_overrides, from_options):
        sets_budget = any(source[key].value is not None for key in BUDGETS if key in source)
        if sets_budget:  # it replaces an earlier budget of any unit
            for key in BUDGETS:
                merged.pop(key, None)
        merged.update(source)
    return _validate(merged)


def load_preset(name: str) -> Settings:
    """Return a preset's settings, even if the current folder has a file of the same name."""
    return _validate(_read_config(_preset_text(name), name))


def dump_settings(settings: Settings) -> str:
    return yaml.safe_dump(settings.model_dump(), sort_keys=False, allow_unicode=True)


def presets() -> list[str]:
    return sorted(Path(file.name).stem for file in files("mt.presets").iterdir() if file.name.endswith(".yaml"))


def _validate(merged: GivenSettings) -> Settings:
    known = Settings().flat()
    sections: dict[str, dict[str, Any]] = {}
    for key, given in merged.items():
        if key not in known:
            raise MtError(f"{given.place}: there is no setting '{key}'. Did you mean '{_nearest_key(key)}'?")
        section, name = key.split(".")
        sections.setdefault(section, {})[name] = given.value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        raise MtError(_explain(error, merged)) from None


def _nearest_key(name: str) -> str:
    last_part = name.rpartition(".")[2]

    def similarity(key: str) -> float:
        of_whole = difflib.SequenceMatcher(None, name, key).ratio()
        of_last_part = difflib.SequenceMatcher(None, last_part, key.partition(".")[2]).ratio()
        return of_whole + 2 * of_last_part  # users more often get the section wrong

    return max(Settings().flat(), key=similarity)


def _explain(error: ValidationError, merged: GivenSettings) -> str:
    problem = error.errors()[0]
    key = ".".join(map(str, problem["loc"][:2]))
    cause = problem["msg"].removeprefix("Value error, ")
    if key not in merged:  # several settings of a section disagree
        return f"In the {key} settings, {cause}."
    given = merged[key]
    shown = "empty" if given.value is None else repr(str(given.value)[:LONGEST_VALUE_SHOWN])
    return f"{given.place}: {key} cannot be {shown}. {cause}."


def _read_config(text: str, config: str) -> GivenSettings:
    root = _parse_yaml(text, config)
    if root is None:
        return {}
    settings: GivenSettings = {}
    for key, node, place in _settings_in(root, config):
        if key in settings:
            raise MtError(f"{place}: {key} is given twice. Remove one of the two lines.")
        settings[key] = Given(_value_of(node, place), place)
    return settings


def _config_text(config: str) -> str:
    path = Path(config)
    if config in presets() and not path.is_file():
        return _preset_text(config)
    refuse_link_loop(path)
    if path != DASH and not path.exists():
        nearest = difflib.get_close_matches(config, presets(), n=1)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else f"The presets are {', '.join(presets())}."
        raise MtError(f"'{config}' is neither a file nor a preset. {hint}")
    text = read_text(path)
    if len(text) > MAX_CONFIG_CHARACTERS:
        raise MtError(f"{config} has over {MAX_CONFIG_CHARACTERS:,} characters, so it is not a settings file.")
    return text


def _preset_text(name: str) -> str:
    return files("mt.presets").joinpath(f"{name}.yaml").read_text(encoding="utf-8")


def _read_override(override: str) -> tuple[str, Given]:
    """Parse one `--set section.key=value`.

    The value is plain text, in which `#` and `:` have no special meaning, unless it is a list, is quoted or is null.
    """
    key, equals, text = override.partition("=")
    if not equals:
        raise MtError(f"--set {override}: write it as section.key=value, such as training.dropout=0.3.")
    value = text.strip()
    if value.startswith(("[", "'", '"')) or value in ("", "null", "~"):
        value = _value_of(_parse_yaml(value, "--set"), "--set")
    return key.strip(), Given(value, "--set")


def _parse_yaml(text: str, name: str) -> yaml.Node | None:
    """Parse YAML into PyYAML's nodes. `yaml.load` would lose the line numbers, and would accept a repeated key."""
    try:
        return yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        place = _place(name, error.problem_mark) if error.problem_mark else name
        raise MtError(
            f"{place}: this is not valid YAML ({error.problem}). Write `key: value`, and indent with spaces."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise MtError(f"{name} is not YAML text. Save the settings as plain text.") from None


def _settings_in(root: yaml.Node, config: str) -> Iterator[tuple[str, yaml.Node, str]]:
    """Yield each `section.key`, its value and its place. A file may nest a key in its section, or write it in full."""
    for section, body, section_place in _items_of(root, config):
        if isinstance(body, yaml.MappingNode):
            for key, node, place in _items_of(body, config):
                yield f"{section}.{key}", node, place
        elif body.value or section not in Settings.model_fields:  # a section may be left empty
            yield section, body, section_place


def _items_of(mapping: yaml.Node, config: str) -> Iterator[tuple[str, yaml.Node, str]]:
    if not isinstance(mapping, yaml.MappingNode):
        raise MtError(f"{_place(config, mapping.start_mark)}: write each setting as `key: value`.")
    for key, value in mapping.value:
        place = _place(config, key.start_mark)
        yield str(_value_of(key, place)), value, place


def _value_of(node: yaml.Node | None, place: str) -> Any:
    """Return a node's value as text, as a list of texts or as None.

    Values stay text until they are validated, because YAML itself would read `no`, the code of Norwegian, as False.
    """
    if node is None:
        return None
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag == YAML_NULL else node.value
    if isinstance(node, yaml.SequenceNode) and all(isinstance(item, yaml.ScalarNode) for item in node.value):
        return [item.value for item in node.value]
    raise MtError(f"{place}: this is nested too deeply. A setting is one value, or a list of values.")


def _place(name: str, mark: yaml.Mark) -> str:
    return f"{name}, line {mark.line + 1}"
