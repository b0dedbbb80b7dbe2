"""Which files a DATA argument means: one, two, a prefix, or what a folder or a zip holds."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from mt.errors import MtError
from mt.files.compression import plain_name
from mt.formats.reading import listed
from mt.text.languages import SOURCE_CODES, TARGET_CODES, matching_labels

SPLIT_NAMES = {"train": ("train",), "valid": ("validation", "valid", "dev", "val"), "test": ("test",)}
BILINGUAL_SUFFIXES = {
    *(".tsv", ".tab", ".csv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".tmx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".po"),
}
NOT_DATA = ("readme", "license", "licence", "copying", "citation", "_", ".")


def _stem_and_label(name: str) -> tuple[str, str]:
    """`train` and `de` for `train.de`, `train.de.txt.gz` and `train_de.txt`."""
    name = plain_name(name)
    marks = "._/" if name.lower().endswith(".txt") else "."
    name = name[:-4] if len(marks) > 1 else name
    cut = max(name.rfind(mark) for mark in marks)
    return name[: max(cut, 0)], name[cut + 1 :]


def _parallel_files(names: Iterable[str], languages: Sequence[str], where: str) -> dict[str, list[str]]:
    """The source's and the target's file, for each stem that has both."""
    by_stem: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(names, key=lambda name: (len(name), name)):  # an unpacked copy comes before its archive
        stem, label = _stem_and_label(name)
        by_stem[stem].setdefault(label, name)
    found = {}
    for stem, files in by_stem.items():
        sides = [
            (matching_labels(code, files) if code else []) or [label for label in files if label in roles]
            for code, roles in zip(languages, (SOURCE_CODES, TARGET_CODES), strict=True)
        ]
        sides = [[label for label in sides[n] if [label] != sides[1 - n]] or sides[n] for n in (0, 1)]
        if all(sides) and sides[0] != sides[1]:
            for code, labels in zip(languages, sides, strict=True):
                if len(labels) > 1:
                    raise MtError(
                        f"{where} has several files for {code}: {listed([files[label] for label in labels])}. "
                        "Give the exact code with -s or -t, or both names as a.txt::b.txt."
                    )
            found[stem] = [files[labels[0]] for labels in sides]
    return found


def choose_files(names: Iterable[str], languages: Sequence[str], split: str, where: str) -> list[str]:
    """The corpus among the files of a zip or a folder. Of several, the one that is named after the split."""
    names = [name for name in names if not any(part.lower().startswith(NOT_DATA) for part in PurePosixPath(name).parts)]
    corpora = list(_parallel_files(names, languages, where).values())
    corpora = corpora or [
        [name] for name in names if PurePosixPath(plain_name(name)).suffix.lower() in BILINGUAL_SUFFIXES
    ]
    if not corpora:
        raise MtError(
            f"{where} holds no {' and '.join(languages)} files, and no table or memory. "
            + (f"It has: {listed(sorted(names))}." if names else "It is empty.")
        )
    if len(corpora) > 1:
        words = [PurePosixPath(files[0]).name.lower().replace("_", ".").replace("-", ".") for files in corpora]
        named = [
            files for files, name in zip(corpora, words, strict=True) if {*name.split(".")} & {*SPLIT_NAMES[split]}
        ]
        if len(named) != 1:
            raise MtError(
                f"{where} holds several corpora: {listed(sorted(files[0] for files in corpora))}. "
                "Give the one that you mean (from a zip, unpack it first). --train can be repeated."
            )
        return named[0]
    return corpora[0]


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for a file such as ~$notes.xlsx)


def _file_names(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir() if not path.is_dir()] if folder.is_dir() else []


def locate(data: str, languages: Sequence[str], split: str) -> list[Path]:
    """One file that holds both languages, or the source's and the target's."""
    if not data.strip():
        raise MtError("The name of the data is empty.")
    path = _path(data)
    if path.exists() and not path.is_dir():
        return [path]
    if "::" in data:
        if len(names := data.split("::")) != 2 or not all(names):
            raise MtError(f"{data} must name two files, as in source.txt::target.txt.")
        return [_path(name) for name in names]
    if "://" in data:
        raise MtError(f"{data} is an address. Download the file, and give its name.")
    prefix = path.name.rstrip("._")
    beside = [name for name in _file_names(path.parent) if _stem_and_label(name)[0] == prefix]
    if found := _parallel_files(beside, languages, data).get(prefix):
        return [path.parent / name for name in found]
    if path.is_dir():
        return [path / name for name in choose_files(_file_names(path), languages, split, data)]
    similar = sorted(name for name in _file_names(path.parent) if name.startswith(prefix))
    expected = " and ".join(f"{data}.{code or '?'}" for code in languages)
    raise MtError(
        f"{data} was not found, neither as a file nor as {expected}."
        + (f" There is: {listed(similar)}." if similar else "")
    )
