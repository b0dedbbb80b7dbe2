"""Creating a new run: its tokenizer, its plan, its model's description and the first files in its folder."""

from collections import Counter
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from mt.console import say
from mt.corpus.corpus import Corpora
from mt.errors import MtError
from mt.formats.notices import count_pairs
from mt.pretrained.adapters import usual_size
from mt.pretrained.config import PretrainedConfig
from mt.settings.schema import Settings
from mt.storage.description import ModelDescription, Origin, TokenizerDescription
from mt.storage.model import Model
from mt.text.case import lower_case_words
from mt.text.direction import SOURCE, TARGET
from mt.text.typography import without_rare_forms
from mt.tokenizers.base import Tokenizer
from mt.training.adapting import trained_pieces
from mt.training.batches.loader import FOR_OWN_VOCABULARY, has_own_vocabulary
from mt.training.batches.short_text import TAUGHT_SIGNS
from mt.training.batches.words import sentences_of
from mt.training.data import learn_tokenizer, save_dropped
from mt.training.fine_tuning import GivenModels, lacks_a_language
from mt.training.mixture import Mixture, trained_directions
from mt.training.plan.pretrained import Parent, plan_fine_tuning
from mt.training.plan.recipe import CorpusStats, plan_recipe
from mt.training.plan.size import choose_vocab_size, plan_size, transformer_config
from mt.training.run.folder import record_data
from mt.training.run.manifest import RunManifest
from mt.training.run.run import Run
from mt.training.synthetic import usable_lines
from mt.training.vocabulary import config_with_vocabulary, grown_vocabulary, related_languages, report_new_languages
from mt.translation.alphabet import Alphabet
from mt.translation.estimation import word_hashes

USUAL_LENGTH_QUANTILE = 0.999  # a few very long sources are not enough for a model to learn that length

FEWEST_DOUBLINGS = 5  # a piece that is doubled less often than this may be a typing mistake
FEWEST_USES = 2  # a model has not learnt a word that it saw once, and the word may be private
MOST_WORDS = 30_000  # in one list. They are about 250 kB of config.json.


def create_run(
    folder: Path, asked: Settings, settings: Settings, corpora: Corpora, models: GivenModels, device: torch.device
) -> Run:
    """Create a run in `folder`. `settings` are the `asked` settings, plus those that a parent or a teacher decides."""
    parent = models.parent
    if parent:
        tokenizer = parent.tokenizer
    else:
        planned_size = choose_vocab_size(corpora.size, len(corpora.parallel), settings.training.budget, device)
        vocab_size = settings.tokenizer.vocab_size or planned_size
        settings = settings.filled({"tokenizer.vocab_size": vocab_size})
        tokenizer = learn_tokenizer(corpora, vocab_size)
    directions = trained_directions(corpora)
    related = related_languages(settings, parent, directions)
    settings = settings.changed({"training.related": [f"{new}={known}" for new, known in related.items()]})
    tokenizer = grown_vocabulary(tokenizer, corpora, related)
    mixture = Mixture(corpora, settings.data, tokenizer, settings.model.max_length)

    sample = CorpusSample(mixture, tokenizer, parent)
    stats = _corpus_stats(corpora, mixture, tokenizer, parent)
    if parent:
        report_new_languages(parent, tokenizer, directions, related)
        config = config_with_vocabulary(parent, tokenizer)
    else:
        settings = plan_size(settings, tokenizer, mixture.epoch_tokens, device)
        config = transformer_config(settings.model, tokenizer)
    if parent and isinstance(config, PretrainedConfig):
        pieces = trained_pieces(mixture, is_new_language=stats.is_new_language)
        is_multilingual = bool(parent.tokenizer.language_tokens or parent.tokenizer.tags)
        facts = Parent(config, usual_size(parent.network), is_multilingual, stats.is_new_language, len(pieces))
        settings = plan_fine_tuning(settings, asked.training, facts, device)
    elif asked.training.lora or asked.training.checkpointing:
        raise MtError(
            "training.lora and training.checkpointing work only with a pretrained parent that transformers runs. "
            "Remove them."
        )
    if asked.decoding.model_fields_set:  # the user chose how to decode, so there is nothing to tune
        settings = settings.filled({"training.tuning_pairs": 0})
    if not has_own_vocabulary(tokenizer):
        settings = settings.filled({f"training.{key}": 0 for key in FOR_OWN_VOCABULARY})
    settings = plan_recipe(settings, config, stats, device)

    description = ModelDescription(
        source_lang="",
        target_lang="",
        architecture=config,
        tokenizer=TokenizerDescription.of(tokenizer),
        decoding=settings.decoding,
        source_length=_usual_source_length(mixture, settings, parent),
        source_characters=sample.source_characters(TAUGHT_SIGNS if settings.training.short_text else ""),
        lower_case_words=sample.lower_case_words(),
        source_word_hashes=sample.source_word_hashes(),
        doubled_pieces=sample.doubled_pieces(),
        origin=parent.description.origin if parent else Origin(),
    )
    manifest = RunManifest(
        data_digest=corpora.digest,
        data=record_data(asked),
        model_digests=models.digests,
        has_new_language=stats.is_new_language,
        asked=asked,
        settings=settings,
    )
    run = Run.create(folder, manifest, description.with_directions(corpora.directions), tokenizer)
    too_long = save_dropped(folder, corpora, mixture.tokenized)
    if too_long:
        say(f"Dropped {count_pairs(too_long)} with over {settings.model.max_length} tokens (model.max_length).")
    return run


class CorpusSample:
    """A sample of the corpus's tokens. Its statistics tell the translator what text the model is used to."""

    def __init__(self, mixture: Mixture, tokenizer: Tokenizer, parent: Model | None) -> None:
        self._tokenizer = tokenizer
        self._parent = parent
        self._sources = mixture.sample(SOURCE)
        self._targets = mixture.sample(TARGET)

    def source_characters(self, taught: str) -> str:
        """Return the characters that the model will have seen in a source, with those that training adds."""
        text = self._tokenizer.decode(self._sources.tolist())
        counts = np.bincount(np.frombuffer(text.encode("utf-32-le"), "<u4"))
        characters = set(without_rare_forms({chr(point): int(counts[point]) for point in counts.nonzero()[0]}))
        if self._parent:
            inherited = {*"".join(self._parent.tokenizer.pieces), *(self._parent.description.source_characters or "")}
            characters.update(filter(Alphabet(self._parent, "").knows, inherited))
        return "".join(sorted(characters.union(taught)))

    def lower_case_words(self) -> str | None:
        """Return the words that the model will know in lower case, or None if that is not known for its parent."""
        inherited = self._parent.lower_case_words if self._parent else frozenset[str]()
        return None if inherited is None else _word_list(lower_case_words(self._source_text), inherited)

    def source_word_hashes(self) -> str | None:
        """Return the hashes of the words that the model will know, or None if that is not known for its parent."""
        inherited = self._parent.source_word_hashes if self._parent else frozenset[str]()
        return None if inherited is None else _word_list(Counter(word_hashes(self._source_text)), inherited)

    @cached_property
    def _source_text(self) -> str:
        return sentences_of(self._sources, self._tokenizer)

    def doubled_pieces(self) -> list[str]:
        """Return the word pieces that correct target text may have twice in a row."""
        later = self._targets[1:]
        counts = np.bincount(later[later == self._targets[:-1]])
        ids = self._tokenizer.word_ids.intersection(np.flatnonzero(counts >= FEWEST_DOUBLINGS).tolist())
        inherited = self._parent.doubled_pieces if self._parent else []
        return sorted({*(self._tokenizer.pieces[number] for number in ids), *inherited})


def _word_list(counts: Counter[str], inherited: frozenset[str]) -> str:
    words = {word for word, count in counts.most_common(MOST_WORDS) if count >= FEWEST_USES}
    return " ".join(sorted(words | inherited))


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
    """Return the source length that the model will be used to, or None if that is not known for its parent."""
    lengths = mixture.lengths[:, SOURCE]
    length = np.quantile(lengths, USUAL_LENGTH_QUANTILE)
    if settings.training.joining:
        length = min(length + np.median(lengths), settings.model.max_length)
    if parent is None:
        return int(length)
    inherited = parent.description.source_length
    return None if inherited is None else max(inherited, int(length))
