"""The `mt` command. Each subcommand only reads its options, calls the library and prints.

A subcommand imports the library when it runs, so that `mt --help` does not wait for torch or pydantic.
"""

import errno
import os
import sys
import tempfile
from typing import Annotated

import typer

import mt
from mt.cli import align, data, demo, evaluate, export, plot, score, serve, train, translate
from mt.cli.common import Command
from mt.cli.process import exit_on_sigterm, tune_allocator, tune_collector, write_utf8
from mt.errors import MtError, is_out_of_memory

EXAMPLES = """\b
Examples:
  mt demo
  mt train --train corpus/train -s en -t de -o runs/de --minutes 10
  mt translate runs/de "A dog runs on the beach."
  mt evaluate runs/de --test corpus/test
"""
OUT_OF_MEMORY = (
    "There is not enough memory. Close other programs, or ask for less: a smaller model (-c tiny), "
    "a smaller --batch-size or --beam, or a part of the file."
)

app = typer.Typer(
    help="Train a machine translation model on your own translated text, translate with it, and score it.",
    epilog=EXAMPLES,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
COMMANDS = (
    train.train, translate.translate, evaluate.evaluate, score.score, serve.serve, align.align, data.data,
    export.export, demo.demo,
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
    tune_collector()
    write_utf8()
    exit_on_sigterm()
    try:
        try:
            app(prog_name="mt")
        finally:
            _flush_results()
    except BrokenPipeError:  # The program that reads the output, such as `head`, needs no more.
        sys.exit(1)
    except Exception as error:
        message = _message_for(error)
        if message is None:
            raise
        sys.exit(f"Error: {message}")


def _flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again at exit, and print an error of its own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _message_for(error: Exception) -> str | None:
    """Return the message for an error that the user can fix, or None for a bug in mt, whose traceback is needed."""
    if isinstance(error, MtError):
        return str(error)
    if is_out_of_memory(error) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return OUT_OF_MEMORY
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        return f"{error.object[:80]!a} is not valid UTF-8. Give the name or the text in that encoding."
    if not isinstance(error, OSError):
        return None
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        place = error.filename or f"the output, or the temporary files in {tempfile.gettempdir()} (see TMPDIR),"
        return f"The disk is full: {place} could not be written. Free some space, and run the same command again."
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)
