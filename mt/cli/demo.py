"""`mt demo`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

import mt
from mt.cli.common import Device

FOLDER = Path("runs/demo")
SENTENCES = [
    "The animal did not cross the street because it was too tired.",
    "The animal did not cross the street because it was too wide.",
    "She says that the mother saw my basket.",
]


def demo(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write the model to.")
    ] = FOLDER,
    device: Device = "auto",
) -> None:
    """Try mt on a small example corpus, with no download.

    The demo trains a model on synthetic English-German sentences, translates with it, and scores it.

    \b
    Example:
      mt demo -o runs/demo
    """
    from mt.console import say

    sample = Path(str(files("mt.sample")))
    say("1. Train. The corpus is synthetic: English-German sentences from a small grammar.\n")
    mt.train(
        sample / "train",
        valid=sample / "valid",
        source_lang="en",
        target_lang="de",
        config="demo",
        output=output,
        device=device,
    )

    say('\n2. Translate. In German, "it" depends on the noun: das Tier is "es", and die Straße is "sie".\n')
    translations = mt.Translator.load(output, device=device).translate(SENTENCES)
    for source, translation in zip(SENTENCES, translations, strict=True):
        print(f"  {source}\n  {translation}\n", flush=True)

    say("3. Evaluate.\n")
    (scores,) = mt.evaluate(output, test=sample / "test", device=device)["systems"]
    print(f"  BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f} on the synthetic test set", flush=True)
    say(
        "\nThat shows that everything works. It says nothing about quality on real text.\n"
        "To train on your own text:\n"
        "  mt train --train corpus/train -s en -t de -o runs/de --minutes 10"
    )
