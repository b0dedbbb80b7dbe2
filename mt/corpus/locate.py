"""Finding the files that a DATA argument means. It may name one file, two files, a prefix, a folder or a zip."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from mt.corpus.kinds import is_named_like_a_corpus
from mt.errors import MissingLanguageError, MtError
from mt.files.paths import DASH, plain_name, refuse_link_loop
from mt.formats.notices import listed
from mt.formats.reading import ReadOptions, ReadReport
from mt.text.direction import Direction
from mt.text.languages import SOURCE_CODES, TARGET_CODES, is_common_language, matching_labels

SPLIT_NAMES = {"train": ("train",), "valid": ("validation", "valid", "dev", "val"), "test": ("test", "devtest")}
NOT_DATA_PREFIXES = ("readme", "license", "licence", "copying", "citation", "_", ".")
_WITH_BOOKS = re.compile(r"(?P<sides>.+::.+)(?P<choice>#[\w, ]+)")


def locate(data: str, options: ReadOptions, report: ReadReport) -> list[Path]:
    """Return one file that contains both languages, or the source and the target. Those two may be folders."""
    if not data.strip():
        raise MtError("The name of the data is empty.")
    path = _expand_home(data)
    refuse_link_loop(path)
    if path == DASH or (path.exists() and not path.is_dir()):
        return [path]
    if "::" in data:
        return _two_named_files(split_books(data)[0])
    if "://" in data:
        raise MtError(f"{data} is a web address. Download the file, and give its name.")
    prefix = path.name.rstrip("._")
    neighbours = _file_names(path.parent)
    with_prefix = [name for name in neighbours if _stem_and_label(name)[0] == prefix]
    if corpora := _parallel_corpora(with_prefix, options.direction, data):
        return [path.parent / name for name in corpora[0]]
    if path.is_dir():
        return [path / name for name in _choose_in_folder(path, options, data, report)]
    expected = " and ".join(f"{data}.{code or '?'}" for code in options.languages)
    similar = sorted(name for name in neighbours if name.startswith(prefix))
    hint = f" There is: {listed(similar)}." if similar else ""
    raise MissingLanguageError(f"{data} was not found, neither as a file nor as {expected}.{hint}")


def split_books(data: str) -> tuple[str, list[str]]:
    """Split a name such as `en::amo#GAL,JAS` into the two sides and the codes of the books that it chooses."""
    found = _WITH_BOOKS.fullmatch(data)
    if not found or _expand_home(found["sides"].rpartition("::")[2] + found["choice"]).exists():
        return data, []
    return found["sides"], list(dict.fromkeys(re.findall(r"\w+", found["choice"].upper())))


def choose_files(names: Sequence[str], options: ReadOptions, where: str, report: ReadReport) -> list[str]:
    """Choose the corpus among the files of a zip or a folder, preferring names with the languages and the split."""
    names = [name for name in names if _may_be_data(name)]
    parallel = _parallel_corpora(names, options.direction, where)
    tables = [name for name in names if is_named_like_a_corpus(name)]
    in_languages = [name for name in tables if is_named_after(name, options.direction)]
    chosen = _choose_corpus(parallel or [[name] for name in in_languages or tables], names, options, where)

    if parallel:  # Next to parallel files, a .txt is probably in another language, and a .json is a description.
        tables = [name for name in tables if not plain_name(name).lower().endswith((".txt", ".json"))]
    candidates = [name for files in parallel for name in files]
    candidates += [name for name in tables if name in in_languages or not _is_named_after_other_languages(name)]
    of_this_split = [
        name for name in candidates if _is_named_after_split(name, options.split) or not _is_of_a_split(name)
    ]
    others = sorted(set(of_this_split) - set(chosen))
    if others and options.split == "train":
        report.notify("files_left_out", where=where, chosen=chosen, others=others)
    return chosen


def _choose_corpus(corpora: list[list[str]], names: Sequence[str], options: ReadOptions, where: str) -> list[str]:
    languages = " and ".join(options.languages)
    if not corpora:
        contents = f"It has: {listed(sorted(names))}." if names else "It is empty."
        raise MissingLanguageError(
            f"{where} contains no {languages} files, and no table or translation memory. {contents}"
        )
    for_split = [files for files in corpora if _is_named_after_split(files[0], options.split)]
    if len(for_split) == 1:
        return for_split[0]
    others_have_split = any(_is_named_after_split(name, options.split) for name in names)
    if not for_split and others_have_split and all(_is_of_a_split(files[0]) for files in corpora):
        raise MissingLanguageError(f"{where} has {options.split} files, but not for {languages}.")
    if len(corpora) > 1:
        raise MtError(
            f"{where} contains several corpora: {listed(sorted(files[0] for files in corpora))}. "
            "Give the one that you mean (from a zip, unpack it first). --train can be repeated."
        )
    return corpora[0]


def is_named_after(name: str, direction: Direction) -> bool:
    """Tell whether a path has both languages among its words, as `es-en/train.tsv` and `memory.pt-BR.en.tmx` do."""
    words = {*re.split(r"[\W_]", name), *re.split(r"[./\\:]", name)}
    return all(matching_labels(code, words) for code in (direction.source, direction.target))


def _is_named_after_other_languages(name: str) -> bool:
    return sum(len(word) == 2 and is_common_language(word) for word in re.split(r"[\W_]", plain_name(name))) >= 2


def _choose_in_folder(folder: Path, options: ReadOptions, where: str, report: ReadReport) -> list[str]:
    """Choose among the folder's own files, or else among the files of its subfolders too."""
    own = _file_names(folder)
    try:
        return choose_files(own, options, where, report)
    except MissingLanguageError:
        nested = [f"{inner.name}/{name}" for inner in folder.iterdir() for name in _file_names(inner)]
    return choose_files(own + nested, options, where, report)


def _expand_home(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises for ~$notes.xlsx)


def _two_named_files(data: str) -> list[Path]:
    names = data.split("::")
    if len(names) != 2 or not all(names):
        raise MtError(f"{data} must name two files, as in source.txt::target.txt.")
    return [_expand_home(name) for name in names]


def _file_names(folder: Path) -> list[str]:
    if not folder.is_dir():
        return []
    return [path.name for path in folder.iterdir() if not path.is_dir()]


def _may_be_data(name: str) -> bool:
    return not any(part.lower().startswith(NOT_DATA_PREFIXES) for part in PurePosixPath(name).parts)


def _is_named_after_split(name: str, split: str) -> bool:
    words = re.split(r"[._-]", PurePosixPath(name).name.lower())
    return any(word in SPLIT_NAMES[split] for word in words)


def _is_of_a_split(name: str) -> bool:
    return any(_is_named_after_split(name, split) for split in SPLIT_NAMES)


def _stem_and_label(name: str) -> tuple[str, str]:
    """Split a name such as `train.de`, `train.de.txt.gz` or `train_de.txt` into `train` and `de`."""
    name = plain_name(name)
    separators = "."
    name = re.sub(r"(?i)(?:-(?:src|ref))?(\.[\w-]+)\.sgml?$", r"\1", name)  # As in WMT's news-ende-ref.de.sgm.
    if name.lower().endswith(".txt"):
        name = name[: -len(".txt")]
        separators = "._/"
    cut = max(name.rfind(separator) for separator in separators)
    if cut < 0:
        return "", name
    return name[:cut], name[cut + 1 :]


def _parallel_corpora(names: Iterable[str], direction: Direction, where: str) -> list[list[str]]:
    """Return the source file and the target file for each stem that has both."""
    by_stem: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(names, key=lambda name: (len(name), name)):  # An unpacked copy comes before its archive.
        stem, label = _stem_and_label(name)
        by_stem[stem].setdefault(label, name)
    corpora = []
    for by_label in by_stem.values():
        for_source = _labels_for(direction.source, SOURCE_CODES, by_label)
        for_target = _labels_for(direction.target, TARGET_CODES, by_label)
        sources = [by_label[label] for label in _without_claimed(for_source, for_target)]
        targets = [by_label[label] for label in _without_claimed(for_target, for_source)]
        if sources and targets and sources != targets:
            source = _only_file(sources, direction.source, where)
            target = _only_file(targets, direction.target, where)
            corpora.append([source, target])
    return corpora


def _labels_for(code: str, roles: Sequence[str], labels: Collection[str]) -> list[str]:
    """Return the labels that name the language, or else the labels that name the side, such as `src`."""
    by_language = matching_labels(code, labels) if code else []
    return by_language or [label for label in labels if label in roles]


def _without_claimed(labels: list[str], other_side: list[str]) -> list[str]:
    """Remove the label that is the other side's only choice. `pt` matches both `pt-BR` and `pt-PT`."""
    unclaimed = [label for label in labels if other_side != [label]]
    return unclaimed or labels


def _only_file(names: list[str], code: str, where: str) -> str:
    if len(names) > 1:
        raise MtError(
            f"{where} has several files for {code}: {listed(names)}. "
            "Give the exact code with -s or -t, or both names as a.txt::b.txt."
        )
    return names[0]
