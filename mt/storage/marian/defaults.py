"""The languages and decoding settings that a MarianMT folder states, or that its name implies."""

from functools import cache
from pathlib import Path

import regex
from langcodes.registry_parser import parse_registry
from pydantic import ValidationError

from mt.settings.schema import DecodingSettings
from mt.storage.marian import layout
from mt.storage.reading import CONFIG, read_json
from mt.text.direction import Direction
from mt.text.languages import base_language

NAMED_PAIR = regex.compile(
    r"opus-(?:mt-(?:tc-(?:bible-)?(?:big|base)-)?|mt_tiny_|tatoeba-)(?P<source>[^-/\\]+)-(?P<target>[^-/\\]+)"
)
# Some converters took the source language from the folder's name, and left the rest of that name in.
CODE = regex.compile(r"(?:opus-mt-(?:.*-)?)?(?P<language>[A-Za-z]{2,3})(?P<variety>[-_][A-Z][A-Za-z]{1,3})?")


def read_decoding(folder: Path) -> DecodingSettings:
    # Older models keep their decoding defaults in config.json.
    fields = read_json(folder / layout.GENERATION_CONFIG) or read_json(folder / CONFIG)
    stated = {"beam": fields.get("num_beams"), "length_penalty": fields.get("length_penalty")}
    try:
        return DecodingSettings.model_validate({key: value for key, value in stated.items() if value is not None})
    except ValidationError:  # such as a negative penalty, which our search does not have
        return DecodingSettings()


def read_direction(folder: Path, name: str) -> Direction:
    stated = read_json(folder / layout.TOKENIZER_CONFIG)
    match = NAMED_PAIR.search(name) or NAMED_PAIR.search(folder.resolve().name)
    named = match.groupdict() if match else {}
    return Direction(
        source=_one_language(stated.get("source_lang")) or _one_language(named.get("source")),
        target=_one_language(stated.get("target_lang")) or _one_language(named.get("target")),
    )


def _one_language(code: object) -> str:
    """OPUS-MT also names groups, such as ROMANCE, gem, mul and de+nl. Those give ""."""
    match = CODE.fullmatch(code.strip()) if isinstance(code, str) else None
    if not match:
        return ""
    language = match["language"]
    if len(language) == 3 and language in _groups():  # no group has a shorter code, and the registry is slow to read
        return ""
    return base_language(language) + (match["variety"] or "")


@cache
def _groups() -> set[str]:
    return {entry["Subtag"] for entry in parse_registry() if entry.get("Scope") in ("collection", "special")}
