"""A training from start to finish: open the run, build its parts, loop, and report."""

import threading
from pathlib import Path

import numpy as np
import torch

from mt.console import say
from mt.corpus.corpus import Corpora
from mt.errors import MtError
from mt.evaluation.scores import Scorer
from mt.fast.shortlist import ShortlistSampler
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.settings.schema import Settings
from mt.storage.loading import load_model
from mt.storage.model import Model
from mt.text.direction import TARGET
from mt.training.back_translation import BackTranslator
from mt.training.batches.packing import choose_shapes
from mt.training.beginning import begin_run
from mt.training.closing import close
from mt.training.data import open_corpora
from mt.training.distillation.feed import StudentFeed
from mt.training.distillation.student import as_student, require_directions
from mt.training.distillation.teacher import Teacher
from mt.training.distributed import Ranks, join_ranks
from mt.training.feed import CorpusFeed, Feed
from mt.training.fine_tuning import inherit
from mt.training.loop import Loop
from mt.training.mixture import Mixture, check_weights
from mt.training.parent import load_parent
from mt.training.plan.device import plan_for_device
from mt.training.run.folder import claim
from mt.training.run.inputs import record_data, refuse_replacing_inputs, require_same_data
from mt.training.run.manifest import RunManifest
from mt.training.run.model_card import write_model_card, write_unfinished_card
from mt.training.run.run import Run
from mt.training.schedule import Clock
from mt.training.step import TrainStep
from mt.training.summary import show_finished, show_plan, show_result
from mt.training.validation import Validator

Scorers = dict[str, Scorer]  # by target language

_SEEDING = threading.Lock()  # a model's first weights come from torch's one generator


def train_in_folder(folder: Path, asked: Settings, config: Path | None, device: str, started: float) -> None:
    """`config` is where settings were read from, and `started` is when the command began, by `time.monotonic`."""
    check_weights(asked.data)
    scorers = {direction.target: Scorer(direction.target) for direction in asked.data.directions}
    with join_ranks(device) as ranks:
        if ranks.is_first:
            refuse_replacing_inputs(folder, asked, config)
            with claim(folder) as found:
                _lead(folder, found, asked, scorers, ranks, started)
        else:
            _follow(asked, scorers, ranks, started)


def _lead(
    folder: Path, found: RunManifest | None, asked: Settings, scorers: Scorers, ranks: Ranks, started: float
) -> None:
    """What the first rank does, or the only one. The settings are checked before the corpus, which is slow to read."""
    parent = None
    teacher = None
    settings = asked
    manifest = found.continued(asked, folder) if found else None
    if not found:
        teacher = load_model(asked.training.teacher) if asked.training.teacher else None
        parent = load_parent(asked)
        if parent:
            settings = inherit(asked, parent)
        if teacher:
            settings = as_student(settings, asked)

    corpora = open_corpora(asked)
    if teacher:
        require_directions(teacher, str(asked.training.teacher), corpora.directions)
    if found and manifest:
        require_same_data(folder, found, asked, corpora.digest)
        finished = manifest.finished_state()
        if finished:
            run = Run.open(folder, manifest)
            run.load_finished_model()  # to tell at once if it is lost or damaged
            show_finished(run, finished.step)
            ranks.from_first(None)
            return
        manifest.data_digest = corpora.digest
        manifest.data = record_data(asked)
    say("\n".join(corpora.messages))
    run = Run.open(folder, manifest) if manifest else begin_run(folder, asked, settings, corpora, parent, ranks)
    write_unfinished_card(folder)
    ranks.from_first(run)

    loop = _build_loop(run, corpora, parent, scorers, ranks, started)
    loop.train()
    _finish(run, corpora, loop)


def _follow(asked: Settings, scorers: Scorers, ranks: Ranks, started: float) -> None:
    """What the other ranks do. They never touch the folder, which may be on another machine."""
    run: Run | None = ranks.from_first(None)
    if run is None:  # it had finished already
        return
    corpora = open_corpora(asked)
    if corpora.digest != run.manifest.data_digest:
        raise MtError("The machines of this job have different data. Give each the same files.")
    _build_loop(run, corpora, None, scorers, ranks, started).train()


def _build_loop(
    run: Run, corpora: Corpora, parent: Model | None, scorers: Scorers, ranks: Ranks, started: float
) -> Loop:
    config = run.description.architecture
    mixture = Mixture(corpora, run.settings.data, run.tokenizer, config.max_length)
    plan = plan_for_device(run.settings.training, config, mixture.epoch_tokens, ranks)
    shapes = choose_shapes(mixture.lengths, plan.batch_tokens, config.max_length, ranks.device)
    sampler = None
    if plan.sampled_pieces:
        counts = np.bincount(mixture.sample(TARGET), minlength=config.vocab_size)
        sampler = ShortlistSampler(counts, plan.sampled_pieces)
    step = TrainStep(_new_model(config, plan).to(ranks.device), plan, ranks, usual_shape=shapes[0], sampler=sampler)
    show_plan(plan, config, ranks)
    for scorer in scorers.values():
        if scorer.notice:
            say(scorer.notice)

    if ranks.is_first:
        run.restore(step.update, parent)
    run.state = ranks.from_first(run.state)
    ranks.copy_from_first(step.update.state().values())

    description = run.description.with_directions(list(mixture.tokenized))  # it also back-translates
    averaged = Model(description, run.tokenizer, step.update.average.model)
    validator = Validator(averaged, corpora, plan.valid_pairs, scorers)
    clock = Clock(started, earlier=run.state.elapsed)
    feed: Feed
    if plan.teacher:
        feed = StudentFeed(corpora, mixture, Teacher(corpora, plan, run.folder, ranks, clock), averaged, shapes, plan)
    else:
        back_translator = BackTranslator(corpora, plan.synthetic_pairs, validator.translator, run.folder, ranks)
        feed = CorpusFeed(mixture, back_translator, averaged, shapes, plan)
    return Loop(run=run, plan=plan, ranks=ranks, step=step, feed=feed, validator=validator, clock=clock)


def _new_model(config: TransformerConfig, plan: Plan) -> Transformer:
    """The caller's random numbers are left as they were."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(plan.seed)
        return Transformer(config, plan.dropout)


def _finish(run: Run, corpora: Corpora, loop: Loop) -> None:
    outcome = close(run, loop.validator, loop.plan)
    write_model_card(run, corpora, loop.validator, outcome)
    run.finish(loop.clock.elapsed)
    show_result(run, loop.validator, outcome)
