"""Everything that comes before the first step of a new run: the tokenizer, the plan and the folder's files."""

from pathlib import Path

import numpy as np

from mt.console import say
from mt.corpus.corpus import Corpora
from mt.settings.schema import Settings
from mt.storage.description import ModelDescription, TokenizerDescription
from mt.storage.model import Model
from mt.text.direction import SOURCE, Direction, only_language
from mt.tokenizers.base import SYNTHETIC, Tokenizer, tag_of
from mt.training.data import learn_tokenizer, save_dropped
from mt.training.distributed import Ranks
from mt.training.fine_tuning import config_with_vocabulary, lacks_a_language
from mt.training.habits import Habits
from mt.training.mixture import Mixture, taught_directions, usable_lines
from mt.training.plan.recipe import CorpusStats, plan_recipe
from mt.training.plan.size import choose_vocab_size, plan_size, transformer_config
from mt.training.run.inputs import record_data
from mt.training.run.manifest import RunManifest
from mt.training.run.run import Run

USUAL_LENGTH_QUANTILE = 0.999  # a few very long sources do not teach a model their length


def begin_run(
    folder: Path, asked: Settings, settings: Settings, corpora: Corpora, parent: Model | None, ranks: Ranks
) -> Run:
    """`settings` are those that were `asked`, with what a parent model decides."""
    if parent:
        tokenizer = parent.tokenizer
    else:
        planned_size = choose_vocab_size(corpora.size, len(corpora.parallel), settings.training.budget, ranks)
        vocab_size = settings.tokenizer.vocab_size or planned_size
        settings = settings.filled({"tokenizer.vocab_size": vocab_size})
        tokenizer = learn_tokenizer(corpora, vocab_size)
    tokenizer = tokenizer.with_markers(_missing_markers(corpora, tokenizer))
    mixture = Mixture(corpora, settings.data, tokenizer, settings.model.max_length)

    habits = Habits(mixture, tokenizer, parent)
    if parent:
        config = config_with_vocabulary(parent, tokenizer)
        habits.report_unknown_pieces()
    else:
        settings = plan_size(settings, tokenizer, mixture.epoch_tokens, ranks)
        config = transformer_config(settings.model, tokenizer)
    if asked.decoding.model_fields_set:  # the user has chosen
        settings = settings.filled({"training.tuning_pairs": 0})
    settings = plan_recipe(settings, config, _corpus_stats(corpora, mixture, tokenizer, parent), ranks)

    description = ModelDescription(
        source_lang="",
        target_lang="",
        architecture=config,
        tokenizer=TokenizerDescription.of(tokenizer),
        decoding=settings.decoding,
        source_length=_usual_source_length(mixture, settings, parent),
        source_characters=habits.source_characters(),
        doubled_pieces=habits.doubled_pieces(),
    )
    manifest = RunManifest(data_digest=corpora.digest, data=record_data(asked), asked=asked, settings=settings)
    run = Run.create(folder, manifest, description.with_directions(corpora.directions), tokenizer)
    too_long = save_dropped(folder, corpora, mixture.tokenized)
    if too_long:
        say(f"Dropped {too_long:,} more with over {settings.model.max_length} tokens (model.max_length).")
    return run


def _missing_markers(corpora: Corpora, tokenizer: Tokenizer) -> list[str]:
    """A model that writes several languages has a tag for each, and one that back-translates has a mark for that."""
    directions = taught_directions(corpora)
    markers = [SYNTHETIC] if corpora.is_back_translated else []
    if markers or tokenizer.tags or not only_language(direction.target for direction in directions):
        markers += [tag_of(each.target) for each in directions if not _has_tag(tokenizer, each, directions)]
    return markers


def _has_tag(tokenizer: Tokenizer, direction: Direction, directions: list[Direction]) -> bool:
    """Of its own: a parent's >>por<< cannot stand for both pt-BR and pt-PT."""
    tag = tokenizer.tag_for(direction)
    sharing = {other.target for other in directions if tokenizer.tag_for(other) == tag}
    return tag is not None and len(sharing) == 1


def _corpus_stats(corpora: Corpora, mixture: Mixture, tokenizer: Tokenizer, parent: Model | None) -> CorpusStats:
    valid = [target for direction in corpora.directions for _, target in corpora.valid(direction)]
    references = tokenizer.encode_target(valid)
    return CorpusStats(
        pairs=corpora.size // len(corpora.parallel),
        target_tokens=mixture.epoch_tokens,
        valid_pairs=len(references),
        valid_tokens=sum(len(ids) + 1 for ids in references),
        directions=len(corpora.directions),
        back_translated_lines=sum(usable_lines(corpora).values()) if corpora.is_back_translated else 0,
        is_new_language=parent is not None and lacks_a_language(parent, corpora.directions),
    )


def _usual_source_length(mixture: Mixture, settings: Settings, parent: Model | None) -> int | None:
    """How long a source the model will have seen. Of a parent that mt did not train, that is not known."""
    lengths = mixture.lengths[:, SOURCE]
    length = np.quantile(lengths, USUAL_LENGTH_QUANTILE)
    if settings.training.joining:
        length = min(length + np.median(lengths), settings.model.max_length)
    if parent is None:
        return int(length)
    inherited = parent.description.source_length
    return None if inherited is None else max(inherited, int(length))
