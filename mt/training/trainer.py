"""A training from start to finish: open the run, build its parts, loop, and report."""

import threading
from pathlib import Path

import torch

from mt.console import say
from mt.corpus.prepare import Corpus
from mt.errors import MtError
from mt.evaluation.scores import Scorer
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.settings.schema import Settings
from mt.storage.folder import load_folder
from mt.storage.loading import load_model
from mt.storage.model import Model
from mt.training.batches.loader import Loader
from mt.training.batches.packing import choose_shapes
from mt.training.beginning import begin_run
from mt.training.data import open_corpus, tokenize
from mt.training.distributed import Ranks, join_ranks
from mt.training.fine_tuning import inherit
from mt.training.loop import Loop
from mt.training.plan.device import plan_for_device
from mt.training.run.folder import claim
from mt.training.run.manifest import RunManifest
from mt.training.run.model_card import write_model_card
from mt.training.run.run import Run
from mt.training.schedule import Clock
from mt.training.step import TrainStep
from mt.training.summary import show_finished, show_plan, show_result
from mt.training.validation import Validator

_SEEDING = threading.Lock()  # a model's first weights come from torch's one generator


def train_in_folder(folder: Path, asked: Settings, device: str, started: float) -> None:
    """`started` is when the command began, by `time.monotonic`."""
    scorer = Scorer(asked.data.target_lang)
    with join_ranks(device) as ranks:
        if ranks.is_first:
            with claim(folder) as manifest:
                _lead(folder, manifest, asked, scorer, ranks, started)
        else:
            _follow(asked, scorer, ranks, started)


def _lead(
    folder: Path, manifest: RunManifest | None, asked: Settings, scorer: Scorer, ranks: Ranks, started: float
) -> None:
    """What the first rank does, or the only one. The settings are checked before the corpus, which is slow to read."""
    parent = None
    settings = asked
    if manifest:
        manifest = manifest.continued(asked, folder)
    elif asked.training.init_from:
        parent = load_model(asked.training.init_from)
        settings = inherit(asked, parent)

    corpus = open_corpus(asked)
    if manifest:
        _require_same_data(folder, manifest, corpus)
        finished = manifest.finished_state()
        if finished:
            show_finished(folder, finished.step)
            ranks.from_first(None)
            return
    say("\n".join(corpus.messages))
    run = Run.open(folder, manifest) if manifest else begin_run(folder, asked, settings, corpus, parent, ranks)
    ranks.from_first(run)

    loop = _build_loop(run, corpus, parent, scorer, ranks, started)
    loop.train()
    _finish(run, corpus, loop)


def _follow(asked: Settings, scorer: Scorer, ranks: Ranks, started: float) -> None:
    """What the other ranks do. They never touch the folder, which may be on another machine."""
    run: Run | None = ranks.from_first(None)
    if run is None:  # it had finished already
        return
    corpus = open_corpus(asked)
    if corpus.digest != run.manifest.data_digest:
        raise MtError("The machines of this job have different data. Give each the same files.")
    _build_loop(run, corpus, None, scorer, ranks, started).train()


def _require_same_data(folder: Path, manifest: RunManifest, corpus: Corpus) -> None:
    if corpus.digest != manifest.data_digest:
        raise MtError(
            f"{folder} was trained on other data. To start from its model on this data, give -o a new folder and add "
            f"--init-from {folder}."
        )


def _build_loop(run: Run, corpus: Corpus, parent: Model | None, scorer: Scorer, ranks: Ranks, started: float) -> Loop:
    config = run.description.architecture
    pairs, _ = tokenize(corpus, run.tokenizer, run.description.direction, config.max_length)
    plan = plan_for_device(run.settings.training, config, pairs.target_tokens, ranks)
    shapes = choose_shapes(pairs.lengths, plan.batch_tokens, config.max_length, ranks.device)
    step = TrainStep(_new_model(config, plan).to(ranks.device), plan, ranks, usual_shape=shapes[0])
    show_plan(plan, config, ranks)
    if scorer.notice:
        say(scorer.notice)

    if ranks.is_first:
        run.restore(step.update, parent)
    run.state = ranks.from_first(run.state)
    ranks.copy_from_first(step.update.state().values())

    averaged = Model(run.description, run.tokenizer, step.update.average.model)
    return Loop(
        run=run,
        plan=plan,
        ranks=ranks,
        step=step,
        loader=Loader(pairs, run.tokenizer, shapes, plan, config.max_length),
        validator=Validator(averaged, corpus, plan.valid_pairs, scorer),
        clock=Clock(started, earlier=run.state.elapsed),
    )


def _new_model(config: TransformerConfig, plan: Plan) -> Transformer:
    """The caller's random numbers are left as they were."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(plan.seed)
        return Transformer(config, plan.dropout)


def _finish(run: Run, corpus: Corpus, loop: Loop) -> None:
    validator = loop.validator
    best = load_folder(run.folder)  # which may not be the last
    validator.model.transformer.load_state_dict(best.transformer.state_dict())
    test = validator.score_test()
    write_model_card(run, corpus, len(validator.pairs), test)
    run.finish(loop.clock.elapsed)
    show_result(run, validator, test)
