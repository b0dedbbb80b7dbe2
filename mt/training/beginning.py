"""Everything that comes before the first step of a new run: the tokenizer, the plan and the folder's files."""

from pathlib import Path

import numpy as np

from mt.console import say
from mt.corpus.prepare import Corpus
from mt.corpus.store import TokenPairs
from mt.settings.schema import Settings
from mt.storage.description import ModelDescription, TokenizerDescription
from mt.storage.model import Model
from mt.text.direction import SOURCE, Direction
from mt.tokenizers.base import Tokenizer
from mt.training.data import learn_tokenizer, save_dropped, tokenize
from mt.training.distributed import Ranks
from mt.training.plan.recipe import CorpusStats, plan_recipe
from mt.training.plan.size import choose_vocab_size, plan_size, transformer_config
from mt.training.run.manifest import RunManifest
from mt.training.run.run import Run

USUAL_LENGTH_QUANTILE = 0.999  # a few very long sources do not teach a model their length


def begin_run(
    folder: Path, asked: Settings, settings: Settings, corpus: Corpus, parent: Model | None, ranks: Ranks
) -> Run:
    """`settings` are those that were `asked`, with what a parent model decides."""
    direction = Direction(settings.data.source_lang, settings.data.target_lang)
    if parent:
        tokenizer = parent.tokenizer
    else:
        vocab_size = settings.tokenizer.vocab_size or choose_vocab_size(corpus.size, settings.training.budget, ranks)
        settings = settings.filled({"tokenizer.vocab_size": vocab_size})
        tokenizer = learn_tokenizer(corpus, vocab_size)

    pairs, too_long = tokenize(corpus, tokenizer, direction, settings.model.max_length)
    if too_long:
        say(f"Dropped {len(too_long):,} more with over {settings.model.max_length} tokens (model.max_length).")

    if parent:
        config = parent.description.architecture
    else:
        settings = plan_size(settings, tokenizer, pairs.target_tokens, ranks)
        config = transformer_config(settings.model, tokenizer)
    settings = plan_recipe(settings, config, _corpus_stats(corpus, pairs, tokenizer), ranks)

    description = ModelDescription(
        source_lang=direction.source,
        target_lang=direction.target,
        architecture=config,
        tokenizer=TokenizerDescription.of(tokenizer),
        decoding=settings.decoding,
        source_length=_usual_source_length(pairs, parent),
    )
    manifest = RunManifest(data_digest=corpus.digest, asked=asked, settings=settings)
    run = Run.create(folder, manifest, description, tokenizer)
    save_dropped(folder, corpus, too_long)
    return run


def _corpus_stats(corpus: Corpus, pairs: TokenPairs, tokenizer: Tokenizer) -> CorpusStats:
    references = tokenizer.encode_target([target for _, target in corpus.valid])
    return CorpusStats(
        target_tokens=pairs.target_tokens,
        valid_pairs=len(references),
        valid_tokens=sum(len(ids) + 1 for ids in references),
    )


def _usual_source_length(pairs: TokenPairs, parent: Model | None) -> int | None:
    """How long a source the model will have seen. Of a parent that mt did not train, that is not known."""
    length = int(np.quantile(pairs.lengths[:, SOURCE], USUAL_LENGTH_QUANTILE))
    if parent is None:
        return length
    inherited = parent.description.source_length
    return None if inherited is None else max(inherited, length)
