"""sacreBLEU's named test sets, such as `wmt14`. sacreBLEU downloads them, and keeps them in its own folder."""

import http.client
import logging
import shutil
import socket
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sacrebleu
from portalocker import LockException

from mt.console import say
from mt.errors import MtError
from mt.text.direction import Direction

TIMEOUT_SECONDS = 8  # how long the server may stay silent
# A missing or cut-off file, an XML error and a broken archive.
DAMAGED_FILE_ERRORS = (FileNotFoundError, EOFError, SyntaxError, tarfile.TarError, zipfile.BadZipFile)


def is_named_set(name: str) -> bool:
    return name in sacrebleu.get_available_testsets()


def named_set_directions(name: str) -> list[Direction]:
    pairs = [pair.partition("-") for pair in sacrebleu.get_langpairs_for_testset(name)]
    return [Direction(source, target) for source, _, target in pairs]


def named_set_direction(name: str, wanted: Direction) -> Direction:
    """Return the set's own codes for these languages. An empty code matches any, but only one pair may match."""
    offered = named_set_directions(name)
    matches = [direction for direction in offered if wanted.may_be(direction)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise MtError(f"The test set {name} has several language pairs: {_listed(matches)}. Choose one with -s and -t.")
    asked = Direction(wanted.source or "*", wanted.target or "*")
    raise MtError(f"The test set {name} has no pair {asked}. It has: {_listed(offered)}.")


def named_set_files(name: str, direction: Direction) -> tuple[Path, list[Path]]:
    """Return the source file and the reference files. Download them first if needed."""
    folder = Path(sacrebleu.SACREBLEU_DIR, name)
    downloads = folder / "raw"
    is_first_use = not downloads.exists()
    if is_first_use:
        say(f"Fetching the test set {name} into {folder}")
    try:
        with _quiet_download_with_timeout():
            source = sacrebleu.get_source_file(name, str(direction))
            references = sacrebleu.get_reference_files(name, str(direction))
    except LockException:
        raise MtError(f"Another program is fetching the test set {name}. Try again when it has finished.") from None
    except (SystemExit, OSError, http.client.HTTPException, *DAMAGED_FILE_ERRORS) as error:
        if is_first_use:  # sacreBLEU keeps a wrong download, and would trust it the next time
            shutil.rmtree(downloads, ignore_errors=True)
        raise MtError(_explain(error, name, folder)) from None
    if not references:
        raise MtError(f"The test set {name} has no reference translation for {direction}.")
    return Path(source), [Path(file) for file in references]


def _listed(directions: list[Direction]) -> str:
    return ", ".join(sorted(map(str, directions)))


@contextmanager
def _quiet_download_with_timeout() -> Iterator[None]:
    """Give sacreBLEU's downloads a time limit, and hide its log, which would repeat our message.

    sacreBLEU has no option for a time limit, so this sets the default for all new sockets.
    """
    logger = logging.getLogger("sacrebleu")
    handler = logging.NullHandler()
    timeout_before = socket.getdefaulttimeout()
    logger.addHandler(handler)
    socket.setdefaulttimeout(TIMEOUT_SECONDS)
    try:
        yield
    finally:
        socket.setdefaulttimeout(timeout_before)
        logger.removeHandler(handler)


def _explain(error: BaseException, name: str, folder: Path) -> str:
    if isinstance(error, DAMAGED_FILE_ERRORS):
        return f"The test set {name} is damaged ({error}). Delete {folder} and try again."
    if isinstance(error, OSError) and error.strerror and error.filename:
        return (
            f"The test set {name} cannot be saved in {folder} ({error.strerror}). "
            "Set the environment variable SACREBLEU to another folder."
        )
    if isinstance(error, SystemExit):  # sacreBLEU exits on an SSL error, and on a wrong checksum
        cause = error.__context__ or "the download has the wrong checksum"
    else:
        cause = getattr(error, "reason", error)
    urls = ", ".join(sacrebleu.DATASETS[name].data or [])
    return (
        f"The test set {name} could not be fetched from {urls} ({cause}). Check the connection, or use the set on "
        f"another machine and copy its folder to {folder}."
    )
