"""`mt.train`: from settings to a finished model folder, starting anew or resuming."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from mt.console import say, warn
from mt.corpus.prepare import Corpus
from mt.errors import MtError, import_extra
from mt.evaluation.scores import Scorer
from mt.fast.graphs import Graphs
from mt.model.transformer import Transformer
from mt.settings.loading import load_settings
from mt.settings.schema import Settings
from mt.storage.description import ModelDescription, load_described_tokenizer
from mt.storage.folder import WEIGHTS, load_folder
from mt.storage.loading import load_model
from mt.storage.model import Model
from mt.storage.reading import CONFIG
from mt.tokenizers.base import Tokenizer
from mt.training.checkpoint import Standing, load_checkpoint, save_checkpoint
from mt.training.data import open_corpus, tokenize
from mt.training.distributed import Ranks, join_ranks
from mt.training.loader import Loader
from mt.training.loop import Loop
from mt.training.metrics import Metrics
from mt.training.packing import choose_shapes
from mt.training.plan import plan_device
from mt.training.record import Record, budget_of, claim, continued, is_spent
from mt.training.schedule import Clock, share_spent
from mt.training.setup import begin_run, inherit
from mt.training.step import Stepper
from mt.training.summary import command, show_plan, show_result, write_card
from mt.training.validation import Validator, evenly

PathLike = str | Path


class Job(NamedTuple):
    """What the first rank finds or makes in the folder, and tells the others."""

    record: Record
    description: ModelDescription
    tokenizer: Tokenizer


def train(
    train: PathLike | Sequence[PathLike] | None = None,
    *,
    output: PathLike,
    source_lang: str | None = None,
    target_lang: str | None = None,
    valid: PathLike | None = None,
    test: PathLike | None = None,
    config: PathLike | None = None,
    overrides: Sequence[str] = (),
    epochs: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    init_from: PathLike | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    device: str = "auto",
    _started: float | None = None,
) -> Path:
    """Train a model in the folder `output`, or resume the run that is there, and return that folder.

    The arguments mirror the options of `mt train`. `overrides` holds `section.key=value` texts, as for `--set`.
    """
    started = _started or time.monotonic()
    corpora = [train] if isinstance(train, str | Path) else train
    given = {
        "data.train": [str(name) for name in corpora] if corpora else None,
        "data.valid": valid and str(valid),
        "data.test": test and str(test),
        "data.source_lang": source_lang,
        "data.target_lang": target_lang,
        "data.encoding": encoding,
        "data.columns": columns,
        "training.epochs": epochs,
        "training.steps": steps,
        "training.minutes": minutes,
        "training.seed": seed,
        "training.init_from": init_from and str(init_from),
    }
    asked, run = load_settings(config, overrides, given), Path(output)
    if not asked.data.train:
        raise MtError("There is nothing to train on. Give --train, as in: --train corpus/train -s en -t de")
    if not (asked.data.source_lang and asked.data.target_lang):
        raise MtError("Name the two languages, as in: -s en -t de")
    scorer = Scorer(asked.data.target_lang)
    if asked.training.tensorboard:
        import_extra("tensorboard", "tensorboard", "training.tensorboard")

    with (
        join_ranks(device) as ranks,
        claim(run) if ranks.first else contextlib.nullcontext() as record,
        torch.random.fork_rng(devices=[]),
    ):
        job, corpus, parent = _open_job(run, asked, record, ranks) if ranks.first else (None, None, None)
        if job := ranks.from_first(job):
            corpus = corpus or open_corpus(asked)
            if corpus.digest != job.record.data_digest:
                raise MtError("The machines of this job have different data. Give each the same files.")
            _train(run, job, corpus, parent, scorer, ranks, started)
    return run


def _open_job(
    run: Path, asked: Settings, record: Record | None, ranks: Ranks
) -> tuple[Job | None, Corpus, Model | None]:
    """The job is None when the run has finished."""
    parent, settings = None, asked
    if record:
        settings = continued(record, asked, run)
    elif asked.training.init_from:
        parent = load_model(asked.training.init_from)
        settings = inherit(asked, parent)
    corpus = open_corpus(asked)
    if record and corpus.digest != record.data_digest:
        raise MtError(
            f"{run} was trained on other data. To start from its model on this data, give -o a new folder and add "
            f"--init-from {run}."
        )
    if record and record.finished and is_spent(record.finished, settings):
        say(f"{run} has already finished, at step {record.finished.step:,}. A larger budget trains it further.")
        say(f"Next:\n  {command('translate', run, 'Your text.')}")
        return None, corpus, None
    say("\n".join(corpus.messages))
    if record:
        return (
            Job(record.model_copy(update={"settings": settings}), *load_described_tokenizer(run / CONFIG)),
            corpus,
            None,
        )
    return Job(*begin_run(run, asked, settings, corpus, parent, ranks)), corpus, parent


def _train(
    run: Path, job: Job, corpus: Corpus, parent: Model | None, scorer: Scorer, ranks: Ranks, started: float
) -> None:
    record, description, tokenizer = job
    shape, cuda = description.architecture, ranks.device.type == "cuda"
    pairs, _ = tokenize(corpus, tokenizer, description.direction, shape.max_length)
    settings = plan_device(record.settings, shape, int(pairs.lengths[:, 1].sum()), ranks)
    training = settings.training
    assert training.batch_tokens and training.valid_pairs
    shapes = choose_shapes(pairs.lengths, training.batch_tokens, shape.max_length, 8 if cuda else 4)

    torch.default_generator.manual_seed(training.seed)
    model = Transformer(shape, training.dropout or 0).to(ranks.device)
    graphs = Graphs if cuda and training.cuda_graphs else None
    stepper = Stepper(model, training, ranks, compiled_shape=shapes[0] if training.compile else None, graphs=graphs)
    show_plan(settings, stepper)
    if scorer.notice:
        say(scorer.notice)
    standing = ranks.from_first(_restore(run, record, parent, stepper) if ranks.first else None)
    ranks.copy_from_first(list(stepper.optimizer.state().values()))

    saved = Model(description, tokenizer, stepper.optimizer.averaged)
    validator = Validator(saved, evenly(corpus.valid, training.valid_pairs), scorer)
    loader = Loader(pairs, tokenizer, shapes, training, shape.max_length)
    clock = Clock(started, standing.elapsed)
    test_load = sum(len(text) for text, _ in corpus.test or ()) / max(sum(len(text) for text, _ in validator.pairs), 1)
    metrics = Metrics(run, standing.step, tensorboard=training.tensorboard) if ranks.first else None
    with contextlib.closing(metrics) if metrics else contextlib.nullcontext():
        Loop(run, training, ranks, stepper, loader, validator, standing, clock, test_load, metrics).train()
    if not ranks.first:
        return

    saved.transformer.load_state_dict(load_folder(run).transformer.state_dict())  # the best, which may not be the last
    test = validator.score(corpus.test) if corpus.test else None
    write_card(run, record.settings, standing, validator, corpus, test)
    standing.elapsed = clock.elapsed
    record.finished = standing
    record.save(run)
    show_result(run, settings, standing, validator, test)


def _restore(run: Path, record: Record, parent: Model | None, stepper: Stepper) -> Standing:
    """Put the right weights in the model, and say where the run stands."""
    settings, optimizer = record.settings, stepper.optimizer
    standing = load_checkpoint(run, optimizer.state())
    if record.finished and (standing is None or standing.step < record.finished.step):
        optimizer.start_from(load_folder(run).transformer)  # its checkpoints were deleted
        standing = record.finished
    elif standing is None:
        standing = Standing(budget=budget_of(settings))
        if (run / WEIGHTS).exists():
            warn(f"{run} has no checkpoint to resume from, so training starts again.")
        if settings.training.init_from:
            parent = parent or load_model(settings.training.init_from)
            optimizer.start_from(parent.transformer)
    if standing.budget != budget_of(settings):
        spent = share_spent(settings.training, standing.step, standing.place.epochs, standing.elapsed)
        if spent >= 1:
            raise MtError(f"{run} has already used more than this budget. Give its own budget, or a larger one.")
        standing.budget, standing.progress, standing.restarted, standing.stale = budget_of(settings), spent, spent, 0
    if standing.step:
        say(f"Resuming from step {standing.step}")
    if record.finished:  # it must have a checkpoint to go on from before it stops counting as finished
        save_checkpoint(run, optimizer.state(), standing)
        record.finished = None
    record.save(run)
    return standing
