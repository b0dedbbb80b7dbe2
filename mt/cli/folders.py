"""`mt translate -i FOLDER -o FOLDER`: which files are translated, and where to."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from mt import console
from mt.cli.kinds import format_of_input
from mt.errors import MtError, UnfillableError
from mt.files.inputs import Input, read_document
from mt.files.outputs import check_output_folder
from mt.files.text import decode_document, read_lines
from mt.formats.documents import Format, format_of_suffix, open_document, suffix_of
from mt.formats.markdown.anchors import linked_anchors
from mt.formats.notices import listed
from mt.formats.reading import ReadOptions
from mt.formats.text import is_text_name


class Job(NamedTuple):
    source: Path
    output: Path
    format: Format | None
    """None for lines of text."""


def files_in(folder: Path, output: Path) -> list[Path]:
    """List the files at any depth, except those in the output folder, which an earlier run wrote."""
    check_output_folder(output)
    if output.exists() and not output.is_dir():
        raise MtError(f"{output} is a file. For a folder, give -o a folder too.")
    written = output.resolve()
    if folder.resolve().is_relative_to(written):
        raise MtError(f"{output} holds the input, which writing could replace. Choose another folder.")
    paths = [path for path in sorted(folder.rglob("*")) if not path.parent.resolve().is_relative_to(written)]
    linked = [str(path) for path in paths if path.is_symlink() and path.is_dir() and path.resolve() != written]
    if linked:
        console.warn(f"Links to folders are not followed: {listed(linked, 5)}.")
    return [path for path in paths if path.is_file()]


def is_hidden(path: Path) -> bool:
    """Whether a relative path is of a hidden file, or of an editor's lock file."""
    return any(part.startswith((".", "~$")) for part in path.parts)


def plan_jobs(
    files: list[Path], output_of: Callable[[Path], Path], wanted: Collection[Format | None], options: ReadOptions
) -> list[Job]:
    """Each file is read now, so that a malformed one stops the command before anything is written.

    `wanted` has the one format that --format names, or nothing.
    """
    jobs = []
    passed_over = []
    source_lang = options.direction.source
    for path in files:
        suffix = suffix_of(path.name)
        is_text = bool(suffix) and is_text_name(path.name, [source_lang])  # LICENSE and Makefile are no prose
        if not is_text and not format_of_suffix(suffix):
            passed_over.append(path.name)
            continue
        try:
            found = format_of_input(Input.of(path), [source_lang])
            if wanted and found not in wanted:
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


def anchors_linked_in(jobs: list[Job], encoding: str | None) -> set[str]:
    """Find the anchors that the pages link to, so that a link to another page's heading still arrives."""
    anchors: set[str] = set()
    for job in jobs:
        if job.format and job.format.name == "markdown":
            with console.muted():
                text = decode_document(read_document(Input.of(job.source)), str(job.source), encoding)
            anchors |= linked_anchors(text)
    return anchors


def report_kept(kept: list[Job]) -> None:
    """Count the outputs that existed. One that is older than its source may be out of date, which is an error."""
    if not kept:
        return
    console.say(f"Files that already existed, and were kept: {len(kept):,}. Give --overwrite to replace them.")
    outdated = [str(job.output) for job in kept if job.output.stat().st_mtime < job.source.stat().st_mtime]
    if outdated:
        raise MtError(
            "These files were kept, but are older than their sources. Update them, or delete them and run the "
            "command again:\n  " + "\n  ".join(outdated)
        )
