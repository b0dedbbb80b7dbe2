"""`mt plot`."""

from pathlib import Path
from typing import Annotated

import typer

from mt.cli.common import Command, Device, Model

EXAMPLES = """\b
Examples:
  mt plot attention runs/de "A dog runs on the beach." -o attention.png
  mt plot positions runs/de -o positions.png
  mt plot training runs/de -o training.png
"""
app = typer.Typer(help="Draw a model's attention, positions or training curves.", epilog=EXAMPLES, no_args_is_help=True)
Picture = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE.png", help="The picture to write: a PNG, SVG, PDF or JPEG file.")
]


@app.command(cls=Command)
def attention(
    model: Model,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="One sentence in the source language.")],
    output: Picture,
    kind: Annotated[
        str,
        typer.Option(
            metavar="all|encoder|decoder|cross",
            help="Which attention to draw: source to source (encoder), translation to translation (decoder), "
            "or translation to source (cross).",
        ),
    ] = "all",
    layer: Annotated[
        str, typer.Option(metavar="N|all|mean", help="Draw layer number N, all the layers, or their mean.")
    ] = "mean",
    head: Annotated[
        str, typer.Option(metavar="N|all|mean", help="Draw attention head number N, all the heads, or their mean.")
    ] = "mean",
    word: Annotated[
        str | None, typer.Option("--word", metavar="WORD", help="Show only what this word attends to.")
    ] = None,
    target_lang: Annotated[
        str | None,
        typer.Option(
            "-t", "--target-lang", metavar="CODE", help="The language to translate into, if the model has several."
        ),
    ] = None,
    device: Device = "auto",
) -> None:
    """Draw the attention for one sentence.

    The model translates TEXT, and the picture shows what each token attends to. Layers and heads count from 1.

    \b
    Examples:
      mt plot attention runs/de "A dog runs on the beach." -o attention.png
      mt plot attention runs/de "A dog runs." --kind cross --layer all --head all -o heads.png
      mt plot attention runs/de "The dog slept because it was tired." --word it --layer 2 -o it.png
    """
    from mt.plots.attention import plot_attention

    plot_attention(
        model, text, output, kind=kind, layer=layer, head=head, word=word, target_lang=target_lang, device=device
    )


@app.command(cls=Command)
def positions(model: Model, output: Picture) -> None:
    """Draw the position encodings as waves and a heat map.

    \b
    Example:
      mt plot positions runs/de -o positions.png
    """
    from mt.plots.positions import plot_positions

    plot_positions(model, output)


@app.command(cls=Command)
def training(
    runs: Annotated[list[Path], typer.Argument(metavar="MODEL", help="One or more model folders from mt train.")],
    output: Picture,
    by: Annotated[str, typer.Option(metavar="step|epoch|minute", help="What the horizontal axis counts.")] = "step",
) -> None:
    """Draw the loss, BLEU and speed during training.

    \b
    Examples:
      mt plot training runs/de -o training.png
      mt plot training runs/tiny runs/small --by minute -o both.png
    """
    from mt.plots.training import plot_training

    plot_training(runs, output, by=by)
