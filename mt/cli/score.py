"""`mt score`."""

import math
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from mt.cli.common import Columns, Device, Encoding, Engine, Ensemble, SourceLang, TargetLang, json_line

if TYPE_CHECKING:
    from mt.translation.scoring import ScoredPair


def score(
    model: Ensemble,
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="Sentences with their translations, in any form that mt train reads.")
    ],
    align: Annotated[
        bool,
        typer.Option(
            "--align", help="Also print word alignments. 1-2 links source word 1 to target word 2, counting from 0."
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each pair as a line of JSON.")] = False,
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    encoding: Encoding = None,
    columns: Columns = None,
    engine: Engine = "torch",
    device: Device = "auto",
) -> None:
    """Score each pair of a corpus, to find bad pairs.

    Each line of output has the score, the pair's line number or verse, its source and its target, with tabs between
    them. The score is the mean log-probability of a target token. A score near 0 means a likely translation, so check
    the pairs with the lowest scores.

    \b
    Examples:
      mt score runs/de corpus/train | sort -g | head -50
      mt score runs/de memory.tmx --align --json
    """
    from tqdm import tqdm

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
    for pair in score_corpus(started, data, settings, align=align):
        tqdm.write(_as_json(pair) if as_json else _as_row(pair), file=sys.stdout)


def _as_json(pair: "ScoredPair") -> str:
    record = pair._asdict()
    if pair.alignment is None:
        del record["alignment"]
    if not pair.verse:
        del record["verse"]
    return json_line(record)


def _as_row(pair: "ScoredPair") -> str:
    place = pair.verse or str(pair.line)
    cells = [f"{math.nan if pair.score is None else pair.score:.4f}", place, pair.source, pair.target]
    if pair.alignment is not None:
        cells.append(pair.alignment)
    return "\t".join(cells)
