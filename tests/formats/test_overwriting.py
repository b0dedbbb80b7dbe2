"""`mt translate` loses neither a source nor a translation that someone has reviewed."""

import csv
import io
import os
from pathlib import Path

import pytest
from helpers import run_mt
from translation.scripted import word_for_word

from mt import MtError

pytestmark = pytest.mark.usefixtures("scripted")
ONE_FILE = ("translate", "m", "-i", "en/a.md", "-o", "de/a.md")
FOLDER = ("translate", "m", "-i", "en", "-o", "de")


@pytest.fixture(autouse=True)
def _among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MT_CACHE_DIR", str(tmp_path / "cache"))
    for folder in ("en", "de"):
        Path(folder).mkdir()
    Path("en/a.md").write_text("# dog\n")
    Path("en/b.txt").write_text("cat\n")


def written():
    return {path.name: path.read_text() for path in Path("de").iterdir()}


def test_a_reviewed_document_is_refused_before_anything_is_translated(refused, scripted):
    run_mt(*ONE_FILE)
    Path("de/a.md").write_text("# Waldi\n")
    scripted.seen.clear()
    refused("give --overwrite", *ONE_FILE)
    assert (written(), scripted.seen) == ({"a.md": "# Waldi\n"}, [])
    assert run_mt(*ONE_FILE, "--overwrite").returncode == 0
    assert written() == {"a.md": "# Hund\n"}


def test_a_command_may_be_repeated_as_long_as_it_gives_the_same_document(refused, scripted):
    assert [run_mt(*ONE_FILE).returncode for _ in range(2)] == [0, 0]
    scripted.script = lambda text: "Katze"
    refused("give --overwrite", *ONE_FILE)
    assert written() == {"a.md": "# Hund\n"}


def test_a_document_that_appears_during_the_work_is_kept(refused, scripted):
    scripted.script = lambda text: (Path("de/a.md").write_text("# Waldi\n"), word_for_word(text))[1]
    refused("give --overwrite", *ONE_FILE)
    assert written() == {"a.md": "# Waldi\n"}


def test_an_empty_file_and_lines_of_text_are_replaced():
    Path("de/a.md").touch()
    Path("de/b.txt").write_text("old\n")
    run_mt(*ONE_FILE)
    run_mt("translate", "m", "-i", "en/b.txt", "-o", "de/b.txt")
    assert written() == {"a.md": "# Hund\n", "b.txt": "Katze\n"}


def test_a_killed_folder_goes_on_where_it_stopped(scripted):
    Path("de/a.md").write_text("# Waldi\n")
    Path("de/.b.txt.4711.partial").write_text("Kat")
    Path("de/.other.txt.4711.partial").write_text("another job's")
    done = run_mt(*FOLDER)
    assert (done.returncode, scripted.seen) == (0, ["cat"])
    assert "were kept: 1." in done.stderr
    assert written() == {"a.md": "# Waldi\n", "b.txt": "Katze\n", ".other.txt.4711.partial": "another job's"}


def test_small_files_share_a_search_and_a_stopped_job_keeps_the_groups_before(scripted, monkeypatch):
    monkeypatch.setattr("mt.documents.folders.GROUP_TEXTS", 2)
    Path("en/c.txt").write_text("stop\n")
    searches = []

    def search(sources, *arguments):
        searches.append(sorted(map(scripted.tokenizer.decode, sources)))
        if searches[-1] == ["stop"]:
            raise MtError("Stopped.")
        return type(scripted).search(scripted, sources, *arguments)

    monkeypatch.setattr(scripted, "search", search)
    assert run_mt(*FOLDER).returncode == 1
    assert searches == [["cat", "dog"], ["stop"]]
    assert written() == {"a.md": "# Hund\n", "b.txt": "Katze\n"}


def test_a_file_that_someone_writes_during_the_search_is_kept(scripted):
    scripted.script = lambda text: (Path("de/b.txt").write_text("Mieze\n"), word_for_word(text))[1]
    assert "were kept: 1." in run_mt(*FOLDER).stderr
    assert written() == {"a.md": "# Hund\n", "b.txt": "Mieze\n"}


def test_a_file_s_notices_follow_its_name():
    Path("en/a3.txt").write_bytes(
        "Der Bär läuft über die große Straße, und die Vögel fliegen müde.\n".encode("cp1252") * 9
    )
    lines = run_mt(*FOLDER).stderr.splitlines()
    assert [number for number, line in enumerate(lines) if "1252" in line] == [lines.index("a3.txt:") + 1]


def test_a_kept_file_that_is_older_than_its_source_is_named(refused):
    Path("de/a.md").write_text("# Waldi\n")
    os.utime("de/a.md", (0, 0))
    done = run_mt(*FOLDER)
    assert (done.returncode, done.stderr.split()[-1]) == (1, str(Path("de/a.md")))
    assert written() == {"a.md": "# Waldi\n", "b.txt": "Katze\n"}
    assert run_mt(*FOLDER, "--overwrite").returncode == 0
    assert written()["a.md"] == "# Hund\n"


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("source", ["a.md", "b.txt", ".hidden", "picture.png"])
def test_no_output_in_a_folder_replaces_an_input_through_a_link(refused, link, source):
    path = Path("en", source).resolve()
    path.write_text("dog\n")
    link(path, "de/a.md")
    refused("is also an input", *FOLDER, "--overwrite")
    assert path.read_text() == "dog\n"


def test_a_source_that_is_a_link_into_the_output_is_not_replaced(refused):
    Path("de/c.md").write_text("dog\n")
    Path("en/c.md").symlink_to("../de/c.md")
    refused("is also an input", *FOLDER, "--overwrite")


@pytest.mark.parametrize("separator", ",;\t")
def test_a_review_holds_no_formula_whichever_separator_the_spreadsheet_expects(scripted, separator):
    scripted.script = lambda text: [(text, -5.0)]
    run_mt("translate", "m", "dog;=1+1;+cat,=2+2 ;-)", "--review", "check.csv")
    text = Path("check.csv").read_text(encoding="utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+"))]
    assert "\"dog;'=1+1;'+cat,'=2+2 ;-)\"" in text


def test_only_its_owner_can_enter_the_cache():
    Path("memory.tsv").write_text("en\tde\ndog\tWaldi\n")
    Path("cache/prepared").mkdir(0o755, parents=True)
    assert run_mt("translate", "m", "dog", "--memory", "memory.tsv").stdout == "Waldi\n"
    assert Path("cache/prepared").stat().st_mode & 0o077 == 0
