"""Options that several commands share."""

from typing import Annotated

import typer

Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda|mps", help="Where the model runs.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Encoding of the text files, such as cp1252. Default: detected.")
]
Columns = Annotated[
    str | None, typer.Option(metavar="SRC,TGT", help="A table's two columns, by name or by number from 1.")
]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model folder, or a MarianMT folder or Hub name.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Change one setting. Repeatable.")
]
Engine = Annotated[str, typer.Option(metavar="torch|ctranslate2", help="What runs the model.")]
SourceLang = Annotated[str | None, typer.Option("--source-lang", "-s", metavar="CODE", help="Default: the model's.")]
TargetLang = Annotated[str | None, typer.Option("--target-lang", "-t", metavar="CODE", help="Default: the model's.")]
