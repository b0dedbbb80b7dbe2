"""`mt score`."""

from typing import Annotated

import typer

from mt.cli.options import Columns, Device, Encoding, Engine, Ensemble, SourceLang, TargetLang


def score(
    model: Ensemble,
    data: Annotated[str, typer.Argument(metavar="DATA", help="Parallel text, in any form that mt train reads.")],
    align: Annotated[bool, typer.Option("--align", help="Add word alignments, as in 0-0 1-2.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    engine: Engine = "torch",
    device: Device = "auto",
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Score each pair of a corpus, to find the bad ones.

    Each line out has the score, the pair's line, its source and its target, with tabs between them. The score is the
    mean log-probability of a target token: near 0 is likely, and the lowest are worth a look.

    \b
    Examples:
      mt score runs/de corpus/train | sort -g | head -50
      mt score runs/de memory.tmx --align --json
    """
    from mt.cli.output import write_scores
    from mt.engines.starting import start_engine
    from mt.files.outputs import check_outputs
    from mt.settings.schema import DataSettings
    from mt.storage.locating import model_files
    from mt.translation.scoring import score_corpus

    settings = DataSettings(
        source_lang=source_lang or "", target_lang=target_lang or "", encoding=encoding, columns=columns
    )
    started = start_engine(model, engine, device)
    check_outputs([], model_files(model))
    write_scores(score_corpus(started, data, settings, align=align), as_json=as_json)
