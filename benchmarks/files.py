"""Translating real text with real models, from file to file, in a new process: against CTranslate2, and as a folder."""

from pathlib import Path
from typing import NamedTuple

from sacrebleu import corpus_bleu

from benchmarks.common import Row
from benchmarks.turns import Times, mt_command, race
from mt.files.text import read_lines
from mt.storage.export import export
from mt.storage.loading import load_model

PRECISIONS = {"none": "float32", "int8": "int8"}  # by mt's name, CTranslate2's
PEER_BATCH_SIZES = (16, 32, 64)  # Each is run, and the fastest counts.
TARGETS = {"none": 1.1, "int8": 1.2}
FOLDER_FILES = 1000
TATOEBA = "tatoeba/deu.txt.gz"
TATOEBA_STEP = 56  # Every 56th pair gives 3,000, of all lengths. The model has seen most of them.
T5_LINES = 500


class Case(NamedTuple):
    name: str
    model: str | Path
    pairs: list[tuple[str, str]]
    prompt: str = ""


def multi30k_pairs(corpora: Path, *splits: str) -> list[tuple[str, str]]:
    def lines(language: str) -> list[str]:
        files = [next((corpora / "multi30k").glob(f"{split}.{language}*")) for split in splits]
        return [line for file in files for line in read_lines(file)]

    return list(zip(lines("en"), lines("de"), strict=True))


def tatoeba_pairs(corpora: Path) -> list[tuple[str, str]]:
    """Return pairs whose sources all differ, because mt would translate a repeated line only once."""
    rows = [line.split("\t") for line in read_lines(corpora / TATOEBA)]
    return list({source: target for source, target, *_ in rows[::TATOEBA_STEP]}.items())


def real_cases(corpora: Path, multi30k_model: Path, tatoeba_model: Path) -> list[Case]:
    captions = multi30k_pairs(corpora, "test_2016_flickr", "val")
    return [
        Case("Multi30k", multi30k_model, captions),
        Case("Tatoeba", tatoeba_model, tatoeba_pairs(corpora)),
        Case("t5-small", "google-t5/t5-small", captions[:T5_LINES], "translate English to German: "),
    ]


def against_ctranslate2(case: Case, work: Path) -> list[Row]:
    source = write_sources(case.pairs, work / "source.txt")
    export(case.model, "ctranslate2", work / "export")
    beam = load_model(case.model).description.decoding.beam
    rows = []
    for quantize, precision in PRECISIONS.items():
        commands = {"mt": translating(case.model, source, work / "mt", "--quantize", quantize)}
        for size in PEER_BATCH_SIZES:
            name = f"CTranslate2 in batches of {size}"
            options = ["--precision", precision, "--beam", beam, "--batch-size", size, "--prompt", case.prompt]
            commands[name] = ["-m", "benchmarks.stock_ctranslate2", work / "export", source, work / name, *options]
        times = race(commands)
        print(f"{case.name}, {len(case.pairs):,} lines, beam {beam}, {precision}:")
        for name, each in times.items():
            print(f"  {name}: {describe(each, work / name, case.pairs)}", flush=True)
        ours = times.pop("mt")
        best = min(each.working for each in times.values())
        rows.append(
            Row(f"{case.name}, {precision}", best / ours.working, f"CTranslate2 {precision}", TARGETS[quantize])
        )
    return rows


def folder_against_file(case: Case, work: Path) -> Row:
    pairs = case.pairs[:FOLDER_FILES]
    for number, pair in enumerate(pairs):
        write_sources([pair], work / "folder" / f"{number:04}.txt")
    sources = {"file": write_sources(pairs, work / "file.txt"), "folder": work / "folder"}
    times = race({name: translating(case.model, path, work / f"{name}-de") for name, path in sources.items()})
    from_folder = "".join(path.read_text(encoding="utf-8") for path in sorted((work / "folder-de").iterdir()))
    assert from_folder == (work / "file-de").read_text(encoding="utf-8"), "The folder's translations differ."
    folder, file = times["folder"].working, times["file"].working
    print(f"{len(pairs):,} one-line files take {folder:.1f} s, and one file of their lines {file:.1f} s.", flush=True)
    return Row("The time of a folder of one-line files", folder / file, "one file", 2, is_upper_limit=True)


def translating(model: str | Path, source: Path, output: Path, *options: str) -> list[object]:
    return mt_command(
        "translate", model, "-i", source, "-o", output, "-t", "de", "--device", "cpu", "--overwrite", *options
    )


def write_sources(pairs: list[tuple[str, str]], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{source}\n" for source, _ in pairs), encoding="utf-8")
    return path


def describe(times: Times, output: Path, pairs: list[tuple[str, str]]) -> str:
    translations = list(read_lines(output))
    assert len(translations) == len(pairs), f"{output.name} lost lines."
    bleu = corpus_bleu(translations, [[target for _, target in pairs]]).score
    return f"{len(pairs) / times.working:,.1f} lines/s, BLEU {bleu:.2f}, after {times.starting:.1f} s of starting"
