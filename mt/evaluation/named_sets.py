"""sacreBLEU's named test sets, such as `wmt14`, kept in sacreBLEU's own folder."""

import copy
import http.client
import tarfile
import urllib.request
import zipfile
from functools import cache
from pathlib import Path

from sacrebleu.dataset import DATASETS
from sacrebleu.dataset.base import Dataset
from sacrebleu.utils import extract_tarball, get_md5sum

from mt.console import Progress
from mt.errors import MtError
from mt.files.writing import atomic_path
from mt.text.languages import base_language

TIMEOUT_SECONDS = 8  # of silence from the server


def is_named_set(name: str) -> bool:
    return name in DATASETS


def language_pair(name: str, source_lang: str, target_lang: str) -> tuple[str, str]:
    """The set's own codes for these languages. An empty code matches any, as long as one pair is left."""
    pairs = [(source, target) for source, _, target in (pair.partition("-") for pair in DATASETS[name].langpairs)]
    wanted = (source_lang, target_lang)
    matches = [
        pair
        for pair in pairs
        if all(not code or base_language(code) == base_language(own) for code, own in zip(wanted, pair, strict=True))
    ]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(sorted(map("-".join, matches or pairs)))
    if matches:
        raise MtError(f"The test set {name} has several language pairs: {listed}. Choose one with -s and -t.")
    raise MtError(f"The test set {name} has no pair {source_lang or '*'}-{target_lang or '*'}. It has: {listed}.")


def named_set_files(name: str, source_lang: str, target_lang: str) -> list[Path]:
    """The source file and then the reference files, downloaded first if they are not here yet."""
    pair = f"{source_lang}-{target_lang}"
    dataset = copy.copy(DATASETS[name])
    unpacked = Path(dataset._get_txt_file_path(pair, "src")).is_file()
    # sacreBLEU's download has no time limit, shows no progress, and keeps a damaged archive for the next run.
    dataset.maybe_download = cache(lambda: _fetch(dataset, unpacked))  # type: ignore[method-assign]
    try:
        files = [dataset.get_source_file(pair), *dataset.get_reference_files(pair)]
    except (FileNotFoundError, EOFError, SyntaxError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise MtError(f"The test set {name} is damaged ({error}). Delete {dataset._outdir} and try again.") from None
    if len(files) < 2:
        raise MtError(f"The test set {name} has no reference translation for {pair}.")
    return [Path(file) for file in files]


def _fetch(dataset: Dataset, unpacked: bool) -> None:
    urls = dataset.data or []
    for url, checksum in zip(urls, dataset.md5 or [""] * len(urls), strict=True):
        archive = Path(dataset._rawdir, dataset._get_tarball_filename(url))
        if not archive.is_file() or not archive.stat().st_size:
            _download(dataset.name, url, archive, checksum)
        elif unpacked:
            continue
        elif checksum and get_md5sum(archive) != checksum:
            raise MtError(f"{archive} is damaged: its checksum is not sacreBLEU's. Delete it and try again.")
        extract_tarball(str(archive), dataset._rawdir)


def _download(name: str, url: str, archive: Path, checksum: str) -> None:
    def failure(cause: object) -> MtError:
        return MtError(
            f"The test set {name} could not be fetched from {url} ({cause}). Check the connection, or download "
            f"that file elsewhere and save it as {archive}."
        )

    with atomic_path(archive) as partial, partial.open("wb") as file:
        try:
            with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                with Progress(f"Downloading {name}", response.length, "B") as progress:
                    while block := response.read1(1 << 16):
                        progress.advance(file.write(block))
                file.flush()
        except (OSError, http.client.HTTPException) as error:
            raise failure(getattr(error, "reason", error)) from None
        if checksum and get_md5sum(partial) != checksum:
            raise failure("what arrived does not have sacreBLEU's checksum")
