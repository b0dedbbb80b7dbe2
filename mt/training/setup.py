"""Everything that comes before the first step of a new run: the tokenizer, the plan and the folder's files."""

from pathlib import Path

import numpy as np

from mt.console import say, warn
from mt.corpus.prepare import Corpus
from mt.errors import MtError
from mt.settings.schema import ModelSettings, Settings
from mt.storage.description import ModelDescription, TokenizerDescription, save_described_tokenizer
from mt.storage.model import Model
from mt.storage.reading import CONFIG
from mt.text.direction import Direction
from mt.text.languages import base_language
from mt.tokenizers.base import Tokenizer
from mt.training.data import learn_tokenizer, save_dropped, tokenize
from mt.training.distributed import Ranks
from mt.training.plan import Facts, architecture, plan_size, plan_training, plan_vocabulary
from mt.training.record import Record


def inherit(asked: Settings, parent: Model) -> Settings:
    """The settings of a run that starts from `parent`, whose architecture and tokenizer cannot change."""
    name, shape = asked.training.init_from, parent.description.architecture
    inherited = {key: shape.model_dump()[key] for key in ModelSettings.model_fields}
    conflicts = [
        (f"model.{key}", getattr(asked.model, key), inherited[key])
        for key in sorted(asked.model.model_fields_set)
        if getattr(asked.model, key) not in (None, inherited[key])
    ]
    if asked.tokenizer.vocab_size not in (None, shape.vocab_size):
        conflicts.append(("tokenizer.vocab_size", asked.tokenizer.vocab_size, shape.vocab_size))
    if conflicts:
        key, wanted, fixed = conflicts[0]
        raise MtError(
            f"{key}={wanted} conflicts with {name}, which has {fixed}. Leave that setting, or its preset, out."
        )
    theirs = parent.description.source_lang, parent.description.target_lang
    ours = asked.data.source_lang, asked.data.target_lang
    if any(code and base_language(code) != base_language(our) for code, our in zip(theirs, ours, strict=True)):
        warn(f"{name} translates {theirs[0]} to {theirs[1]}, but this run is {ours[0]} to {ours[1]}.")
    decoding = parent.description.decoding.model_copy(update=asked.decoding.model_dump(exclude_unset=True))
    return asked.model_copy(update={"model": ModelSettings(**inherited), "decoding": decoding})


def begin_run(
    run: Path, asked: Settings, settings: Settings, corpus: Corpus, parent: Model | None, ranks: Ranks
) -> tuple[Record, ModelDescription, Tokenizer]:
    if parent:
        tokenizer = parent.tokenizer
    else:
        settings = plan_vocabulary(settings, corpus.size, ranks)
        assert settings.tokenizer.vocab_size
        tokenizer = learn_tokenizer(corpus, settings.tokenizer.vocab_size)
    pairs, too_long = tokenize(
        corpus, tokenizer, Direction(asked.data.source_lang, asked.data.target_lang), settings.model.max_length
    )
    if too_long:
        say(f"Dropped {len(too_long):,} more with over {settings.model.max_length} tokens (model.max_length).")
    valid_tokens = sum(len(ids) + 1 for ids in tokenizer.encode_target([target for _, target in corpus.valid]))
    facts = Facts(int(pairs.lengths[:, 1].sum()), len(corpus.valid), valid_tokens)
    source_length: int | None = int(np.quantile(pairs.lengths[:, 0], 0.999))
    if parent:
        shape, known = parent.description.architecture, parent.description.source_length
        source_length = known and max(known, source_length or 0)
    else:
        settings = plan_size(settings, len(tokenizer), facts, ranks)
        shape = architecture(settings.model, len(tokenizer))
    settings = plan_training(settings, shape, facts, ranks)
    description = ModelDescription(
        source_lang=settings.data.source_lang,
        target_lang=settings.data.target_lang,
        architecture=shape,
        tokenizer=TokenizerDescription.of(tokenizer),
        decoding=settings.decoding,
        source_length=source_length,
    )
    record = Record(data_digest=corpus.digest, asked=asked, settings=settings)
    record.save(run)
    save_described_tokenizer(run / CONFIG, description, tokenizer)
    save_dropped(run, corpus, too_long)
    return record, description, tokenizer
