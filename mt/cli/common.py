"""What the commands have in common: their shared options, how options are parsed, and where reports are printed."""

import functools
import inspect
import json
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from mt.errors import MtError
from mt.files.paths import is_stdout

MODEL_HELP = "A model folder from mt train, or a pretrained model's folder or name on the Hugging Face Hub."
ENSEMBLE_HELP = f"{MODEL_HELP} Models joined with +, as in a+b, translate together as one ensemble."

Model = Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)]
Ensemble = Annotated[str, typer.Argument(metavar="MODEL", help=ENSEMBLE_HELP)]
SourceLang = Annotated[
    str | None,
    typer.Option(
        "-s",
        "--source-lang",
        metavar="CODE",
        help="The language to translate from, such as en. Default: the model's source language.",
    ),
]
TargetLang = Annotated[
    str | None,
    typer.Option(
        "-t",
        "--target-lang",
        metavar="CODE",
        help="The language to translate into, such as de. Default: the model's target language.",
    ),
]
Glossary = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Terms and the translations that they must get, such as a CSV or TBX file."),
]
Memory = Annotated[
    list[str] | None,
    typer.Option(
        metavar="DATA",
        help="A translation memory: earlier translations to reuse, such as a TMX, PO or CSV file. Can be repeated.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The encoding of input files that are not Unicode, such as cp1252. Default: detect it."
    ),
]
Columns = Annotated[
    str | None,
    typer.Option(
        metavar="SRC,TGT",
        help="The source and target columns of a table, by name or by number, such as 1,3. "
        "Default: find them by the header.",
    ),
]
Engine = Annotated[
    str,
    typer.Option(
        metavar="torch|ctranslate2",
        help="The library that runs the model. A model that was exported for CTranslate2 needs ctranslate2.",
    ),
]
Quantize = Annotated[
    str,
    typer.Option(
        metavar="int8|none",
        help="int8 translates up to twice as fast on a CPU. It rounds the weights to 8 bits and gives up unlikely "
        "translations early, which costs about 0.2 BLEU.",
    ),
]
NoCudaGraphs = Annotated[
    bool, typer.Option("--no-cuda-graphs", help="Translate without CUDA graphs. Try this if a GPU fails.")
]
Device = Annotated[
    str,
    typer.Option(
        metavar="auto|cpu|cuda|mps",
        help="The hardware to use: cuda is an NVIDIA GPU, and mps an Apple GPU. auto is cuda if available, else cpu.",
    ),
]


@dataclass
class DecodingFlags:
    """The command-line options for the fields of `DecodingOptions`, which checks them and has their defaults.

    They are declared apart from it, so that `mt --help` does not have to import pydantic.
    """

    beam: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="The number of hypotheses in beam search. 1 is greedy search, which is fastest. "
            "Default: the model's setting, usually 5.",
        ),
    ] = None
    length_penalty: Annotated[
        float | None,
        typer.Option(
            metavar="A", help="A higher value favours longer translations. Default: the model's setting, usually 1."
        ),
    ] = None
    mbr: Annotated[
        bool | None,
        typer.Option(
            "--mbr/--no-mbr",
            help="Use minimum Bayes risk decoding instead of beam search: sample many translations, and take the one "
            "that is most similar to the others. It is slower, but can help a weak model. "
            "Default: the model's setting.",
        ),
    ] = None
    mbr_samples: Annotated[
        int | None, typer.Option(metavar="N", help="The number of samples that --mbr chooses from. Default: 32.")
    ] = None
    sample: Annotated[
        bool, typer.Option("--sample", help="Sample a translation at random, instead of searching for the best.")
    ] = False
    top_k: Annotated[
        int | None,
        typer.Option(
            metavar="K", help="Sample only from the K most likely tokens. Default: all tokens, or 20 with --mbr."
        ),
    ] = None
    top_p: Annotated[
        float | None,
        typer.Option(metavar="P", help="Sample only from the most likely tokens whose probabilities add up to P."),
    ] = None
    temperature: Annotated[
        float | None,
        typer.Option(metavar="T", help="A higher value gives more varied samples. Default: 1, or 0.9 with --mbr."),
    ] = None
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The random seed for --sample and --mbr. Default: 1.")
    ] = None
    protect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REGEX", help="Copy text that matches this regular expression unchanged. Can be repeated."
        ),
    ] = None
    raw: Annotated[
        bool,
        typer.Option(
            "--raw",
            help="Give each line to the model as it is: do not split it into sentences, "
            "and do not protect placeholders, tags or numbers.",
        ),
    ] = False
    batch_size: Annotated[
        int | None,
        typer.Option(metavar="N", help="The number of sentences to translate at once. Default: chosen for the device."),
    ] = None


def with_decoding_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `DecodingFlags`. It receives their values as a dict, in its parameter `options`.

    Typer reads a command's options from its signature, so the flags replace `options` in that signature.
    """
    flags = inspect.signature(DecodingFlags).parameters
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        parameters += flags.values() if parameter.name == "options" else [parameter]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        options = {name: values.pop(name) for name in flags}
        command(**values, options=options)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


class Command(TyperCommand):
    """A command that reports a repeated option. Typer alone would silently use the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                _report_repeat(option, times)
        return super().parse_args(ctx, args)


def _report_repeat(option: Any, times: int) -> None:
    """Refuse a repeated file, as one would be left out. Only warn of a repeated setting, as it may be an override."""
    from mt.console import warn

    name = max(option.opts, key=len)
    if option.metavar == "FILE":
        raise MtError(f"{name} takes one file, and was given {times}. Give it once.")
    warn(f"{name} takes one value, and was given {times}. Only the last is used.")


def print_report(text: str, *outputs: Path | None) -> None:
    """Print a report for people on stdout, or on stderr if one of the command's outputs goes to stdout."""
    is_stdout_taken = any(is_stdout(output) for output in outputs if output)
    print(text, file=sys.stderr if is_stdout_taken else sys.stdout)


# Some programs read these three characters as line ends, and the json module does not escape them.
_LINE_END_ESCAPES = {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}


def json_line(record: Mapping[str, object]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_END_ESCAPES)
