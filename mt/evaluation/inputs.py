"""What is to be scored. The text is decoded and nothing more, so that the score is sacreBLEU's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from mt.corpus.reader import local_files, read_pairs
from mt.errors import MtError
from mt.evaluation.named_sets import is_named_set, language_pair, named_set_files
from mt.files.text import read_lines
from mt.settings.schema import DataSettings


@dataclass
class Sentences:
    """A test set."""

    name: str
    source_lang: str  # either code is empty when nothing names it
    target_lang: str
    sources: list[str] | None  # None when only references were given
    references: list[list[str]]  # one list of lines for each reference translation
    files: list[Path] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.references[0])

    def read_beside(self, path: Path, encoding: str | None) -> list[str]:
        """A file that must have a line for each sentence. Blank lines at the very end of either shift nothing."""
        lines = list(read_lines(path, encoding))
        unmatched = chain(lines[len(self) :], *(own[len(lines) :] for own in [self.sources or [], *self.references]))
        if any(line.strip() for line in unmatched):
            raise MtError(
                f"{path} has {_lines(len(lines))}, but {self.name} has {len(self)}. They must match line by line, "
                "with an empty line where a translation is missing."
            )
        self.files.append(path)
        return lines[: len(self)] + [""] * (len(self) - len(lines))


def read_test_set(test: str | None, references: Sequence[Path], settings: DataSettings) -> Sentences:
    """The set that `test` names, with `references` as further references, or else those alone."""
    if test is None:
        first, *references = references
        lines = list(read_lines(first, settings.encoding))
        sentences = Sentences(str(first), settings.source_lang, settings.target_lang, None, [lines], [first])
    elif is_named_set(test) and not _is_local(test, settings):
        languages = language_pair(test, settings.source_lang, settings.target_lang)
        sentences = _read_named_set(test, *languages)
    else:
        sentences = _read_data(test, settings)
    if not any(line.strip() for line in sentences.references[0]):
        raise MtError(f"{sentences.name} has no reference translations to score against.")
    for path in references:
        sentences.references.append(sentences.read_beside(path, settings.encoding))
    return sentences


def _read_data(data: str, settings: DataSettings) -> Sentences:
    try:
        pairs = list(read_pairs(data, settings, split="test"))
    except MtError as error:
        if settings.source_lang and settings.target_lang:
            raise
        raise MtError(f"{error}\nThe languages are not both known: give them with -s and -t.") from None
    sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
    return Sentences(
        data, settings.source_lang, settings.target_lang, sources, [targets], local_files(data, settings, "test")
    )


def _read_named_set(name: str, source_lang: str, target_lang: str) -> Sentences:
    source, *references = named_set_files(name, source_lang, target_lang)
    first = list(read_lines(references[0], "utf-8"))
    sentences = Sentences(name, source_lang, target_lang, None, [first], [references[0]])
    sentences.sources = sentences.read_beside(source, "utf-8")
    sentences.references += [sentences.read_beside(path, "utf-8") for path in references[1:]]
    return sentences


def _is_local(data: str, settings: DataSettings) -> bool:
    try:
        return bool(local_files(data, settings, "test"))
    except MtError:
        return False


def _lines(count: int) -> str:
    return "1 line" if count == 1 else f"{count} lines"
