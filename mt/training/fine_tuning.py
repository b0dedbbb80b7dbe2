"""Starting from a parent model, whose architecture and tokenizer cannot change."""

from mt.console import warn
from mt.errors import MtError
from mt.settings.schema import ModelSettings, Settings
from mt.storage.model import Model
from mt.text.languages import base_language


def inherit(asked: Settings, parent: Model) -> Settings:
    """The settings with what the parent decides."""
    architecture = parent.transformer.config.model_dump()
    sizes = {key: architecture[key] for key in ModelSettings.model_fields}
    _refuse_conflicts(asked, sizes, len(parent.tokenizer))
    _warn_of_other_languages(asked, parent)
    decoding = parent.description.decoding.model_copy(update=asked.decoding.model_dump(exclude_unset=True))
    return asked.model_copy(update={"model": ModelSettings(**sizes), "decoding": decoding})


def _refuse_conflicts(asked: Settings, sizes: dict[str, object], vocab_size: int) -> None:
    inherited = {f"model.{key}": sizes[key] for key in sorted(asked.model.model_fields_set)}
    inherited["tokenizer.vocab_size"] = vocab_size
    wanted = asked.flat()
    for key, value in inherited.items():
        if wanted[key] not in (None, value):
            raise MtError(
                f"{key}={wanted[key]} conflicts with {asked.training.init_from}, which has {value}. "
                "Leave that setting, or its preset, out."
            )


def _warn_of_other_languages(asked: Settings, parent: Model) -> None:
    ours = parent.direction(asked.data.source_lang, asked.data.target_lang)
    # A parent with tags writes any language that it has a tag for, and has refused the others.
    theirs = parent.direction(target_lang=ours.target if parent.tokenizer.tags else None)
    if _differs(theirs.source, ours.source) or _differs(theirs.target, ours.target):
        warn(
            f"{asked.training.init_from} translates {theirs.source} to {theirs.target or ours.target}, "
            f"but this run is {ours.source} to {ours.target}."
        )


def _differs(theirs: str, ours: str) -> bool:
    return bool(theirs) and base_language(theirs) != base_language(ours)
