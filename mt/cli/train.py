"""`mt train`."""

from pathlib import Path
from typing import Annotated

import typer

import mt
from mt.cli.common import Columns, Device, Encoding


def train(
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="DIR",
            help="The folder to write the model to. An unfinished run in it is resumed.",
        ),
    ],
    train: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DATA",
            help="The training data: sentences with their translations. Repeat it to mix several corpora.",
        ),
    ] = None,
    valid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DATA",
            help="The validation data, which is used to choose the best model during training. Can be repeated. "
            "Default: a small part of --train.",
        ),
    ] = None,
    test: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="Test data to score the model on when training ends. Can be repeated."),
    ] = None,
    source_lang: Annotated[
        str | None,
        typer.Option(
            "-s", "--source-lang", metavar="CODE", help="The language to translate from, such as en, or several: en,es."
        ),
    ] = None,
    target_lang: Annotated[
        str | None,
        typer.Option(
            "-t", "--target-lang", metavar="CODE", help="The language to translate into, such as de, or several: de,nl."
        ),
    ] = None,
    two_way: Annotated[
        bool,
        typer.Option("--two-way", help="Also learn to translate from the target language into the source language."),
    ] = False,
    finish_on_valid: Annotated[
        bool,
        typer.Option(
            "--finish-on-valid",
            help="At the end, also train on most of the validation pairs. This helps if they are more like the text "
            "that you will translate than --train is. They can then no longer score the model.",
        ),
    ] = False,
    mono: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LANG=FILE",
            help="Text without translations, to make more training pairs from. Text in a target language is "
            "back-translated. Text in a source language is translated by --teacher. Can be repeated.",
        ),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            "-c",
            "--config",
            metavar="PRESET|FILE",
            help="A YAML file of settings, or a preset: a model size (tiny, small, base, big) "
            "or a whole recipe (paper, multi30k, wmt14).",
        ),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="SECTION.KEY=VALUE", help="Change one setting, such as model.width=256. Can be repeated."
        ),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Train for N passes over the data.")] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Train for N updates of the weights.")] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Finish after M minutes, counted from the start of the command.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The random seed. Default: 1.")] = None,
    init_from: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="Fine-tune this model instead of training a new one. It is a folder or a name on the Hugging Face "
            "Hub: a model of mt, NLLB, M2M-100, mBART, T5 or MarianMT.",
        ),
    ] = None,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="Train a faster model that imitates this model or ensemble (a+b). This is knowledge distillation.",
        ),
    ] = None,
    encoding: Encoding = None,
    columns: Columns = None,
    device: Device = "auto",
) -> None:
    """Train a translation model.

    DATA is a prefix (corpus/train means corpus/train.en and corpus/train.de), two text files (a.txt::b.txt), one file
    with both languages, a Hugging Face data set (hf:owner/name), or two folders of USFM (en::amo, or en::amo#GAL for
    one book). mt align makes such a file from translated documents.

    Settings that you do not give, such as the model's size, are chosen for your data, your hardware and the training
    time. If training is interrupted, run the same command again to resume it.

    \b
    Examples:
      mt train --train corpus/train -s en -t de -o runs/de --minutes 10
      mt train --train memory.tmx --train more.tsv -s en -t zh -o runs/zh -c small --epochs 30
      mt train --train mine.csv -s es -t quy -o runs/quy --init-from facebook/nllb-200-distilled-600M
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
        finish_on_valid=finish_on_valid,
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
