"""`mt translate -i FOLDER -o FOLDER`: which files are translated, and where to."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from mt import console
from mt.cli.kinds import format_of_input
from mt.errors import MtError, UnfillableError
from mt.files.inputs import Input, read_document
from mt.files.outputs import check_output_folder
from mt.files.text import read_lines
from mt.formats.documents import Format, open_document, suffix_of
from mt.formats.notices import listed
from mt.formats.reading import ReadOptions


class Job(NamedTuple):
    source: Path
    output: Path
    format: Format | None
    """None for lines of text."""


def files_in(folder: Path, output: Path) -> list[Path]:
    """At any depth, but for hidden ones, an editor's lock files, and what an earlier run wrote."""
    check_output_folder(output)
    if output.exists() and not output.is_dir():
        raise MtError(f"{output} is a file. For a folder, give -o a folder too.")
    if folder.resolve().is_relative_to(output.resolve()):
        raise MtError(f"{output} holds the input, which writing could replace. Choose another folder.")
    files = []
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden and not path.resolve().is_relative_to(output.resolve()):
            files.append(path)
    return files


def plan_jobs(
    files: list[Path], output_of: Callable[[Path], Path], wanted: Collection[Format | None], options: ReadOptions
) -> list[Job]:
    """Each file is read now, so that a malformed one stops the command before anything is written.

    `wanted` has the one format that --format names, or nothing.
    """
    jobs = []
    passed_over = []
    for path in files:
        try:
            found = format_of_input(Input.of(path), options.languages)
            is_known = found is not None or suffix_of(path.name)[1:] in ("txt", "tsv", options.direction.source)
            if not is_known or (wanted and found not in wanted):
                passed_over.append(path.name)
                continue
            _check(path, found, options)
        except UnfillableError as error:
            console.warn(f"Passed over: {error}")
            continue
        jobs.append(Job(path, output_of(path), found))
    if passed_over:
        console.say(f"Files of other kinds, which are not copied: {len(passed_over):,} ({listed(passed_over, 5)}).")
    return jobs


def _check(path: Path, found: Format | None, options: ReadOptions) -> None:
    with console.muted():  # whatever there is to say is said when the file is translated
        if found:
            open_document(found, read_document(Input.of(path)), str(path), options)
        else:
            sum(1 for _ in read_lines(path, options.encoding))
