"""Reading `hf:` data sets, from the Hugging Face Hub or from a local folder with the same layout."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from mt.corpus.hub_datasets import Config, config_languages, open_hub_config, open_local_config
from mt.corpus.locate import SPLIT_NAMES
from mt.errors import MtError
from mt.formats.notices import listed
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables.columns import ROLES
from mt.formats.tables.records import BATCH_ROWS, arrow_records, record_pairs
from mt.text.direction import SOURCE, TARGET, Direction
from mt.text.languages import SOURCE_CODES, TARGET_CODES, base_language, matching_labels

PREFIX = "hf:"
SPEC = re.compile(
    r"hf:(?P<name>(?:[A-Za-z]:[\\/])?[^@:#]+)"  # A folder may start with a Windows drive.
    r"(?:@(?P<revision>[^:#]+))?"
    r"(?::(?P<config>[^#]+))?"
    r"(?:#(?P<split>.+))?"
)
HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
SLICED_SPLIT = re.compile(r"(?P<split>\w[\w.-]*)\[(?P<start>\d*):(?P<stop>\d*)\]")


class Spec(NamedTuple):
    """The parts of hf:owner/name[@revision][:config][#split]."""

    name: str
    revision: str | None
    config: str | None
    split: str | None

    @classmethod
    def parse(cls, data: str) -> "Spec":
        found = SPEC.fullmatch(data)
        if found and (Path(found["name"]).is_dir() or HUB_NAME.fullmatch(found["name"])):
            return cls(**found.groupdict())
        raise MtError(
            f"{data} is neither a folder nor a data set's full name. "
            "The form is hf:owner/name[@revision][:config][#split], such as hf:wmt/wmt14:de-en."
        )

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_dir()


def dataset_pairs(data: str, options: ReadOptions, report: ReadReport, stack: ExitStack) -> Iterator[Pair]:
    report.format = "Hugging Face data set"
    config, split, part = _find_rows(data, options.direction, options.split, stack)
    table = config.splits[split]()
    if not options.given_columns and (new_names := _columns_to_rename(config.name, table.column_names)):
        table = table.rename_columns(new_names)
    table = table.with_format("arrow")
    rows = range(len(table))[part]
    batches = (table[start : min(start + BATCH_ROWS, rows.stop)] for start in rows[::BATCH_ROWS])
    return record_pairs(arrow_records(batches, rows, report), f"{_without_split(data)}#{split}", options, report)


def own_validation(data: str, direction: Direction) -> str | None:
    """Return the DATA argument for a data set's own validation split, or None if it has none."""
    spec = Spec.parse(data)
    with ExitStack() as stack:
        validation = _find_split("validation", _config(spec, direction, stack).splits)
    trained_on, _ = _parse_split(spec.split or "train")
    if validation is None or validation == trained_on:
        return None
    return f"{_without_split(data)}#{validation}"


def local_files(data: str, direction: Direction) -> list[Path]:
    """Return the files of a data set in a local folder. A data set on the Hub has none."""
    spec = Spec.parse(data)
    if not spec.is_local:
        return []
    with ExitStack() as stack:
        named_by_card = _config(spec, direction, stack).files
    files = {*Path(spec.name).resolve().rglob("*"), *named_by_card}
    return sorted(filter(Path.is_file, files))


def cached_files(data: str, direction: Direction, usual_split: str) -> list[str]:
    """Return the files in which `datasets` keeps a split from the Hub. Their names include the revision."""
    with ExitStack() as stack:
        config, split, _ = _find_rows(data, direction, usual_split, stack)
        return [file["filename"] for file in config.splits[split]().cache_files]


def _find_rows(data: str, direction: Direction, usual_split: str, stack: ExitStack) -> tuple[Config, str, slice]:
    """Return the config, the name of the split, and the part of its rows that `data` asks for."""
    spec = Spec.parse(data)
    config = _config(spec, direction, stack)
    asked, part = _parse_split(spec.split or usual_split)
    split = _find_split(asked, config.splits)
    if split is None:
        dataset = _without_split(data)
        names = listed(list(config.splits))
        raise MtError(f"{dataset} has no {asked} split. It has: {names}. Name one as {dataset}#SPLIT.")
    return config, split, part


def _columns_to_rename(config: str, columns: Sequence[str]) -> dict[str, str]:
    """Map columns such as `source` and `target` to the config's languages, whose order may differ from training's."""
    languages = config_languages(config)
    if languages is None:
        return {}
    non_english = [code for code in (languages.source, languages.target) if base_language(code) != "en"]
    if any(matching_labels(code, columns) for code in non_english):
        return {}
    if "non_english" in columns and non_english:
        return {"non_english": non_english[0]}
    sources = [column for column in columns if column.lower() in ROLES[SOURCE]]
    targets = [column for column in columns if column.lower() in ROLES[TARGET]]
    if not sources or not targets:
        return {}
    return {_most_usual_name(sources): languages.source, _most_usual_name(targets): languages.target}


def _most_usual_name(columns: list[str]) -> str:
    """Prefer a name such as `source` or `tgt` to one such as `input`."""
    return min(columns, key=lambda column: column.lower() not in SOURCE_CODES + TARGET_CODES)


def _without_split(data: str) -> str:
    return data.partition("#")[0]


def _parse_split(text: str) -> tuple[str, slice]:
    """Return the name and the rows in a text such as `train[:5000]`."""
    sliced = SLICED_SPLIT.fullmatch(text)
    if not sliced:
        return text, slice(None)
    start = int(sliced["start"] or 0)
    stop = int(sliced["stop"]) if sliced["stop"] else None
    return sliced["split"], slice(start, stop)


def _find_split(asked: str, splits: Collection[str]) -> str | None:
    """Return the split with that name, or else with a synonym of it, such as `dev` for `valid`."""
    synonyms = next((names for names in SPLIT_NAMES.values() if asked in names), ())
    return next((name for name in (asked, *synonyms) if name in splits), None)


def _config(spec: Spec, direction: Direction, stack: ExitStack) -> Config:
    if not spec.is_local:
        return open_hub_config(spec.name, spec.revision, spec.config, direction)
    if spec.revision:
        raise MtError(f"{spec.name} is a local folder, which has no revisions. Leave out @{spec.revision}.")
    return open_local_config(spec.name, spec.config, direction, stack)
