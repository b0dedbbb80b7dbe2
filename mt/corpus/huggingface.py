"""`hf:` data sets, from the Hugging Face Hub or from a local folder that is laid out like one."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mt.corpus.locate import SPLIT_NAMES
from mt.errors import MissingLanguageError, MtError
from mt.files.hub import not_in_cache, why_hub_is_unreachable
from mt.formats.notices import listed
from mt.formats.parquet import BATCH_ROWS, arrow_records
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.records import record_pairs
from mt.text.direction import Direction
from mt.text.languages import matching_labels

PREFIX = "hf:"
SPEC = re.compile(
    r"hf:(?P<name>(?:[A-Za-z]:[\\/])?[^@:#]+)"  # a folder may start with a Windows drive
    r"(?:@(?P<revision>[^:#]+))?"
    r"(?::(?P<config>[^#]+))?"
    r"(?:#(?P<split>.+))?"
)
HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
SLICED_SPLIT = re.compile(r"(?P<split>\w[\w.-]*)\[(?P<start>\d*):(?P<stop>\d*)\]")
MAX_CAUSE_LENGTH = 400  # the libraries' messages can list every file of a data set

Splits = Any  # a `datasets.DatasetDict`, which keeps its rows on disk and maps them into memory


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


def dataset_pairs(data: str, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    report.format = "Hugging Face data set"
    spec = Spec.parse(data)
    splits = _splits(spec, options.direction)
    asked, part = _parse_split(spec.split or options.split)
    dataset = _without_split(data)
    split = _find_split(asked, splits)
    if split is None:
        raise MtError(f"{dataset} has no {asked} split. It has: {listed(list(splits))}. Name one as {dataset}#SPLIT.")
    table = splits[split].with_format("arrow")
    rows = range(len(table))[part]
    batches = (table[start : min(start + BATCH_ROWS, rows.stop)] for start in rows[::BATCH_ROWS])
    return record_pairs(arrow_records(batches, rows, report), f"{dataset}#{split}", options, report)


def own_validation(data: str, direction: Direction) -> str | None:
    """The DATA that names the validation split beside a data set's training split, if it has one."""
    spec = Spec.parse(data)
    validation = _find_split("validation", _splits(spec, direction))
    trained_on, _ = _parse_split(spec.split or "train")
    if validation is None or validation == trained_on:
        return None
    return f"{_without_split(data)}#{validation}"


def local_files(data: str) -> list[Path]:
    """The files of a data set in a local folder. One on the Hub has none."""
    spec = Spec.parse(data)
    if not spec.is_local:
        return []
    return sorted(path for path in Path(spec.name).rglob("*") if path.is_file())


def cached_files(data: str, direction: Direction) -> list[str]:
    """Where `datasets` keeps a data set from the Hub. The names include its revision."""
    names = []
    for split in _splits(Spec.parse(data), direction).values():
        names += [file["filename"] for file in split.cache_files]
    return names


def _without_split(data: str) -> str:
    return data.partition("#")[0]


def _parse_split(text: str) -> tuple[str, slice]:
    """The name and the rows in `train[:5000]`."""
    sliced = SLICED_SPLIT.fullmatch(text)
    if not sliced:
        return text, slice(None)
    start = int(sliced["start"] or 0)
    stop = int(sliced["stop"]) if sliced["stop"] else None
    return sliced["split"], slice(start, stop)


def _find_split(asked: str, splits: Splits) -> str | None:
    """The split of that name, or else of another name for the same thing, as `dev` is for `valid`."""
    wanted = [asked]
    for synonyms in SPLIT_NAMES.values():
        if asked in synonyms:
            wanted += synonyms
    for name in wanted:
        if name in splits:
            return name
    return None


def _splits(spec: Spec, direction: Direction) -> Splits:
    whole = spec._replace(split=None)
    if spec.is_local:  # its files may change, and asking is cheap
        return _load(whole, direction)
    return _load_once(whole, direction)


@lru_cache(maxsize=4)
def _load_once(spec: Spec, direction: Direction) -> Splits:
    """Training, validation and test then ask the Hub once."""
    return _load(spec, direction)


def _load(spec: Spec, direction: Direction) -> Splits:
    import datasets

    datasets.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    try:
        if (Path(spec.name) / "dataset_dict.json").is_file():  # written by save_to_disk
            return datasets.load_from_disk(spec.name)
        obstacle = None if spec.is_local else why_hub_is_unreachable(spec.name, "dataset")
        if obstacle:
            return _load_from_cache(spec, direction, obstacle)
        config = spec.config or _choose_config(spec, direction)
        return datasets.load_dataset(spec.name, config, revision=spec.revision)
    except MtError:
        raise
    except Exception as error:  # from datasets, pyarrow, pandas or an HTTP client
        cause = " ".join(str(error.__cause__ or error).split())[:MAX_CAUSE_LENGTH]
        if "scripts are no longer supported" in cause:
            cause += ". Look for a copy of it in Parquet, or download its files"
        raise MtError(f"hf:{spec.name} could not be loaded: {cause.rstrip('.')}.") from None


def _load_from_cache(spec: Spec, direction: Direction, obstacle: str) -> Splits:
    """Through the builder that `load_dataset` itself falls back on."""
    from datasets.packaged_modules.cache.cache import Cache

    # The cache cannot list its configs, so the likely names are tried.
    likely = [f"{direction.source}-{direction.target}", f"{direction.target}-{direction.source}", None]
    configs = [spec.config] if spec.config else likely
    dataset_name = spec.name.partition("/")[2]
    for config in configs:
        with suppress(OSError, ValueError):
            builder = Cache(
                repo_id=spec.name, dataset_name=dataset_name, config_name=config, version="auto", hash="auto"
            )
            return builder.as_dataset()
    raise not_in_cache(f"hf:{spec.name}", obstacle)


def _choose_config(spec: Spec, direction: Direction) -> str | None:
    """The config that is named after the two languages, in either order. None stands for the default one."""
    import datasets

    names = datasets.get_dataset_config_names(spec.name, revision=spec.revision)
    if len(names) == 1:
        return None
    for first, second in ((direction.source, direction.target), (direction.target, direction.source)):
        for name in names:
            if _ends_in_languages(name, first, second):
                return name
    if "default" in names:
        return None
    raise MissingLanguageError(
        f"hf:{spec.name} has no config for {direction.source} and {direction.target}. "
        f"It has: {listed(names, most=30)}. Name one as hf:{spec.name}:CONFIG."
    )


def _ends_in_languages(config: str, first: str, second: str) -> bool:
    """As `de-en`, `de_en` and `iwslt2017-de-en` do."""
    parts = config.split("-" if "-" in config else "_")
    if len(parts) < 2:
        return False
    return bool(matching_labels(first, [parts[-2]]) and matching_labels(second, [parts[-1]]))
