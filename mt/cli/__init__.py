"""The `mt` command. Each command parses, calls and prints; heavy imports wait until it runs."""

import os
import sys
from typing import Annotated

import typer

import mt
from mt.cli import data, demo, evaluate, export, plot, score, serve, train, translate
from mt.cli.command import Command
from mt.cli.failures import explain
from mt.cli.process import exit_on_sigterm, tune_allocator, write_utf8

EXAMPLES = """\b
Examples:
  mt demo
  mt train --train corpus/train -s en -t de -o runs/de --minutes 10
  mt translate runs/de "A dog runs on the beach."
  mt evaluate runs/de --test corpus/test
"""

app = typer.Typer(
    help="Train a Transformer on parallel text, translate with it, and score it.",
    epilog=EXAMPLES,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
COMMANDS = (
    train.train, translate.translate, evaluate.evaluate, score.score, serve.serve, data.data, export.export, demo.demo
)  # fmt: skip
for command in COMMANDS:
    app.command(cls=Command)(command)
app.add_typer(plot.app, name="plot")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mt {mt.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    tune_allocator()


def main() -> None:
    write_utf8()
    exit_on_sigterm()
    try:
        try:
            app(prog_name="mt")
        finally:
            _flush_results()
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        sys.exit(1)
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        sys.exit(f"Error: {message}")


def _flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again at its exit, and complain in its own words
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
