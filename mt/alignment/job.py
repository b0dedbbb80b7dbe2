"""One run of `mt align`: from two documents or two folders to a corpus, with all checks before the long work."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mt import console
from mt.alignment.aligner import DocumentPair, align
from mt.alignment.folders import pair_files
from mt.alignment.lattice import Link
from mt.alignment.output import FoundLink, Passage, Status, describe_left_out, left_out_table, writer_for
from mt.alignment.reading import read_sentences
from mt.alignment.sentence import Sentence
from mt.corpus.cleaning import normalise
from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import open_input
from mt.files.outputs import check_outputs, write_output
from mt.files.overwriting import OverwriteGuard
from mt.files.paths import refuse_non_utf8_name
from mt.storage.locating import model_files
from mt.text.direction import Direction
from mt.text.wrapping import join_lines

SCORE_DIGITS = 3


class _Document(NamedTuple):
    name: str
    sentences: list[Sentence]


@dataclass(kw_only=True)
class Job:
    """The fields are the options of `mt align`."""

    direction: Direction
    by_lines: bool
    encoding: str | None
    model: str | None
    device: str
    output: Path | None
    review: Path | None
    overwrite: bool

    def run(self, source: Path, target: Path) -> list[FoundLink]:
        """Write the corpus and the table to review, and return every link."""
        if self.direction.source == self.direction.target:
            raise MtError("The pairs name each side by its language, so -s and -t must differ.")
        paths = self._paired_paths(source, target)
        inputs = [path for pair in paths for path in pair] + (model_files(self.model) if self.model else [])
        check_outputs([self.output, self.review], inputs)
        if self.output:
            writer_for(self.output)  # This refuses an unknown format.
            self._guard(self.output).require_own()
        links = self._find_links(paths)
        if self.review:
            write_output(self.review, left_out_table(links))
        if self.output:
            self._write_corpus(links, self.output)
        return links

    def _write_corpus(self, links: Sequence[FoundLink], output: Path) -> None:
        kept = [link for link in links if link.status is Status.KEPT]
        if not kept:
            raise MtError(f"No pair can be kept ({describe_left_out(links)}). To see why, add --review FILE.csv.")
        content = writer_for(output)(kept, self.direction)
        guard = self._guard(output)
        guard.require_own()  # Someone may have changed it meanwhile.
        guard.remember(content)
        write_output(output, content)

    def _guard(self, output: Path) -> OverwriteGuard:
        """Any corpus that this command wrote may be replaced, as long as nobody has corrected it."""
        return OverwriteGuard(output, "align", overwrite=self.overwrite)

    def _paired_paths(self, source: Path, target: Path) -> list[tuple[Path, Path]]:
        for path in (source, target):
            if not path.exists() and (source.is_dir() or target.is_dir()):
                raise MtError(f"{path} does not exist.")
        if source.is_dir() != target.is_dir():
            raise MtError(f"Only one of {source} and {target} is a folder. Give two files, or two folders.")
        if not source.is_dir():
            return [(source, target)]
        pairs, unpaired = pair_files(source, target, self.direction)
        unpaired = [path for path in unpaired if path not in (self.output, self.review)]
        if unpaired:
            console.say("\n  ".join(["These files have no partner, or cannot be aligned:", *map(_printable, unpaired)]))
        if not pairs:
            raise MtError(
                f"{source} and {target} have no documents that belong together. Give a document and its translation "
                f"the same name, apart from the language, as in guide.{self.direction.target}.docx."
            )
        return pairs

    def _find_links(self, paths: Sequence[tuple[Path, Path]]) -> list[FoundLink]:
        documents = list(self._read(paths))
        if not documents:
            raise MtError("No two documents both have text.")
        pairs = [DocumentPair(source.sentences, target.sentences) for source, target in documents]
        if self.model:
            pairs = _with_translations(pairs, self.model, self.device, self.direction)
        links = []
        for (source, target), own in zip(documents, align(pairs), strict=True):
            if not any(link.is_pair for link in own):
                _leave_out(
                    f"{source.name} and {target.name} do not seem to translate each other.",
                    "Check that they are the same text, in the same order.",
                    is_fatal=len(paths) == 1,
                )
            links += [_found_link(link, source, target) for link in own]
        if not any(link.source.lines and link.target.lines for link in links):
            raise MtError("No document seems to translate its partner. Check which files have the same names.")
        return links

    def _read(self, paths: Sequence[tuple[Path, Path]]) -> Iterator[tuple[_Document, _Document]]:
        total = 0
        for source_path, target_path in paths:
            source = self._read_document(source_path, self.direction.source)
            target = self._read_document(target_path, self.direction.target)
            total += max(len(source.sentences), len(target.sentences))
            if total > limits.SENTENCES_TO_ALIGN:
                raise limits.too_many_sentences("The folder")
            if empty := next((each.name for each in (source, target) if not each.sentences), None):
                _leave_out(
                    f"{empty} has no text to align.", "Check that it is the right file.", is_fatal=len(paths) == 1
                )
            else:
                yield source, target

    def _read_document(self, path: Path, language: str) -> _Document:
        refuse_non_utf8_name(path)  # The corpus has the name.
        with ExitStack() as stack:
            file = open_input(path, stack)
            sentences = read_sentences(file, language, encoding=self.encoding, by_lines=self.by_lines)
        return _Document(_printable(file.name), sentences)


def _leave_out(problem: str, advice: str, *, is_fatal: bool) -> None:
    """Report two documents that give no pairs. Among others in a folder, they do not stop the job."""
    if is_fatal:
        raise MtError(f"{problem} {advice}")
    console.warn(f"{problem} No pairs are taken from there.")


def _with_translations(pairs: list[DocumentPair], model: str, device: str, direction: Direction) -> list[DocumentPair]:
    from mt.translation.translator import Translator  # It imports torch, which is slow.

    translator = Translator.load(model, device=device, source_lang=direction.source, target_lang=direction.target)
    texts = [sentence.text for pair in pairs for sentence in pair.source]
    translations = iter(translator.translate(texts, beam=1))
    return [
        pair._replace(translations=[sentence._replace(text=next(translations)) for sentence in pair.source])
        for pair in pairs
    ]


def _found_link(link: Link, source: _Document, target: _Document) -> FoundLink:
    score = round(link.probability, SCORE_DIGITS)
    return FoundLink(_passage(source, link.source), _passage(target, link.target), score)


def _passage(document: _Document, indices: range) -> Passage:
    sentences = document.sentences[indices.start : indices.stop]
    text = join_lines([sentence.text for sentence in sentences]) if sentences else ""
    return Passage(text, document.name, sorted({line for sentence in sentences for line in sentence.lines}))


def _printable(name: str | Path) -> str:
    return normalise(str(name))
