"""Choosing one config of a data set, and opening it with the `datasets` library, from the Hub or from a folder.

A config is a named part of a data set. Its name usually gives its languages: `de-en`, `en-de_DE`, `iwslt2017-de-en`.
"""

import glob
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, NamedTuple
from urllib.parse import quote

from mt.errors import MissingLanguageError, MtError
from mt.formats.notices import listed
from mt.text.direction import Direction
from mt.text.languages import language_named, matching_labels

DEFAULT_CONFIG = "default"
MAX_CAUSE_LENGTH = 400  # The libraries' messages can list every file of a data set.
# `datasets` expects all splits of a config in one cache. To download only one split, each gets its own cache in here.
SPLITS_FOLDER = "mt-splits"
IF_UNREACHABLE = "If the Hub cannot be reached, check your connection, proxy and HF_ENDPOINT, or give local files."

Table = Any  # A `datasets.Dataset`, which keeps its rows on disk and maps them into memory.


class Config(NamedTuple):
    name: str
    splits: dict[str, Callable[[], Table]]
    """For each split, a function that loads it. Nothing is downloaded before that call."""
    files: tuple[Path, ...] = ()
    """The data files of a local folder. They may be outside that folder."""


@lru_cache(maxsize=4)  # Training, validation and test share one request.
def open_hub_config(name: str, revision: str | None, config: str | None, direction: Direction) -> Config:
    """Open a config on the Hub, or else its cached copy. If `config` is None, choose it by the direction."""
    with _explain_failures(name, IF_UNREACHABLE):
        try:
            return _online_config(name, revision, config, direction)
        except MtError:
            raise
        except Exception:  # The exceptions come from an HTTP client, which differs between versions.
            if cached := _cached_config(name, revision, config, direction):
                return cached
            if _import_datasets().config.HF_HUB_OFFLINE:
                wanted = f"hf:{name}@{revision}" if revision else f"hf:{name}"
                raise MtError(
                    f"{wanted} is not in the local cache for {config or direction}, and HF_HUB_OFFLINE is set. "
                    "Unset it to download the data, or give local files instead."
                ) from None
            raise


def open_local_config(name: str, config: str | None, direction: Direction, stack: ExitStack) -> Config:
    """Open a config in a local folder. Its rows are copied to a private folder that lasts as long as `stack`.

    The library's cache is not used, because other people may share it. It also identifies a folder only by its last
    name and its README, so it would return outdated rows, or the rows of another folder with the same name.
    """
    datasets = _import_datasets()
    folder = Path(name).resolve()  # The library would take a plain `csv` or `text` for the name of a format.
    with _explain_failures(name):
        if (folder / "dataset_dict.json").is_file():  # `save_to_disk` wrote the folder.
            saved = datasets.load_from_disk(str(folder))
            return Config(DEFAULT_CONFIG, {split: partial(saved.__getitem__, split) for split in saved})
        if glob.escape(str(folder)) != str(folder):  # The library would take it for a pattern, and read what matches.
            raise MtError(f"hf:{name} cannot be read with [, * or ? in its path, {folder}. Rename or move the folder.")
        config = config or _choose_config(name, datasets.get_dataset_config_names(str(folder)), direction)
        scratch = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))  # Windows locks a mapped file.
        open_builder = partial(datasets.load_dataset_builder, str(folder), config)
        files_of_split = open_builder(cache_dir=scratch).config.data_files
        load = partial(_load_split, name, open_builder, Path(scratch), None)
        files = tuple(Path(file) for files in files_of_split.values() for file in files)
        return Config(config, {str(split): partial(load, str(split)) for split in files_of_split}, files)


def config_languages(config: str) -> Direction | None:
    """Return the two languages at the end of a config's name, or None if it does not end with two."""
    parts = _last_two_parts(config)
    if len(parts) < 2 or not all(map(language_named, parts)):
        return None
    return Direction(*parts)


def _choose_config(dataset: str, names: Sequence[str], direction: Direction) -> str:
    """Return the config that is named after the two languages, in either order, or else one that names none."""
    for wanted in (direction, direction.reverse):
        for name in names:
            if _ends_with_languages(name, wanted):
                return name
    if DEFAULT_CONFIG in names:
        return DEFAULT_CONFIG
    if len(names) == 1 and config_languages(names[0]) is None:
        return names[0]
    raise MissingLanguageError(
        f"hf:{dataset} has no config for {direction.source} and {direction.target}. "
        f"It has: {listed(names, most=30)}. Name one as hf:{dataset}:CONFIG."
    )


def _ends_with_languages(config: str, direction: Direction) -> bool:
    parts = _last_two_parts(config)
    return bool(matching_labels(direction.source, parts[:1]) and matching_labels(direction.target, parts[1:]))


def _last_two_parts(config: str) -> list[str]:
    return config.split("-" if "-" in config else "_")[-2:]


def _online_config(name: str, revision: str | None, config: str | None, direction: Direction) -> Config:
    datasets = _import_datasets()
    config = config or _choose_config(name, datasets.get_dataset_config_names(name, revision=revision), direction)
    open_builder = partial(datasets.load_dataset_builder, name, config, revision=revision)
    files_of_split = open_builder().config.data_files
    if files_of_split is None:  # The library has turned to its cache, where it ignores the revision.
        raise ConnectionError("the Hub did not send it, and the local cache has only another revision")
    caches = Path(datasets.config.HF_DATASETS_CACHE, SPLITS_FOLDER)
    load = cache(partial(_load_split, name, open_builder, caches, revision))
    return Config(config, {str(split): partial(load, str(split)) for split in files_of_split})


def _load_split(name: str, open_builder: Callable[..., Any], caches: Path, revision: str | None, split: str) -> Table:
    """Download and load one split. `load_dataset` would download them all, even if it is asked for one."""
    own_cache = f"{split}@{quote(revision, safe='')}" if revision else split
    with _explain_failures(name):
        builder = open_builder(cache_dir=str(caches / own_cache))
        if builder.config.data_files is None:
            raise ConnectionError("the connection to the Hub was lost. Repeat the command")
        builder.config.data_files = {split: builder.config.data_files[split]}
        if builder.name == "csv":  # pandas would take the words None, NA and null for empty cells.
            builder.config.keep_default_na = False
            builder.config.na_values = builder.config.na_values or [""]
        builder.download_and_prepare(verification_mode="no_checks")  # The checks would expect the other splits.
        return builder.as_dataset(split)


def _cached_config(name: str, revision: str | None, config: str | None, direction: Direction) -> Config | None:
    """Ask the library for the config in its usual cache, and in each split's cache.

    The answer is checked: the library ignores the revision, and if no config is named, it returns whichever it has.
    """
    datasets = _import_datasets()
    commit, names = _cached_card(name, revision)
    if names and not config:
        config = _choose_config(name, names, direction)
    usual_cache = Path(datasets.config.HF_DATASETS_CACHE)
    splits: dict[str, Callable[[], Table]] = {}
    for folder in [usual_cache, *sorted(usual_cache.glob(f"{SPLITS_FOLDER}/*"))]:
        with _offline(datasets), suppress(ConnectionError, ValueError):  # This cache does not have the config.
            builder = datasets.load_dataset_builder(name, config, cache_dir=str(folder))
            if builder.hash.startswith(commit):
                config = config or _choose_config(name, [builder.config.name], direction)
                splits |= {str(split): partial(builder.as_dataset, split) for split in builder.info.splits}
    return Config(config, splits) if config and splits else None


def _cached_card(name: str, revision: str | None) -> tuple[str, list[str]]:
    """Return the commit of a revision and the names of its configs, as the cached README has them."""
    from huggingface_hub import DatasetCard, hf_hub_download

    try:
        card = Path(hf_hub_download(name, "README.md", repo_type="dataset", revision=revision, local_files_only=True))
    except FileNotFoundError:
        return revision or "", []
    names = [str(config["config_name"]) for config in DatasetCard.load(card).data.get("configs") or []]
    return card.parent.name, names  # A snapshot's folder is named after its commit.


@contextmanager
def _offline(datasets: ModuleType) -> Iterator[None]:
    """Keep the library from waiting again for a Hub that has just failed."""
    was_offline = datasets.config.HF_HUB_OFFLINE
    datasets.config.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline


def _import_datasets() -> ModuleType:
    """Import the library, which takes over a second, and turn off its warnings."""
    import datasets

    datasets.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    return datasets


@contextmanager
def _explain_failures(name: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except (MtError, MemoryError):
        raise
    except Exception as error:  # It may come from datasets, pyarrow, pandas or an HTTP client.
        cause = " ".join(str(error.__cause__ or error).split())[:MAX_CAUSE_LENGTH]
        if "scripts are no longer supported" in cause:
            advice = "Look for a copy of it in Parquet, or download its files."
        raise MtError(f"hf:{name} could not be loaded: {cause.rstrip('.')}. {advice}".strip()) from None
