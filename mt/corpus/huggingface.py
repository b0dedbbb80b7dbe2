"""`hf:` data sets, from the Hugging Face Hub or from a local folder that is laid out like one."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mt.corpus.locate import SPLIT_NAMES
from mt.errors import MtError
from mt.files.inputs import Input
from mt.formats.reading import Pair, Reading, listed
from mt.formats.records import BATCH_ROWS, arrow_records, record_pairs
from mt.hub import hub_or_cache
from mt.text.languages import matching_labels

PREFIX = "hf:"
SPEC = re.compile(r"hf:((?:[A-Za-z]:[\\/])?[^@:#]+)(?:@([^:#]+))?(?::([^#]+))?(?:#(.+))?")
SLICE = re.compile(r"(\w[\w.-]*)(?:\[(\d*):(\d*)\])?")


class Spec(NamedTuple):
    name: str
    revision: str | None
    config: str | None
    split: str | None

    @classmethod
    def parse(cls, data: str) -> "Spec":
        found = SPEC.fullmatch(data)
        if not found or not (Path(found[1]).is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", found[1])):
            raise MtError(
                f"{data} is neither a folder nor a data set's full name. "
                "The form is hf:owner/name[@revision][:config][#split], such as hf:wmt/wmt14:de-en."
            )
        return cls(*found.groups())

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_dir()


def _config(spec: Spec, languages: Sequence[str], online: bool) -> list[str | None]:
    """The configs to try. A pair may be named in either order: `de-en`, `en-de`, `iwslt2017-de-en`."""
    import datasets

    if not online:  # the cache cannot list them
        return ["-".join(languages), "-".join(reversed(languages)), None]
    names = datasets.get_dataset_config_names(spec.name, revision=spec.revision)
    if len(names) == 1:
        return [None]
    for first, second in (languages, languages[::-1]):
        for name in names:
            codes = name.split("-" if "-" in name else "_")
            if len(codes) > 1 and matching_labels(first, codes[-2:-1]) and matching_labels(second, codes[-1:]):
                return [name]
    if "default" in names:
        return [None]
    raise MtError(
        f"hf:{spec.name} has no config for {' and '.join(languages)}. It has: {listed(names, 30)}. "
        f"Name one as hf:{spec.name}:CONFIG."
    )


def _load(spec: Spec, languages: Sequence[str]) -> Any:
    """Every split of the data set, by name. `datasets` keeps them on disk and maps them into memory."""
    import datasets

    datasets.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    try:
        with nullcontext(True) if spec.is_local else hub_or_cache(f"hf:{spec.name}") as online:
            if (Path(spec.name) / "dataset_dict.json").is_file():  # written by save_to_disk
                return datasets.load_from_disk(spec.name)
            *first, last = [spec.config] if spec.config else _config(spec, languages, online)
            for config in first:
                with suppress(OSError, ValueError):
                    return datasets.load_dataset(spec.name, config, revision=spec.revision)
            return datasets.load_dataset(spec.name, last, revision=spec.revision)
    except MtError:
        raise
    except Exception as error:  # from datasets, pyarrow, pandas or an HTTP client
        cause = " ".join(str(error.__cause__ or error).split())[:400]
        if "scripts are no longer supported" in cause:
            cause += ". Look for a copy of it in Parquet, or download its files"
        raise MtError(f"hf:{spec.name} could not be loaded: {cause.rstrip('.')}.") from None


_load_from_hub = lru_cache(maxsize=4)(_load)  # so that training, validation and test ask the Hub once


def _splits(spec: Spec, languages: tuple[str, str]) -> Any:
    return (_load if spec.is_local else _load_from_hub)(spec._replace(split=None), languages)


def own_validation(data: str, languages: tuple[str, str]) -> str | None:
    """The DATA that names the validation split beside a data set's training split, if it has one."""
    spec = Spec.parse(data)
    splits = _splits(spec, languages)
    name = next((name for name in SPLIT_NAMES["valid"] if name in splits), None)
    return f"{data.partition('#')[0]}#{name}" if name and name != (spec.split or "").partition("[")[0] else None


def cached_files(data: str, languages: tuple[str, str]) -> list[str]:
    """Where `datasets` keeps a data set from the Hub. The names include its revision."""
    return [file["filename"] for split in _splits(Spec.parse(data), languages).values() for file in split.cache_files]


def dataset_pairs(reading: Reading) -> Iterator[Pair]:
    reading.format = "Hugging Face data set"
    spec = Spec.parse(reading.data)
    splits = _splits(spec, reading.languages)
    part = SLICE.fullmatch(spec.split or "")
    asked = part[1] if part else spec.split or reading.split
    wanted = [asked, *(name for names in SPLIT_NAMES.values() if asked in names for name in names)]
    base = reading.data.partition("#")[0]
    if (split := next((name for name in wanted if name in splits), None)) is None:
        raise MtError(f"{base} has no {asked} split. It has: {listed(list(splits))}. Name one as {base}#SPLIT.")
    rows = range(len(splits[split]))
    if part:
        rows = rows[int(part[2] or 0) : int(part[3] or len(rows))]
    name = f"{base}#{split}"
    reading.inputs = [Input(name, io.BytesIO, 0)]
    table = splits[split].with_format("arrow")
    batches = (table[start : min(start + BATCH_ROWS, rows.stop)] for start in rows[::BATCH_ROWS])
    records = ((rows.start + row, record) for row, record in arrow_records(batches, len(rows), reading.inputs[0]))
    return record_pairs(records, name, reading)
