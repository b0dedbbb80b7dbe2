"""What the reader of a corpus format is given, what it yields, and what it reports."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mt.errors import MtError
from mt.files.decoding import TextDecoder
from mt.files.encodings import familiar_name
from mt.files.inputs import Input
from mt.files.text import split_lines
from mt.formats.code_pages import regions_of
from mt.formats.notices import Notice
from mt.settings.schema import DataSettings
from mt.text.direction import Direction


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int
    id: str = ""
    """The file's own name for it, if it has one."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user asked for."""

    direction: Direction
    split: str = "train"
    """train, valid or test: the one to take from a data set, a zip or a folder that has several."""
    encoding: str | None = None
    columns: str | None = None
    """As --columns has them."""
    for_memory: bool = False
    """A translation memory needs a label for each inline code, and every form of a plural."""
    linked_anchors: Collection[str] = ()
    """What follows the # in the links of other pages. A heading of Markdown that has such an anchor keeps it."""

    @classmethod
    def from_settings(cls, settings: DataSettings, split: str = "train") -> "ReadOptions":
        direction = Direction(settings.source_lang, settings.target_lang)
        return cls(direction, split, settings.encoding, settings.columns)

    @property
    def languages(self) -> tuple[str, str]:
        """The direction, for code that treats both sides alike."""
        return self.direction.source, self.direction.target

    @property
    def given_columns(self) -> list[str]:
        """Two names or numbers, or none."""
        if self.columns is None:
            return []
        names = [name.strip() for name in self.columns.split(",")]
        if len(names) != 2 or not all(names) or names[0] == names[1]:
            raise MtError(f"--columns takes two columns, such as en,de or 1,3, and not {self.columns!r}.")
        return names


@dataclass
class ReadReport:
    """What was found besides the pairs. Readers fill it in as they go, and print nothing."""

    on_skip: Callable[[str, Pair], object] | None = None
    """Is given each skipped entry and its reason, since there may be too many to keep."""
    format: str = ""
    columns: list[str] = field(default_factory=list)
    encoding_by_file: dict[str, str] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    """Entries of the file that are no pairs, by reason."""
    notices: list[Notice] = field(default_factory=list)
    share_read: float = 0

    @property
    def encodings(self) -> list[str]:
        names = [familiar_name(encoding) for encoding in self.encoding_by_file.values()]
        return list(dict.fromkeys(names))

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


def text_of(
    file: Input, options: ReadOptions, report: ReadReport, languages: Sequence[str] = (), declared: str | None = None
) -> Iterator[str]:
    """A file's text, in pieces. It holds both languages unless `languages` says otherwise.

    `declared` is the encoding that the file claims to have.
    """
    regions = regions_of(languages or options.languages)
    decoder = TextDecoder(file.name, options.encoding or declared, regions, report.notify)
    for piece in decoder.text(file.blocks(report.set_progress)):
        report.encoding_by_file[file.name] = decoder.encoding
        yield piece


def lines_of(file: Input, options: ReadOptions, report: ReadReport, languages: Sequence[str] = ()) -> Iterator[str]:
    return split_lines(text_of(file, options, report, languages), file.name)
