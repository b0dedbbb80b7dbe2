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
Ensemble = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model folder, a MarianMT folder or Hub name, or an ensemble: a+b.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Change one setting. Repeatable.")
]
Engine = Annotated[str, typer.Option(metavar="torch|ctranslate2", help="What runs the model.")]
SourceLang = Annotated[str | None, typer.Option("--source-lang", "-s", metavar="CODE", help="Default: the model's.")]
TargetLang = Annotated[str | None, typer.Option("--target-lang", "-t", metavar="CODE", help="Default: the model's.")]

# How to translate.
Beam = Annotated[
    int | None, typer.Option(metavar="N", help="Beam width; 1 is greedy. Default: the model's, usually 5.")
]
LengthPenalty = Annotated[
    float | None, typer.Option(metavar="A", help="Higher favours longer output. Default: the model's, usually 1.")
]
Mbr = Annotated[
    bool | None,
    typer.Option(
        "--mbr/--no-mbr", help="Take the sample that agrees most with the others, by chrF. Default: the model's choice."
    ),
]
MbrSamples = Annotated[int | None, typer.Option(metavar="N", help="Samples for --mbr. Default: 32.")]
BatchSize = Annotated[int | None, typer.Option(metavar="N", help="Sentences translated at once.")]
Glossary = Annotated[
    str | None, typer.Option(metavar="FILE", help="Terms and their translations, in any corpus format.")
]
Memory = Annotated[
    list[str] | None, typer.Option(metavar="DATA", help="Translations to reuse, in any corpus format. Repeatable.")
]
Protect = Annotated[
    list[str] | None, typer.Option(metavar="REGEX", help="Carry over whatever this matches, unchanged. Repeatable.")
]
Raw = Annotated[bool, typer.Option("--raw", help="Give each line to the model as it is, with no text handling.")]
Sample = Annotated[bool, typer.Option("--sample", help="Draw at random instead of searching.")]
TopK = Annotated[
    int | None, typer.Option(metavar="K", help="Sample from the K likeliest tokens. Default for --mbr: 10.")
]
TopP = Annotated[float | None, typer.Option(metavar="P", help="Sample from the likeliest tokens that add up to P.")]
Temperature = Annotated[
    float | None, typer.Option(metavar="T", help="Higher gives more varied samples. Default: 1, and 0.7 for --mbr.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seed for sampling. Default: 1.")]
