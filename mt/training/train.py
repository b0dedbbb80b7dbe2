"""`mt.train`, which turns its arguments into settings and starts the trainer."""

import time
from collections.abc import Sequence
from pathlib import Path

from mt.errors import MtError, import_extra
from mt.files.outputs import check_output_folder
from mt.files.paths import refuse_non_utf8_name
from mt.settings.loading import load_settings

PathLike = str | Path


def train(
    train: PathLike | Sequence[PathLike] | None = None,
    *,
    output: PathLike,
    source_lang: str | Sequence[str] | None = None,
    target_lang: str | Sequence[str] | None = None,
    two_way: bool = False,
    valid: PathLike | Sequence[PathLike] | None = None,
    test: PathLike | Sequence[PathLike] | None = None,
    finish_on_valid: bool = False,
    mono: str | Sequence[str] | None = None,
    config: PathLike | None = None,
    overrides: Sequence[str] = (),
    epochs: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    init_from: PathLike | None = None,
    teacher: PathLike | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    device: str = "auto",
) -> Path:
    """Train a model in the folder `output`, or resume the run that is there, and return that folder.

    The arguments match the options of `mt train`. `overrides` contains `section.key=value` texts, as for `--set`.
    """
    started = time.monotonic()
    given = {
        "data.train": _one_or_several(train),
        "data.valid": _one_or_several(valid),
        "data.test": _one_or_several(test),
        "data.source_lang": _one_or_several(source_lang),
        "data.target_lang": _one_or_several(target_lang),
        "data.two_way": two_way or None,
        "data.finish_on_valid": finish_on_valid or None,
        "data.mono": _one_or_several(mono),
        "data.encoding": encoding,
        "data.columns": columns,
        "training.epochs": epochs,
        "training.steps": steps,
        "training.minutes": minutes,
        "training.seed": seed,
        "training.init_from": init_from and str(init_from),
        "training.teacher": teacher and str(teacher),
    }
    for name in (*overrides, *given.values()):  # the run stores these names in its files
        refuse_non_utf8_name(" ".join(name) if isinstance(name, list) else str(name))
    check_output_folder(Path(output))
    asked = load_settings(config, overrides, given)
    if not asked.data.train:
        raise MtError("There is nothing to train on. Give --train, as in: --train corpus/train -s en -t de")
    if not asked.data.directions:
        raise MtError("Name the two languages, as in: -s en -t de")
    if asked.training.tensorboard:
        import_extra("tensorboard", "tensorboard", "training.tensorboard")

    from mt.training.trainer import train_in_folder  # late, so that `minutes` includes importing torch

    train_in_folder(Path(output), asked, Path(config) if config else None, device, started)
    return Path(output)


def _one_or_several(given: PathLike | Sequence[PathLike] | None) -> str | list[str] | None:
    if given is None or isinstance(given, PathLike):
        return None if given is None else str(given)
    names = [str(name) for name in given]
    return names[0] if len(names) == 1 else names or None
