"""What the reader of every format is given, and what it reports back."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mt import console
from mt.errors import MtError
from mt.files import charsets
from mt.files.inputs import Input
from mt.files.text import Decoder, split_lines
from mt.settings.schema import DataSettings

WARNING = "Warning: "


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int


def listed(names: Sequence[str], most: int = 12) -> str:
    """Names from a user's file, made short and printable."""
    shown = [name if name.isprintable() and len(name) <= 60 else repr(name[:40]) for name in names[:most]]
    return ", ".join(shown) + (", ..." if len(names) > most else "")


def count_pairs(count: int) -> str:
    return "1 pair" if count == 1 else f"{count:,} pairs"


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.items() if count)


@dataclass
class Reading:
    """One DATA argument, while it is read."""

    data: str
    settings: DataSettings
    split: str = "train"
    say: Callable[[str], None] = console.say
    on_skip: Callable[[str, Pair], object] | None = None
    format: str = ""
    columns: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """Entries of the file that are no pairs, by reason."""
    inputs: list[Input] = field(default_factory=list)
    _decoders: dict[str, Decoder] = field(default_factory=dict)
    _said: set[str] = field(default_factory=set)

    @property
    def languages(self) -> tuple[str, str]:
        return self.settings.source_lang, self.settings.target_lang

    @property
    def given_columns(self) -> list[str]:
        if self.settings.columns is None:
            return []
        names = [name.strip() for name in self.settings.columns.split(",")]
        if len(names) != 2 or not all(names) or names[0] == names[1]:
            raise MtError(f"--columns takes two columns, such as en,de or 1,3, and not {self.settings.columns!r}.")
        return names

    @property
    def encodings(self) -> list[str]:
        return list(dict.fromkeys(charsets.familiar_name(decoder.encoding) for decoder in self._decoders.values()))

    @property
    def share_read(self) -> float:
        return self.inputs[0].share_read if self.inputs else 0

    def notify(self, message: str) -> None:
        """Said once, however often the start of a file is looked at."""
        if message not in self._said:
            self._said.add(message)
            self.say(message)

    def warn(self, message: str) -> None:
        self.notify(WARNING + message)

    def skip(self, reason: str, pair: Pair) -> None:
        self.skipped[reason] += 1
        if self.on_skip:
            self.on_skip(reason, pair)

    def text(self, file: Input, languages: Sequence[str] | None = None, declared: str | None = None) -> Iterator[str]:
        """`declared` is the encoding that the file claims to have."""
        known = [code for code in languages or self.languages if code]
        decoder = Decoder(file.name, self.settings.encoding, known, self.notify, declared)
        self._decoders[file.name] = decoder
        return decoder.text(file.blocks(), file.blocks)

    def lines(self, file: Input, languages: Sequence[str] | None = None) -> Iterator[str]:
        return split_lines(self.text(file, languages), file.name)
