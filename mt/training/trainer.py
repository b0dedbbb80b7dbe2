"""A training from start to finish: open or create the run, build its parts, run the loop, and report the result."""

from pathlib import Path

import numpy as np
import torch

from mt.console import say, warn
from mt.corpus.corpus import Corpora
from mt.errors import MtError
from mt.evaluation.scores import Scorer
from mt.fast.shortlist import ShortlistSampler
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.settings.plan import Plan
from mt.settings.schema import Settings
from mt.storage.folder import kind_of
from mt.storage.model import Model
from mt.storage.weights import Network
from mt.text.direction import TARGET
from mt.training import distributed
from mt.training.adapting import adapted_network, trained_pieces
from mt.training.advice import give_advice
from mt.training.batches.loader import FOR_OWN_VOCABULARY, has_own_vocabulary
from mt.training.batches.packing import choose_shapes
from mt.training.data import open_corpora
from mt.training.fine_tuning import GivenModels, as_student, inherit, require_directions
from mt.training.loop import Loop
from mt.training.mixture import BatchSource, Mixture, check_weights
from mt.training.plan.device import plan_for_device
from mt.training.run.folder import claim, record_data, refuse_replacing_inputs, require_same_data
from mt.training.run.manifest import RunManifest
from mt.training.run.model_card import write_model_card, write_unfinished_card
from mt.training.run.run import Run
from mt.training.schedule import Clock
from mt.training.setup import create_run
from mt.training.step import TrainStep, borrowed_global_generator
from mt.training.summary import show_finished, show_next_commands, show_plan, show_result
from mt.training.synthetic import BackTranslator, Teacher
from mt.training.tuning import tune_and_test
from mt.training.validation import Validator

Scorers = dict[str, Scorer]  # by target language


def train_in_folder(folder: Path, asked: Settings, config: Path | None, device_name: str, started: float) -> None:
    """Train a new run in `folder`, or resume the run that is there.

    `config` is the file that the settings were read from. `started` is when the command began, by `time.monotonic`.
    """
    check_weights(asked.data)
    scorers = {direction.target: Scorer(direction.target) for direction in asked.data.directions}
    with distributed.join(device_name) as device:
        if distributed.is_first():
            refuse_replacing_inputs(folder, asked, config)
            with claim(folder) as found:
                _train_as_first_rank(folder, found, asked, scorers, device, started)
        else:
            _train_as_other_rank(asked, scorers, device, started)


def _train_as_first_rank(
    folder: Path, found: RunManifest | None, asked: Settings, scorers: Scorers, device: torch.device, started: float
) -> None:
    """Do the work of the first rank, or of the only process. `found` is the manifest of the run to resume, if any.

    The settings are checked before the corpus is read, because reading is slow.
    """
    if found:
        manifest = found.continued(asked, folder)
        models = GivenModels(manifest.settings, manifest.model_digests)
        corpora = open_corpora(asked)
        require_same_data(folder, found, asked, corpora.digest)
        run = Run.open(folder, manifest)
        if finished := manifest.finished_state():
            run.load_finished_model()  # only to report missing or damaged weights at once
            show_finished(run, finished.step)
            distributed.from_first(None)
            return
        manifest.data_digest = corpora.digest
        manifest.data = record_data(asked)
        say("\n".join(corpora.messages))
    else:
        models = GivenModels(asked)
        teacher = models.teacher if asked.training.teacher else None
        settings = inherit(asked, models.parent) if models.parent else asked
        corpora = open_corpora(asked)
        if teacher:
            require_directions(teacher, str(asked.training.teacher), corpora.directions)
            settings = as_student(settings, asked)
        say("\n".join(corpora.messages))
        run = create_run(folder, asked, settings, corpora, models, device)

    write_unfinished_card(folder)
    distributed.from_first(run)
    loop = _build_loop(run, corpora, models, scorers, device, started)
    loop.train()
    validator, plan, clock, mixture = loop.validator, loop.plan, loop.clock, loop.source.mixture
    del loop  # Its memory is needed for the best model.

    final = tune_and_test(run, validator, plan)
    write_model_card(run, corpora, validator, final)
    run.finish(clock.elapsed)
    show_result(run, validator, final)
    give_advice(run, corpora, mixture, validator, final)
    show_next_commands(run, validator)


def _train_as_other_rank(asked: Settings, scorers: Scorers, device: torch.device, started: float) -> None:
    """Do the work of any other rank. It never touches the folder, which may be on another machine."""
    run: Run | None = distributed.from_first(None)
    if run is None:  # the run has finished already
        return
    corpora = open_corpora(asked)
    if corpora.digest != run.manifest.data_digest:
        raise MtError("The machines of this job have different data. Give each the same files.")
    _build_loop(run, corpora, GivenModels(run.settings), scorers, device, started).train()


def _build_loop(
    run: Run, corpora: Corpora, models: GivenModels, scorers: Scorers, device: torch.device, started: float
) -> Loop:
    config = run.description.architecture
    mixture = Mixture(corpora, run.settings.data, run.tokenizer, config.max_length)
    pieces = trained_pieces(mixture, is_new_language=run.manifest.has_new_language)
    plan = plan_for_device(run.settings.training, config, mixture.epoch_tokens, device, len(pieces))
    for key in () if has_own_vocabulary(run.tokenizer) else FOR_OWN_VOCABULARY:
        if getattr(plan, key):
            warn(f"training.{key} is ignored, because it works only with a vocabulary that mt made.")
            plan = plan.model_copy(update={key: 0})
    shapes = choose_shapes(mixture.lengths, plan.batch_tokens, mixture.longest_framed, device)
    sampler = None
    if plan.sampled_pieces:
        counts = np.bincount(mixture.sample(TARGET), minlength=config.vocab_size)
        sampler = ShortlistSampler(counts, plan.sampled_pieces)
    step = TrainStep(_new_network(run, plan, models, pieces, device), plan, usual_shape=shapes[0], sampler=sampler)
    show_plan(plan, config, len(pieces), device)
    for scorer in scorers.values():
        if scorer.notice:
            say(scorer.notice)

    if distributed.is_first():
        run.restore(step.update, models)
    models.release_parent()
    run.state = distributed.from_first(run.state)
    distributed.copy_from_first(step.update.state().values())

    description = run.description.with_directions(list(mixture.tokenized))  # with the reverse, to back-translate
    averaged = Model(description, run.tokenizer, (step.update.average.model,), kind_of(config))
    validator = Validator(averaged, corpora, plan.valid_pairs, scorers, cuda_graphs=plan.cuda_graphs)
    clock = Clock(started, earlier=run.state.elapsed)
    synthetic: BackTranslator | Teacher
    if plan.teacher:
        synthetic = Teacher(models, corpora, plan, run.folder, device, clock)
    else:
        synthetic = BackTranslator(corpora, plan.synthetic_pairs, validator.translator, run.folder)
    source = BatchSource(mixture, shapes, plan, synthetic)
    return Loop(run=run, plan=plan, step=step, source=source, validator=validator, clock=clock)


def _new_network(run: Run, plan: Plan, models: GivenModels, pieces: list[int], device: torch.device) -> Network:
    """Return the network to train. Its random weights come from the plan's seed, and not from the caller's state."""
    config = run.description.architecture
    with borrowed_global_generator():
        torch.default_generator.manual_seed(plan.seed)
        if isinstance(config, TransformerConfig):
            return Transformer(config, plan.dropout).to(device)
        weights = distributed.from_first(run.base_weights(models) if distributed.is_first() else {})
        return adapted_network(config, weights, plan, pieces, device)
