"""`mt export`."""

from pathlib import Path
from typing import Annotated

import typer

from mt.cli.options import Model


def export(
    model: Model,
    to: Annotated[str, typer.Option(metavar="ctranslate2|transformers", help="The library that is to run it.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    quantize: Annotated[
        str, typer.Option(metavar="int8|float16|none", help="How to store the weights. int8 is for ctranslate2 only.")
    ] = "none",
) -> None:
    """Write a model for CTranslate2 or transformers to run.

    \b
    Examples:
      mt export runs/de --to ctranslate2 --quantize int8 -o de-int8
      mt translate de-int8 --engine ctranslate2 "A dog runs on the beach."
      mt export runs/de --to transformers -o de-marian
    """
    from mt import console
    from mt.storage.export import export

    export(model, to, output, quantize)
    size = sum(path.stat().st_size for path in output.iterdir())
    console.say(f"Wrote {output} for {to} ({size / 1e6:,.1f} MB).")
