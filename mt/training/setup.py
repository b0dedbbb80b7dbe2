"""Creating a new run: its tokenizer, its plan, its model's description and the first files in its folder."""

from pathlib import Path

import numpy as np
import torch

from mt.console import say, warn
from mt.corpus.corpus import Corpora
from mt.formats.notices import count_pairs
from mt.settings.schema import Settings
from mt.storage.description import ModelDescription, TokenizerDescription
from mt.storage.model import Model
from mt.text.direction import SOURCE, TARGET, Direction, only_language
from mt.text.typography import without_rare_forms
from mt.tokenizers.base import SYNTHETIC, Tokenizer, tag_of
from mt.training.batches.loader import can_edit_words
from mt.training.data import learn_tokenizer, save_dropped
from mt.training.fine_tuning import GivenModels, config_with_vocabulary, lacks_a_language
from mt.training.mixture import Mixture, trained_directions
from mt.training.plan.recipe import CorpusStats, plan_recipe
from mt.training.plan.size import choose_vocab_size, plan_size, transformer_config
from mt.training.run.folder import record_data
from mt.training.run.manifest import RunManifest
from mt.training.run.run import Run
from mt.training.synthetic import usable_lines
from mt.translation.alphabet import Alphabet

USUAL_LENGTH_QUANTILE = 0.999  # a few very long sources are not enough for a model to learn that length

FEWEST_DOUBLINGS = 5  # a piece that is doubled less often than this may be a typing mistake
MOST_UNKNOWN_SHARE = 0.005  # about one <unk> in every ten sentences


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
    tokenizer = tokenizer.with_markers(_missing_markers(corpora, tokenizer))
    mixture = Mixture(corpora, settings.data, tokenizer, settings.model.max_length)

    sample = CorpusSample(mixture, tokenizer, parent)
    if parent:
        config = config_with_vocabulary(parent, tokenizer)
        sample.report_unknown_pieces()
    else:
        settings = plan_size(settings, tokenizer, mixture.epoch_tokens, device)
        config = transformer_config(settings.model, tokenizer)
    if asked.decoding.model_fields_set:  # the user chose how to decode, so there is nothing to tune
        settings = settings.filled({"training.tuning_pairs": 0})
    if not can_edit_words(tokenizer):
        settings = settings.filled({"training.copying": 0})
    settings = plan_recipe(settings, config, _corpus_stats(corpora, mixture, tokenizer, parent), device)

    description = ModelDescription(
        source_lang="",
        target_lang="",
        architecture=config,
        tokenizer=TokenizerDescription.of(tokenizer),
        decoding=settings.decoding,
        source_length=_usual_source_length(mixture, settings, parent),
        source_characters=sample.source_characters(),
        doubled_pieces=sample.doubled_pieces(),
    )
    manifest = RunManifest(
        data_digest=corpora.digest,
        data=record_data(asked),
        model_digests=models.digests,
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

    def source_characters(self) -> str:
        """Return the characters that the model will have seen in a source."""
        text = self._tokenizer.decode(self._sources.tolist())
        counts = np.bincount(np.frombuffer(text.encode("utf-32-le"), "<u4"))
        characters = set(without_rare_forms({chr(point): int(counts[point]) for point in counts.nonzero()[0]}))
        if self._parent:
            inherited = {*"".join(self._parent.tokenizer.pieces), *(self._parent.description.source_characters or "")}
            characters.update(filter(Alphabet(self._parent, "").knows, inherited))
        return "".join(sorted(characters))

    def doubled_pieces(self) -> list[str]:
        """Return the word pieces that correct target text may have twice in a row."""
        later = self._targets[1:]
        counts = np.bincount(later[later == self._targets[:-1]])
        ids = self._tokenizer.word_ids.intersection(np.flatnonzero(counts >= FEWEST_DOUBLINGS).tolist())
        inherited = self._parent.doubled_pieces if self._parent else []
        return sorted({*(self._tokenizer.pieces[number] for number in ids), *inherited})

    def report_unknown_pieces(self) -> None:
        """Report how much of the text becomes <unk>. This happens only with a MarianMT vocabulary."""
        source = float(np.mean(self._sources == self._tokenizer.unk_id))
        target = float(np.mean(self._targets == self._tokenizer.unk_id))
        found = (
            f"The parent's vocabulary makes <unk> of {source:.2%} of the source and {target:.2%} of the target tokens."
        )
        if max(source, target) > MOST_UNKNOWN_SHARE:
            warn(f"{found} The model can neither read nor write that text. Choose a parent that knows these letters.")
        elif not self._tokenizer.placeholders.ids:
            say(found)


def _missing_markers(corpora: Corpora, tokenizer: Tokenizer) -> list[str]:
    """Return the markers to add: a tag for each of several target languages, and one for back-translated text."""
    directions = trained_directions(corpora)
    markers = [SYNTHETIC] if corpora.is_back_translated else []
    if markers or tokenizer.tags or not only_language(direction.target for direction in directions):
        markers += [tag_of(each.target) for each in directions if not _has_tag(tokenizer, each, directions)]
    return markers


def _has_tag(tokenizer: Tokenizer, direction: Direction, directions: list[Direction]) -> bool:
    """Return whether the direction has its own tag. A parent's >>por<< cannot stand for both pt-BR and pt-PT."""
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
    """Return the source length that the model will be used to, or None if that is not known for its parent."""
    lengths = mixture.lengths[:, SOURCE]
    length = np.quantile(lengths, USUAL_LENGTH_QUANTILE)
    if settings.training.joining:
        length = min(length + np.median(lengths), settings.model.max_length)
    if parent is None:
        return int(length)
    inherited = parent.description.source_length
    return None if inherited is None else max(inherited, int(length))
