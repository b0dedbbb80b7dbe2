"""What the readers of all formats share: their options and report, and the check of a file's languages."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from mt.errors import MtError
from mt.files.decoding import UTF8, decode, familiar_name
from mt.files.inputs import Input
from mt.files.text import split_lines
from mt.formats.notices import Notice
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.languages import language_tag, may_be_same_language, name_and_code
from mt.text.verses import is_verse

_DEFAULT_SOURCE = "en"  # the source language of a template, if neither the file nor the model names one


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int
    id: str = ""  # the pair's key in the file, if it has one

    @property
    def verse(self) -> str:
        """The reference, such as `RUT 1:4`, if the pair is from scripture."""
        return self.id if is_verse(self.id) else ""


@dataclass(frozen=True)
class ReadOptions:
    direction: Direction
    split: str = "train"
    """The split (train, valid or test) to take from a data set, a zip or a folder that has several."""
    encoding: str | None = None
    columns: str | None = None  # as given to --columns
    for_memory: bool = False
    """Whether the file is read as a translation memory, which needs the inline codes and all plural forms."""
    linked_anchors: Collection[str] = ()
    """The anchors that other pages link to. A Markdown heading that has one of them keeps it."""

    @classmethod
    def from_settings(cls, settings: DataSettings, split: str = "train") -> "ReadOptions":
        direction = Direction(settings.source_lang, settings.target_lang)
        return cls(direction, split, settings.encoding, settings.columns)

    @property
    def languages(self) -> tuple[str, str]:
        return self.direction.source, self.direction.target

    @property
    def given_columns(self) -> list[str]:
        """The two names or numbers of --columns, or an empty list."""
        if self.columns is None:
            return []
        names = [name.strip() for name in self.columns.split(",")]
        if len(names) != 2 or not all(names) or names[0] == names[1]:
            raise MtError(f"--columns takes two columns, such as en,de or 1,3, and not {self.columns!r}.")
        return names


@dataclass
class ReadReport:
    """The facts that reading found besides the pairs. Readers fill it in as they go, and print nothing."""

    on_skip: Callable[[str, Pair], object] | None = None
    """A function that is called with each skipped entry and its reason, as there may be too many to keep."""
    format: str = ""
    columns: list[str] = field(default_factory=list)
    encoding_by_file: dict[str, str] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    """The number of entries that are not pairs, by reason."""
    notices: list[Notice] = field(default_factory=list)
    share_read: float = 0

    @property
    def encodings(self) -> list[str]:
        return list(dict.fromkeys(map(familiar_name, self.encoding_by_file.values())))

    def notify(self, kind: str, **facts: Any) -> None:
        notice = Notice(kind, facts)
        if notice not in self.notices:  # the start of a file may be read several times
            self.notices.append(notice)

    def skip(self, reason: str, pair: Pair) -> None:
        self.skipped[reason] += 1
        if self.on_skip:
            self.on_skip(reason, pair)

    def set_progress(self, share_read: float) -> None:
        self.share_read = share_read


def text_of(file: Input, options: ReadOptions, report: ReadReport, declared: str | None = None) -> Iterator[str]:
    """Yield a file's text in pieces. `declared` is the encoding that the file says it has."""
    note_encoding = partial(report.encoding_by_file.__setitem__, file.name)
    report.encoding_by_file.setdefault(file.name, UTF8)
    blocks = file.blocks(report.set_progress)
    return decode(blocks, file.name, options.encoding or declared, report.notify, note_encoding)


def lines_of(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[str]:
    return split_lines(text_of(file, options, report), file.name)


def require_languages(stated: Direction, translated: Direction, where: str, *, is_template: bool = False) -> None:
    """Refuse a file whose `stated` languages differ from the `translated` ones."""
    if _conflicts(stated.source, translated.source):
        raise MtError(
            f"{where} says that its source is {name_and_code(stated.source)}, but this translation is from "
            f"{name_and_code(translated.source)}. Translate from that language, or correct the file if it is wrong."
        )
    # A template has no translations yet, so it may name its source language as the target.
    source = language_tag(translated.source) or language_tag(stated.source) or _DEFAULT_SOURCE
    target_repeats_source = is_template and may_be_same_language(source, stated.target)
    if _conflicts(stated.target, translated.target) and not target_repeats_source:
        raise MtError(
            f"{where} is meant for {name_and_code(stated.target)}, but this translation is into "
            f"{name_and_code(translated.target)}. Translate into that language, or correct the file if it is wrong."
        )


def _conflicts(label: str, code: str) -> bool:
    return bool(language_tag(label)) and not may_be_same_language(code, label)
