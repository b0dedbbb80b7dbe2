"""The names that programs may be written against: commands, options, settings, Python parameters and JSON fields."""

import inspect
import json
import shutil
from pathlib import Path

import typer
from helpers import run_mt

import mt
from mt.cli import app

RELEASED = Path(__file__).parent / "released" / "v1"


def options(command, name):
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"{name} {flag}" for flag in parameter.opts)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from options(subcommand, f"{name} {word}")


def python_names():
    yield from (f"mt.{name}" for name in mt.__all__)
    members = {f"Translator.{name}": member for name, member in inspect.getmembers(mt.Translator) if name[0] != "_"}
    for name, member in (members | {"train": mt.train, "evaluate": mt.evaluate}).items():
        yield f"mt.{name}"
        for parameter in inspect.signature(member).parameters.values() if callable(member) else ():
            if parameter.name[0] != "_" and parameter.name != "self":
                yield f"mt.{name}({parameter.name}, {parameter.kind.description})"


def fields(value, name):
    yield name
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields(inner, f"{name} .{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from fields(inner, f"{name} []")


def json_fields(folder):
    """Those of the commands' outputs and of a run's files. `run.json` holds every setting."""

    def printed(*arguments):
        return json.loads(run_mt(*arguments, "--json").stdout)

    run, corpus, lines = folder / "run", folder / "few", {}
    for language in ("en", "de"):
        lines[language] = (RELEASED / f"corpus.{language}").read_text(encoding="utf-8").splitlines(keepends=True)
        (folder / f"few.{language}").write_text("".join(lines[language][:20] + lines[language][:1]), encoding="utf-8")
    small = ["--set", "model.width=16", "--set", "model.max_length=32", "--device", "cpu"]
    run_mt("train", "--train", corpus, "-s", "en", "-t", "de", "-o", run, "--steps", 2, *small)
    yield from fields(printed("translate", run, "The dog.", "--nbest", 2), "translate")
    yield from fields(printed("data", corpus, "-s", "en", "-t", "de"), "data")
    other = shutil.copy(folder / "few.en", folder / "other.de")
    yield from fields(printed("evaluate", run, "--test", corpus, "--hyp", other, "--ter"), "evaluate")
    for name in ("config.json", "run.json"):
        yield from fields(json.loads((run / name).read_bytes()), name)
    for name in ("metrics.jsonl", "dropped.jsonl"):
        yield from fields([json.loads(line) for line in (run / name).read_bytes().splitlines()], name)


def surface(folder):
    return {*options(typer.main.get_command(app), "mt"), *python_names(), *json_fields(folder)}
