"""Opening one config of a data set through `datasets`: from a folder, from the Hub, or without it from the cache."""

import glob
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, NamedTuple
from urllib.parse import quote

from mt.corpus.hub_configs import DEFAULT, choose_config
from mt.errors import MissingLanguageError, MtError
from mt.files.hub import not_in_cache, why_hub_is_unreachable
from mt.files.writing import write_atomic
from mt.text.direction import Direction

MAX_CAUSE_LENGTH = 400  # the libraries' messages can list every file of a data set
MAIN = "main"
SPLITS_FOLDER = "mt-splits"  # in the library's cache, which expects all splits of a config in one place

Table = Any  # a `datasets.Dataset`, which keeps its rows on disk and maps them into memory


class Config(NamedTuple):
    name: str
    splits: dict[str, Callable[[], Table]]
    """Each is downloaded only when it is called for."""
    files: tuple[Path, ...] = ()
    """What the splits of a local folder are read from, which may lie outside it."""


def open_hub_config(name: str, revision: str | None, config: str | None, direction: Direction) -> Config:
    """Without `config`, the one for the direction."""
    datasets = _quiet_datasets()
    with _failures_explained(name):
        obstacle = why_hub_is_unreachable(name, "dataset")
        if obstacle:
            return _cached_config(name, revision, config, direction, obstacle)
        if config is None:
            config = choose_config(f"hf:{name}", datasets.get_dataset_config_names(name, revision=revision), direction)
        open_builder = partial(datasets.load_dataset_builder, name, config, revision=revision)
        builder = open_builder()
        write_atomic(_revision_note(name, revision or MAIN), builder.hash or "")
        load = cache(partial(_load_split, name, open_builder, Path(datasets.config.HF_DATASETS_CACHE, SPLITS_FOLDER)))
        return Config(config, {str(split): partial(load, str(split)) for split in builder.config.data_files})


def open_local_config(name: str, config: str | None, direction: Direction, stack: ExitStack) -> Config:
    """Its rows are copied to a private folder that lasts as long as `stack`.

    The library's cache may be shared with other people. It also knows a folder by its last name and its card alone, so
    it would give the rows of an earlier day, or those of a namesake.
    """
    datasets = _quiet_datasets()
    folder = Path(name).resolve()  # to the library, a plain `csv` or `text` is the name of a format
    with _failures_explained(name):
        if (folder / "dataset_dict.json").is_file():  # written by save_to_disk
            saved = datasets.load_from_disk(str(folder))
            return Config(DEFAULT, {split: partial(saved.__getitem__, split) for split in saved})
        if glob.escape(str(folder)) != str(folder):  # the library would take it for a pattern, and read what matches
            raise MtError(f"hf:{name} cannot be read with [, * or ? in its path, {folder}. Rename or move the folder.")
        if config is None:
            config = choose_config(f"hf:{name}", datasets.get_dataset_config_names(str(folder)), direction)
        scratch = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))  # Windows keeps a mapped file
        open_builder = partial(datasets.load_dataset_builder, str(folder), config)
        files_of_split = open_builder(cache_dir=scratch).config.data_files
        load = partial(_load_split, name, open_builder, Path(scratch))
        files = tuple(Path(file) for files in files_of_split.values() for file in files)
        return Config(config, {str(split): partial(load, str(split)) for split in files_of_split}, files)


def _quiet_datasets() -> ModuleType:
    import datasets

    datasets.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    return datasets


def _load_split(name: str, open_builder: Callable[..., Any], cache_folder: Path, split: str) -> Table:
    """Asked for one split, `load_dataset` would still download them all."""
    with _failures_explained(name):
        builder = open_builder(cache_dir=str(cache_folder / split))
        builder.config.data_files = {split: builder.config.data_files[split]}
        if builder.name == "csv":  # pandas would take the words None, NA and null for empty cells
            builder.config.keep_default_na = False
            builder.config.na_values = builder.config.na_values or [""]
        builder.download_and_prepare(verification_mode="no_checks")  # it would miss the other splits
        return builder.as_dataset(split)


@contextmanager
def _failures_explained(name: str) -> Iterator[None]:
    try:
        yield
    except (MtError, MemoryError):
        raise
    except Exception as error:  # from datasets, pyarrow, pandas or an HTTP client
        cause = " ".join(str(error.__cause__ or error).split())[:MAX_CAUSE_LENGTH]
        if "scripts are no longer supported" in cause:
            cause += ". Look for a copy of it in Parquet, or download its files"
        raise MtError(f"hf:{name} could not be loaded: {cause.rstrip('.')}.") from None


def _cached_config(name: str, revision: str | None, config: str | None, direction: Direction, obstacle: str) -> Config:
    """The library's own fallback takes whichever config it finds, of whichever revision."""
    copies = _cached_copies(name, revision)
    wanted = f"hf:{name}@{revision}" if revision else f"hf:{name}"
    if not copies or (config and config not in copies):
        raise not_in_cache(f"{wanted}:{config}" if config else wanted, obstacle)
    try:
        config = config or choose_config(wanted, list(copies), direction)
    except MissingLanguageError:
        message = not_in_cache(f"{wanted} for {direction}", obstacle)
        raise MissingLanguageError(f"{message} The cache has: {', '.join(copies)}.") from None
    return Config(config, {split: partial(_read_arrow, files) for split, files in copies[config].items()})


def _cached_copies(name: str, revision: str | None) -> dict[str, dict[str, list[Path]]]:
    """The files of each split of each config. Of several copies of a split, the newest counts."""
    import datasets
    from datasets.naming import camelcase_to_snakecase

    owner, _, own_name = name.partition("/")
    layout = f"{owner}___{camelcase_to_snakecase(own_name)}/*/*/{_commit_of(name, revision)}*/dataset_info.json"
    root = Path(datasets.config.HF_DATASETS_CACHE)
    descriptions = [*root.glob(layout), *root.glob(f"{SPLITS_FOLDER}/*/{layout}")]
    copies: dict[str, dict[str, list[Path]]] = {}
    for path in sorted(descriptions, key=lambda path: path.stat().st_mtime):
        description = json.loads(path.read_bytes())
        config = description["config_name"]
        if path.parents[2].name != config:  # loaded with options of someone's own, so it may be only a part
            continue
        for split in description["splits"]:
            pattern = re.compile(rf".*-{re.escape(split)}(?:-\d+-of-\d+)?\.arrow")
            files = sorted(file for file in path.parent.iterdir() if pattern.fullmatch(file.name))
            if files:
                copies.setdefault(config, {})[split] = files
    return copies


def _commit_of(name: str, revision: str | None) -> str:
    """The start of its hash, after which a copy's folder is named. Empty if any will do."""
    note = _revision_note(name, revision or MAIN)
    if note.is_file():
        return note.read_text()
    return "" if revision in (None, MAIN) else glob.escape(str(revision))


def _revision_note(name: str, revision: str) -> Path:
    """Where the commit of a branch or a tag is kept, as it was when the Hub was last asked."""
    import datasets

    return Path(datasets.config.HF_DATASETS_CACHE, SPLITS_FOLDER, ".revisions", quote(f"{name}@{revision}", safe=""))


def _read_arrow(files: list[Path]) -> Table:
    import datasets

    return datasets.concatenate_datasets([datasets.Dataset.from_file(str(file)) for file in files])
