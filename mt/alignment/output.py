"""The links that were found, as a corpus and as a table to review."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from mt.errors import MtError
from mt.files.paths import is_stdout, plain_suffix
from mt.formats.notices import describe_counts
from mt.formats.tables.formulas import ESCAPING_COLUMN, escaped, review_table
from mt.formats.xml import XML_LANG
from mt.text.direction import Direction
from mt.version import VERSION

LEAST_SCORE = 0.9  # Of the pairs under this score, a quarter or more are not exactly right.
REVIEW_COLUMNS = ("reason", "score", "source", "target", "source_place", "target_place")
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF))  # Normalised text has no other character that XML forbids.


class Status(StrEnum):
    """What becomes of a link. Only a kept one is in the corpus."""

    KEPT = "kept"
    DOUBTFUL = "doubtful"
    SAME_TEXT = "same on both sides"
    NO_TARGET = "no translation"
    NO_SOURCE = "no source"


class Passage(NamedTuple):
    """One side of a link."""

    text: str
    file: str
    lines: list[int]

    @property
    def place(self) -> str:
        """The file and the lines, as in `guide.md:12-13`."""
        if not self.lines:
            return ""
        first, last = self.lines[0], self.lines[-1]
        return f"{self.file}:{first}" if first == last else f"{self.file}:{first}-{last}"


class FoundLink(NamedTuple):
    source: Passage
    target: Passage
    score: float
    """The probability that exactly these sentences translate each other, or that the one sentence has no partner."""

    @property
    def status(self) -> Status:
        if not self.target.lines:
            return Status.NO_TARGET
        if not self.source.lines:
            return Status.NO_SOURCE
        if self.source.text == self.target.text:
            return Status.SAME_TEXT
        return Status.KEPT if self.score >= LEAST_SCORE else Status.DOUBTFUL

    def record(self) -> dict[str, object]:
        """Return the fields that `--json` prints."""
        source, target, score = self
        places = {"file": source.file, "source_lines": source.lines, "target_lines": target.lines}
        return {**places, "source": source.text, "target": target.text, "score": score}


Writer = Callable[[Sequence[FoundLink], Direction], bytes]


def writer_for(output: Path) -> Writer:
    """Choose the corpus's format by the name of the output. Stdout gets TSV."""
    writers: dict[str, Writer] = {".tsv": _as_tsv, ".tmx": _as_tmx, ".jsonl": _as_json_lines}
    suffix = plain_suffix(output.name)
    if suffix not in writers and not is_stdout(output):
        raise MtError(f"{output} does not say which format to write. End its name in .tsv, .tmx or .jsonl.")
    return writers.get(suffix, _as_tsv)


def describe_left_out(links: Iterable[FoundLink]) -> str:
    counts = Counter(link.status for link in links)
    return describe_counts({status: counts[status] for status in Status if status is not Status.KEPT})


def left_out_table(links: Iterable[FoundLink]) -> bytes:
    """Return the links that are not in the corpus as a CSV file, in the order of the documents."""
    rows = [
        (link.status, link.score, link.source.text, link.target.text, link.source.place, link.target.place)
        for link in links
        if link.status is not Status.KEPT
    ]
    return review_table(REVIEW_COLUMNS, rows)


def _as_tsv(links: Sequence[FoundLink], direction: Direction) -> bytes:
    rows = [[direction.source, direction.target, "score", ESCAPING_COLUMN, "target_place"]]
    rows += [[source.text, target.text, str(score), source.place, target.place] for source, target, score in links]
    return "".join("\t".join(map(escaped, row)) + "\n" for row in rows).encode()


def _as_json_lines(links: Sequence[FoundLink], direction: Direction) -> bytes:
    lines = []
    for source, target, score in links:
        texts = {direction.source: source.text, direction.target: target.text}
        record = {**texts, "score": score, "source_place": source.place, "target_place": target.place}
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    return "".join(lines).encode()


def _as_tmx(links: Sequence[FoundLink], direction: Direction) -> bytes:
    root = etree.Element("tmx", version="1.4")
    tool = {"creationtool": "mt", "creationtoolversion": VERSION, "o-tmf": "mt"}
    languages = {"srclang": direction.source, "adminlang": "en"}
    etree.SubElement(root, "header", tool | languages, segtype="sentence", datatype="plaintext")
    body = etree.SubElement(root, "body")
    for link in links:
        unit = etree.SubElement(body, "tu")
        etree.SubElement(unit, "prop", type="x-score").text = str(link.score)
        for language, passage in ((direction.source, link.source), (direction.target, link.target)):
            variant = etree.SubElement(unit, "tuv", {XML_LANG: language})
            etree.SubElement(variant, "prop", type="x-place").text = passage.place.translate(_NOT_IN_XML)
            etree.SubElement(variant, "seg").text = passage.text.translate(_NOT_IN_XML)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
