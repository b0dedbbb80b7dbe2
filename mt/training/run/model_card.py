"""The README.md of a model folder."""

from collections.abc import Iterable

from mt.corpus.prepare import Corpus
from mt.evaluation.scores import Scores
from mt.files.writing import write_atomic
from mt.model.config import TransformerConfig
from mt.settings.loading import dump_settings
from mt.storage.weights import count_parameters
from mt.training.run.run import Run
from mt.version import VERSION

CARD = """\
# Translation model

{model}

A Transformer trained by mt {version} for {steps:,} steps ({epochs:.1f} epochs). These are the weights that validated \
best, at step {best_step:,}. Use them with `mt translate FOLDER "Your text."`

## Data

{data}

## Scores

| Set | Pairs | BLEU | chrF |
|---|---|---|---|
{scores}

{signatures}

## Settings

{settings}
"""


def describe_architecture(config: TransformerConfig) -> str:
    return (
        f"{count_parameters(config) / 1e6:.1f}M parameters: {config.encoder_layers}+{config.decoder_layers} layers, "
        f"width {config.d_model}, {config.heads} heads, {config.norm}-norm, {config.vocab_size:,} pieces"
    )


def write_model_card(run: Run, corpus: Corpus, valid_pairs: int, test: Scores | None) -> None:
    best = run.best
    direction = run.description.direction
    origin = "held out from the training data" if corpus.held_out else "given"
    scores = [f"| Validation ({origin}), greedy | {valid_pairs:,} | {best.bleu:.2f} | {best.chrf:.2f} |"]
    if test and corpus.test:
        beam = run.settings.decoding.beam
        scores.append(f"| Test, beam {beam} | {len(corpus.test):,} | {test.bleu:.2f} | {test.chrf:.2f} |")
    languages = f"{direction.source} to {direction.target}"
    card = CARD.format(
        model=_verbatim([languages, describe_architecture(run.description.architecture)]),
        version=VERSION,
        steps=run.state.step,
        epochs=run.state.position.epochs,
        best_step=best.step,
        data=_verbatim(corpus.messages),
        scores="\n".join(scores),
        signatures=_verbatim(f"{name}: {signature}" for name, signature in best.signatures.items()),
        settings=_verbatim([dump_settings(run.settings)]),
    )
    write_atomic(run.folder / "README.md", card)


def _verbatim(texts: Iterable[str]) -> str:
    """Indented, so that a file's name can never act as markup."""
    lines = "\n".join(texts).splitlines()
    return "\n".join(f"    {line}" for line in lines)
