"""`mt export`."""

from pathlib import Path
from typing import Annotated

import typer

from mt.cli.common import Model


def export(
    model: Model,
    to: Annotated[
        str, typer.Option(metavar="ctranslate2|transformers", help="The library that will run the exported model.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write. It must be new or empty.")
    ],
    quantize: Annotated[
        str,
        typer.Option(
            metavar="int8|float16|none",
            help="Store the weights with less precision, which makes the model smaller. int8 is only for ctranslate2.",
        ),
    ] = "none",
) -> None:
    """Convert a model for CTranslate2 or transformers.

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
