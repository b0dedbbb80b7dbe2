"""What a finished run says about its model's weaknesses, and about the ways to a better one."""

from collections.abc import Callable, Iterator

import numpy as np

from mt.console import say, warn
from mt.corpus.corpus import Corpora
from mt.text.direction import SOURCE, TARGET, Direction
from mt.training.batches.copying import FEW_PAIRS
from mt.training.batches.words import WordFinder, Words
from mt.training.mixture import Mixture, sample_of
from mt.training.run.run import Run
from mt.training.tuning import FinalScores
from mt.training.validation import PairSets, ScoreSets, Validator

# Within one corpus, novelty is under 0.03. Between two domains, it is over 0.13.
LEAST_NOVELTY = 0.08
FEWEST_PAIRS_TO_FINISH_ON = 100

START_FROM_A_PARENT = """\
With {pairs:,} pairs, fine-tuning a pretrained model that knows these languages usually gives a much better model. Add
  --init-from google-t5/t5-small                 for English into German, French or Romanian, on a CPU
  --init-from facebook/nllb-200-distilled-600M   for 200 languages, best on a GPU (non-commercial licence)
and give -o a new folder. docs/small-languages.md says how to choose."""
FINISH_ON_VALID = """\
The validation text is unlike the training text. If it is like the text that you will translate, and you need not keep
it unseen, add --finish-on-valid and give -o a new folder. That run ends by training on most validation pairs."""


def give_advice(run: Run, corpora: Corpora, mixture: Mixture, validator: Validator, final: FinalScores) -> None:
    training = run.settings.training
    baselines = [
        ("copying the source", validator.score_copying),
        ("unrelated text in the target language", validator.score_unrelated),
    ]
    problems = [
        problem for name, score in baselines if (problem := _no_better_than(name, score, run, validator, final))
    ]
    if problems:
        warn("\n".join([*problems, "These can help:", *(f"  - {way}" for way in _ways_to_improve(run))]))
    if not run.settings.data.finish_on_valid and _has_unlike_validation(corpora, mixture):
        say(FINISH_ON_VALID)
    if corpora.size < FEW_PAIRS and not (training.init_from or training.teacher):
        say(START_FROM_A_PARENT.format(pairs=corpora.size))


def novelty(training: Words, valid: Words) -> float:
    """Return the share of the validation words that training lacks, less the share that is to be expected.

    In more text of the training's own kind, about as many words are new as training has only once (Good, 1953).
    """
    known, counts = np.unique(training.keys, return_counts=True)
    if not (len(known) and len(valid.keys)):
        return 0.0
    return float(np.mean(~np.isin(valid.keys, known)) - np.sum(counts == 1) / counts.sum())


def _has_unlike_validation(corpora: Corpora, mixture: Mixture) -> bool:
    find_words = WordFinder(mixture.tokenizer)

    def is_unlike(direction: Direction) -> bool:
        training = sample_of(mixture.tokenized[direction].pairs)
        valid = mixture.encode(corpora.valid(direction), direction)
        novelties = [novelty(find_words(training, side), find_words(valid, side)) for side in (SOURCE, TARGET)]
        return max(novelties) >= LEAST_NOVELTY

    given = [each for each in corpora.directions if not corpora.of(each).held_out]
    return any(is_unlike(each) for each in given if len(corpora.of(each).valid) >= FEWEST_PAIRS_TO_FINISH_ON)


def _no_better_than(
    baseline: str, score: Callable[[PairSets], ScoreSets], run: Run, validator: Validator, final: FinalScores
) -> str | None:
    """Say in which directions the model does not beat a baseline that needs no model, if there are any."""
    weak = []
    for direction, scores in score(final.valid_pairs or validator.pairs).items():
        chrf = (final.valid.get(direction) or run.best.directions[str(direction)]).chrf
        if chrf <= scores.chrf:
            weak.append(f"{direction}: chrF {chrf:.1f} against {scores.chrf:.1f}")
    return f"The model does no better than {baseline} ({'; '.join(weak)})." if weak else None


def _ways_to_improve(run: Run) -> Iterator[str]:
    """Yield the ways to get a better model that this run has not used."""
    settings = run.settings
    if run.best.step == run.state.step:  # it was still improving
        yield "a larger budget (--minutes, --epochs or --steps)"
    yield "more training pairs that are similar to the validation text"
    if len(settings.data.directions) == 1:
        yield "a related language in the same model (-t a,b)"
    if not settings.data.mono and not settings.training.teacher:
        yield "text in the target language (--mono)"
    if not settings.training.init_from:
        yield "a model of a similar language to start from (--init-from)"
