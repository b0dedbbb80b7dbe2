"""`mt align`, from files to a corpus that the other commands read."""

import csv
from pathlib import Path
from random import Random

import pytest
from alignment.made_up import damaged, records, sentence_pairs, sides_of
from helpers import run_mt

from mt.alignment.folders import pair_files
from mt.alignment.output import FoundLink, Passage, writer_for
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings
from mt.text.direction import Direction

EN_DE = Direction("en", "de")
LANGUAGES = ("-s", "en", "-t", "de")
PAIRS = sentence_pairs(40)


@pytest.fixture
def documents(write):
    """Two documents. The target lacks the first sentence, has a title of its own, and leaves one line untranslated."""
    sources, targets = ([*side[:20], "Copyright 2020 Acme.", *side[20:]] for side in zip(*PAIRS, strict=True))
    return write("a.txt", "\n".join(sources)), write("b.txt", "\n".join(["", *targets[1:]]))


def test_json_has_a_record_for_each_link(documents):
    first, second, *others = records(*documents, "--lines")
    assert first | {"score": 1} == {
        "file": "a.txt", "source_lines": [1], "target_lines": [], "source": PAIRS[0][0], "target": "", "score": 1,
    }  # fmt: skip
    assert (second["source_lines"], second["target_lines"], second["target"]) == ([2], [2], PAIRS[1][1])
    assert len(others) == 39 and all(0.9 < record["score"] <= 1 for record in others)


@pytest.mark.parametrize("name", ["pairs.tsv", "pairs.tmx", "pairs.jsonl.gz"])
def test_the_pairs_are_a_corpus_and_a_memory(documents, survey, scripted, name):
    done = run_mt("align", *documents, *LANGUAGES, "-o", name, "--review", "check.csv")
    assert done.stderr == (
        f"Wrote 39 pairs to {name}.\nLeft out: 2 (same on both sides: 1, no translation: 1). check.csv lists them.\n"
    )
    report = survey(name)
    assert (report["pairs"], report["warnings"]) == (PAIRS[1:], [])
    assert run_mt("translate", "m", "--memory", name, PAIRS[5][0]).stdout == f"{PAIRS[5][1]}\n"
    rows = csv.DictReader(Path("check.csv").read_text("utf-8-sig").splitlines())
    assert [(row["reason"], row["source_place"], row["target_place"]) for row in rows] == [
        ("no translation", "a.txt:1", ""),
        ("same on both sides", "a.txt:21", "b.txt:21"),
    ]


def test_a_doubtful_pair_is_left_out_and_can_be_reviewed(write):
    sources, targets = map(list, zip(*PAIRS, strict=True))
    sources.insert(10, sources[10])  # Nothing says which of the two is translated.
    done = run_mt(
        "align", write("a.txt", "\n".join(sources)), write("b.txt", "\n".join(targets)), *LANGUAGES, "--review", "r.csv"
    )
    assert "Found 39 pairs.\nLeft out: 2 (doubtful: 1, no translation: 1)" in done.stderr
    assert PAIRS[10][1] in Path("r.csv").read_text() and PAIRS[10][1] not in done.stdout
    assert done.stdout.splitlines()[:2] == [
        "en\tde\tscore\tsource_place\ttarget_place",
        "\t".join([*PAIRS[0], "1.0", "a.txt:1", "b.txt:1"]),
    ]


AWKWARD = [
    "=1+1",
    "+k+ ti",
    "'+k+",
    "''-a",
    '"=A1"',
    "'tis",
    '"Yes, he said',
    'no."',
    '"Whole"',
    "<b>&amp;</b>",
    "a\\b",
]


@pytest.mark.parametrize("suffix", [".tsv", ".tmx", ".jsonl"])
@pytest.mark.parametrize("codes", [("en", "de"), ("id", "xqz")])
def test_any_text_comes_back_unchanged_and_is_never_a_formula(write, suffix, codes):
    pairs = list(zip(AWKWARD, AWKWARD[::-1], strict=True))
    links = [FoundLink(Passage(source, "=a", [1]), Passage(target, "b", [1, 2]), 1.0) for source, target in pairs]
    content = writer_for(Path(f"a{suffix}"))(links, Direction(*codes))
    settings = DataSettings(source_lang=codes[0], target_lang=codes[1])
    assert [pair[:2] for pair in read_pairs(write(f"a{suffix}", content), settings)] == pairs
    if suffix == ".tsv":
        assert not any(
            cell.lstrip('"')[0] in "=+-@" for line in content.decode().splitlines() for cell in line.split("\t")
        )


def test_a_corrected_corpus_is_not_replaced(documents, refused):
    command = ["align", *documents, *LANGUAGES, "-o", "pairs.tsv"]
    assert run_mt(*command).returncode == run_mt(*command, "--lines").returncode == 0
    Path("pairs.tsv").write_text("corrected")
    refused("may contain someone's work", *command)
    assert Path("pairs.tsv").read_text() == "corrected"
    assert run_mt(*command, "--overwrite").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.txt", "other.txt", "-o", "pairs.tsv"], "a.txt and other.txt do not seem to translate each other"),
        (["a.txt", "a.txt", "-o", "pairs.tsv"], "No pair can be kept (same on both sides: 41)"),
        (["a.txt", "empty.txt"], "empty.txt has no text to align"),
        (["a.txt", "missing.txt"], "missing.txt does not exist"),
        (["a.txt", "."], "Give two files, or two folders"),
        (["a.txt", "b.txt", "-o", "pairs.xlsx"], "End its name in .tsv, .tmx or .jsonl"),
        (["a.txt", "b.txt", "--review", "a.txt"], "is also an input"),
        (["a.txt", "b.txt", "--json", "-o", "-"], "--json prints on stdout"),
        ([".", "."], "have no documents that belong together"),
    ],
)
def test_bad_input_gets_a_message_and_no_pairs(documents, write, refused, arguments, words):
    write("other.txt", "\n".join(target for _, target in sentence_pairs(40, seed=1)))
    write("empty.txt", "\n")
    refused(words, "align", *arguments, *LANGUAGES)
    assert not list(Path().glob("pairs*"))


@pytest.mark.parametrize("command", [["data"], ["train", "-o", "run", "--train"]])
@pytest.mark.parametrize("data", ["a.md::b.md", "a.txt::longer.txt", "en::de"])
def test_two_documents_as_a_corpus_name_this_command(write, refused, command, data):
    for name, text in {
        "a.md": "A",
        "b.md": "B",
        "a.txt": "A",
        "longer.txt": "B\nC",
        "en/a.md": "A",
        "de/a.md": "B",
    }.items():
        write(name, text)
    refused("mt align SOURCE TARGET", *command, data, *LANGUAGES)


@pytest.mark.parametrize(
    ("sources", "targets", "expected"),
    [
        ("a.md b.md", "a.de.md c.md", "a.md a.de.md"),
        ("Guide_EN.docx", "guide-deu.pdf", "Guide_EN.docx guide-deu.pdf"),
        ("x/en-US/a.html x/b.html", "x/de_DE/a.html b.html", "x/en-US/a.html x/de_DE/a.html"),
        ("1.English.srt.gz 1.png", "1.German.vtt 1.png", "1.English.srt.gz 1.German.vtt"),
        ("doc.src doc.tgt doc.gold", None, "doc.src doc.tgt"),
        ("a.md a.de.md a.fr.md b.md .c.md .c.de.md", None, "a.md a.de.md"),
        ("a.md a.html", "a.html a.md", "a.html a.html a.md a.md"),
        ("a.md a.html", "a.pdf", ""),
    ],
)
def test_files_are_paired_by_their_names_less_the_language(write, sources, targets, expected):
    folders = [Path("from"), Path("to" if targets else "from")]
    files = {
        write(f"{folder}/{name}", "")
        for folder, names in zip(folders, (sources, targets or sources), strict=True)
        for name in names.split()
    }
    pairs, unpaired = pair_files(*folders, EN_DE)
    assert [
        path.relative_to(folder).as_posix() for pair in pairs for path, folder in zip(pair, folders, strict=True)
    ] == expected.split()
    assert {str(path) for path in [*unpaired, *sum(pairs, ())]} == {name for name in files if "/." not in name}


def test_a_folder_lists_the_files_without_a_partner_and_continues_past_unrelated_ones(write):
    for number in range(3):
        write(f"docs/{number}.txt", "\n".join(source for source, _ in sentence_pairs(30, number)))
        write(f"docs/de/{number}.txt", "\n".join(target for _, target in sentence_pairs(30, number or 9)))
    write("docs/alone.txt", "Yes.")
    done = run_mt("align", "docs", "docs/de", *LANGUAGES)
    assert done.stderr.splitlines()[:4] == [
        "These files have no partner, or cannot be aligned:",
        "  docs/alone.txt",
        "Warning: docs/0.txt and docs/de/0.txt do not seem to translate each other. No pairs are taken from there.",
        "Found 60 pairs.",
    ]
    assert done.stdout.splitlines()[-1].endswith("\tdocs/2.txt:30\tdocs/de/2.txt:30")


def same_length_pairs(count):
    """Return pairs whose lengths and words say nothing about which belong together."""
    random = Random(0)

    def sentence(letters):
        return " ".join("".join(random.choices(letters, k=5)) for _ in range(5)).capitalize() + "."

    return [(sentence("abcdefghijklm"), sentence("nopqrstuvwxyz")) for _ in range(count)]


def test_the_times_of_subtitles_show_which_cue_is_missing(write):
    pairs = same_length_pairs(20)
    for name, side, missing in (("a.srt", 0, 4), ("b.srt", 1, 13)):
        starts = [3 * index + index * index % 5 / 5 + side / 10 for index in range(20)]
        cues = [
            f"0:00:{start:06.3f} --> 0:00:{start + 2:06.3f}\n{pair[side]}\n"
            for start, pair in zip(starts, pairs, strict=True)
        ]
        write(name, "\n".join(cues[:missing] + cues[missing + 1 :]))
    found = [(record["source"], record["target"]) for record in records("a.srt", "b.srt")]
    assert [pair for pair in found if all(pair)] == [pair for index, pair in enumerate(pairs) if index not in (4, 13)]


def test_subtitles_for_another_frame_rate_and_start_are_aligned(write):
    links = damaged(sentence_pairs(40))
    for name, side, rate, delay in (("a.srt", 0, 1, 0), ("b.srt", 1, 1.04, 37)):
        cues = [
            (5 * index + 2 * place, text) for index, link in enumerate(links) for place, text in enumerate(link[side])
        ]
        write(
            name,
            "\n".join(
                f"0:00:{rate * start + delay:.3f} --> 0:00:{rate * start + delay + 2:.3f}\n{text}\n"
                for start, text in cues
            ),
        )
    found = {(record["source"], record["target"]) for record in records("a.srt", "b.srt")}
    assert sum((" ".join(sources), " ".join(targets)) not in found for sources, targets in links) <= 2


def test_a_model_finds_links_that_nothing_else_shows(write, scripted):
    pairs = same_length_pairs(12)
    scripted.script = dict(pairs).__getitem__
    links = [([source] * (index != 3), [target] * (index != 8)) for index, (source, target) in enumerate(pairs)]
    files = [write(name, "\n".join(lines)) for name, lines in zip(("a.txt", "b.txt"), sides_of(links), strict=True)]
    expected = [("".join(sources), "".join(targets)) for sources, targets in links]
    assert [(each["source"], each["target"]) for each in records(*files, "--lines", "--model", "m")] == expected
    assert [(each["source"], each["target"]) for each in records(*files, "--lines")] != expected
