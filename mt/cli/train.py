"""`mt train`."""

from pathlib import Path
from typing import Annotated

import typer

import mt
from mt.cli.options import Columns, Device, Encoding, Overrides


def train(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The model folder to write or resume.")],
    train: Annotated[
        list[str] | None, typer.Option(metavar="DATA", help="Parallel text. Repeat it to mix corpora.")
    ] = None,
    valid: Annotated[
        list[str] | None, typer.Option(metavar="DATA", help="Repeatable. Default: held out from --train.")
    ] = None,
    test: Annotated[list[str] | None, typer.Option(metavar="DATA", help="Scored once, at the end. Repeatable.")] = None,
    source_lang: Annotated[
        str | None, typer.Option("-s", "--source-lang", metavar="CODE", help="Such as en, or several: en,es.")
    ] = None,
    target_lang: Annotated[
        str | None, typer.Option("-t", "--target-lang", metavar="CODE", help="Such as de, or several: de,nl.")
    ] = None,
    two_way: Annotated[bool, typer.Option("--two-way", help="Learn the reverse directions too.")] = False,
    mono: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LANG=FILE", help="Target text to back-translate, or source text for --teacher. Repeatable."
        ),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            "-c", "--config", metavar="PRESET|FILE", help="tiny, small, base, big, paper, multi30k, wmt14 or YAML."
        ),
    ] = None,
    overrides: Overrides = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Budget: passes over the data.")] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Budget: updates.")] = None,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="Budget: time for the whole command.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Default: 1.")] = None,
    init_from: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Fine-tune a model folder, or a MarianMT folder or Hub name.")
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Distil a model, or an ensemble (a+b), into a faster one.")
    ] = None,
    encoding: Encoding = None,
    columns: Columns = None,
    device: Device = "auto",
) -> None:
    """Train a translation model. The same command again resumes it.

    DATA is a prefix (corpus/train finds train.en and train.de), two files (a.txt::b.txt), one file with both
    languages, or hf:owner/name. Whatever you leave out is chosen from the corpus, the device and the budget.

    \b
    Examples:
      mt train --train corpus/train -s en -t de -o runs/de --minutes 10
      mt train --train memory.tmx --train more.tsv -s en -t zh -o runs/zh -c small --epochs 30
      mt train --train mine.csv -s en -t de -o runs/mine --init-from Helsinki-NLP/opus-mt-en-de
      mt train --train corpora -s es -t quy,aym --two-way --mono quy=news.txt -o runs/andes
      mt train --train corpus/train -s en -t de -o runs/fast --teacher runs/de --minutes 10
    """
    mt.train(
        train,
        output=output,
        source_lang=source_lang,
        target_lang=target_lang,
        two_way=two_way,
        valid=valid,
        test=test,
        mono=mono,
        config=config,
        overrides=overrides or (),
        epochs=epochs,
        steps=steps,
        minutes=minutes,
        seed=seed,
        init_from=init_from,
        teacher=teacher,
        encoding=encoding,
        columns=columns,
        device=device,
    )
