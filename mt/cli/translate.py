"""`mt translate`."""

import sys
from typing import Annotated

import typer

from mt.cli.options import Device, Model


def translate(
    model: Model,
    text: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...")] = None,
    beam: int | None = None,
    raw: bool = False,
    engine: str = "torch",
    device: Device = "auto",
) -> None:
    """Translate text."""
    from mt.translation.translator import Translator

    translator = Translator.load(model, device=device, engine=engine)
    for line in translator.translate(text or [line.rstrip("\n") for line in sys.stdin], beam=beam, raw=raw):
        print(line)
