"""`mt demo`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

import mt
from mt.cli.options import Device

FOLDER = Path("runs/demo")
SENTENCES = [
    "The animal did not cross the street because it was too tired.",
    "The animal did not cross the street because it was too wide.",
    "She says that the mother saw my basket.",
]


def demo(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The model folder.")] = FOLDER,
    device: Device = "auto",
) -> None:
    """Train, translate and evaluate on a small synthetic corpus. It needs no download.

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

    say('\n2. Translate. German has to know what "it" is: das Tier is "es", and die Straße is "sie".\n')
    translations = mt.Translator.load(output, device=device).translate(SENTENCES)
    for source, translation in zip(SENTENCES, translations, strict=True):
        print(f"  {source}\n  {translation}\n", flush=True)

    say("3. Evaluate.\n")
    (scores,) = mt.evaluate(output, test=sample / "test", device=device)["systems"]
    print(f"  BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f} on the synthetic test set", flush=True)
    say(
        "\nThat shows that everything works. It says nothing about quality on real text. To train on your own:\n"
        "  mt train --train corpus/train -s en -t de -o runs/de --minutes 10"
    )
