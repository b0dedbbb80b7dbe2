"""The files that a run reads. It never replaces one, and they tell changed data from data that is read differently."""

import hashlib
import json
from pathlib import Path

from mt.console import warn
from mt.corpus import huggingface
from mt.corpus.monolingual import monolingual_files
from mt.corpus.prepare import VERSION as READER_VERSION
from mt.corpus.reader import local_files
from mt.corpus.survey import SPLITS, survey
from mt.errors import MtError
from mt.settings.schema import Settings
from mt.storage.locating import model_files
from mt.training.data import mono_side
from mt.training.run.manifest import DATA_SETTINGS, MANIFEST, SETTINGS, DataRecord, RunManifest


def refuse_replacing_inputs(folder: Path, asked: Settings, config: Path | None) -> None:
    """A run writes through links, so its files are compared by what they are, and not by their names."""
    own = [path for path in model_files(str(folder)) if path.is_file()]
    if not own:
        return
    inputs = _data_files(asked, with_data_sets=False)  # a data set's folder may hold the run's
    for model in filter(None, (asked.training.init_from, asked.training.teacher)):
        inputs += model_files(model)
    if config and config.resolve() != (folder / SETTINGS).resolve():  # which is the way to repeat a command
        inputs.append(config)
    for path in filter(Path.is_file, inputs):
        if any(map(path.samefile, own)):
            raise MtError(f"{path} is an input, and training in {folder} could replace it. Give -o a new folder.")


def record_data(asked: Settings) -> DataRecord:
    """The digest is of the files' bytes, and of the options that say which of their text is read."""
    data = asked.data
    data_sets = [name for split in SPLITS for name in data.names(split) if name.startswith(huggingface.PREFIX)]
    digest = hashlib.sha256(json.dumps([data.encoding, data.columns, data_sets]).encode())
    for path in _data_files(asked):
        if not path.is_file():
            return DataRecord(reader_version=READER_VERSION, files_digest=None)
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return DataRecord(reader_version=READER_VERSION, files_digest=digest.hexdigest())


def require_same_data(folder: Path, manifest: RunManifest, asked: Settings, digest: str) -> None:
    """The pairs may differ only where another release began the run, and the files are as they were then."""
    if digest == manifest.data_digest:
        return
    refusal = (
        f"{folder} was trained on other data. To start from its model on this data, give -o a new folder and add "
        f"--init-from {folder}."
    )
    if manifest.data is None:
        _require_untouched_files(folder, manifest, asked, refusal)
    elif not manifest.data.differs_only_in_reader(record_data(asked)):
        raise MtError(refusal)
    warn(f"The mt that began {folder} read other pairs from these files. From here on, the run uses today's reading.")


def _require_untouched_files(folder: Path, manifest: RunManifest, asked: Settings, refusal: str) -> None:
    """Of a run without a record of its files, their names are known, and when it last found its pairs in them."""
    then = manifest.settings.flat()
    now = asked.flat()
    files = _data_files(asked)
    if any(then[key] != now[key] for key in DATA_SETTINGS) or not all(map(Path.is_file, files)):
        raise MtError(refusal)
    checked_at = (folder / MANIFEST).stat().st_mtime
    for path in files:
        if path.stat().st_mtime > checked_at:
            raise MtError(
                f"{refusal} If {path} is newer than the run only because it was copied, this mt reads it differently. "
                f"Then run `touch {folder / MANIFEST}`, and repeat the command."
            )


def _data_files(asked: Settings, *, with_data_sets: bool = True) -> list[Path]:
    files = [path for paths in monolingual_files(asked.data, mono_side(asked)).values() for path in paths]
    for pair in survey(asked.data):
        for split in SPLITS:
            for name in pair.names(split):
                if with_data_sets or not name.startswith(huggingface.PREFIX):
                    files += local_files(name, pair, split)
    return files
